/* What does it cost to cross the link, and how much depends on the kind of host memory? */
#include "backend/plugin.h"
#include "base/numbers.h"
#include "base/words.h"
#include "bench/task.h"
#include "device/pipeline.h"

#include <string.h>

enum { SMALLEST_BYTES = 8 };
typedef enum { MEMCPY, PAGEABLE, STAGED, PINNED, KIND_COUNT } kind;
static const char *const kinds[] = {"memcpy", "pageable", "staged", "pinned"};
static const char *const directions[] = {[BE_UP] = "upload", [BE_DOWN] = "download"};

static be_gpu gpu;
static be_error unusable; /* why the GPU must not be called; empty if it may */

/* BE_X goes up to the GPU's arena, and comes down into BE_RESULT. */
typedef struct {
    be_task task;
    kind kind;
    be_direction direction;
    be_error *fault;
} crossing;

static bool went_well(const crossing *at, be_status status)
{
    if (status != BE_OK)
        be_describe(at->fault, "%s", gpu.backend->fault(gpu.device));
    if (status == BE_ERROR_DEVICE)
        unusable = *at->fault;
    return status == BE_OK;
}

static bool cross(const crossing *at, be_direction direction)
{
    const int64_t bytes = at->task.bytes[BE_X];
    void *host = at->task.arrays[direction == BE_UP ? BE_X : BE_RESULT];
    be_status status = BE_OK;
    if (at->kind == STAGED) {
        status = be_staged_transfer(&gpu, direction, host, gpu.arena, bytes,
                                    be_staging_threads(at->task.bench->cores));
    } else {
        status = direction == BE_UP
                     ? gpu.backend->upload(gpu.device,
                                           &(be_copy){gpu.arena, bytes, host, bytes, bytes, 1})
                     : gpu.backend->download(gpu.device,
                                             &(be_copy){host, bytes, gpu.arena, bytes, bytes, 1});
        if (status == BE_OK)
            status = gpu.backend->finish(gpu.device);
    }
    return went_well(at, status);
}

static bool move(const be_task *task, void *const *arrays)
{
    const crossing *at = task->state;
    if (at->kind == MEMCPY)
        return memcpy(arrays[BE_RESULT], arrays[BE_X], (size_t)task->bytes[BE_X]);
    return cross(at, at->direction);
}

static double differs(const be_task *task)
{
    const crossing *at = task->state;
    if (at->kind != MEMCPY && at->direction == BE_UP && !cross(at, BE_DOWN))
        return 1;
    return memcmp(task->arrays[BE_RESULT], task->arrays[BE_X], (size_t)task->bytes[BE_X]) != 0;
}

static bool find_room(crossing *at, void **pinned)
{
    const int64_t bytes = at->task.bytes[BE_X];
    be_status status = be_gpu_reserve(&gpu, bytes, INT64_MAX);
    if (status == BE_OK && at->kind == PINNED)
        status = gpu.backend->allocate_pinned(gpu.device, 2 * bytes, pinned);
    return went_well(at, status);
}

static void measure(be_bench *bench, kind chosen, int64_t bytes)
{
    be_row row = {.variant = kinds[chosen], .direction = "host", .bytes = (double)bytes};
    if (chosen != MEMCPY && unusable.message[0]) {
        be_row_skip(&row, "%s", unusable.message);
        row.absent = true;
        be_bench_record(bench, row);
        return;
    }
    crossing at = {.kind = chosen, .fault = &at.task.obstacle};
    at.task = (be_task){
        .bench = bench, .run = move, .error = differs, .state = &at, .bytes = {bytes, 0, bytes}};
    void *pinned = NULL;
    if (be_task_fits(bench, 2 * bytes, at.fault) && (chosen == MEMCPY || find_room(&at, &pinned)) &&
        !pinned)
        be_task_allocate(&at.task, BE_DOUBLE);
    if (pinned) {
        at.task.arrays[BE_X] = pinned;
        at.task.arrays[BE_RESULT] = (char *)pinned + bytes;
    }
    /* New values, so that what an earlier row left on the GPU cannot pass the check. */
    if (!at.fault->message[0])
        be_fill_random(BE_DOUBLE, at.task.arrays[BE_X], bytes / 8, (uint64_t)bench->row_count + 1);
    if (chosen == MEMCPY)
        be_task_record(bench, &at.task, BE_HOST_ONLY, row);
    for (at.direction = BE_UP; chosen != MEMCPY && at.direction <= BE_DOWN; at.direction++) {
        row.direction = directions[at.direction];
        be_task_record(bench, &at.task, BE_HOST_ONLY, row);
    }
    if (!pinned)
        be_task_release(&at.task);
    else if (!unusable.message[0])
        gpu.backend->release_pinned(gpu.device, pinned);
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const be_row *host = be_bench_find(bench, (be_row){.variant = kinds[MEMCPY]});
    if (!host)
        return;
    be_append(conclusion, "At %s one core copies %s", be_say_bytes(host->bytes).text,
              be_say_rate(host->bytes / host->seconds, "B/s").text);
    for (kind each = PAGEABLE; each < KIND_COUNT; each++) {
        be_row like = {
            .variant = kinds[each], .direction = directions[BE_UP], .bytes = SMALLEST_BYTES};
        const be_row *first = be_bench_find(bench, like);
        like.bytes = host->bytes;
        const be_row *up = be_bench_find(bench, like);
        like.direction = directions[BE_DOWN];
        const be_row *down = be_bench_find(bench, like);
        if (first && up && down)
            be_append(conclusion, "; %s memory goes up at %s and down at %s, with a latency of %s",
                      kinds[each], be_say_rate(up->bytes / up->seconds, "B/s").text,
                      be_say_rate(down->bytes / down->seconds, "B/s").text,
                      be_say_seconds(first->seconds).text);
    }
}

static bool enter_gpu(const be_bench *bench)
{
    const be_backend *backend = NULL;
    be_error error = bench->no_gpu;
    if (bench->gpu && be_backend_load(&backend, &error) == BE_OK &&
        be_gpu_open(&gpu, backend, &error) == BE_OK) {
        if (backend->enter(gpu.device) == BE_OK)
            return true;
        be_describe(&error, "%s", backend->fault(gpu.device));
    }
    unusable = error;
    return false;
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t sizes[] = {SMALLEST_BYTES, 4 * BE_KIB,  32 * BE_KIB, 256 * BE_KIB, BE_MIB,
                                    4 * BE_MIB,     16 * BE_MIB, 64 * BE_MIB, 256 * BE_MIB};
    const bool entered = enter_gpu(bench);
    for (kind each = MEMCPY; each < KIND_COUNT; each++)
        for (int i = 0; i < BE_COUNT(sizes) - bench->quick; i++)
            measure(bench, each, sizes[i]);
    if (entered)
        gpu.backend->leave(gpu.device);
    conclude(bench, conclusion);
}

const be_suite be_transfer_suite = {
    .name = "transfer",
    .summary = "latency and bandwidth of pageable, staged and pinned memory",
    .run = run};
