#include "traces.h"

#include "base/numbers.h"
#include "support/test.h"
#include "trace/fill.h"

#include <math.h>

static void each_moment_goes_to_one_part(void **state)
{
    (void)state;
    add_record(BE_RECORD_ALLOCATION, 1000, 9000);
    add_record(BE_RECORD_START_UP, 2000, 7000);
    add_record(BE_RECORD_COPY_CALL, 10000, 6000);
    add_copy(12000, 8000, 100, BE_COPY_HOST_TO_DEVICE, BE_MEMORY_PAGEABLE);
    add_kernel("late", 150000, 20000, 10000, 256);
    add_kernel("early", 18000, 22000, 10000, 256);
    add_kernel("early", 270000, 10000, 10000, 256);
    add_record(BE_RECORD_START_UP, 139999, 10001);
    trace.end_nanoseconds = 300000;
    diagnose();
    const double expected[BE_PARTS] = {
        [BE_PART_BEFORE_CUDA] = 1000, [BE_PART_ALLOCATION] = 2000, [BE_PART_START_UP] = 17001,
        [BE_PART_COPIES] = 8000,      [BE_PART_KERNELS] = 52000,   [BE_PART_LAUNCH_GAPS] = 99999,
        [BE_PART_HOST] = 100000,      [BE_PART_AFTER_CUDA] = 20000};
    for (int part = 0; part < BE_PARTS; part++)
        assert_seconds(summary.part_seconds[part], expected[part]);
    assert_seconds(summary.work_part_seconds[BE_PART_COPIES], 6000);
    assert_true(summary.work_part_seconds[BE_PART_START_UP] == 0 && summary.allocations == 0);
    assert_true(summary.gaps[1].count == 1 && summary.gaps[2].count == 1);
    assert_string_equal(summary.kernels[0].name, "early");
    assert_int_equal(summary.kernels[0].launches.count, 2);
    assert_int_equal(summary.kernels[0].longest.start_nanoseconds, 18000);
}

static void random_overlaps_agree_with_counting_each_nanosecond(void **state)
{
    enum { LENGTH = 3000 };
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        start_trace(state);
        int kernels[LENGTH] = {0};
        int copies[LENGTH] = {0};
        for (int i = 0; i < 3 * round; i++) {
            const int start = (int)(be_random(&seed) * (LENGTH - 200));
            const int length = (int)(be_random(&seed) * 200);
            if (i % 3)
                add_copy(start, length, 1, BE_COPY_MEMSET, BE_MEMORY_DEVICE);
            else
                add_kernel("quarter", start, length, 33, 1024);
            for (int at = start; at < start + length; at++)
                (i % 3 ? copies : kernels)[at]++;
        }
        trace.end_nanoseconds = LENGTH;
        diagnose();
        double in_kernels = 0, in_copies = 0, unused = 0, total = 0;
        for (int at = 0; at < LENGTH; at++) {
            in_kernels += kernels[at] > 0;
            in_copies += !kernels[at] && copies[at];
            unused += kernels[at] ? fmax(0, 1 - kernels[at] / 4.0) : 0;
        }
        for (int part = 0; part < BE_PARTS; part++)
            total += summary.part_seconds[part];
        assert_seconds(summary.part_seconds[BE_PART_KERNELS], in_kernels);
        assert_seconds(summary.part_seconds[BE_PART_COPIES], in_copies);
        assert_seconds(summary.brief_unused_seconds, unused);
        assert_seconds(total, LENGTH);
    }
}

static void senseless_records_count_as_dropped(void **state)
{
    (void)state;
    trace.start_nanoseconds = 100;
    trace.dropped_records = 10;
    add_kernel("fine", 200, 100, 1, 1);
    add_kernel("never started", 0, 0, 1, 1);
    add_kernel("never ended", 200, -200, 1, 1);
    add_kernel("negative", 200, 1, -1, 1);
    add_copy(200, 1, 1, BE_COPY_DIRECTIONS, BE_MEMORY_DEVICE);
    add_copy(200, 1, 1, BE_COPY_MEMSET, BE_MEMORY_KINDS);
    add_record(BE_RECORD_NONE, 200, 1);
    add_record(BE_RECORD_KINDS, 200, 1);
    diagnose();
    assert_int_equal(summary.dropped_records, 17);
    assert_true(summary.kernel_count == 1 && summary.copy_count == 0);
}

static void fill_follows_the_shape_of_a_launch(void **state)
{
    (void)state;
    static const struct {
        int64_t blocks;
        int threads, registers, shared_kib;
        double fill, reach;
    } cases[] = {{100000, 256, 32, 0, 1, 1},
                 {1, 256, 16, 0, 256.0 / 270336, 1024.0 / 270336},
                 {1, 1024, 16, 0, 1024.0 / 270336, 1.0 / 132},
                 {132, 256, 16, 0, 0.125, 0.5},
                 {100000, 1, 16, 0, 32.0 / 2048, 128.0 / 2048}, /* 32 blocks at a time */
                 {132, 384, 168, 0, 1, 1},                      /* full of registers */
                 {132, 128, 32, 200, 1, 1},                     /* full of shared memory */
                 {66, 128, 255, 255, 0.5, 0.5},
                 {INT64_MAX, 1024, 0, 0, 1, 1}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        be_record *launch = add_kernel("any", 0, 1, cases[i].blocks, cases[i].threads);
        launch->kernel.thread_registers = (uint8_t)cases[i].registers;
        launch->kernel.block_shared_kib = (uint8_t)cases[i].shared_kib;
        const be_occupancy occupancy = be_launch_occupancy(&gpus[H100], launch);
        assert_true(fabs(occupancy.fill - cases[i].fill) < 1e-12);
        assert_true(fabs(occupancy.reach - cases[i].reach) < 1e-12);
    }
    assert_true(isnan(be_launch_occupancy(&gpus[0], trace.records).fill));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(each_moment_goes_to_one_part),
                                       TEST(random_overlaps_agree_with_counting_each_nanosecond),
                                       TEST(senseless_records_count_as_dropped),
                                       TEST(fill_follows_the_shape_of_a_launch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
