#include "runtime/pipeline.h"

#include "base/numbers.h"

#include <sched.h>

enum { UPLOAD_MARKERS = 0, DOWNLOAD_MARKERS = BE_SLOT_COUNT, STAGE_MARKERS = 2 * BE_SLOT_COUNT };
_Static_assert(STAGE_MARKERS + BE_MOST_STEPS <= BE_MARKER_COUNT, "each needs its own marker");
_Static_assert(2 * BE_SLOT_COUNT <= BE_MOST_LOADS, "each slot is a load");

/* The columns in one slot. */
typedef struct {
    be_load host;   /* between the program's memory and the slot */
    be_copy link;   /* between the slot and the device */
    be_cursor next; /* where the following chunk starts */
} chunk;

/* Chunks pass two hops in order: the host's copy and the link going up, and the reverse coming
 * down. The counts say how many have started the first, started the second, and finished. */
typedef struct {
    chunk chunks[BE_SLOT_COUNT];
    int64_t started, passed, finished;
    be_cursor cursor; /* of the next chunk to start */
} lane;

typedef struct {
    lane up, down;
    be_gpu *gpu;
    const be_job *job;
    int64_t chunk_bytes;
    int products; /* stages whose product has been queued */
    be_cursor landed;
    be_status status;
} pipeline;

/* Does nothing once a step has failed. */
#define DEVICE(run, operation, ...)                                                                \
    ((run)->status == BE_OK &&                                                                     \
     ((run)->status = (run)->gpu->backend->operation((run)->gpu->device, __VA_ARGS__)) == BE_OK)

static bool is_reached(pipeline *run, int marker)
{
    bool reached = false;
    return DEVICE(run, reached, marker, &reached) && reached;
}

static int slot_of(int64_t count)
{
    return (int)(count % BE_SLOT_COUNT);
}

/* Cuts the next chunk from `whole`, and splits its journey at `slot`. */
static chunk *cut(pipeline *run, lane *way, const be_copy *whole, char *slot)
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

    chunk *next = &way->chunks[slot_of(way->started++)];
    next->host.copy = is_up ? from : to;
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

static void fill_slots(pipeline *run)
{
    lane *up = &run->up;
    while (up->cursor.stage < run->job->count) {
        if (up->started - up->finished == BE_SLOT_COUNT) {
            if (up->finished == up->passed ||
                !is_reached(run, UPLOAD_MARKERS + slot_of(up->finished)))
                return;
            up->finished++;
        }
        char *slot = run->gpu->staging + (int64_t)slot_of(up->started) * BE_SLOT_BYTES;
        chunk *next = cut(run, up, &run->job->stages[up->cursor.stage].upload, slot);
        be_crew_post(run->gpu->crew, &next->host);
    }
}

static void send_slots(pipeline *run)
{
    lane *up = &run->up;
    for (; up->passed < up->started; up->passed++) {
        const chunk *next = &up->chunks[slot_of(up->passed)];
        const int marker = UPLOAD_MARKERS + slot_of(up->passed);
        if (!be_load_is_done(&next->host) ||
            (next->link.columns > 0 && !DEVICE(run, upload, &next->link)) ||
            !DEVICE(run, mark, BE_QUEUE_UPLOAD, marker))
            return;
        if (next->next.stage == run->products)
            continue;
        const be_gemm_call *product = &run->job->stages[run->products].product;
        if (product->n > 0 &&
            !(DEVICE(run, await, BE_QUEUE_COMPUTE, marker) && DEVICE(run, gemm, product) &&
              DEVICE(run, mark, BE_QUEUE_COMPUTE, STAGE_MARKERS + run->products)))
            return;
        run->products++;
    }
}

static void fetch_slots(pipeline *run)
{
    lane *down = &run->down;
    while (down->finished < down->passed &&
           be_load_is_done(&down->chunks[slot_of(down->finished)].host))
        down->finished++;
    while (down->cursor.stage < run->products && down->started - down->finished < BE_SLOT_COUNT) {
        const be_stage *stage = &run->job->stages[down->cursor.stage];
        if (stage->download.columns == 0) {
            down->cursor.stage++;
            continue;
        }
        if (down->cursor.column == 0 && stage->product.n > 0 &&
            !DEVICE(run, await, BE_QUEUE_DOWNLOAD, STAGE_MARKERS + down->cursor.stage))
            return;
        const int slot = slot_of(down->started);
        const chunk *next =
            cut(run, down, &stage->download,
                run->gpu->staging + (int64_t)(BE_SLOT_COUNT + slot) * BE_SLOT_BYTES);
        if (!DEVICE(run, download, &next->link) ||
            !DEVICE(run, mark, BE_QUEUE_DOWNLOAD, DOWNLOAD_MARKERS + slot))
            return;
    }
}

static void land_slots(pipeline *run)
{
    lane *down = &run->down;
    while (down->passed < down->started &&
           is_reached(run, DOWNLOAD_MARKERS + slot_of(down->passed))) {
        chunk *next = &down->chunks[slot_of(down->passed++)];
        next->host.type = run->job->type;
        next->host.beta = run->job->beta;
        be_crew_post(run->gpu->crew, &next->host);
        run->landed = next->next;
    }
}

static void wait_for(be_crew *crew, const be_load *load)
{
    while (!be_load_is_done(load))
        if (!be_crew_help(crew))
            sched_yield();
}

static int64_t bytes_of(const be_job *job)
{
    int64_t bytes = 0;
    for (const be_stage *stage = job->stages; stage < job->stages + job->count; stage++)
        bytes += stage->upload.column_bytes * stage->upload.columns +
                 stage->download.column_bytes * stage->download.columns;
    return bytes;
}

be_status be_run_job(be_gpu *gpu, const be_job *job, be_cursor *landed)
{
    const int64_t bytes = bytes_of(job);
    const int patient_turns = 2000;
    pipeline run = {
        .gpu = gpu, .job = job, .chunk_bytes = be_clamp(bytes / 8, 256 * BE_KIB, BE_SLOT_BYTES)};
    be_crew_muster(gpu->crew, job->threads, bytes);
    for (int idle_turns = 0; run.status == BE_OK;) {
        send_slots(&run);
        land_slots(&run);
        fetch_slots(&run);
        fill_slots(&run);
        if (run.down.cursor.stage == job->count && run.down.passed == run.down.started)
            break;
        if (atomic_load_explicit(&gpu->abandoned, memory_order_relaxed))
            run.status = BE_ERROR_UNAVAILABLE;
        if (be_crew_help(gpu->crew))
            idle_turns = 0;
        else if (idle_turns < patient_turns)
            idle_turns++;
        else
            sched_yield();
    }
    for (int i = 0; i < BE_SLOT_COUNT; i++) {
        wait_for(gpu->crew, &run.up.chunks[i].host);
        wait_for(gpu->crew, &run.down.chunks[i].host);
    }
    *landed = run.landed;
    if (run.status != BE_ERROR_MEMORY)
        return run.status == BE_OK ? gpu->backend->finish(gpu->device) : run.status;
    /* cuBLAS ran short. The device is still usable, once its queues are empty. */
    const be_status drained = gpu->backend->finish(gpu->device);
    return drained == BE_OK ? BE_ERROR_MEMORY : drained;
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
