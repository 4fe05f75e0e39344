/* Where a call on buffers runs, by the accounts of policy/placement.h. */
#include "dispatch/decision.h"

#include <math.h>

bool be_wish_for_gpu(be_decision *decision, double saved_seconds)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    if (decision->state == BE_GPU_COLD && be_forgo(&dispatcher->learner, saved_seconds,
                                                   dispatcher->profile.machine.gpu.start_seconds)) {
        be_shared_gpu_guard_exit();
        be_shared_gpu_start_soon();
    }
    return decision->state == BE_GPU_READY;
}

static be_placed_operand account_of(const be_request *request, be_buffer *buffer)
{
    const be_buffers *buffers = request->buffers;
    bool is_needed = false;
    bool is_written = false;
    for (int i = 0; i < buffers->count; i++) {
        is_needed |= buffers->of[i] == buffer && be_needed_part(request->call, buffers, i);
        is_written |= buffers->of[i] == buffer && request->call->written[i];
    }
    be_placed_operand operand = {.rent = &buffer->rent};
    for (be_place place = BE_ON_HOST; place <= BE_ON_CARD; place++)
        if (is_needed && !buffer->copies[place].is_valid)
            operand.move_seconds[place] = buffer->rent.trip_seconds[place];
    /* A result that the host has been looking at will have to come back. */
    if (is_written && buffer->copies[BE_ON_HOST].is_valid)
        operand.move_seconds[BE_ON_CARD] += buffer->rent.trip_seconds[BE_ON_HOST];
    buffer->is_rewritten = false;
    return operand;
}

static bool belongs_on_gpu(be_decision *decision, const double seconds[2])
{
    const be_buffers *buffers = decision->request.buffers;
    if (isinf(seconds[BE_ON_CARD]))
        return false;
    if (be_pin_of(decision->request.call, buffers) != BE_ANYWHERE)
        return be_pin_of(decision->request.call, buffers) == BE_ON_CARD;
    be_placed_operand operands[BE_MOST_OPERANDS];
    int count = 0;
    for (int i = 0; i < buffers->count; i++)
        if (be_is_first_in_buffer(buffers, i))
            operands[count++] = account_of(&decision->request, buffers->of[i]);
    return be_place_operation(seconds, operands, count) == BE_ON_CARD &&
           be_wish_for_gpu(decision, seconds[BE_ON_HOST] - seconds[BE_ON_CARD]);
}

bool be_fetch_operands(be_decision *decision)
{
    const be_request *request = &decision->request;
    be_status *status = &decision->result.status;
    for (int i = 0; *status == BE_OK && i < request->buffers->count; i++)
        if (be_needed_part(request->call, request->buffers, i))
            *status = be_buffer_fetch(request->buffers->of[i], request->error);
    /* What the results hold now is not what the caller will take them for. */
    if (*status != BE_OK)
        be_note_results(request->call, request->buffers, BE_ANYWHERE);
    return *status == BE_OK;
}

bool be_place_call(be_decision *decision)
{
    const be_buffers *buffers = decision->request.buffers;
    const double seconds[2] = {decision->memo->host_seconds, decision->prediction.queued_seconds};
    buffers->pool->lacks_gpu = decision->state > BE_GPU_READY;
    if (!buffers->pool->lacks_gpu)
        buffers->pool->staging_threads = decision->resources.staging_threads;
    if (seconds[BE_ON_HOST] <= seconds[BE_ON_CARD] && be_have_settled(buffers))
        return false;
    if (belongs_on_gpu(decision, seconds) &&
        be_try_gpu(decision, decision->request.call, INFINITY) == BE_OK) {
        decision->result.outcome = BE_WENT_GPU;
        return true;
    }
    return !be_fetch_operands(decision);
}
