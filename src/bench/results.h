/* The document that `bench` writes. There is one in a process, and any thread may take a copy of it
 * while another measures. */
#ifndef BE_BENCH_RESULTS_H
#define BE_BENCH_RESULTS_H

#include "bench/row.h"

/* Takes over `machine`. */
void be_results_begin(json_t *machine, bool quick);
void be_results_add_row(const be_row *row);

/* `noise` may be empty. */
void be_results_add_conclusion(const char *suite, const char *sentence, const char *noise);

/* `row` is the first at which its variant wins for good. */
void be_results_add_break_even(const be_row *row);

/* The caller owns the copy. NULL while there is no row. */
json_t *be_results_copy(bool interrupted);

be_status be_results_write_csv(const json_t *document, const char *path, be_error *error);

#endif
