/* What does it cost to cross the link, and how much depends on the kind of host memory? */
#include "backend/plugin.h"
#include "base/numbers.h"
#include "base/words.h"
#include "bench/task.h"
#include "runtime/pipeline.h"

#include <string.h>

enum { SMALLEST_BYTES = 8 };
typedef enum { MEMCPY, PAGEABLE, STAGED, PINNED, KIND_COUNT } kind;
static const char *const kinds[] = {"memcpy", "pageable", "staged", "pinned"};
static const char *const directions[] = {[BE_UP] = "upload", [BE_DOWN] = "download"};

/* BE_X goes up to the card's arena, and comes down into BE_RESULT. */
typedef struct {
    be_task task;
    be_gpu *gpu;
    kind kind;
    be_direction direction;
    be_error *fault;
} crossing;

static bool cross(const crossing *at, be_direction direction)
{
    be_gpu *gpu = at->gpu;
    const int64_t bytes = at->task.bytes[BE_X];
    void *host = at->task.arrays[direction == BE_UP ? BE_X : BE_RESULT];
    be_status status = BE_OK;
    if (at->kind == STAGED) {
        status = be_staged_transfer(gpu, direction, host, gpu->arena, bytes,
                                    be_staging_threads(at->task.bench->cores));
    } else {
        status = direction == BE_UP
                     ? gpu->backend->upload(gpu->device,
                                            &(be_copy){gpu->arena, bytes, host, bytes, bytes, 1})
                     : gpu->backend->download(gpu->device,
                                              &(be_copy){host, bytes, gpu->arena, bytes, bytes, 1});
        if (status == BE_OK)
            status = gpu->backend->finish(gpu->device);
    }
    if (status != BE_OK)
        be_describe(at->fault, "%s", gpu->backend->fault(gpu->device));
    return status == BE_OK;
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
    be_gpu *gpu = at->gpu;
    const int64_t bytes = at->task.bytes[BE_X];
    be_status status = be_gpu_reserve(gpu, bytes);
    if (status == BE_OK && at->kind == PINNED)
        status = gpu->backend->allocate_pinned(gpu->device, 2 * bytes, pinned);
    if (status != BE_OK)
        be_describe(at->fault, "%s", gpu->backend->fault(gpu->device));
    return status == BE_OK;
}

/* `gpu` is NULL if it could not be started, and `why_not` then says why. */
static void measure(be_bench *bench, be_gpu *gpu, const be_error *why_not, kind chosen,
                    int64_t bytes)
{
    be_row row = {.variant = kinds[chosen], .direction = "host", .bytes = (double)bytes};
    if (chosen != MEMCPY && !gpu) {
        be_row_skip(&row, "%s", why_not->message);
        row.absent = true;
        be_bench_record(bench, row);
        return;
    }
    crossing at = {.gpu = gpu, .kind = chosen, .fault = &at.task.obstacle};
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
    /* New values, so that what an earlier row left on the card cannot pass the check. */
    if (!at.fault->message[0])
        be_fill_random(BE_DOUBLE, at.task.arrays[BE_X], bytes / 8, (uint64_t)bench->row_count + 1);
    if (chosen == MEMCPY)
        be_task_record(bench, &at.task, BE_ON_HOST, row);
    for (at.direction = BE_UP; chosen != MEMCPY && at.direction <= BE_DOWN; at.direction++) {
        row.direction = directions[at.direction];
        be_task_record(bench, &at.task, BE_ON_HOST, row);
    }
    if (pinned)
        gpu->backend->release_pinned(gpu->device, pinned);
    else
        be_task_release(&at.task);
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

static be_gpu *enter_gpu(const be_bench *bench, be_error *why_not)
{
    static be_gpu gpu;
    const be_backend *backend = NULL;
    *why_not = bench->no_card;
    if (!bench->card || be_backend_load(&backend, why_not) != BE_OK ||
        be_gpu_open(&gpu, backend, why_not) != BE_OK)
        return NULL;
    if (backend->enter(gpu.device) == BE_OK)
        return &gpu;
    be_describe(why_not, "%s", backend->fault(gpu.device));
    return NULL;
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t sizes[] = {SMALLEST_BYTES, 4 * BE_KIB,  32 * BE_KIB, 256 * BE_KIB, BE_MIB,
                                    4 * BE_MIB,     16 * BE_MIB, 64 * BE_MIB, 256 * BE_MIB};
    be_error why_not;
    be_gpu *gpu = enter_gpu(bench, &why_not);
    for (kind each = MEMCPY; each < KIND_COUNT; each++)
        for (int i = 0; i < BE_COUNT(sizes) - bench->quick; i++)
            measure(bench, gpu, &why_not, each, sizes[i]);
    if (gpu)
        gpu->backend->leave(gpu->device);
    conclude(bench, conclusion);
}

const be_suite be_transfer_suite = {
    .name = "transfer",
    .summary = "latency and bandwidth of pageable, staged and pinned memory",
    .run = run};
