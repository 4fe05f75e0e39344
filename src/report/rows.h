/* Rows are JSON objects in a JSON list. A list that is returned belongs to the caller, and shares
 * its rows with the list that it came from. */
#ifndef BE_REPORT_ROWS_H
#define BE_REPORT_ROWS_H

#include "report/fields.h"

/* An object from the text of each value of `key` to the list of its rows, in order of first
 * appearance. With a NULL key, all rows are listed under "". */
json_t *be_rows_group(const json_t *rows, const char *key);

/* Adds a row to the group called `name`. */
void be_rows_file(json_t *groups, const char *name, json_t *row);

/* By the number under `key`. Equal rows keep their order, as all do with a NULL key. */
json_t *be_rows_sort(const json_t *rows, const char *key, bool falling);

/* The first and the last row in which `key` is `text`, or NULL. */
const json_t *be_rows_first(const json_t *rows, const char *key, const char *text);
const json_t *be_rows_last(const json_t *rows, const char *key, const char *text);

/* The row with the largest number under `key`, among the variants that begin with `prefix`. */
const json_t *be_rows_best(const json_t *rows, const char *key, const char *prefix);

/* Leaves out what cannot be plotted. */
double be_rows_sum(const json_t *rows, const char *key);

/* "skipped", "extrapolated", "sampled", another status, or "" for a row measured in full. */
const char *be_row_mark(const json_t *row);

/* Whether the row's status says that it has a time. */
bool be_row_timed(const json_t *row);

#endif
