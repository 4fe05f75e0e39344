/* The members of a JSON object: reading, setting and checking them. */
#ifndef BE_REPORT_FIELDS_H
#define BE_REPORT_FIELDS_H

#include "base/error.h"
#include "report/text.h"

#include <jansson.h>

/* Lists of these end with a NULL key. A field without a heading is checked, but not shown. */
typedef struct {
    const char *key;
    const char *heading;
    be_format format;
} be_field;

/* NaN, and "", stand for a member that is missing or of another type. */
double be_field_number(const json_t *object, const char *key);
const char *be_field_text(const json_t *object, const char *key);
bool be_field_is(const json_t *object, const char *key, const char *text);

/* A member as by be_quantity. */
be_text be_field_show(const json_t *object, const char *key, be_format format);

/* A value that is not finite becomes null. */
void be_field_set_number(json_t *object, const char *key, double value);
void be_field_set_text(json_t *object, const char *key, be_text text);

/* Whether a value is missing, null or "". */
bool be_value_absent(const json_t *value);

/* Any value as plain text. A list is joined by spaces. */
be_text be_value_text(const json_t *value, be_format format);

/* A member may be missing or null, but not of another type than its format. `place` begins the
 * message. */
be_status be_fields_check(const json_t *object, const be_field *fields, const char *place,
                          be_error *error);

/* The member `key` must be a list of objects, each of which passes be_fields_check. */
be_status be_fields_check_list(const json_t *object, const char *key, const be_field *fields,
                               const char *place, be_error *error);

#endif
