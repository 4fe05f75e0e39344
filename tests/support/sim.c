/* The back-end table of the simulated device: the rules of backend.h, and injected faults. */
#include "backend/cpu/kernels/kernels.h"
#include "support/sim_parts.h"

#include "base/numbers.h"
#include "base/ranks.h"

#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct be_device {
    atomic_bool occupied;
    bool failed;
    be_precision precision;
    be_error fault;
    sim_queues *queues;
    be_device
        *next; /* Devices last as long as the process, so this list keeps them from leaking. */
};

static be_device the_device;
static _Thread_local const be_device *inside;
static bool is_selected;
static be_sim_settings *const settings = &be_sim_controls.settings;
static be_sim_counters *const counters = &be_sim_controls.counters;

static void require_inside(const be_device *device, const char *name)
{
    if (!device || device != inside)
        sim_abort("%s outside enter and leave", name);
}

static void require_usable(const be_device *device, const char *name)
{
    require_inside(device, name);
    if (device->failed)
        sim_abort("%s after a fault", name);
}

/* Counts an operation, and fails it if its turn has come. */
static be_status count(be_device *device, const char *name)
{
    require_usable(device, name);
    if (++counters->operations != settings->fail_at)
        return BE_OK;
    sim_log("fault");
    if (settings->signal) {
        sim_suffer_signal();
        return BE_OK;
    }
    device->failed = true;
    sim_lose_queued_work();
    return BE_FAIL(&device->fault, BE_ERROR_DEVICE, "simulated fault in %s, operation %" PRId64,
                   name, settings->fail_at);
}

static be_device_info describe(void)
{
    return (be_device_info){"Simulated device", settings->memory_bytes,
                            be_local_rank().rank % settings->gpus, settings->gpus,
                            settings->exclusive};
}

static be_status select_gpu(be_device_info *info, be_error *error)
{
    (void)error;
    char event[16];
    *info = describe();
    snprintf(event, sizeof event, "gpu=%d", info->index);
    sim_log(event);
    is_selected = true;
    return BE_OK;
}

static be_status open_device(be_device **device, be_device_info *info, be_error *error)
{
    *info = describe();
    *device = &the_device;
    if (!is_selected || counters->opens == 0)
        return sim_start(error);
    if (!(*device = calloc(1, sizeof **device)))
        sim_abort("out of host memory");
    (*device)->queues = sim_new_queues();
    (*device)->next = the_device.next;
    the_device.next = *device;
    sim_log("added");
    return BE_OK;
}

static const char *fault(be_device *device)
{
    return device->fault.message;
}

static void leave(be_device *device)
{
    require_inside(device, "leave");
    if (device->precision != BE_PRECISION_NATIVE && !device->failed)
        sim_abort("left in another precision than the native one");
    inside = NULL;
    device->occupied = false;
}

static be_status enter(be_device *device)
{
    sim_refuse_forked_child();
    if (atomic_exchange(&device->occupied, true))
        sim_abort(inside ? "entered twice by one thread" : "two threads inside");
    inside = device;
    sim_use_queues(device->queues);
    const be_status status = count(device, "enter");
    if (status != BE_OK)
        leave(device);
    return status;
}

static be_status allocate_either(be_device *device, bool pinned, int64_t bytes, void **memory)
{
    *memory = NULL;
    const be_status status = count(device, "allocate");
    if (status == BE_OK && sim_allocate(pinned, bytes, memory) != BE_OK)
        return BE_FAIL(&device->fault, BE_ERROR_MEMORY, "no room for %" PRId64 " bytes", bytes);
    return status;
}

static be_status release_either(be_device *device, bool pinned, void *memory)
{
    const be_status status = count(device, "release");
    if (status == BE_OK)
        sim_release(pinned, memory);
    return status;
}

static be_status allocate(be_device *device, int64_t bytes, void **memory)
{
    return allocate_either(device, false, bytes, memory);
}

static be_status allocate_pinned(be_device *device, int64_t bytes, void **memory)
{
    return allocate_either(device, true, bytes, memory);
}

static be_status release(be_device *device, void *memory)
{
    return release_either(device, false, memory);
}

static be_status release_pinned(be_device *device, void *memory)
{
    return release_either(device, true, memory);
}

static be_status pin(be_device *device, void *memory, int64_t bytes)
{
    const be_status status = count(device, "pin");
    if (status == BE_OK)
        be_sim_pin(memory, bytes, 0);
    return status;
}

static double seconds_for(double amount, double per_second)
{
    return per_second > 0 ? amount / per_second : 0;
}

static be_status transfer(be_device *device, be_queue queue, const be_copy *copy)
{
    const bool up = queue == BE_QUEUE_UPLOAD;
    const char *name = up ? "upload" : "download";
    require_usable(device, name);
    const sim_work work = {
        .kind = SIM_COPY,
        .target = sim_find(up, copy->target, copy->target_pitch, copy->column_bytes, copy->columns),
        .sources = {
            sim_find(!up, copy->source, copy->source_pitch, copy->column_bytes, copy->columns)}};
    const int64_t bytes = copy->column_bytes * copy->columns;
    *(up ? &counters->uploaded_bytes : &counters->downloaded_bytes) += bytes;
    /* Queued before it is counted, so that a failing download spoils its target too. */
    sim_enqueue(queue, &work, seconds_for((double)bytes, settings->link_bytes));
    const be_status status = count(device, name);
    if (status == BE_OK && !(work.target.block && work.sources[0].block))
        sim_drain(queue);
    return status;
}

static be_status upload(be_device *device, const be_copy *copy)
{
    return transfer(device, BE_QUEUE_UPLOAD, copy);
}

static be_status download(be_device *device, const be_copy *copy)
{
    return transfer(device, BE_QUEUE_DOWNLOAD, copy);
}

static be_status copy_within(be_device *device, const be_copy *copy)
{
    const be_status status = count(device, "copy");
    const sim_work work = {.kind = SIM_COPY,
                           .target = sim_find(true, copy->target, copy->target_pitch,
                                              copy->column_bytes, copy->columns),
                           .sources = {sim_find(true, copy->source, copy->source_pitch,
                                                copy->column_bytes, copy->columns)}};
    if (status == BE_OK)
        sim_enqueue(BE_QUEUE_COMPUTE, &work, 0);
    return status;
}

/* Counts a product that is not native, and returns its flops per second. */
static double note_rate(const be_device *device, be_type type)
{
    if (device->precision != (be_is_double(type) ? BE_PRECISION_EMULATED : BE_PRECISION_TF32))
        return be_is_double(type) ? settings->double_flops : settings->float_flops;
    ++*(be_is_double(type) ? &counters->emulated_gemms : &counters->tf32_gemms);
    sim_log(be_is_double(type) ? "emulated" : "tf32");
    return be_is_double(type) ? settings->emulated_flops : settings->tf32_flops;
}

static sim_area find_block(be_block block, int64_t size, int64_t batch)
{
    if (!block.elements || block.rows == 0 || block.columns == 0)
        return (sim_area){0};
    const int64_t steps = block.row_step | (block.columns > 1 ? block.column_step : 0);
    if ((uintptr_t)block.elements % (uintptr_t)size || (steps | block.member_step) < 0 ||
        (steps | block.rows | block.columns) > INT32_MAX)
        sim_abort("a block at %p is not aligned, or has a step that is negative or too long",
                  block.elements);
    if (batch == 1 && block.row_step == 1 && block.column_step >= block.rows)
        return sim_find(true, block.elements, block.column_step * size, block.rows * size,
                        block.columns);
    const int64_t last = (block.rows - 1) * block.row_step +
                         (block.columns - 1) * block.column_step + (batch - 1) * block.member_step;
    return sim_find(true, block.elements, 0, (last + 1) * size, 1);
}

static void add_operand(sim_work *work, int index, char kind)
{
    be_block *operand = &work->call.operands[index];
    work->sources[index] =
        find_block(*operand, be_kind_bytes(kind, work->call.type), work->call.batch);
    operand->elements = work->sources[index].content;
}

static be_status queue_kernel(be_device *device, const be_kernel_traits *traits,
                              be_host_kernel *on_host, const be_call *call)
{
    const be_status status = count(device, traits->name);
    if (status != BE_OK)
        return status;
    sim_work work = {.kind = SIM_CALL, .call = *call, .on_host = on_host};
    for (int i = 0; traits->kinds[i]; i++)
        add_operand(&work, i, traits->kinds[i]);
    if (traits->parameter_bytes > 0)
        memcpy(work.parameters, call->parameters, (size_t)traits->parameter_bytes);
    counters->kernels++;
    sim_enqueue(BE_QUEUE_COMPUTE, &work, 0);
    return BE_OK;
}

static bool supports(const be_call *call)
{
    return be_routines[call->routine].interface != BE_TIMED;
}

static be_status run(be_device *device, const be_call *call)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    if (entry->interface == BE_KERNEL)
        return queue_kernel(device, &(be_kernel_traits){entry->name, entry->kinds, 0}, be_cpu_run,
                            call);
    const be_status status = count(device, entry->symbols[call->type]);
    if (status != BE_OK)
        return status;
    sim_work work = {.kind = SIM_CALL, .call = *call, .on_host = sim_run_netlib};
    work.call.lwork = work.call.lrwork = work.call.liwork = INT32_MAX;
    if (!supports(call) || call->is_ilp64 || !be_describe_call(&work.call) ||
        (call->routine != BE_GEMM && !be_call_computes(call)))
        sim_abort("%s is invalid, or has nothing to compute", entry->symbols[call->type]);
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (be_is_used(&work.call, i))
            add_operand(&work, i, be_operand_kind(call, i));
    if (call->lwork > 0)
        work.target = sim_find(true, call->work, 0, call->lwork, 1);
    double rate = be_is_double(call->type) ? settings->double_flops : settings->float_flops;
    if (call->routine == BE_GEMM) {
        counters->gemms++;
        counters->flops = counters->flops + be_call_flops(call);
        rate = note_rate(device, call->type);
    }
    sim_enqueue(BE_QUEUE_COMPUTE, &work, seconds_for(be_call_flops(call), rate));
    return BE_OK;
}

static be_status run_external(be_device *device, const be_external_kernel *kernel,
                              const be_call *call)
{
    return queue_kernel(device, &kernel->traits, kernel->on_host, call);
}

static void *compute_stream(be_device *device)
{
    (void)device;
    return NULL;
}

static int checked(int marker)
{
    if (marker < 0 || marker >= BE_MARKER_COUNT)
        sim_abort("there is no marker %d", marker);
    return marker;
}

static be_status mark(be_device *device, be_queue queue, int marker)
{
    const be_status status = count(device, "mark");
    if (status == BE_OK)
        sim_mark(queue, checked(marker));
    return status;
}

static be_status await(be_device *device, be_queue queue, int marker)
{
    const be_status status = count(device, "await");
    if (status == BE_OK)
        sim_await(queue, checked(marker));
    return status;
}

static be_status reached(be_device *device, int marker, bool *is_reached)
{
    require_usable(device, "reached");
    *is_reached = false;
    /* The poll that fails must not first complete what it asks about. */
    if (counters->operations + 1 != settings->fail_at && !sim_poll(checked(marker)))
        return BE_OK;
    const be_status status = count(device, "reached");
    *is_reached = status == BE_OK;
    return status;
}

static be_status finish(be_device *device)
{
    require_inside(device, "finish");
    const be_status status = device->failed ? BE_ERROR_DEVICE : count(device, "finish");
    if (status == BE_OK)
        sim_drain_all();
    return status;
}

static be_status elapsed(be_device *device, double *seconds)
{
    const be_status status = count(device, "elapsed");
    *seconds = status == BE_OK ? sim_elapsed() : 0;
    return status;
}

static bool is_pinned(be_device *device, const void *memory, int64_t bytes)
{
    (void)device;
    sim_refuse_forked_child();
    return sim_is_pinned(memory, bytes);
}

static be_status set_precision(be_device *device, be_precision precision)
{
    const be_status status = count(device, "set_precision");
    const double rates[] = {1, settings->tf32_flops, settings->emulated_flops};
    device->precision = rates[precision] > 0 ? precision : BE_PRECISION_NATIVE;
    if (status == BE_OK && device->precision != precision)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "the simulated device has no %s",
                       precision == BE_PRECISION_TF32 ? "TF32" : "emulated FP64");
    return status;
}

static be_status workspace(be_device *device, const be_call *call, int64_t *bytes)
{
    *bytes = be_routines[call->routine].interface == BE_LAPACK ? 64 * call->n : 0;
    return count(device, "workspace");
}

static be_status trim(be_device *device)
{
    sim_log(counters->device_bytes == 0 ? "empty" : "trim");
    return count(device, "trim");
}

static void pause_polling(be_device *device, double seconds)
{
    require_inside(device, "pause");
    if (seconds > 1e-3)
        sched_yield();
}

static be_status warm_up(be_device *device, int step)
{
    const int steps = 3;
    require_usable(device, "warm_up");
    return step < steps ? BE_OK : BE_ERROR_INPUT;
}

static void clear_fault(void)
{
    the_device.precision = BE_PRECISION_NATIVE;
    the_device.failed = false;
    settings->fail_at = 0;
}

static void reset(void)
{
    clear_fault();
    sim_lose_queued_work();
    sim_release_all();
    sim_seed(settings->seed);
    *counters = (be_sim_counters){0};
}

BE_EXPORT const be_backend be_backend_table = {BE_BACKEND_VERSION,
                                               sim_load,
                                               open_device,
                                               fault,
                                               enter,
                                               leave,
                                               allocate,
                                               release,
                                               allocate_pinned,
                                               release_pinned,
                                               upload,
                                               download,
                                               mark,
                                               await,
                                               reached,
                                               finish,
                                               supports,
                                               workspace,
                                               run,
                                               run_external,
                                               compute_stream,
                                               elapsed,
                                               is_pinned,
                                               set_precision,
                                               sim_load_solver,
                                               trim,
                                               select_gpu,
                                               pin,
                                               copy_within,
                                               pause_polling,
                                               warm_up};

be_sim be_sim_controls = {.backend = &be_backend_table, .clear_fault = clear_fault, .reset = reset};
