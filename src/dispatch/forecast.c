/* What a call may use at this moment, and its predicted times. */
#include "dispatch/decision.h"

#include "device/resources.h"
#include "dispatch/twin.h"

/* Looks for the memo with this key in a few neighbouring places. If it is not there, returns the
 * least used of those places. */
static be_memo *place_for(be_dispatcher *dispatcher, const be_memo *wanted, bool *is_there)
{
    const uint64_t ways = 4;
    uint64_t mixed = 0;
    for (int i = 0; i < BE_COUNT(wanted->key); i++)
        mixed = (mixed << 9 | mixed >> 55) + (uint64_t)wanted->key[i];
    const uint64_t home = be_scatter(mixed, BE_MEMO_BITS);
    be_memo *victim = &dispatcher->memos[home];
    for (uint64_t way = 0; way < ways; way++) {
        be_memo *memo = &dispatcher->memos[home ^ way];
        if ((*is_there = memcmp(memo->key, wanted->key, sizeof memo->key) == 0))
            return memo;
        if (memo->uses < victim->uses)
            victim = memo;
    }
    return victim;
}

static void predict(be_decision *decision, be_memo *memo)
{
    const be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_gpu_profile *gpu = &dispatcher->profile.machine.gpu;
    const be_allowance allowance = dispatcher->settings->allowance;
    const be_gemm_args *product = &decision->product.first;
    be_resources resources = decision->resources;
    resources.resident = decision->reuse.mirrored;
    if (be_is_gemm(decision))
        resources.precision =
            decision->request.buffers
                ? be_choose_precision(gpu, allowance, product)
                : be_choose_offload_precision(gpu, allowance, product, &resources);
    memo->precision = resources.precision;
    memo->prediction = be_predict(&dispatcher->profile, decision->request.call, &resources);
    memo->route = be_fastest_on_host(memo->prediction.seconds);
    memo->host_seconds = memo->prediction.seconds[memo->route];
    memo->uses = 0;
    memo->untimed_runs = 0;
}

static be_gpu_state gpu_state_for(const be_dispatcher *dispatcher, const be_call *call)
{
    const be_settings *settings = dispatcher->settings;
    if (dispatcher->is_twin)
        return be_twin_gpu_state();
    if (settings->forced && !be_uses_gpu(settings->route))
        return BE_GPU_ABSENT;
    const be_gpu_state state = be_shared_gpu_state();
    return state == BE_GPU_READY && !be_shared_gpu_can_run(call) ? BE_GPU_ABSENT : state;
}

void be_forecast(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_call *call = decision->request.call;
    const be_settings *settings = dispatcher->settings;
    be_resources *resources = &decision->resources;
    decision->state = gpu_state_for(dispatcher, call);
    *resources = be_resources_now(&dispatcher->blas, settings->threads, settings->device_bytes);
    if (decision->state > BE_GPU_READY)
        resources->staging_threads = 0;

    be_memo fresh;
    const int64_t key[] = {(int64_t)be_options_key(call),
                           call->m,
                           call->n,
                           call->k,
                           call->batch,
                           0,
                           (int64_t)resources->staging_threads << 32 |
                               (int64_t)resources->blas_threads << BE_MOST_OPERANDS |
                               decision->reuse.mirrored};
    memcpy(fresh.key, key, sizeof key);
    memcpy(&fresh.key[5], call->read, sizeof *key);
    bool is_there = false;
    be_lock(dispatcher);
    be_memo *memo = place_for(dispatcher, &fresh, &is_there);
    if (!is_there) {
        be_unlock(dispatcher);
        predict(decision, &fresh);
        be_lock(dispatcher);
        *memo = fresh;
    }
    memo->uses += memo->uses < UINT32_MAX;
    decision->prediction = memo->prediction;
    resources->precision = memo->precision;
    be_unlock(dispatcher);
    decision->memo = decision->request.buffers ? memo : NULL;
}
