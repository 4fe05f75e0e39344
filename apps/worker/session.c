#include "session.h"

#include "base/threads.h"
#include "timing/clock.h"

#include <sched.h>
#include <stdlib.h>

typedef struct {
    const be_backend *backend;
    be_device *device;
    char *staging;
    be_channel *channel;
    int cores;
    int64_t done;
    /* For each marker that has not been reached, the command that set it; or 0. */
    int64_t pending[BE_MARKER_COUNT];
    be_queue queue_of[BE_MARKER_COUNT];
    int pending_count;
    void **allocations;
    int64_t allocation_count;
} session;

static atomic_int sessions, sleepers;

static be_status allocate(session *own, int64_t bytes, void **memory)
{
    void **list = reallocarray(own->allocations, (size_t)own->allocation_count + 1, sizeof *list);
    if (!list)
        return BE_ERROR_MEMORY;
    own->allocations = list;
    const be_status status = own->backend->allocate(own->device, bytes, memory);
    if (status == BE_OK)
        list[own->allocation_count++] = *memory;
    return status;
}

static be_status release(session *own, void *memory)
{
    for (int64_t i = 0; i < own->allocation_count; i++)
        if (own->allocations[i] == memory) {
            own->allocations[i] = own->allocations[--own->allocation_count];
            break;
        }
    return own->backend->release(own->device, memory);
}

static be_status mark(session *own, be_queue queue, int marker)
{
    own->pending_count += own->pending[marker] == 0;
    own->pending[marker] = own->done + 1;
    own->queue_of[marker] = queue;
    return own->backend->mark(own->device, queue, marker);
}

static void publish(session *own, int marker)
{
    own->channel->reached[marker] = own->pending[marker];
    own->pending[marker] = 0;
    own->pending_count--;
}

static be_status finish(session *own)
{
    const be_status status = own->backend->finish(own->device);
    for (int marker = 0; status == BE_OK && own->pending_count > 0; marker++)
        if (own->pending[marker])
            publish(own, marker);
    return status;
}

static be_status perform(session *own, const be_command_slot *command, be_value *answer)
{
    const be_backend *backend = own->backend;
    be_device *device = own->device;
    be_copy copy = command->copy;
    switch (command->operation) {
    case BE_DO_UPLOAD:
        copy.source = own->staging + command->staging_offset;
        return backend->upload(device, &copy);
    case BE_DO_DOWNLOAD:
        copy.target = own->staging + command->staging_offset;
        return backend->download(device, &copy);
    case BE_DO_COPY:
        return backend->copy(device, &copy);
    case BE_DO_MARK:
        return mark(own, command->queue, command->marker);
    case BE_DO_AWAIT:
        return backend->await(device, command->queue, command->marker);
    case BE_DO_QUEUE:
    case BE_DO_RUN:
        return backend->run(device, &command->call);
    case BE_DO_ALLOCATE:
        return allocate(own, command->value.bytes, &answer->memory);
    case BE_DO_RELEASE:
        return release(own, command->value.memory);
    case BE_DO_FINISH:
        return finish(own);
    case BE_DO_SUPPORTS:
        answer->is_supported = backend->supports(&command->call);
        return BE_OK;
    case BE_DO_WORKSPACE:
        return backend->workspace(device, &command->call, &answer->bytes);
    case BE_DO_ELAPSED:
        return backend->elapsed(device, &answer->seconds);
    case BE_DO_SET_PRECISION:
        return backend->set_precision(device, command->value.precision);
    case BE_DO_TRIM:
        return backend->trim(device);
    }
    return BE_ERROR_DEVICE;
}

/* Fails only if the session cannot go on. The program has not waited to hear of a queued command,
 * so the ones after it would hand it results that were never computed. */
static be_status obey(session *own)
{
    be_channel *channel = own->channel;
    const be_command_slot *command = &channel->ring[own->done % BE_RING_LENGTH];
    const bool is_awaited = command->operation >= BE_DO_ALLOCATE;
    const be_status status = perform(own, command, &channel->answer);
    if (status == BE_ERROR_DEVICE || (status != BE_OK && !is_awaited))
        return status;
    if (status != BE_OK)
        be_describe(&channel->fault, "%s", own->backend->fault(own->device));
    if (is_awaited)
        channel->status = status;
    channel->done = ++own->done;
    if (is_awaited || own->done % (BE_RING_LENGTH / 2) == 0)
        be_ring(&channel->for_program);
    return BE_OK;
}

/* A queue reaches its markers in order, so only the first of each is asked for. */
static be_status poll_markers(session *own, bool *has_news)
{
    int first[BE_QUEUE_COUNT] = {-1, -1, -1};
    for (int marker = 0; marker < BE_MARKER_COUNT; marker++) {
        int *earliest = &first[own->queue_of[marker]];
        if (own->pending[marker] &&
            (*earliest < 0 || own->pending[marker] < own->pending[*earliest]))
            *earliest = marker;
    }
    be_status status = BE_OK;
    for (int queue = 0; status == BE_OK && queue < BE_QUEUE_COUNT; queue++) {
        bool is_reached = false;
        if (first[queue] >= 0)
            status = own->backend->reached(own->device, first[queue], &is_reached);
        if (status == BE_OK && is_reached) {
            publish(own, first[queue]);
            be_ring(&own->channel->for_program);
            *has_news = true;
        }
    }
    return status;
}

/* The GPU tells of no marker, so while there is one we sleep only in short naps. */
static void rest(session *own, uint32_t heard, double quiet_seconds, double idle_seconds)
{
    be_channel *channel = own->channel;
    const bool is_polling = own->pending_count > 0;
    const bool may_spin = own->cores >= 4 * (sessions - sleepers);
    const double awake_seconds = !may_spin ? 0 : channel->occupancy == BE_OCCUPIED ? 5e-3 : 300e-6;
    if (may_spin && sched_getcpu() == channel->core)
        be_leave_core(channel->core, -1, NULL, NULL);
    /* The program reads this line all the time. */
    if (channel->may_spin != may_spin || channel->worker_core != sched_getcpu()) {
        channel->may_spin = may_spin;
        channel->worker_core = sched_getcpu();
    }
    if (quiet_seconds < awake_seconds) {
        be_listen(&channel->for_worker, heard, is_polling ? 1e-6 : 20e-6, 0);
    } else if (is_polling) {
        be_listen(&channel->for_worker, heard, 0, 20e-6);
    } else {
        sleepers++;
        be_listen(&channel->for_worker, heard, 0, idle_seconds);
        sleepers--;
    }
}

static be_status serve(session *own, double idle_seconds, bool *is_idle)
{
    be_channel *channel = own->channel;
    be_status status = BE_OK;
    double last_news = be_now_seconds();
    for (uint32_t heard = 0; status == BE_OK;) {
        const uint32_t rings = channel->for_worker.rings;
        bool has_news = rings != heard;
        heard = rings;
        if (channel->occupancy == BE_CLOSED)
            break;
        while (status == BE_OK && own->done < channel->posted)
            status = obey(own);
        if (status == BE_OK && own->pending_count > 0)
            status = poll_markers(own, &has_news);
        const double now = be_now_seconds();
        if (has_news || status != BE_OK)
            last_news = now;
        else if (now - last_news >= idle_seconds &&
                 atomic_compare_exchange_strong(&channel->occupancy, &(be_occupancy){BE_VACANT},
                                                BE_CLOSED))
            *is_idle = true;
        else
            rest(own, heard, now - last_news, idle_seconds);
    }
    return status;
}

static be_status clear_seat(session *own)
{
    be_status status = own->backend->finish(own->device);
    while (status == BE_OK && own->allocation_count > 0)
        status = release(own, own->allocations[0]);
    if (status == BE_OK)
        status = own->backend->set_precision(own->device, BE_PRECISION_NATIVE);
    return status == BE_OK ? own->backend->trim(own->device) : status;
}

be_session_end be_serve_session(const be_seat *seat, be_channel *channel, double idle_seconds)
{
    session own = {seat->backend, seat->device, seat->staging, channel, .cores = be_usable_cores()};
    sessions++;
    bool is_idle = false;
    const bool is_inside = own.backend->enter(own.device) == BE_OK;
    be_status status = is_inside ? serve(&own, idle_seconds, &is_idle) : BE_ERROR_DEVICE;
    if (status != BE_OK) {
        be_describe(&channel->fault, "%s", own.backend->fault(own.device));
        channel->has_failed = true;
        be_ring(&channel->for_program);
    }
    if (status != BE_ERROR_DEVICE)
        status = clear_seat(&own);
    if (is_inside)
        own.backend->leave(own.device);
    free(own.allocations);
    sessions--;
    return status != BE_OK ? BE_SESSION_GPU_LOST : is_idle ? BE_SESSION_IDLE : BE_SESSION_LEFT;
}
