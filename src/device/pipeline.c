#include "device/pipeline.h"

#include "base/numbers.h"
#include "timing/clock.h"

#include <math.h>
#include <sched.h>

enum { UPLOAD_MARKERS = 0, DOWNLOAD_MARKERS = BE_SLOT_COUNT, STAGE_MARKERS = 2 * BE_SLOT_COUNT };
_Static_assert(STAGE_MARKERS + BE_MOST_STEPS <= BE_QUEUED_MARKER, "each needs its own marker");
_Static_assert(2 * BE_SLOT_COUNT <= BE_MOST_COPY_TASKS, "each slot is a task");

/* Does nothing once a step has failed. */
#define DEVICE(run, operation, ...)                                                                \
    ((run)->status == BE_OK &&                                                                     \
     ((run)->status = (run)->gpu->backend->operation((run)->gpu->device, __VA_ARGS__)) == BE_OK)

static bool is_reached(be_pipeline *run, int marker)
{
    bool reached = false;
    return DEVICE(run, reached, marker, &reached) && reached;
}

static bool multiply(be_pipeline *run, const be_gemm_args *product)
{
    const be_call call = be_gemm_call(product);
    return run->status == BE_OK &&
           (run->status = run->gpu->backend->run(run->gpu->device, &call)) == BE_OK;
}

static int slot_of(int64_t count)
{
    return (int)(count % BE_SLOT_COUNT);
}

/* Cuts the next chunk from `whole`, and splits its journey at `slot`. */
static be_chunk *cut(be_pipeline *run, be_lane *way, const be_copy *whole, char *slot)
{
    const bool is_up = way == &run->up;
    const int64_t device_pitch = is_up ? whole->target_pitch : whole->source_pitch;
    const int64_t aligned = be_round_up(whole->column_bytes, 64);
    const int64_t pitch = be_max(1, be_min(aligned, device_pitch));
    const int64_t left = whole->columns - way->cursor.column;
    const int64_t most = be_max(1, run->chunk_bytes / pitch);
    be_copy from = *whole;
    from.columns = left > 0 ? be_divide_up(left, be_divide_up(left, most)) : 0;
    if (way->cursor.column > 0) {
        from.source = (const char *)from.source + way->cursor.column * from.source_pitch;
        from.target = (char *)from.target + way->cursor.column * from.target_pitch;
    }
    be_copy to = from;
    to.source = from.target = slot;
    to.source_pitch = from.target_pitch = pitch;

    be_chunk *next = &way->chunks[slot_of(way->started++)];
    next->is_direct = false;
    next->host.copy = is_up ? from : to;
    next->host.alarm = NULL;
    next->host.triangle = run->job->stages[way->cursor.stage].triangle;
    next->host.triangle.diagonal_row += way->cursor.column;
    next->link = is_up ? to : from;
    /* Taking the padding along makes one run of it. */
    if (pitch == device_pitch)
        next->link.column_bytes = pitch;
    way->cursor = from.columns == left
                      ? (be_cursor){way->cursor.stage + 1, 0}
                      : (be_cursor){way->cursor.stage, way->cursor.column + from.columns};
    next->next = way->cursor;
    return next;
}

static void fill_slots(be_pipeline *run)
{
    be_lane *up = &run->up;
    while (up->cursor.stage < run->job->count) {
        if (up->started - up->finished == BE_SLOT_COUNT) {
            if (up->finished == up->passed ||
                !(up->chunks[slot_of(up->finished)].is_direct ||
                  is_reached(run, UPLOAD_MARKERS + slot_of(up->finished))))
                return;
            up->finished++;
        }
        const be_stage *stage = &run->job->stages[up->cursor.stage];
        if (stage->is_source_pinned) {
            be_chunk *whole = &up->chunks[slot_of(up->started++)];
            whole->is_direct = true;
            whole->link = stage->upload;
            whole->next = up->cursor = (be_cursor){up->cursor.stage + 1, 0};
            continue;
        }
        char *slot = run->gpu->staging + (int64_t)slot_of(up->started) * BE_SLOT_BYTES;
        be_chunk *next = cut(run, up, &stage->upload, slot);
        be_copy_pool_post(run->gpu->copy_pool, &next->host);
    }
}

/* As soon as it can be, since the first downloads may as well start before the last uploads. */
static void fetch_directly(be_pipeline *run)
{
    for (be_cursor *next = &run->down.cursor; next->stage < run->products; next->stage++) {
        const be_stage *stage = &run->job->stages[next->stage];
        if (stage->download.columns > 0 &&
            !((stage->product.n == 0 ||
               DEVICE(run, await, BE_QUEUE_DOWNLOAD, STAGE_MARKERS + next->stage)) &&
              DEVICE(run, download, &stage->download)))
            return;
    }
}

static void send_slots(be_pipeline *run)
{
    be_lane *up = &run->up;
    for (; up->passed < up->started; up->passed++) {
        const be_chunk *next = &up->chunks[slot_of(up->passed)];
        const int marker = UPLOAD_MARKERS + slot_of(up->passed);
        if (!be_copy_is_done(&next->host) ||
            (next->link.columns > 0 && !DEVICE(run, upload, &next->link)) ||
            !DEVICE(run, mark, BE_QUEUE_UPLOAD, marker))
            return;
        run->gpu->uploaded_bytes += next->link.column_bytes * next->link.columns;
        if (next->next.stage == run->products)
            continue;
        const be_gemm_args *product = &run->job->stages[run->products].product;
        if (product->n > 0 &&
            !(DEVICE(run, await, BE_QUEUE_COMPUTE, marker) && multiply(run, product) &&
              DEVICE(run, mark, BE_QUEUE_COMPUTE, STAGE_MARKERS + run->products)))
            return;
        run->products++;
        if (run->job->is_target_pinned)
            fetch_directly(run);
    }
}

static void fetch_slots(be_pipeline *run)
{
    be_lane *down = &run->down;
    while (down->finished < down->passed &&
           be_copy_is_done(&down->chunks[slot_of(down->finished)].host))
        down->finished++;
    while (run->status == BE_OK && down->cursor.stage < run->products &&
           down->started - down->finished < BE_SLOT_COUNT) {
        const be_stage *stage = &run->job->stages[down->cursor.stage];
        if (stage->download.columns == 0) {
            down->cursor.stage++;
            continue;
        }
        if (down->cursor.column == 0 && stage->product.n > 0 &&
            !DEVICE(run, await, BE_QUEUE_DOWNLOAD, STAGE_MARKERS + down->cursor.stage))
            return;
        const int slot = slot_of(down->started);
        const be_chunk *next =
            cut(run, down, &stage->download,
                run->gpu->staging + (int64_t)(BE_SLOT_COUNT + slot) * BE_SLOT_BYTES);
        if (!DEVICE(run, download, &next->link) ||
            !DEVICE(run, mark, BE_QUEUE_DOWNLOAD, DOWNLOAD_MARKERS + slot))
            return;
    }
}

static void land_slots(be_pipeline *run)
{
    be_lane *down = &run->down;
    while (down->passed < down->started &&
           is_reached(run, DOWNLOAD_MARKERS + slot_of(down->passed))) {
        be_chunk *next = &down->chunks[slot_of(down->passed++)];
        next->host.type = run->job->type;
        next->host.beta = run->job->beta;
        be_copy_pool_post(run->gpu->copy_pool, &next->host);
        run->landed = next->next;
    }
}

static int64_t staged_bytes(const be_job *job, be_direction direction)
{
    int64_t bytes = 0;
    for (const be_stage *stage = job->stages; stage < job->stages + job->count; stage++) {
        if (direction != BE_DOWN && !stage->is_source_pinned)
            bytes += stage->upload.column_bytes * stage->upload.columns;
        if (direction != BE_UP && !job->is_target_pinned)
            bytes += stage->download.column_bytes * stage->download.columns;
    }
    return bytes;
}

static int64_t count_steps(const be_pipeline *run)
{
    const be_lane *up = &run->up;
    const be_lane *down = &run->down;
    return up->started + up->passed + up->finished + down->started + down->passed + down->finished;
}

static bool is_host_copying(const be_pipeline *run)
{
    return run->up.passed < run->up.started || run->down.finished < run->down.passed;
}

/* Until all has landed, or only until all products are queued. */
static void turn(be_pipeline *run, bool lands)
{
    int64_t steps = -1;
    for (double last_step = 0; run->status == BE_OK;) {
        if (atomic_load_explicit(&run->gpu->abandoned, memory_order_relaxed)) {
            run->status = BE_ERROR_UNAVAILABLE;
            return;
        }
        send_slots(run);
        if (lands)
            land_slots(run);
        fetch_slots(run);
        fill_slots(run);
        if (lands
                ? run->down.cursor.stage == run->job->count && run->down.passed == run->down.started
                : run->products == run->job->count)
            return;
        if (be_copy_pool_help(run->gpu->copy_pool) || steps != count_steps(run)) {
            steps = count_steps(run);
            last_step = be_now_seconds();
        } else if (!is_host_copying(run)) {
            run->gpu->backend->pause(run->gpu->device, be_now_seconds() - last_step);
        } else if (be_now_seconds() - last_step > 100e-6) {
            sched_yield();
        }
    }
}

void be_pipeline_begin(be_pipeline *run, be_gpu *gpu, const be_job *job)
{
    *run = (be_pipeline){
        .gpu = gpu,
        .job = job,
        .chunk_bytes = be_clamp(staged_bytes(job, BE_BOTH_WAYS) / 8, 256 * BE_KIB, BE_SLOT_BYTES)};
    /* Small uploads may still be waiting in the slots. */
    if (gpu->staged_bytes > 0 && DEVICE(run, mark, BE_QUEUE_UPLOAD, BE_QUEUED_MARKER))
        run->status = be_gpu_await(gpu, BE_QUEUED_MARKER);
    gpu->staged_bytes = 0;
    if (job->precision != BE_PRECISION_NATIVE && !DEVICE(run, set_precision, job->precision) &&
        run->status == BE_ERROR_UNAVAILABLE) {
        run->is_native = true;
        run->status = BE_OK;
    }
}

/* Also after a failure that leaves the device usable. */
static void restore_precision(be_pipeline *run)
{
    if (run->job->precision == BE_PRECISION_NATIVE || run->status == BE_ERROR_DEVICE)
        return;
    if (run->gpu->backend->set_precision(run->gpu->device, BE_PRECISION_NATIVE) != BE_OK)
        run->status = BE_ERROR_DEVICE;
}

void be_pipeline_feed(be_pipeline *run)
{
    const be_job *job = run->job;
    be_copy_pool_resize(run->gpu->copy_pool, job->threads, staged_bytes(job, BE_UP));
    if (!DEVICE(run, mark, BE_QUEUE_UPLOAD, BE_START_MARKER))
        return;
    const double start = be_now_seconds();
    turn(run, false);
    if (!DEVICE(run, mark, job->is_target_pinned ? BE_QUEUE_DOWNLOAD : BE_QUEUE_COMPUTE,
                BE_END_MARKER))
        return;
    restore_precision(run);
    run->is_timed = true;
    run->feeding_seconds = be_now_seconds() - start;
}

bool be_pipeline_is_busy(be_pipeline *run)
{
    return !is_reached(run, BE_END_MARKER) && run->status == BE_OK;
}

/* An abandoned device is left alone, unless it would go on writing to the program's memory. */
static void drain(be_pipeline *run)
{
    const bool is_lost = run->status == BE_ERROR_DEVICE || run->status == BE_ERROR_UNAVAILABLE;
    if (is_lost && !run->job->is_target_pinned)
        return;
    const be_status drained = run->gpu->backend->finish(run->gpu->device);
    if (drained != BE_OK && !is_lost)
        run->status = drained;
}

void be_pipeline_end(be_pipeline *run)
{
    const be_job *job = run->job;
    be_copy_pool *copy_pool = run->gpu->copy_pool;
    be_copy_pool_resize(copy_pool, job->threads,
                        staged_bytes(job, run->is_timed ? BE_DOWN : BE_BOTH_WAYS));
    turn(run, true);
    for (int i = 0; i < BE_SLOT_COUNT; i++) {
        be_copy_pool_await(copy_pool, &run->up.chunks[i].host);
        be_copy_pool_await(copy_pool, &run->down.chunks[i].host);
    }
    if (!run->is_timed)
        restore_precision(run);
    drain(run);
    double seconds = 0;
    if (run->is_timed && DEVICE(run, elapsed, &seconds))
        run->unattended_seconds = fmax(seconds - run->feeding_seconds, 0);
    if (run->status == BE_OK)
        run->landed = (be_cursor){job->count, 0};
}

be_status be_run_job(be_gpu *gpu, const be_job *job, be_cursor *landed)
{
    be_pipeline run;
    be_pipeline_begin(&run, gpu, job);
    be_pipeline_end(&run);
    *landed = run.landed;
    return run.status;
}

/* Plain bytes, as columns and a shorter last one. */
static void as_columns(char *target, const char *source, int64_t bytes, be_copy *body,
                       be_copy *tail)
{
    const int64_t pitch = 16 * BE_KIB;
    const int64_t rest = bytes % pitch;
    *body = (be_copy){target, pitch, source, pitch, pitch, bytes / pitch};
    *tail = (be_copy){target + bytes - rest, rest, source + bytes - rest, rest, rest, rest > 0};
}

be_status be_staged_transfer(be_gpu *gpu, be_direction direction, void *host, void *device,
                             int64_t bytes, int threads)
{
    const int64_t up = direction == BE_UP ? bytes : direction == BE_DOWN ? 0 : bytes / 2;
    be_stage stages[4] = {0};
    /* Downloads come first, or they would wait for the uploads. */
    as_columns((char *)host + up, (char *)device + up, bytes - up, &stages[0].download,
               &stages[1].download);
    as_columns(device, host, up, &stages[2].upload, &stages[3].upload);
    const be_job job = {.stages = stages, .count = BE_COUNT(stages), .threads = threads};
    be_cursor landed;
    return be_run_job(gpu, &job, &landed);
}
