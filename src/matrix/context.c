#include "matrix/errors.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/words.h"
#include "device/resources.h"
#include "device/shared_gpu.h"
#include "matrix/context.h"

#include <stdlib.h>

be_status be_context_create(be_context **context)
{
    BE_REQUIRE_POINTER(context);
    const be_blas_info *blas = &be_system_blas()->info;
    be_context *made = calloc(1, sizeof *made);
    if (made && (made->dispatcher = be_dispatcher_create(blas, &made->settings, false))) {
        made->references = 1;
        made->pool.staging_threads = be_resources_now(blas, 0, 0).staging_threads;
        be_shared_gpu_guard_exit();
    } else {
        free(made);
        made = NULL;
    }
    *context = made;
    BE_RETURN(made ? BE_OK : BE_FAIL(be_thread_error(), BE_ERROR_MEMORY, "out of host memory"));
}

static void release(be_context *context)
{
    if (--context->references > 0)
        return;
    be_dispatcher_destroy(context->dispatcher);
    free(context);
}

void be_context_destroy(be_context *context)
{
    if (!context)
        return;
    context->pool.regions = NULL;
    release(context);
}

be_buffer *be_buffer_make(be_context *context, be_type type, int64_t rows, int64_t columns,
                          int64_t batch, be_buffer_copy host)
{
    be_buffer *buffer = malloc(sizeof *buffer);
    char *own_memory = NULL;
    /* calloc leaves large blocks untouched, but aligns them to no cache line. */
    const size_t line = 64;
    if (buffer && !host.elements &&
        (own_memory = calloc((size_t)(host.stride * batch * be_element_bytes(type)) + line, 1)))
        host.elements = own_memory + -(uintptr_t)own_memory % line;
    if (!buffer || !host.elements) {
        free(buffer);
        return NULL;
    }
    context->references++;
    *buffer = be_buffer_of(&context->pool, type, rows, columns, batch, host);
    buffer->references = 1;
    buffer->own_memory = own_memory;
    const be_gpu_profile *gpu = &context->dispatcher->profile.machine.gpu;
    const double bytes = (double)be_buffer_gpu_bytes(buffer);
    const int threads = context->pool.staging_threads;
    buffer->rent.trip_seconds[BE_ON_HOST] = be_staged_seconds(gpu, BE_DOWN, bytes, threads);
    buffer->rent.trip_seconds[BE_ON_CARD] = be_staged_seconds(gpu, BE_UP, bytes, threads);
    return buffer;
}

be_status be_buffer_release(be_buffer *buffer, be_error *error)
{
    if (--buffer->references > 0)
        return BE_OK;
    const be_status status = buffer->own_memory ? BE_OK : be_buffer_fetch(buffer, error);
    be_buffer_set_pin(buffer, BE_ANYWHERE);
    be_buffer_leave_gpu(buffer);
    free(buffer->own_memory);
    release(be_context_of(buffer));
    free(buffer);
    return status;
}

be_status be_context_limit_card(be_context *context, int64_t bytes)
{
    BE_REQUIRE_POINTER(context);
    if (bytes < 0)
        BE_REFUSE("the limit is %lld bytes, and must not be negative", (long long)bytes);
    be_error *error = be_thread_error();
    be_gpu *gpu = context->pool.gpu_bytes > 0 ? be_gpu_enter() : NULL;
    const be_status status =
        gpu ? be_gpu_leave(gpu, be_make_room(&context->pool, gpu, 0, bytes), error) : BE_OK;
    if (status == BE_ERROR_MEMORY)
        be_describe(error, "pinned matrices take %s; unpin some first",
                    be_say_bytes((double)context->pool.pinned_bytes).text);
    else
        context->pool.limit_bytes = context->settings.device_bytes = bytes;
    be_forget_predictions(context->dispatcher);
    BE_RETURN(status);
}

be_status be_context_allow(be_context *context, int ways)
{
    BE_REQUIRE_POINTER(context);
    if (ways & ~(BE_ALLOW_TF32 | BE_ALLOW_EMULATED_FP64 | BE_FORCE_EMULATED_FP64))
        BE_REFUSE("the ways are %d, and one is unknown", ways);
    context->settings.allowance =
        (be_allowance){ways & BE_ALLOW_TF32, ways & BE_FORCE_EMULATED_FP64   ? BE_EMULATE_ALWAYS
                                             : ways & BE_ALLOW_EMULATED_FP64 ? BE_EMULATE_IF_FASTER
                                                                             : BE_EMULATE_NEVER};
    be_forget_predictions(context->dispatcher);
    return BE_OK;
}

be_status be_context_profile(be_context *context, be_regions *regions)
{
    BE_REQUIRE_POINTER(context);
    context->pool.regions = regions;
    return BE_OK;
}

be_status be_context_wait(be_context *context)
{
    BE_REQUIRE_POINTER(context);
    if (!context->pool.has_queued)
        return BE_OK;
    be_gpu *gpu = be_gpu_enter();
    BE_RETURN(gpu ? be_gpu_leave(gpu, gpu->backend->finish(gpu->device), be_thread_error())
                  : BE_FAIL(be_thread_error(), BE_ERROR_DEVICE, "the GPU was lost: %s",
                            be_gpu_absence().message));
}
