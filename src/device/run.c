#include "device/run.h"

#include "device/borrowed.h"
#include "device/transfer.h"
#include "routines/family.h"
#include "routines/method.h"

#include <math.h>
#include <stdlib.h>

/* A GPU that refuses the precision multiplies natively. */
static be_status queue(be_gpu *gpu, const be_call *call, be_precision precision)
{
    const be_backend *backend = gpu->backend;
    if (gpu->abandoned)
        return BE_ERROR_UNAVAILABLE;
    if (precision == BE_PRECISION_NATIVE)
        return backend->run(gpu->device, call);
    if (backend->set_precision(gpu->device, precision) == BE_ERROR_DEVICE)
        return BE_ERROR_DEVICE;
    const be_status status = backend->run(gpu->device, call);
    return status == BE_ERROR_DEVICE ||
                   backend->set_precision(gpu->device, BE_PRECISION_NATIVE) != BE_OK
               ? BE_ERROR_DEVICE
               : status;
}

static be_status run_in_buffers(be_gpu *gpu, const be_call *call, const be_buffers *buffers,
                                be_precision precision)
{
    be_call on_gpu;
    be_status status = be_acquire_buffers(gpu, call, buffers, &on_gpu);
    if (status != BE_OK)
        return status;
    const be_region_label region = be_begin_region_of(
        (be_region_label){buffers->pool->regions, buffers->name, "on the card"}, call, gpu);
    buffers->pool->has_queued = true;
    status = queue(gpu, &on_gpu, precision);
    be_end_region_of(&region);
    if (status == BE_OK)
        be_note_results(call, buffers, BE_ON_CARD);
    return status;
}

/* Meanwhile the idle host copies aside what the results will overwrite, and screens it. */
static be_status compute(be_borrowed *borrowed, const be_call *on_gpu)
{
    be_gpu *gpu = borrowed->gpu;
    be_begin_backup(&borrowed->backup);
    be_status status = queue(gpu, on_gpu, BE_PRECISION_NATIVE);
    if (status == BE_OK)
        status = gpu->backend->mark(gpu->device, BE_QUEUE_COMPUTE, BE_QUEUED_MARKER);
    be_await_backup(&borrowed->backup);
    if (status == BE_OK)
        status = be_gpu_await(gpu, BE_QUEUED_MARKER);
    if (status == BE_OK)
        status = be_fetch_arrays(borrowed);
    const int32_t *info = borrowed->on_host.info.elements;
    return status == BE_OK && ((info && *info != 0) || borrowed->backup.is_wild) ? BE_ERROR_INPUT
                                                                                 : status;
}

static be_status compose(be_borrowed *borrowed, be_checker *checker)
{
    be_begin_backup(&borrowed->backup);
    const be_status status = be_run_method(checker, &borrowed->on_host);
    be_await_backup(&borrowed->backup);
    return status;
}

static be_status run_probe(void *gpu, const be_call *call)
{
    return queue(gpu, call, BE_PRECISION_NATIVE);
}

static be_status copy_probe(void *gpu, bool is_upload, void *host, be_block block,
                            int64_t element_bytes)
{
    return be_transfer(gpu, is_upload ? BE_UP : BE_DOWN,
                       &(be_pair){host, block.elements, block.rows, block.column_step, block.rows,
                                  block.columns, element_bytes, BE_WHOLE, .batch = 1},
                       1);
}

/* One half of the check. A GPU that cannot run its kernels fails it. */
static be_status check(const be_gpu *gpu, be_checker *checker, void (*half)(be_checker *))
{
    if (half)
        half(checker);
    if (checker->status == BE_ERROR_DEVICE || (checker->status != BE_OK && gpu->abandoned))
        return checker->status;
    if (checker->status == BE_ERROR_UNAVAILABLE)
        checker->excess = INFINITY;
    return checker->excess > 1 ? BE_ERROR_INPUT : checker->status;
}

static be_status run_checked(be_borrowed *borrowed, const be_check *halves, be_checker *checker)
{
    be_gpu *gpu = borrowed->gpu;
    const be_family *family = be_family_of(borrowed->call);
    if (!be_suits_gpu(borrowed))
        return BE_ERROR_INPUT;
    be_call on_gpu;
    be_status status = be_acquire_buffers(gpu, &borrowed->on_host, &borrowed->buffers, &on_gpu);
    on_gpu.work = borrowed->workspace;
    on_gpu.lwork = borrowed->workspace_bytes;
    checker->call = &on_gpu;
    checker->device = borrowed->extra;
    if (status == BE_OK)
        status = check(gpu, checker, halves->before);
    if (status == BE_OK)
        status = family->method ? compose(borrowed, checker) : compute(borrowed, &on_gpu);
    if (status == BE_OK)
        status = check(gpu, checker, halves->after);
    checker->call = NULL;
    return status == BE_OK ? be_write_back(borrowed) : status;
}

static be_status run_borrowed(be_gpu *gpu, const be_call *call, const be_resources *resources,
                              be_gpu_report *report)
{
    /* A method checks its steps itself. */
    const be_check *halves = be_family_of(call)->method ? &(be_check){0}
                             : report->check            ? report->check
                                                        : &be_family_of(call)->check;
    be_borrowed borrowed;
    be_status status =
        be_borrow(&borrowed, gpu, call, resources, halves->after ? be_check_device_bytes(call) : 0);
    be_checker checker = {.link = {gpu, run_probe, copy_probe, be_ask_workspace},
                          .on_host = &borrowed.on_host,
                          .host = malloc(halves->after ? (size_t)be_check_host_bytes(call) : 1)};
    if (status == BE_OK)
        status = checker.host ? run_checked(&borrowed, halves, &checker) : BE_ERROR_MEMORY;
    /* The next call takes the arena as its own. */
    if (status != BE_OK && status != BE_ERROR_DEVICE && !gpu->abandoned &&
        gpu->backend->finish(gpu->device) != BE_OK)
        status = BE_ERROR_DEVICE;
    report->excess = checker.excess;
    report->progress.reuse = borrowed.reuse;
    free(checker.host);
    be_return(&borrowed);
    return status;
}

be_status be_gpu_run(be_gpu *gpu, const be_call *call, const be_buffers *buffers,
                     const be_resources *resources, be_gpu_report *report)
{
    *report = (be_gpu_report){.check = report->check};
    if (!buffers)
        be_populate_results(gpu, call, resources->staging_threads);
    /* Its uploads, products and downloads overlap, and it takes any size. */
    if (call->routine == BE_GEMM && !buffers) {
        be_gemm_batch product;
        be_as_gemm(call, &product);
        return be_offload(gpu, &product.first, resources, &report->progress);
    }
    if (!be_family_of(call)->method && !gpu->backend->supports(call))
        return BE_ERROR_INPUT;
    be_status status = gpu->abandoned ? BE_ERROR_UNAVAILABLE : gpu->backend->enter(gpu->device);
    if (status != BE_OK)
        return status;
    status = buffers ? run_in_buffers(gpu, call, buffers, resources->precision)
                     : run_borrowed(gpu, call, resources, report);
    gpu->backend->leave(gpu->device);
    return status;
}
