/* The operands go up, the card computes, a solver's result is checked there, and the results come
 * down into their places. While the card computes, the idle host copies aside what those results
 * will overwrite, and screens it. */
#include "runtime/card/offload_call.h"

#include "base/numbers.h"
#include "model/predict_call.h"
#include "runtime/card/move.h"
#include "runtime/card/screen.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, DONE = BE_START_MARKER - 1 };

typedef struct {
    be_load loads[BE_MATRIX_COUNT];
    be_gpu *gpu;
    const be_call *call;
    be_call mirror; /* on the card */
    bool wide;
    atomic_bool is_wild;
    int threads;
    char *vector, *diagonal; /* in host memory of our own */
    int64_t vector_size;     /* of an element on the card */
    const be_check *check;
    be_checker checker;
} job;

static bool is_overwritten(be_use use)
{
    return use.read != BE_NO_PART && use.written != BE_NO_PART;
}

static int64_t vector_bytes(const job *work)
{
    return be_vector_length(work->call) * work->vector_size;
}

static bool reads_vector(const be_call *call)
{
    return call->family == BE_GETRS || call->family == BE_GETRI || call->family == BE_ORGQR ||
           call->family == BE_UNGQR;
}

static void *carve(char *arena, int64_t *used_bytes, int64_t bytes)
{
    *used_bytes += be_round_up(bytes, ALIGNMENT);
    return arena ? arena + *used_bytes - be_round_up(bytes, ALIGNMENT) : NULL;
}

/* Returns the bytes. */
static int64_t lay_out(job *work, char *arena)
{
    be_call *mirror = &work->mirror;
    int64_t bytes = 0;
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const be_use use = be_use_of(work->call, i);
        mirror->leading[i] = be_padded_rows(mirror->type, use.rows);
        mirror->matrices[i] =
            carve(arena, &bytes, mirror->leading[i] * use.columns * be_element_bytes(mirror->type));
    }
    mirror->vector = carve(arena, &bytes, vector_bytes(work));
    mirror->info = carve(arena, &bytes, ALIGNMENT);
    mirror->work[0] = carve(arena, &bytes, mirror->work_lengths[0]);
    work->checker.device = carve(arena, &bytes, work->check ? be_check_device_bytes(mirror) : 0);
    return bytes;
}

static be_status make_room(job *work, int64_t budget)
{
    be_gpu *gpu = work->gpu;
    if (be_call_card_bytes(work->call) > (double)budget)
        return BE_ERROR_MEMORY;
    work->mirror.work_lengths[0] = 0;
    lay_out(work, NULL);
    const be_status status =
        gpu->backend->workspace(gpu->device, &work->mirror, &work->mirror.work_lengths[0]);
    if (status != BE_OK)
        return status;
    const int64_t bytes = lay_out(work, NULL);
    int64_t kept_bytes = 0;
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const be_use use = be_use_of(work->call, i);
        carve(NULL, &kept_bytes,
              is_overwritten(use) * use.rows * use.columns * be_element_bytes(work->call->type));
    }
    return bytes > budget || !be_gpu_reserve_backup(gpu, kept_bytes) ? BE_ERROR_MEMORY
                                                                     : be_gpu_reserve(gpu, bytes);
}

static be_pair pair_of(const job *work, int matrix, be_direction direction)
{
    const be_use use = be_use_of(work->call, matrix);
    return (be_pair){work->call->matrices[matrix],
                     work->mirror.matrices[matrix],
                     work->call->leading[matrix],
                     work->mirror.leading[matrix],
                     use.rows,
                     use.columns,
                     be_element_bytes(work->call->type),
                     direction == BE_UP ? use.read : use.written};
}

static be_status move_bytes(const job *work, be_direction direction, void *host, void *card,
                            int64_t bytes)
{
    return be_move(work->gpu, direction,
                   &(be_pair){host, card, bytes, bytes, bytes, 1, 1, BE_WHOLE}, 1);
}

/* The card's pivots have 32 bits. One that names no row would be a fault there. */
static bool take_vector(job *work)
{
    const be_call *call = work->call;
    if (be_vector_letter(call->family) != 'P') {
        memcpy(work->vector, call->vector, (size_t)vector_bytes(work));
        return true;
    }
    for (int64_t i = 0; i < call->n; i++) {
        const int64_t pivot =
            work->wide ? ((const int64_t *)call->vector)[i] : ((const int32_t *)call->vector)[i];
        if (pivot < 1 || pivot > call->n)
            return false;
        ((int32_t *)work->vector)[i] = (int32_t)pivot;
    }
    return true;
}

static void give_vector(const job *work)
{
    const be_call *call = work->call;
    if (be_vector_letter(call->family) != 'P' || !work->wide)
        memcpy(call->vector, work->vector, (size_t)vector_bytes(work));
    else
        for (int64_t i = 0; i < be_vector_length(call); i++)
            ((int64_t *)call->vector)[i] = ((const int32_t *)work->vector)[i];
}

static be_status send(job *work)
{
    be_status status = BE_OK;
    if (reads_vector(work->call))
        status = take_vector(work) ? move_bytes(work, BE_UP, work->vector, work->mirror.vector,
                                                vector_bytes(work))
                                   : BE_ERROR_INPUT;
    for (int i = 0; status == BE_OK && i < BE_MATRIX_COUNT; i++) {
        const be_pair pair = pair_of(work, i, BE_UP);
        status = be_move(work->gpu, BE_UP, &pair, work->threads);
    }
    return status;
}

/* BE_UP copies aside, and BE_DOWN puts back. */
static void post_backup(job *work, be_direction direction)
{
    int64_t bytes = 0;
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        if (!is_overwritten(be_use_of(work->call, i)))
            continue;
        be_pair pair = pair_of(work, i, BE_UP);
        pair.other =
            carve(work->gpu->backup, &bytes, pair.rows * pair.columns * pair.element_bytes);
        pair.other_leading = pair.rows;
        be_describe_load(&work->loads[i], direction, &pair);
        work->loads[i].type = work->call->type;
        if (i == 0 && be_is_factorisation(work->call->family))
            work->loads[i].alarm = &work->is_wild;
        be_crew_post(work->gpu->crew, &work->loads[i]);
    }
    be_crew_muster(work->gpu->crew, work->threads, bytes);
}

static void await_backup(job *work)
{
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        be_crew_await(work->gpu->crew, &work->loads[i]);
}

/* A long wait leaves the core to others. */
static be_status await_card(be_gpu *gpu)
{
    const double start = be_now_seconds();
    bool is_done = false;
    be_status status = BE_OK;
    while (status == BE_OK && !is_done) {
        status = gpu->abandoned ? BE_ERROR_UNAVAILABLE
                                : gpu->backend->reached(gpu->device, DONE, &is_done);
        if (!is_done && be_now_seconds() - start > 0.01)
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return status;
}

static be_status compute(job *work)
{
    be_gpu *gpu = work->gpu;
    post_backup(work, BE_UP);
    gpu->is_committed = true;
    be_status status =
        gpu->abandoned ? BE_ERROR_UNAVAILABLE : gpu->backend->perform(gpu->device, &work->mirror);
    if (status == BE_OK)
        status = gpu->backend->mark(gpu->device, BE_QUEUE_COMPUTE, DONE);
    else if (status == BE_ERROR_MEMORY && gpu->backend->finish(gpu->device) != BE_OK)
        status = BE_ERROR_DEVICE;
    gpu->is_committed = false;
    await_backup(work);
    return status == BE_OK ? await_card(gpu) : status;
}

static be_status inspect_factors(const job *work)
{
    const be_call *call = work->call;
    const be_pair a = pair_of(work, 0, BE_DOWN);
    const int64_t count = be_min(a.rows, a.columns);
    const be_status status = be_move(work->gpu, BE_DOWN,
                                     &(be_pair){work->diagonal, a.other, 1, a.other_leading + 1, 1,
                                                count, a.element_bytes, BE_WHOLE},
                                     1);
    return status == BE_OK && !be_has_plain_diagonal(call, work->diagonal, count) ? BE_ERROR_INPUT
                                                                                  : status;
}

static be_status inspect(const job *work)
{
    const be_call *call = work->call;
    int32_t info = 0;
    be_status status = move_bytes(work, BE_DOWN, &info, work->mirror.info, sizeof info);
    if (status == BE_OK && (info != 0 || work->is_wild))
        return BE_ERROR_INPUT;
    if (status == BE_OK && be_is_factorisation(call->family))
        status = inspect_factors(work);
    return status == BE_OK && !reads_vector(call)
               ? move_bytes(work, BE_DOWN, work->vector, work->mirror.vector, vector_bytes(work))
               : status;
}

static be_status run_kernel(void *context, const be_kernel_call *call)
{
    const be_gpu *gpu = context;
    return gpu->abandoned ? BE_ERROR_UNAVAILABLE : gpu->backend->run(gpu->device, call);
}

/* Probes that fit are read and written in staging itself, which spares a copy. */
static be_status move_probe(be_gpu *gpu, be_direction direction, double *host, be_block block)
{
    const be_backend *backend = gpu->backend;
    const bool is_up = direction == BE_UP;
    be_status status =
        gpu->abandoned ? BE_ERROR_UNAVAILABLE : backend->mark(gpu->device, BE_QUEUE_COMPUTE, DONE);
    if (status == BE_OK)
        status = backend->await(gpu->device, is_up ? BE_QUEUE_UPLOAD : BE_QUEUE_DOWNLOAD, DONE);
    if (status != BE_OK)
        return status;
    const int64_t size = sizeof *host;
    if ((char *)host != gpu->staging)
        return be_move(gpu, direction,
                       &(be_pair){host, block.elements, block.rows, block.column_step, block.rows,
                                  block.columns, size, BE_WHOLE},
                       1);
    const int64_t bytes = block.rows * size;
    const int64_t pitch = block.column_step * size;
    status = is_up ? backend->upload(gpu->device, &(be_copy){block.elements, pitch, host, bytes,
                                                             bytes, block.columns})
                   : backend->download(gpu->device, &(be_copy){host, bytes, block.elements, pitch,
                                                               bytes, block.columns});
    return status == BE_OK ? backend->finish(gpu->device) : status;
}

static be_status download_probe(void *context, double *host, be_block block)
{
    return move_probe(context, BE_DOWN, host, block);
}

static be_status upload_probe(void *context, double *host, be_block block)
{
    return move_probe(context, BE_UP, host, block);
}

/* One half of the check. A GPU that cannot run its kernels fails it. */
static be_status check(job *work, void (*half)(be_checker *))
{
    be_gpu *gpu = work->gpu;
    be_checker *checker = &work->checker;
    half(checker);
    if (checker->status == BE_ERROR_DEVICE || (checker->status != BE_OK && gpu->abandoned))
        return checker->status;
    if (checker->status != BE_OK && gpu->backend->finish(gpu->device) != BE_OK)
        return BE_ERROR_DEVICE;
    if (checker->status == BE_ERROR_UNAVAILABLE)
        checker->excess = INFINITY;
    return checker->excess > 1 ? BE_ERROR_INPUT : checker->status;
}

static be_status land(job *work)
{
    const be_call *call = work->call;
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const be_pair pair = pair_of(work, i, BE_DOWN);
        const be_status status = be_move(work->gpu, BE_DOWN, &pair, work->threads);
        if (status != BE_OK) {
            post_backup(work, BE_DOWN);
            await_backup(work);
            return status;
        }
    }
    if (be_vector_length(call) > 0 && !reads_vector(call))
        give_vector(work);
    if (be_is_lapack(call->family))
        memset(call->info, 0, work->wide ? sizeof(int64_t) : sizeof(int32_t));
    return BE_OK;
}

static be_status carry_out(job *work, int64_t device_bytes)
{
    be_gpu *gpu = work->gpu;
    be_status status = make_room(work, be_device_budget(device_bytes, gpu->info.memory_bytes));
    if (status != BE_OK)
        return status;
    lay_out(work, gpu->arena);
    if (!be_has_plain_input(work->call))
        return BE_ERROR_INPUT;
    status = send(work);
    if (status == BE_OK && work->check)
        status = check(work, work->check->before);
    if (status == BE_OK)
        status = compute(work);
    if (status == BE_OK && be_is_lapack(work->call->family))
        status = inspect(work);
    if (status == BE_OK && work->check)
        status = check(work, work->check->after);
    return status == BE_OK ? land(work) : status;
}

be_status be_offload_call(be_gpu *gpu, const be_call *call, bool wide,
                          const be_resources *resources, be_verdict *verdict)
{
    const int64_t size = be_element_bytes(call->type);
    const char letter = be_vector_letter(call->family);
    const int64_t count = be_is_lapack(call->family) ? call->n : 0;
    const bool needs_room = verdict->check && be_check_host_bytes(call) > BE_SLOT_BYTES;
    const int64_t probe_bytes = needs_room ? be_check_host_bytes(call) : 0;
    double *room = malloc((size_t)(probe_bytes + 2 * count * size + 1));
    verdict->excess = 0;
    if (!room)
        return BE_ERROR_MEMORY;
    job work = {.gpu = gpu,
                .call = call,
                .mirror = *call,
                .wide = wide,
                .threads = resources->staging_threads,
                .check = verdict->check,
                .vector = (char *)room + probe_bytes,
                .vector_size = letter == 'P' ? (int64_t)sizeof(int32_t)
                               : letter == 'V' && be_is_complex(call->type) ? size / 2
                                                                            : size};
    work.diagonal = work.vector + count * size;
    work.checker = (be_checker){.link = {gpu, run_kernel, download_probe, upload_probe},
                                .call = &work.mirror,
                                .input = call,
                                .vector = work.vector,
                                .diagonal = work.diagonal,
                                .host = needs_room ? room : (double *)gpu->staging};
    be_status status = gpu->abandoned ? BE_ERROR_UNAVAILABLE : gpu->backend->enter(gpu->device);
    if (status == BE_OK) {
        status = carry_out(&work, resources->device_bytes);
        gpu->backend->leave(gpu->device);
    }
    verdict->excess = work.checker.excess;
    free(room);
    return status;
}
