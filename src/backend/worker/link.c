#include "backend/worker/link.h"

#include "backend/worker/join.h"
#include "base/processes.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* While nothing is heard from the worker, we look at it this often. Counting looks, and not the
 * clock, leaves out any time for which the whole job was suspended. */
static const double look_seconds = 0.02;
enum { LOOKS_AT_STOPPED = 5 };

/* A worker has hung if it is silent for this long, plus what one slow core would need. */
static const double hang_seconds = 15;
static const double slowest_flops_per_second = 1e10;

struct be_device {
    be_membership membership;
    be_channel *channel;
    uint64_t worker_start_ticks; /* 0 if /proc hides it */
    int64_t posted, marked[BE_MARKER_COUNT];
    uint32_t heard;
    double queued_flops; /* since the queues were last empty */
    int silent_looks, stopped_looks;
    bool has_failed;
    be_error fault;
};

static be_worker_address *next_address;
static be_device *current; /* for the operations that name no device */

static be_status open_device(be_device **opened, be_device_info *info, be_error *error)
{
    be_device *device = calloc(1, sizeof *device);
    const be_status status = device ? be_join_worker(next_address, &device->membership, error)
                                    : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    if (status != BE_OK) {
        free(device);
        return status;
    }
    device->channel = device->membership.channel;
    device->worker_start_ticks = be_status_of(device->membership.worker).start_ticks;
    *info = device->membership.welcome.info;
    *opened = current = device;
    return BE_OK;
}

static void give_up(be_device *device, const char *what)
{
    device->has_failed = true;
    be_describe(&device->fault, "the GPU's worker %s", what);
}

/* One that has stopped or hung would hold the GPU, and outlast the program. */
static void look_at_worker(be_device *device)
{
    const pid_t worker = device->membership.worker;
    const be_process_status status = be_status_of(worker);
    const bool is_seen = device->worker_start_ticks != 0;
    const bool is_there =
        is_seen && status.start_ticks == device->worker_start_ticks && status.state != 'Z';
    device->stopped_looks = is_there && status.state == 'T' ? device->stopped_looks + 1 : 0;
    /* A process that is out of descriptors can read no status. */
    if (is_seen && !is_there && (status.state || kill(worker, 0) != 0))
        give_up(device, "has ended");
    else if (device->stopped_looks >= LOOKS_AT_STOPPED)
        give_up(device, "was stopped");
    else if (++device->silent_looks * look_seconds >
             hang_seconds + device->queued_flops / slowest_flops_per_second)
        give_up(device, "did not answer");
    if (device->has_failed && is_there)
        kill(worker, SIGKILL);
}

/* Returns at once if the worker has done anything since this last returned. */
static void pause_polling(be_device *device, double seconds)
{
    be_channel *channel = device->channel;
    be_bell *bell = &channel->for_program;
    const double spin_seconds = !channel->may_spin                       ? 0
                                : channel->worker_core == sched_getcpu() ? 50e-6
                                                                         : 5e-3;
    if (device->has_failed)
        return;
    if (be_listen(bell, device->heard, spin_seconds - seconds, look_seconds))
        device->silent_looks = device->stopped_looks = 0;
    else
        look_at_worker(device);
    device->heard = bell->rings;
}

static be_status health(be_device *device)
{
    if (!device->has_failed && device->channel->has_failed) {
        device->has_failed = true;
        device->fault = device->channel->fault;
    }
    return device->has_failed ? BE_ERROR_DEVICE : BE_OK;
}

static be_status await_command(be_device *device, int64_t number)
{
    while (device->channel->done < number && health(device) == BE_OK)
        pause_polling(device, device->silent_looks * look_seconds);
    return health(device);
}

/* NULL after a fault. */
static be_command_slot *next_slot(be_device *device, be_operation operation)
{
    if (await_command(device, device->posted + 1 - BE_RING_LENGTH) != BE_OK)
        return NULL;
    be_command_slot *slot = &device->channel->ring[device->posted % BE_RING_LENGTH];
    slot->operation = operation;
    return slot;
}

static be_status post(be_device *device, const be_command_slot *slot)
{
    be_channel *channel = device->channel;
    if (!slot)
        return BE_ERROR_DEVICE;
    channel->posted = ++device->posted;
    be_ring(&channel->for_worker);
    if (slot->operation < BE_DO_ALLOCATE)
        return BE_OK;
    if (await_command(device, device->posted) != BE_OK)
        return BE_ERROR_DEVICE;
    if (channel->status != BE_OK)
        device->fault = channel->fault;
    return channel->status;
}

static be_status post_value(be_device *device, be_operation operation, be_value value)
{
    be_command_slot *slot = next_slot(device, operation);
    if (slot)
        slot->value = value;
    return post(device, slot);
}

static be_status post_call(be_device *device, be_operation operation, const be_call *call)
{
    be_command_slot *slot = next_slot(device, operation);
    if (slot)
        slot->call = *call;
    return post(device, slot);
}

static be_status post_copy(be_device *device, be_operation operation, const be_copy *copy)
{
    be_command_slot *slot = next_slot(device, operation);
    if (slot) {
        const void *host = operation == BE_DO_UPLOAD ? copy->source : copy->target;
        slot->copy = *copy;
        slot->staging_offset = (int64_t)((uintptr_t)host - (uintptr_t)device->membership.staging);
    }
    return post(device, slot);
}

static be_status post_marker(be_device *device, be_operation operation, be_queue queue, int marker)
{
    be_command_slot *slot = next_slot(device, operation);
    if (slot) {
        slot->queue = queue;
        slot->marker = marker;
    }
    return post(device, slot);
}

static const char *fault(be_device *device)
{
    return device->fault.message;
}

static void leave(be_device *device)
{
    (void)device;
}

static be_status allocate(be_device *device, int64_t bytes, void **memory)
{
    const be_status status = post_value(device, BE_DO_ALLOCATE, (be_value){.bytes = bytes});
    *memory = status == BE_OK ? device->channel->answer.memory : NULL;
    return status;
}

static be_status release(be_device *device, void *memory)
{
    return post_value(device, BE_DO_RELEASE, (be_value){.memory = memory});
}

static be_status allocate_pinned(be_device *device, int64_t bytes, void **memory)
{
    *memory = device->membership.staging;
    return bytes <= device->membership.welcome.staging_bytes
               ? BE_OK
               : BE_FAIL(&device->fault, BE_ERROR_MEMORY, "the worker's staging is too small");
}

static be_status upload(be_device *device, const be_copy *copy)
{
    return post_copy(device, BE_DO_UPLOAD, copy);
}

static be_status download(be_device *device, const be_copy *copy)
{
    return post_copy(device, BE_DO_DOWNLOAD, copy);
}

static be_status copy_within(be_device *device, const be_copy *copy)
{
    return post_copy(device, BE_DO_COPY, copy);
}

static be_status mark(be_device *device, be_queue queue, int marker)
{
    device->marked[marker] = device->posted + 1;
    return post_marker(device, BE_DO_MARK, queue, marker);
}

static be_status await(be_device *device, be_queue queue, int marker)
{
    return post_marker(device, BE_DO_AWAIT, queue, marker);
}

static be_status reached(be_device *device, int marker, bool *is_reached)
{
    const bool is_there = device->channel->reached[marker] >= device->marked[marker];
    const be_status status = health(device);
    *is_reached = is_there && status == BE_OK;
    return status;
}

static be_status finish(be_device *device)
{
    const be_status status = post_value(device, BE_DO_FINISH, (be_value){0});
    device->queued_flops = 0;
    return status;
}

/* After a fault, the operation that follows tells of it. */
static bool supports(const be_call *call)
{
    return post_call(current, BE_DO_SUPPORTS, call) != BE_OK ||
           current->channel->answer.is_supported;
}

static be_status workspace(be_device *device, const be_call *call, int64_t *bytes)
{
    const be_status status = post_call(device, BE_DO_WORKSPACE, call);
    *bytes = status == BE_OK ? device->channel->answer.bytes : 0;
    return status;
}

/* A solver or a kernel of ours can be refused, and the caller then does something else. */
static be_status run(be_device *device, const be_call *call)
{
    device->queued_flops += be_call_flops(call);
    return post_call(
        device, be_routines[call->routine].interface == BE_BLAS ? BE_DO_QUEUE : BE_DO_RUN, call);
}

static be_status elapsed(be_device *device, double *seconds)
{
    const be_status status = post_value(device, BE_DO_ELAPSED, (be_value){0});
    *seconds = status == BE_OK ? device->channel->answer.seconds : 0;
    return status;
}

/* What the program has pinned is not pinned for the worker. */
static bool is_pinned(be_device *device, const void *memory, int64_t bytes)
{
    (void)device, (void)memory, (void)bytes;
    return false;
}

static be_status set_precision(be_device *device, be_precision precision)
{
    return post_value(device, BE_DO_SET_PRECISION, (be_value){.precision = precision});
}

static be_status load_solver(be_error *error)
{
    *error = current->membership.welcome.solver_error;
    return current->membership.welcome.solver_status;
}

static be_status trim(be_device *device)
{
    return post_value(device, BE_DO_TRIM, (be_value){0});
}

/* The worker has done that. */
static be_status warm_up(be_device *device, int step)
{
    (void)device;
    return step == 0 ? BE_OK : BE_ERROR_INPUT;
}

const be_backend *be_link_to(be_worker_address *address)
{
    static const be_backend table = {.version = BE_BACKEND_VERSION,
                                     .open = open_device,
                                     .fault = fault,
                                     .enter = health,
                                     .leave = leave,
                                     .allocate = allocate,
                                     .release = release,
                                     .allocate_pinned = allocate_pinned,
                                     .upload = upload,
                                     .download = download,
                                     .mark = mark,
                                     .await = await,
                                     .reached = reached,
                                     .finish = finish,
                                     .supports = supports,
                                     .workspace = workspace,
                                     .run = run,
                                     .elapsed = elapsed,
                                     .is_pinned = is_pinned,
                                     .set_precision = set_precision,
                                     .load_solver = load_solver,
                                     .trim = trim,
                                     .copy = copy_within,
                                     .pause = pause_polling,
                                     .warm_up = warm_up};
    next_address = address;
    return &table;
}

/* The ring wakes the worker while the caller still prepares its first command. */
bool be_link_occupy(be_device *device)
{
    be_channel *channel = device->channel;
    channel->core = sched_getcpu();
    if (!atomic_compare_exchange_strong(&channel->occupancy, &(be_occupancy){BE_VACANT},
                                        BE_OCCUPIED))
        return false;
    be_ring(&channel->for_worker);
    return true;
}

void be_link_vacate(be_device *device)
{
    device->channel->occupancy = BE_VACANT;
}

void be_link_close(be_device *device)
{
    be_quit_worker(&device->membership);
    free(device);
}
