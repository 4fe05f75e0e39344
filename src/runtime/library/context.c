#include "runtime/library/context.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/store.h"

#include <math.h>
#include <stdlib.h>

be_context *be_context_make(void)
{
    be_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->references = 1;
    context->blas = &be_system_blas()->info;
    be_profile *profile = &context->profile;
    be_load_machine(&profile->machine, NULL);
    be_load_blas(context->blas->identity, &profile->machine, &profile->blas, NULL);
    be_shared_gpu_guard_exit();
    return context;
}

void be_context_release(be_context *context)
{
    if (--context->references > 0)
        return;
    be_gpu *gpu = context->mailbox ? be_card_enter() : NULL;
    if (gpu) {
        be_status status = gpu->backend->finish(gpu->device);
        if (status == BE_OK)
            status = gpu->backend->release_pinned(gpu->device, context->mailbox);
        be_card_leave(gpu, status, NULL);
    }
    free(context);
}

static bool are_equal(const be_work_key *one, const be_work_key *other)
{
    return one->kind == other->kind && one->m == other->m && one->n == other->n &&
           one->k == other->k && one->batch == other->batch;
}

/* A key may stand in any of a few neighbouring places, and displaces the one least used. */
be_estimate *be_find_estimate(be_context *context, const be_work_key *key, bool *is_new)
{
    const uint64_t ways = 4;
    const uint64_t mixed = (uint64_t)key->kind + ((uint64_t)key->m << 11) +
                           ((uint64_t)key->n << 23) + ((uint64_t)key->k << 35) +
                           ((uint64_t)key->batch << 47);
    const uint64_t home = be_scatter(mixed, BE_ESTIMATE_BITS);
    be_estimate *victim = &context->estimates[home];
    for (uint64_t way = 0; way < ways; way++) {
        be_estimate *estimate = &context->estimates[home ^ way];
        if (are_equal(&estimate->key, key))
            return estimate;
        if (victim->key.kind && (!estimate->key.kind || estimate->runs < victim->runs))
            victim = estimate;
    }
    victim->key = *key;
    *is_new = true;
    return victim;
}

be_gpu *be_card_enter(void)
{
    be_gpu *gpu = be_shared_gpu_take(INFINITY);
    if (!gpu || gpu->backend->enter(gpu->device) == BE_OK)
        return gpu;
    be_shared_gpu_give_back(BE_ERROR_DEVICE);
    return NULL;
}

be_status be_card_leave(be_gpu *gpu, be_status status, be_error *error)
{
    if (status == BE_ERROR_DEVICE)
        be_describe(error, "the card was lost: %s", gpu->backend->fault(gpu->device));
    else if (status == BE_ERROR_UNAVAILABLE)
        be_describe(error, "the card was given up, as the process is exiting");
    gpu->backend->leave(gpu->device);
    be_shared_gpu_give_back(status);
    return status;
}

be_error be_card_absence(void)
{
    be_error cause = be_shared_gpu_trouble();
    if (be_shared_gpu_state() == BE_GPU_FORKED)
        be_describe(&cause, "this process was forked after the GPU had started");
    else if (!cause.message[0])
        be_describe(&cause, "the process is exiting");
    return cause;
}
