#include "dispatch/twin.h"

#include "dispatch/rehearsal.h"
#include "dispatch/what_if.h"

#include <math.h>
#include <stdlib.h>

/* Whether this process would have joined the worker. */
static atomic_bool has_joined;

/* Whether a twin has sent the call that this thread is inside to the GPU. The calls that it makes
 * in turn on this CPU would then never be made. */
static _Thread_local bool is_inside_moved_call;

/* What this thread's calls would have saved so far. */
static _Thread_local double saved_seconds;

typedef struct {
    be_dispatcher dispatcher;
    be_settings settings;
    bool was_used[BE_NETLIB_COUNT][BE_TYPE_COUNT]; /* on the GPU; under be_lock */
} twin;

be_dispatcher *be_create_twin(const be_dispatcher *original)
{
    const be_what_if *what_if = be_this_what_if();
    twin *made = what_if ? calloc(1, sizeof *made) : NULL;
    if (!made)
        return NULL;
    made->settings = *original->settings;
    made->settings.forced = made->settings.deterministic = false;
    be_dispatcher *dispatcher = &made->dispatcher;
    dispatcher->is_twin = dispatcher->is_shared = true;
    dispatcher->settings = &made->settings;
    dispatcher->blas = original->blas;
    dispatcher->clock_seconds = original->clock_seconds;
    dispatcher->profile = original->profile;
    dispatcher->profile.machine.gpu = *be_what_if_gpu(what_if);
    dispatcher->learner.history = original->learner.history;
    return dispatcher;
}

be_gpu_state be_twin_gpu_state(void)
{
    return !has_joined                                    ? BE_GPU_COLD
           : be_what_if_start_left(be_this_what_if()) > 0 ? BE_GPU_STARTING
                                                          : BE_GPU_READY;
}

static void enter(double seconds, const be_moved_calls *moved)
{
    saved_seconds += seconds;
    be_what_if_enter(be_this_what_if(), seconds, moved);
}

void be_twin_await_gpu(double seconds)
{
    const double waited = fmin(seconds, be_what_if_start_left(be_this_what_if()));
    has_joined = true;
    enter(-waited, &(be_moved_calls){.gpu_seconds = waited});
}

static double first_use_seconds(const be_decision *decision)
{
    twin *own = (twin *)decision->request.dispatcher;
    const be_call *call = decision->request.call;
    be_lock(&own->dispatcher);
    const bool is_first = !own->was_used[call->routine][call->type];
    own->was_used[call->routine][call->type] = true;
    be_unlock(&own->dispatcher);
    return is_first
               ? be_first_use_seconds(&own->dispatcher.profile.machine.gpu, call->routine, true)
               : 0;
}

/* Every mirror that is asked for is taken to be had, and to be as unchanged as its samples show. */
static be_moved_calls imagine_mirrors(be_decision *decision, unsigned due)
{
    const be_call *call = decision->request.call;
    be_plan_reuse(decision, due);
    const be_reuse reuse = {decision->resources.resident, decision->resources.kept, .renewed = due};
    if (decision->reuse.is_open)
        be_note_reuse(decision, "", &reuse);
    be_moved_calls moved = {0};
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        if ((due | reuse.kept) >> i & 1)
            moved.gpu_seconds += be_watch_seconds(be_operand_bytes(call, i, BE_WHOLE));
        if (decision->reuse.mirrored >> i & 1)
            moved.reused_bytes += be_operand_bytes(call, i, call->read[i]);
    }
    return moved;
}

static void learn(be_decision *decision, be_route route, double seconds)
{
    be_lock(decision->request.dispatcher);
    be_learn(&decision->request.dispatcher->learner, &decision->choice, route, seconds);
    be_unlock(decision->request.dispatcher);
}

/* The GPU leaves singular and indefinite problems to the host, after it has tried them. */
static bool has_failed(const be_call *call)
{
    return call->info.elements && !call->views && be_given_integer(call, call->info.elements) != 0;
}

/* The results are there by now, and may show that this matrix is a hard one for the GPU. */
static double seconds_on(const be_decision *decision, be_route route)
{
    if (route != BE_ROUTE_GPU)
        return decision->choice.expected[route];
    const be_call *call = decision->request.call;
    const be_family *family = be_family_of(call);
    const double launches = family->extra_launches ? family->extra_launches(call) : 0;
    return decision->prediction.seconds[route] +
           launches * decision->request.dispatcher->profile.machine.gpu.launch_seconds;
}

static void enter_moved_call(be_decision *decision, be_route route, unsigned due,
                             double seconds_here, double host_seconds)
{
    const bool is_declined = has_failed(decision->request.call);
    const double seconds = seconds_on(decision, route);
    const double left_to_host = is_declined ? host_seconds : 0;
    if (!due)
        learn(decision, route, seconds + left_to_host);
    be_moved_calls moved = route == BE_ROUTE_GPU && !is_declined ? imagine_mirrors(decision, due)
                                                                 : (be_moved_calls){0};
    moved.calls = !is_declined;
    moved.seconds_here = is_declined ? 0 : seconds_here;
    moved.gpu_seconds += seconds + first_use_seconds(decision);
    moved.uploaded_bytes = decision->prediction.upload_bytes;
    enter(seconds_here - moved.gpu_seconds - left_to_host, &moved);
}

/* The screen that keeps extreme matrices from a real GPU. It must see the call's input, and can
 * read neither views nor pivots of 64 bits. */
static bool passes_screen(const be_call *call)
{
    const be_family *family = be_family_of(call);
    const bool is_unreadable = call->views || (call->is_ilp64 && call->ipiv.elements);
    return !family->suits_gpu || is_unreadable || family->suits_gpu(call);
}

void be_run_large_call_with_twin(be_decision *decision)
{
    if (is_inside_moved_call) {
        be_run_large_call(decision);
        return;
    }
    be_decision other = *decision;
    other.request.dispatcher = decision->request.dispatcher->twin;
    be_forecast(&other);
    be_sight_operands(&other);
    be_spot_check(&other);
    const unsigned due = be_choose_for_program(&other);
    const be_route route = due ? BE_ROUTE_GPU : other.choice.route;
    const bool is_moved = be_uses_gpu(route) && passes_screen(decision->request.call);

    const double saved_before = saved_seconds;
    is_inside_moved_call = is_moved;
    be_run_large_call(decision);
    is_inside_moved_call = false;
    /* The calls that it made in turn have entered their own savings. */
    const double seconds_here = decision->result.seconds - (saved_seconds - saved_before);

    /* If this machine has a GPU of its own that took the call, the host's time is an estimate. */
    const be_route taken = be_route_of(decision->result.outcome);
    const be_route host = be_uses_gpu(taken) ? decision->choice.best_on_host : taken;
    const double host_seconds = host == taken ? seconds_here : decision->choice.expected[host];
    if (is_moved) {
        enter_moved_call(&other, route, due, seconds_here, host_seconds);
        return;
    }
    if (host_seconds > 0)
        learn(&other, host, host_seconds);
    enter(seconds_here - host_seconds, &(be_moved_calls){0});
}
