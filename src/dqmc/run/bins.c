#include "dqmc/run/bins.h"

#include "base/numbers.h"
#include "dqmc/measure/plan.h"

#include <string.h>

/* A bin that is cut from time holds at least this many stretches, or single measurements. */
enum { STRETCHES_IN_BIN = 4, SERIES_STRETCHES = 256 };

be_record be_bin_record(int64_t walkers, int64_t nbin, int64_t row_length)
{
    /* After a merge, only half of the stretches are in use. */
    const int64_t stretches =
        walkers >= nbin ? 1 : 2 * be_divide_up(STRETCHES_IN_BIN * nbin, walkers);
    return (be_record){stretches, be_min(walkers, nbin), row_length, .length = 1};
}

be_record be_series_record(void)
{
    return (be_record){SERIES_STRETCHES, 1, BE_ROW_HEAD, .length = 1};
}

int64_t be_record_bytes(const be_record *record)
{
    return record->stretches * record->groups * record->row_length * (int64_t)sizeof(double);
}

int64_t be_stretches_used(const be_record *record, int64_t measurements)
{
    return be_divide_up(measurements, record->length);
}

void be_add_row(double *sums, const double *row, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        sums[i] += row[i];
}

void be_record_make_room(be_record *record, int64_t measurements)
{
    const int64_t width = record->groups * record->row_length;
    for (; be_stretches_used(record, measurements) > record->stretches; record->length *= 2) {
        for (int64_t old = 1; old < record->stretches; old++) {
            be_add_row(record->sums + old / 2 * width, record->sums + old * width, width);
            memset(record->sums + old * width, 0, (size_t)width * sizeof(double));
        }
    }
}

double *be_record_rows(const be_record *record, int64_t measurement)
{
    return record->sums + measurement / record->length * record->groups * record->row_length;
}

int64_t be_group_of(int64_t walker, int64_t walkers, int64_t groups)
{
    return walker * groups / walkers;
}

void be_fill_bins(const be_record *record, int64_t walkers, int64_t measurements, int64_t nbin,
                  double *bins, int64_t *sizes)
{
    const int64_t length = record->row_length;
    for (int64_t group = 0; group < record->groups; group++) {
        const int64_t members = be_divide_up((group + 1) * walkers, record->groups) -
                                be_divide_up(group * walkers, record->groups);
        for (int64_t first = 0; first < measurements; first += record->length) {
            const int64_t end = be_min(first + record->length, measurements);
            const int64_t bin =
                (group * measurements + (first + end) / 2) * nbin / (record->groups * measurements);
            be_add_row(bins + bin * length, be_record_rows(record, first) + group * length, length);
            sizes[bin] += members * (end - first);
        }
    }
}
