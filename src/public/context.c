#include "public/errors.h"

#include "base/words.h"
#include "runtime/library/storage.h"

#include <string.h>

be_status be_context_create(be_context **context)
{
    BE_REQUIRE_POINTER(context);
    *context = be_context_make();
    BE_RETURN(*context ? BE_OK : BE_FAIL(be_thread_error(), BE_ERROR_MEMORY, "out of host memory"));
}

void be_context_destroy(be_context *context)
{
    if (!context)
        return;
    context->regions = NULL;
    be_context_release(context);
}

be_status be_context_limit_card(be_context *context, int64_t bytes)
{
    BE_REQUIRE_POINTER(context);
    if (bytes < 0)
        BE_REFUSE("the limit is %lld bytes, and must not be negative", (long long)bytes);
    be_error *error = be_thread_error();
    be_gpu *gpu = context->card_bytes > 0 ? be_card_enter() : NULL;
    const be_status status =
        gpu ? be_card_leave(gpu, be_make_room(context, gpu, 0, bytes), error) : BE_OK;
    if (status == BE_ERROR_MEMORY)
        be_describe(error, "pinned matrices take %s; unpin some first",
                    be_say_bytes((double)context->pinned_bytes).text);
    else
        context->card_limit_bytes = bytes;
    BE_RETURN(status);
}

be_status be_context_allow(be_context *context, int ways)
{
    BE_REQUIRE_POINTER(context);
    if (ways & ~(BE_ALLOW_TF32 | BE_ALLOW_EMULATED_FP64 | BE_FORCE_EMULATED_FP64))
        BE_REFUSE("the ways are %d, and one is unknown", ways);
    context->allowance =
        (be_allowance){ways & BE_ALLOW_TF32, ways & BE_FORCE_EMULATED_FP64   ? BE_EMULATE_ALWAYS
                                             : ways & BE_ALLOW_EMULATED_FP64 ? BE_EMULATE_IF_FASTER
                                                                             : BE_EMULATE_NEVER};
    memset(context->estimates, 0, sizeof context->estimates);
    return BE_OK;
}

be_status be_context_profile(be_context *context, be_regions *regions)
{
    BE_REQUIRE_POINTER(context);
    context->regions = regions;
    return BE_OK;
}

be_status be_context_wait(be_context *context)
{
    BE_REQUIRE_POINTER(context);
    if (!context->has_queued)
        return BE_OK;
    be_gpu *gpu = be_card_enter();
    BE_RETURN(gpu ? be_card_leave(gpu, gpu->backend->finish(gpu->device), be_thread_error())
                  : BE_FAIL(be_thread_error(), BE_ERROR_DEVICE, "the card was lost: %s",
                            be_card_absence().message));
}
