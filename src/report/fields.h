/* The members of a JSON object: reading them, checking their types, and showing them. */
#ifndef BE_REPORT_FIELDS_H
#define BE_REPORT_FIELDS_H

#include "base/error.h"
#include "report/text.h"

#include <jansson.h>

/* Lists of these end with a NULL key. */
typedef struct {
    const char *key;
    const char *heading;
    be_format format;
} be_field;

/* NaN, and "", stand for a member that is missing or of another type. */
double be_field_number(const json_t *object, const char *key);
const char *be_field_text(const json_t *object, const char *key);

/* Whether a member is true, or a text that is not empty. */
bool be_field_set(const json_t *object, const char *key);

/* Any value as plain text. A list is joined by spaces. */
be_text be_value_text(const json_t *value, be_format format);

/* A member may be missing or null, but not of another type than its format. `place` begins the
 * message. */
be_status be_fields_check(const json_t *object, const be_field *fields, const char *place,
                          be_error *error);

/* The member `key` must be a list of objects, each of which passes be_fields_check. */
be_status be_fields_check_list(const json_t *object, const char *key, const be_field *fields,
                               const char *place, be_error *error);

/* A table of `rows`, a list of objects. Without `fields`, it has a column for each key, whose
 * ending gives the unit. Empty columns are left out. Rows that are skipped, extrapolated or
 * sampled are marked. */
void be_html_table(FILE *out, const char *caption, const json_t *rows, const be_field *fields);

/* The members of one object as a list of terms; all of them without `fields`. */
void be_html_facts(FILE *out, const json_t *object, const be_field *fields);

#endif
