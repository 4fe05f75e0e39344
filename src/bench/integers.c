#include "bench/integers.h"

#include "base/numbers.h"
#include "bench/host.h"
#include "bench/loops.h"

#include <math.h>

/* A multiple of what loops.c takes at a time. */
enum { GRAIN = 768 };
/* With fewer, a part would be flattered by fitting in the cache. */
enum { COMPUTE_BOUND_OPERATIONS = 1000 };

/* The share of the elements that are wrong. Any number of steps make one step with other factors,
 * so the check is quick, and a step too few or too many shows. */
static double share_wrong(const be_task *task)
{
    const be_iteration *iteration = &((const be_integers *)task->state)->iteration;
    const uint32_t *x = task->arrays[BE_X];
    const uint32_t *y = task->arrays[BE_RESULT];
    uint32_t factor = 1;
    uint32_t addend = 0;
    for (int64_t step = 0; step < iteration->operations; step++) {
        factor *= iteration->factor;
        addend = addend * iteration->factor + iteration->addend;
    }
    int64_t wrong = 0;
    for (int64_t i = 0; i < iteration->count; i++)
        wrong += y[i] != factor * x[i] + addend;
    return (double)wrong / (double)iteration->count;
}

void be_integers_allocate(be_integers *integers, const be_bench *bench, int64_t count)
{
    const int64_t bytes = count * (int64_t)sizeof(uint32_t);
    *integers = (be_integers){.task = {.bench = bench,
                                       .error = share_wrong,
                                       .state = integers,
                                       .bytes = {bytes, 0, bytes}},
                              .iteration = {.factor = 1664525, .addend = 1013904223}};
    be_task_allocate(&integers->task, BE_FLOAT);
}

be_row be_integers_row(const char *variant, int64_t n, int64_t operations)
{
    return (be_row){.variant = variant,
                    .type = "int",
                    .n = n,
                    .operations = operations,
                    .flops = (double)(n * operations),
                    .bytes = 2 * (double)n * sizeof(uint32_t)};
}

static void measure(be_integers *integers, be_arrangement place, int64_t count, be_row *row)
{
    integers->iteration.count = count;
    integers->iteration.operations = row->operations;
    integers->task.bytes[BE_X] = integers->task.bytes[BE_RESULT] =
        count * (int64_t)sizeof(uint32_t);
    be_task_measure(&integers->task, place, row);
}

static void iterate_part(const void *state, be_range part)
{
    const be_integers *integers = state;
    const uint32_t *x = integers->task.arrays[BE_X];
    uint32_t *y = integers->task.arrays[BE_RESULT];
    be_iteration iteration = integers->iteration;
    iteration.count = part.count;
    be_loops_for(be_best_simd())->iterate(&iteration, y + part.first, x + part.first);
}

static bool run_on_cpu(const be_task *task, void *const *arrays)
{
    (void)arrays;
    const be_integers *integers = task->state;
    be_parallel_for(integers->threads, integers->iteration.count, GRAIN, iterate_part, integers);
    return true;
}

void be_integers_on_cpu(be_integers *integers, be_row *row)
{
    double *best = &integers->core_operations_per_second;
    const double threads = (double)row->threads;
    const double share =
        *best * threads * be_task_longest_seconds(integers->task.bench) / 4 / row->flops;
    int64_t count = row->n;
    if (share > 0 && share < 1 && row->operations >= COMPUTE_BOUND_OPERATIONS)
        count = be_min(count, be_round_up((int64_t)((double)count * share), GRAIN * row->threads));
    integers->threads = row->threads;
    integers->task.run = run_on_cpu;
    measure(integers, BE_HOST_ONLY, count, row);
    be_row_extrapolate(row, count, row->n, "elements");
    if (be_row_has_time(row))
        *best = fmax(*best, row->flops / row->seconds / threads);
}

static bool run_on_gpu(const be_task *task, void *const *arrays)
{
    const be_integers *integers = task->state;
    return task->bench->gpu->iterate(&integers->iteration, arrays[BE_RESULT], arrays[BE_X]);
}

void be_integers_on_gpu(be_integers *integers, be_arrangement place, bool in_memory, be_row *row)
{
    integers->iteration.in_memory = in_memory;
    integers->iteration.block = row->block ? (int)row->block : 256;
    integers->task.run = run_on_gpu;
    measure(integers, place, row->n, row);
}
