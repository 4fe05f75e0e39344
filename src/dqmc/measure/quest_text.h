/* The three text files, laid out as QUEST's are. */
#ifndef BE_DQMC_MEASURE_QUEST_TEXT_H
#define BE_DQMC_MEASURE_QUEST_TEXT_H

#include "dqmc/measure/tables.h"

void be_print_equal_time(FILE *stream, const be_estimates *estimates, const be_run_facts *facts);
void be_print_unequal_time(FILE *stream, const be_estimates *estimates);
void be_print_geometry(FILE *stream, const be_estimates *estimates);

typedef struct {
    char text[96];
} be_row_label;

be_row_label be_class_label(const be_lattice *lattice, int64_t index);

void be_print_rule(FILE *stream);

/* Ends a row with "mean +- error". */
void be_print_estimate(FILE *stream, double mean, double error);

void be_print_grid(FILE *stream, const be_lattice *lattice, be_grid_kind kind);

#endif
