#include "bench/task.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/words.h"
#include "bench/host.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, CHUNK_BYTES = 1 << 20, MOST_GPU_SAMPLES = 256 };

double be_task_longest_seconds(const be_bench *bench)
{
    return bench->quick ? 0.2 : 3;
}

bool be_task_fits(const be_bench *bench, int64_t bytes, be_error *why_not)
{
    /* The BLAS, the driver and the user's other programs need some too. */
    int64_t room = be_host_free_bytes(1) / 5 * 4;
    if (bench->memory_bytes)
        room = be_min(room, bench->memory_bytes);
    if (bytes > room)
        be_describe(why_not, "needs %s of host memory, and may take %s",
                    be_say_bytes((double)bytes).text, be_say_bytes((double)room).text);
    return bytes <= room;
}

typedef struct {
    be_type type;
    char *array;
    uint64_t seed;
} filling;

static void fill_part(const void *state, be_range bytes)
{
    const filling *fill = state;
    const int64_t end = bytes.first + bytes.count;
    for (int64_t first = bytes.first; first < end; first += CHUNK_BYTES)
        be_fill_random(fill->type, fill->array + first,
                       be_min(CHUNK_BYTES, end - first) / be_element_bytes(fill->type),
                       (fill->seed + (uint64_t)first) * UINT64_C(0x9e3779b97f4a7c15));
}

void be_task_allocate(be_task *task, be_type type)
{
    const int64_t total = task->bytes[BE_X] + task->bytes[BE_Y] + task->bytes[BE_RESULT];
    if (!be_task_fits(task->bench, total, &task->obstacle))
        return;
    for (int i = 0; i < BE_ARRAY_COUNT; i++) {
        if (posix_memalign(&task->arrays[i], CACHE_LINE, (size_t)task->bytes[i]) != 0) {
            be_describe(&task->obstacle, "cannot allocate %s of host memory",
                        be_say_bytes((double)total).text);
            return;
        }
    }
    for (int i = 0; i < BE_RESULT; i++)
        be_parallel_for(task->bench->cores, task->bytes[i], CHUNK_BYTES, fill_part,
                        &(filling){type, task->arrays[i], (uint64_t)i + 1});
}

void be_task_release(be_task *task)
{
    for (int i = 0; i < BE_ARRAY_COUNT; i++) {
        free(task->arrays[i]);
        task->arrays[i] = NULL;
    }
}

/* A task at a place. */
typedef struct {
    const be_task *task;
    const be_experiments *gpu; /* NULL on the host */
    be_arrangement place;
    void *arrays[BE_ARRAY_COUNT];
    int64_t calls; /* in one sample */
    bool warm;
    double gpu_seconds[MOST_GPU_SAMPLES];
    int64_t gpu_samples;
} trial;

static bool upload(const trial *at)
{
    for (int i = 0; i < BE_RESULT; i++)
        if (at->arrays[i] && !at->gpu->copy(at->arrays[i], at->task->arrays[i], at->task->bytes[i]))
            return false;
    return true;
}

static bool download(const trial *at)
{
    return at->gpu->copy(at->task->arrays[BE_RESULT], at->arrays[BE_RESULT],
                         at->task->bytes[BE_RESULT]);
}

static bool run_calls(trial *at)
{
    const bool copies = at->place == BE_WITH_COPIES;
    if (at->place == BE_KERNEL_ALONE && !at->gpu->start_clock())
        return false;
    for (int64_t i = 0; i < at->calls; i++)
        if ((copies && !upload(at)) || !at->task->run(at->task, at->arrays) ||
            (copies && !download(at)))
            return false;
    if (at->place == BE_KERNEL_ALONE)
        return at->gpu->stop_clock(&at->gpu_seconds[at->gpu_samples++ % MOST_GPU_SAMPLES]);
    return at->place != BE_RESIDENT || at->gpu->finish();
}

/* The run that was checked has warmed up, and a second could take seconds. */
static bool sample(void *argument)
{
    trial *at = argument;
    if (at->warm)
        return run_calls(at);
    at->warm = true;
    return true;
}

static void poison_part(const void *state, be_range bytes)
{
    const be_task *task = state;
    memset((char *)task->arrays[BE_RESULT] + bytes.first, 0xff, (size_t)bytes.count);
}

static bool fail(const trial *at, be_row *row)
{
    be_row_skip(row, "failed: %s", at->gpu ? at->gpu->fault() : at->task->obstacle.message);
    row->failed = true;
    return false;
}

/* Leaves the time of the one run in `row`. */
static bool check(trial *at, be_row *row)
{
    const be_task *task = at->task;
    const bool resident = at->gpu && at->place != BE_WITH_COPIES;
    be_parallel_for(task->bench->cores, task->bytes[BE_RESULT], CHUNK_BYTES, poison_part, task);
    for (int i = 0; at->gpu && i < BE_ARRAY_COUNT; i++)
        if (at->arrays[i] && !at->gpu->poison(at->arrays[i], task->bytes[i]))
            return fail(at, row);
    if (resident && !upload(at))
        return fail(at, row);
    const double start = be_now_seconds();
    if (!run_calls(at))
        return fail(at, row);
    row->seconds = be_now_seconds() - start;
    if (resident && !download(at))
        return fail(at, row);
    row->error = task->error(task);
    if (row->error <= task->tolerance)
        return true;
    be_row_skip(row, "failed: wrong result, with an error of %.2g where %.2g is allowed",
                row->error, task->tolerance);
    row->failed = true;
    return false;
}

/* A run too slow for the usual patience still gets three samples, if they fit a longest run. */
static bool time_calls(trial *at, double expected_seconds, be_row *row)
{
    const be_bench *bench = at->task->bench;
    be_patience patience = {bench->quick ? 0.01 : 0.04, bench->quick ? 0.04 : 0.12, 0.03};
    if (3 * expected_seconds < be_task_longest_seconds(bench))
        patience.most_seconds = fmax(patience.most_seconds, 2.5 * expected_seconds);
    at->warm = false;
    at->gpu_samples = 0;
    be_timing timing = be_measure(sample, at, patience);
    if (isnan(timing.seconds))
        return fail(at, row);
    if (at->place == BE_KERNEL_ALONE) {
        const int count = (int)be_min(at->gpu_samples, MOST_GPU_SAMPLES);
        double *seconds = at->gpu_seconds;
        timing = (be_timing){.seconds = be_quantile(seconds, count, 0.5), .samples = count};
        timing.spread = (be_quantile(seconds, count, 0.75) - be_quantile(seconds, count, 0.25)) /
                        timing.seconds;
    }
    row->seconds = timing.seconds;
    row->spread = timing.spread;
    row->samples = timing.samples;
    return true;
}

static void check_and_time(trial *at, be_row *row)
{
    if (!check(at, row) || !time_calls(at, row->seconds, row) || row->repeats <= 1)
        return;
    const double longest = be_task_longest_seconds(at->task->bench);
    at->calls = row->repeats;
    if ((double)at->calls * row->seconds > longest)
        while (at->calls >= 10 && (double)at->calls * row->seconds > longest / 10)
            at->calls /= 10;
    if (time_calls(at, (double)at->calls * row->seconds, row))
        be_row_extrapolate(row, at->calls, row->repeats, "calls");
}

static void measure_on_gpu(trial *at, be_row *row)
{
    const int64_t *bytes = at->task->bytes;
    bool fits = true;
    for (int i = 0; fits && i < BE_ARRAY_COUNT; i++) {
        at->arrays[i] = bytes[i] ? at->gpu->allocate(bytes[i]) : NULL;
        fits = at->arrays[i] || !bytes[i];
    }
    if (fits)
        check_and_time(at, row);
    else
        be_row_skip(row, "needs %s on the GPU: %s",
                    be_say_bytes((double)(bytes[BE_X] + bytes[BE_Y] + bytes[BE_RESULT])).text,
                    at->gpu->fault());
    for (int i = 0; i < BE_ARRAY_COUNT; i++)
        if (at->arrays[i])
            at->gpu->release(at->arrays[i]);
}

void be_task_measure(const be_task *task, be_arrangement place, be_row *row)
{
    if (!be_row_has_time(row) || (place != BE_HOST_ONLY && !be_bench_needs_gpu(task->bench, row)))
        return;
    trial at = {.task = task, .place = place, .calls = 1};
    if (task->obstacle.message[0]) {
        be_row_skip(row, "%s", task->obstacle.message);
    } else if (place == BE_HOST_ONLY) {
        memcpy(at.arrays, task->arrays, sizeof at.arrays);
        check_and_time(&at, row);
    } else {
        at.gpu = task->bench->gpu;
        measure_on_gpu(&at, row);
    }
}

double be_task_record(be_bench *bench, const be_task *task, be_arrangement place, be_row row)
{
    be_task_measure(task, place, &row);
    be_bench_record(bench, row);
    return be_row_has_time(&row) ? row.seconds : 0;
}
