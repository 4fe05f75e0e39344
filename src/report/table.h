#ifndef BE_REPORT_TABLE_H
#define BE_REPORT_TABLE_H

#include "report/fields.h"

/* A table of `rows`. Without `fields`, it has a column for each key, whose ending gives the unit.
 * Empty columns are left out. Each row shows its mark. */
void be_html_table(FILE *out, const char *caption, const json_t *rows, const be_field *fields);

/* The members of one object as terms of a <dl>; all of them without `fields`. */
void be_html_facts(FILE *out, const json_t *object, const be_field *fields);

/* The row's mark, if it has one. */
void be_html_mark(FILE *out, const json_t *row);

#endif
