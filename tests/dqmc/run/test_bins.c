/* How sweeps, walkers and measurements are shared out. */
#include "support/test.h"

#include "dqmc/run/bins.h"
#include "dqmc/run/ranks.h"
#include "dqmc/run/schedule.h"

#include <stdlib.h>

/* A row counts its measurements, and sums their numbers when walkers are laid end to end. */
enum { COUNT, NUMBER, ROW, MOST_BINS = 20 };

static void measure_and_bin(int64_t walkers, int64_t measurements, int64_t nbin, double *bins)
{
    be_record record = be_bin_record(walkers, nbin, ROW);
    record.sums = calloc(1, (size_t)be_record_bytes(&record));
    assert_non_null(record.sums);
    for (int64_t measurement = 0; measurement < measurements; measurement++) {
        be_record_make_room(&record, measurement + 1);
        for (int64_t walker = 0; walker < walkers; walker++)
            be_add_row(be_record_rows(&record, measurement) +
                           ROW * be_group_of(walker, walkers, record.groups),
                       (double[]){1, (double)(walker * measurements + measurement)}, ROW);
    }
    int64_t sizes[MOST_BINS] = {0};
    be_fill_bins(&record, walkers, measurements, nbin, bins, sizes);
    for (int64_t bin = 0; bin < nbin; bin++)
        assert_true((double)sizes[bin] == bins[bin * ROW + COUNT]);
    free(record.sums);
}

static void bins_are_unbroken_and_nearly_equal(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int repeat = 0; repeat < 3000; repeat++) {
        const int64_t nbin = 2 + (int64_t)(be_random(&seed) * (MOST_BINS - 1));
        const int64_t walkers = 1 + (int64_t)(be_random(&seed) * (repeat % 2 ? 50 : 5));
        const be_schedule schedule = {0, 1 + (int64_t)(be_random(&seed) * (repeat % 3 ? 900 : 20)),
                                      1, nbin};
        const int64_t measurements = be_measurements_due(&schedule, walkers);
        const double mean = (double)(walkers * measurements) / (double)nbin;
        double bins[MOST_BINS][ROW] = {0};
        measure_and_bin(walkers, measurements, nbin, bins[0]);
        double first = 0;
        for (int64_t bin = 0; bin < nbin; bin++) {
            const double count = bins[bin][COUNT];
            assert_true(count >= 1);
            assert_true(bins[bin][NUMBER] == count * (first + (count - 1) / 2));
            if (walkers >= nbin)
                assert_int_equal((int64_t)count % measurements, 0);
            const double slack = walkers >= nbin ? (double)measurements : 1 + mean / 4;
            assert_true(count <= mean + slack && count >= mean - slack);
            first += count;
        }
        assert_true(first == (double)(walkers * measurements));
    }
}

static void npass_is_rounded_up_no_further_than_it_must(void **state)
{
    (void)state;
    static const struct {
        be_schedule schedule;
        int64_t walkers, sweeps;
    } cases[] = {{{100, 5000, 10, 10}, 1, 5100},  {{100, 5000, 10, 10}, 16, 420},
                 {{100, 5000, 10, 10}, 528, 110}, {{0, 5001, 10, 10}, 1, 5010},
                 {{7, 1, 3, 10}, 1, 37},          {{7, 1, 3, 10}, 4, 16}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        const be_schedule *schedule = &cases[i].schedule;
        int64_t measured = 0;
        assert_int_equal(be_sweeps_due(schedule, cases[i].walkers), cases[i].sweeps);
        for (int64_t sweep = 0; sweep < cases[i].sweeps; sweep++)
            measured += be_is_measured(schedule, sweep);
        assert_int_equal(measured, be_measurements_due(schedule, cases[i].walkers));
        assert_true(be_is_measured(schedule, cases[i].sweeps - 1));
    }
}

static void parts_tile_the_whole(void **state)
{
    (void)state;
    for (int64_t count = 1; count < 40; count++) {
        for (int64_t parts = 1; parts < 12; parts++) {
            int64_t next = 5;
            for (int64_t i = 0; i < parts; i++) {
                const be_range part = be_even_part((be_range){5, count}, parts, i);
                assert_int_equal(part.first, next);
                assert_in_range(part.count, i ? count / parts : 1, be_divide_up(count, parts));
                next += part.count;
            }
            assert_int_equal(next, 5 + count);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bins_are_unbroken_and_nearly_equal),
        cmocka_unit_test(npass_is_rounded_up_no_further_than_it_must),
        cmocka_unit_test(parts_tile_the_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
