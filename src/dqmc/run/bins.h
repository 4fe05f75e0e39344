/* Where measurements are summed. Pure.
 *
 * Walkers form min(walkers, nbin) groups, and time is cut into stretches of one length. When the
 * stretches run out, neighbours merge and the length doubles. So what is kept after some number of
 * measurements does not depend on how many will follow, and a run that is extended gives the bins
 * of one that was long from the start. */
#ifndef BE_DQMC_RUN_BINS_H
#define BE_DQMC_RUN_BINS_H

#include <stdint.h>

typedef struct {
    int64_t stretches; /* that there is room for */
    int64_t groups, row_length;
    int64_t length; /* of a stretch, in measurements of one walker; a power of two */
    double *sums;   /* [stretch][group][row] */
} be_record;

/* Each gives the shape alone, without `sums`. A series has one group, and the head of each row. */
be_record be_bin_record(int64_t walkers, int64_t nbin, int64_t row_length);
be_record be_series_record(void);

int64_t be_record_bytes(const be_record *record);

/* The stretches that hold the first `measurements`. */
int64_t be_stretches_used(const be_record *record, int64_t measurements);

/* Merges stretches until the first `measurements` fit. */
void be_record_make_room(be_record *record, int64_t measurements);

/* The row of group 0 for a measurement that fits, counted from 0. */
double *be_record_rows(const be_record *record, int64_t measurement);

int64_t be_group_of(int64_t walker, int64_t walkers, int64_t groups);

void be_add_row(double *sums, const double *row, int64_t length);

/* Adds all to `nbin` rows. With at least nbin walkers a bin is a group. With fewer, the walkers'
 * stretches are laid end to end and cut into nearly equal parts. walkers * measurements >= nbin.
 * Adds the number of measurements in each to `sizes`. */
void be_fill_bins(const be_record *record, int64_t walkers, int64_t measurements, int64_t nbin,
                  double *bins, int64_t *sizes);

#endif
