#include "dqmc/engine/processor.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/plugin.h"
#include "base/numbers.h"
#include "device/stream_clock.h"
#include "dqmc/engine/modules.h"
#include "timing/regions.h"

#include <stdlib.h>
#include <string.h>

struct be_processor {
    const be_backend *backend; /* NULL for the CPU */
    be_device *device;
    be_device_info info;
    be_external_kernel kernels[BE_DQMC_KERNEL_COUNT][2]; /* real, and complex */
    be_status status;
    be_error error;
    bool is_profiling;
    be_regions *regions;
    be_clock clock;
};

be_status be_processor_open_cpu(be_processor **processor, be_error *error)
{
    *processor = calloc(1, sizeof **processor);
    if (*processor && ((*processor)->regions = be_account_create())) {
#define DESCRIBE(name, kinds, parameter_bytes)                                                     \
    {{{#name, kinds, parameter_bytes}, be_cpu_##name, NULL},                                       \
     {{#name, kinds, parameter_bytes}, be_cpu_##name##_complex, NULL}},
        static const be_external_kernel kernels[][2] = {BE_DQMC_KERNELS(DESCRIBE)};
        memcpy((*processor)->kernels, kernels, sizeof kernels);
        return BE_OK;
    }
    free(*processor);
    *processor = NULL;
    return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}

/* Only a device that is CUDA's has a stream, and needs the simulator's plug-in. */
static be_status load_kernels(be_processor *gpu, be_error *error)
{
    if (!gpu->backend->compute_stream(gpu->device))
        return BE_OK;
    const be_dqmc_cuda *table =
        be_load_module("dqmc_cuda", BE_DQMC_CUDA_VERSION, "nvidia-cuda-toolkit", error);
    for (int i = 0; table && i < BE_DQMC_KERNEL_COUNT; i++)
        for (int type = 0; type < 2; type++)
            gpu->kernels[i][type].on_cuda = table->kernels[i][type];
    return table ? BE_OK : BE_ERROR_UNAVAILABLE;
}

be_status be_processor_open_gpu(be_processor **processor, be_error *error)
{
    be_status status = be_processor_open_cpu(processor, error);
    if (status != BE_OK)
        return status;
    be_processor *gpu = *processor;
    status =
        be_backend_may_work(error) ? be_backend_load(&gpu->backend, error) : BE_ERROR_UNAVAILABLE;
    if (status == BE_OK)
        status = gpu->backend->select(&gpu->info, error);
    if (status == BE_OK)
        status = gpu->backend->open(&gpu->device, &gpu->info, error);
    if (status == BE_OK)
        status = load_kernels(gpu, error);
    if (status == BE_OK) {
        gpu->clock = be_clock_of_queue(gpu->backend, gpu->device);
        return BE_OK;
    }
    be_processor_close(gpu);
    *processor = NULL;
    return status;
}

void be_processor_close(be_processor *processor)
{
    if (processor)
        be_account_destroy(processor->regions);
    free(processor);
}

const be_device_info *be_processor_gpu(const be_processor *processor)
{
    return processor->backend ? &processor->info : NULL;
}

/* Keeps the GPU's first failure. */
static bool note(be_processor *gpu, be_status status)
{
    if (status != BE_OK && gpu->status == BE_OK)
        gpu->status =
            BE_FAIL(&gpu->error, status, "on the GPU, %s", gpu->backend->fault(gpu->device));
    return status == BE_OK;
}

static bool enter(be_processor *gpu)
{
    return gpu->status == BE_OK && note(gpu, gpu->backend->enter(gpu->device));
}

static void leave(be_processor *gpu, be_status status)
{
    note(gpu, status);
    gpu->backend->leave(gpu->device);
}

void *be_processor_allocate(be_processor *processor, int64_t bytes)
{
    void *memory = NULL;
    bytes = be_round_up(be_max(bytes, 1), 64);
    if (processor->backend) {
        if (enter(processor))
            leave(processor, processor->backend->allocate(processor->device, bytes, &memory));
    } else if (processor->status == BE_OK && !(memory = aligned_alloc(64, (size_t)bytes))) {
        processor->status = BE_FAIL(&processor->error, BE_ERROR_MEMORY, "out of host memory");
    }
    return processor->status == BE_OK ? memory : NULL;
}

void be_processor_release(be_processor *processor, void *memory)
{
    const be_backend *backend = processor->backend;
    if (!backend)
        free(memory);
    else if (memory && processor->status != BE_ERROR_DEVICE &&
             note(processor, backend->enter(processor->device))) {
        const be_status status = backend->finish(processor->device);
        leave(processor, status == BE_OK ? backend->release(processor->device, memory) : status);
    }
}

static void copy(be_processor *processor, bool is_upload, void *target, const void *source,
                 int64_t bytes)
{
    const be_backend *backend = processor->backend;
    if (processor->status != BE_OK || bytes == 0)
        return;
    if (!backend) {
        memcpy(target, source, (size_t)bytes);
    } else if (enter(processor)) {
        const be_copy whole = {target, bytes, source, bytes, bytes, 1};
        be_status status = backend->finish(processor->device);
        if (status == BE_OK)
            status = (is_upload ? backend->upload : backend->download)(processor->device, &whole);
        leave(processor, status == BE_OK ? backend->finish(processor->device) : status);
    }
}

void be_processor_put(be_processor *processor, void *target, const void *source, int64_t bytes)
{
    copy(processor, true, target, source, bytes);
}

void be_processor_get(be_processor *processor, void *target, const void *source, int64_t bytes)
{
    copy(processor, false, target, source, bytes);
}

void be_processor_run(be_processor *processor, const be_call *call)
{
    if (processor->status != BE_OK)
        return;
    const char *name = call->routine == BE_GEMM ? "product" : be_routines[call->routine].name;
    be_processor_begin(processor, name, 0, 0);
    if (!processor->backend)
        processor->status = be_cpu_run(call, &processor->error);
    else if (enter(processor))
        leave(processor, processor->backend->run(processor->device, call));
    be_processor_end(processor, name);
}

void be_processor_run_own(be_processor *processor, be_dqmc_kernel kernel, be_call *call,
                          const be_block *blocks)
{
    if (processor->status != BE_OK)
        return;
    const be_external_kernel *own = &processor->kernels[kernel][call->type == BE_COMPLEX_DOUBLE];
    be_set_operands(call, own->traits.kinds, blocks);
    be_processor_begin(processor, own->traits.name, 0, 0);
    if (!processor->backend)
        processor->status = own->on_host(call, &processor->error);
    else if (enter(processor))
        leave(processor, processor->backend->run_external(processor->device, own, call));
    be_processor_end(processor, own->traits.name);
}

void be_processor_run_with_copies(be_processor *gpu, const be_call *call,
                                  const int64_t bytes[BE_MOST_OPERANDS], unsigned results)
{
    be_call staged = *call;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        staged.operands[i].elements = bytes[i] > 0 ? be_processor_allocate(gpu, bytes[i]) : NULL;
        if (staged.operands[i].elements)
            be_processor_put(gpu, staged.operands[i].elements, call->operands[i].elements,
                             bytes[i]);
    }
    if (enter(gpu))
        leave(gpu, gpu->backend->workspace(gpu->device, &staged, &staged.lwork));
    staged.work = staged.lwork > 0 ? be_processor_allocate(gpu, staged.lwork) : NULL;
    be_processor_run(gpu, &staged);
    be_processor_release(gpu, staged.work);
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        if (staged.operands[i].elements && (results >> i & 1))
            be_processor_get(gpu, call->operands[i].elements, staged.operands[i].elements,
                             bytes[i]);
        be_processor_release(gpu, staged.operands[i].elements);
    }
}

bool be_processor_can_run(be_processor *processor, be_dqmc_kernel kernel, const be_call *call)
{
    if (!processor->backend || !enter(processor))
        return false;
    const be_status status = processor->backend->run_external(
        processor->device, &processor->kernels[kernel][call->type == BE_COMPLEX_DOUBLE], call);
    leave(processor, status == BE_ERROR_UNAVAILABLE ? BE_OK : status);
    return status == BE_OK;
}

void be_processor_multiply(be_processor *processor, be_type type, int64_t batch, be_block c,
                           double alpha, be_block a, be_block b, double beta)
{
    const be_call call = be_product_call(type, batch, c, alpha, a, b, beta, 0);
    be_processor_run(processor, &call);
}

void be_processor_map(be_processor *processor, int64_t batch, be_formula formula, double alpha,
                      double beta, const be_block *blocks)
{
    be_call call = {BE_MAP,         BE_DOUBLE,        .options = (int)formula,
                    .batch = batch, .alpha = {alpha}, .beta = {beta}};
    memcpy(call.operands, blocks, (size_t)(1 + BE_INPUTS_OF(formula)) * sizeof *blocks);
    be_processor_run(processor, &call);
}

/* The real parts of complex numbers, or the imaginary ones, as a block of doubles. */
static be_block parts_of(be_block numbers, int part)
{
    return (be_block){(double *)numbers.elements + part,
                      numbers.rows,
                      numbers.columns,
                      2 * numbers.row_step,
                      2 * numbers.column_step,
                      2 * numbers.member_step};
}

void be_processor_combine(be_processor *processor, be_type type, int64_t batch, be_formula formula,
                          const double factors[2], const be_block *blocks)
{
    const int count = 1 + BE_INPUTS_OF(formula);
    /* Whole columns of complex numbers go at once, as twice as many doubles. */
    bool are_whole = formula != BE_TIMES && factors[0] == factors[1];
    for (int i = 0; i < count; i++)
        are_whole &= blocks[i].row_step == 1;
    for (int part = 0; part < (type == BE_DOUBLE || are_whole ? 1 : 2); part++) {
        be_block views[4];
        for (int i = 0; i < count; i++) {
            views[i] = type == BE_DOUBLE ? blocks[i] : parts_of(blocks[i], part);
            if (type != BE_DOUBLE && are_whole) {
                views[i].rows *= 2;
                views[i].row_step = 1;
            }
        }
        if (formula == BE_TIMES)
            views[2] = blocks[2];
        be_processor_map(processor, batch, formula, factors[part], factors[part], views);
    }
}

be_status be_processor_status(const be_processor *processor, be_error *error)
{
    if (processor->status != BE_OK && error)
        *error = processor->error;
    return processor->status;
}

be_status be_processor_finish(be_processor *processor, be_error *error)
{
    if (processor->backend && enter(processor))
        leave(processor, processor->backend->finish(processor->device));
    return be_processor_status(processor, error);
}

void be_processor_recover(be_processor *processor)
{
    if (processor->status == BE_ERROR_MEMORY)
        processor->status = BE_OK;
}

void be_processor_profile(be_processor *processor, bool is_on)
{
    processor->is_profiling = is_on;
}

/* A region that cannot be timed is left out of the profile, and the run goes on. */
void be_processor_begin(be_processor *processor, const char *name, double flops, double bytes)
{
    if (processor->is_profiling)
        be_account_begin(processor->regions, name, flops, bytes, processor->clock, NULL);
}

void be_processor_end(be_processor *processor, const char *name)
{
    if (!processor->is_profiling)
        return;
    if (!processor->clock.events)
        be_processor_finish(processor, NULL);
    be_account_end(processor->regions, name, NULL);
}

const be_region *be_processor_regions(be_processor *processor)
{
    const be_region *first = NULL;
    be_account_read(processor->regions, &first, NULL);
    return first;
}

void be_processor_reset_regions(be_processor *processor)
{
    be_account_reset(processor->regions, NULL);
}
