#include "policy/learner.h"

#include "base/numbers.h"

#include <math.h>
#include <stddef.h>

/* Of all time observed, the share that may be lost on other routes. */
static const double curiosity = 0.02;
/* A route expected to lose by less than `near_miss` is tried on real calls. One that loses by less
 * than `conceivable` gets a probe, in case the profile is wrong. */
static const double near_miss[BE_ROUTE_COUNT] = {[BE_ROUTE_CPU] = 2.5,
                                                 [BE_ROUTE_SMALL] = 1.5,
                                                 [BE_ROUTE_GPU] = 1.5,
                                                 [BE_ROUTE_HYBRID] = 1.1,
                                                 [BE_ROUTE_SUBSTITUTE] = 1.5};
static const double conceivable = 12;
/* A trial that is this far behind ends early. */
static const double hopeless = 5;
/* A BLAS that is this much slower than one core of ours is not a tuned one. */
static const double far_behind = 3;
/* A first run pays for cold caches, sleeping threads and lazily loaded kernels, so it is believed
 * only if it took longer than those can explain. */
static const double warm_up_seconds = 0.25;
/* To fall behind the program's own BLAS is the worst mistake, so it is tried sooner, and whatever
 * the other routes have spent. */
static const double overdraft_seconds = 0.002;
/* A threaded BLAS leaves its workers spinning for about 100 ms, which slows the other routes. */
static const double aftermath_seconds = 0.025;
/* A probe need not cost more than the call, once it outlasts the routes' fixed costs. */
static const double ample_probe_seconds = 0.002;

enum { CALLS_BEFORE_TRIAL = 4, CALLS_BEFORE_PROBE = 16, MOST_TRIALS = 8, NEIGHBOURS = 8 };

/* Sizes within a quarter of an octave or so are of one kind. */
static uint64_t size_key(int64_t size)
{
    const unsigned octave = be_log2((uint64_t)size);
    return octave << 2 | (((uint64_t)size << 2 >> octave) & 3);
}

uint64_t be_options_key(const be_call *call)
{
    uint64_t key = (uint64_t)(call->views ? 1 : call->options) << 2 | call->type;
    for (int i = 0; i < BE_OPTION_COUNT; i++)
        key = call->letters[i] ? key << 5 | (call->letters[i] & 31) : key;
    return key << 8 | call->routine;
}

static uint64_t key_of(const be_call *call, const int64_t volume[3], const be_resources *resources)
{
    const uint64_t sizes = size_key(volume[0]) | size_key(volume[1]) << 8 |
                           size_key(volume[2]) << 16 | size_key(call->batch) << 24 |
                           (uint64_t)resources->pinned << 32 |
                           (uint64_t)resources->blas_threads << 36;
    return (be_options_key(call) * UINT64_C(0xd1342543de82ef95) + sizes * 2) | 1;
}

static be_kind *find_kind(be_learner *learner, uint64_t key)
{
    const uint64_t home = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    be_kind *kind = NULL;
    for (uint64_t i = 0; i < NEIGHBOURS; i++) {
        kind = &learner->kinds[(home + i) % BE_KIND_COUNT];
        if (kind->key == key)
            return kind;
        if (kind->key == 0)
            break;
    }
    *kind = (be_kind){.key = key};
    return kind;
}

static double expect(const be_kind *kind, be_route route, double log_bias, double predicted)
{
    const be_route_memory *memory = &kind->routes[route];
    if (memory->ratios.count >= 2)
        return predicted * be_recent_median(&memory->ratios);
    const double prior = predicted * (memory->hint > 0 ? memory->hint : exp(log_bias));
    if (memory->ratios.count == 0)
        return prior;
    const double seen = predicted * memory->ratios.values[0];
    /* The small kernels have no threads to wake, and nothing to load. */
    const double warm_up =
        route == BE_ROUTE_SMALL ? fmin(seen / 2, warm_up_seconds) : warm_up_seconds;
    return fmin(seen, fmax(prior, seen - warm_up));
}

/* A shared product without its fixed costs, if the two sides take `cpu` and `gpu` times as long as
 * predicted. */
static double ideal_hybrid(const be_prediction *prediction, double cpu, double gpu)
{
    const double here = cpu * prediction->seconds[BE_ROUTE_CPU];
    const double share = here / (here + gpu * prediction->unattended_seconds);
    return share * gpu * (prediction->attended_seconds + prediction->unattended_seconds);
}

/* If staging keeps the host busy, it has little time for a share of the product. Also, the BLAS's
 * spinning workers slow the staging of later calls, so the hybrid route, once taken, would make the
 * GPU route seem the slower one. */
static bool is_mostly_staging(const be_prediction *prediction, const be_choice *choice)
{
    return prediction->attended_seconds > 0.5 * choice->expected[BE_ROUTE_GPU];
}

/* The hybrid route is made of the other two, so what has been learnt of them holds for it. Its own
 * bias is what the two sides cost each other. */
static void expect_hybrid(const be_learner *learner, const be_kind *kind,
                          const be_prediction *prediction, be_choice *choice)
{
    const double predicted = choice->predicted[BE_ROUTE_HYBRID];
    const double cpu = choice->expected[BE_ROUTE_CPU] / choice->predicted[BE_ROUTE_CPU];
    const double gpu = choice->expected[BE_ROUTE_GPU] / choice->predicted[BE_ROUTE_GPU];
    const double fixed = fmax(predicted - ideal_hybrid(prediction, 1, 1), 0);
    choice->composed_seconds = ideal_hybrid(prediction, cpu, gpu) + gpu * fixed;
    choice->split.gpu_share =
        be_scale_odds(choice->predicted_share, kind->odds_ratio > 0 ? kind->odds_ratio : cpu / gpu);
    choice->expected[BE_ROUTE_HYBRID] =
        expect(kind, BE_ROUTE_HYBRID,
               learner->log_bias[choice->routine][choice->type][BE_ROUTE_HYBRID] +
                   log(choice->composed_seconds / predicted),
               predicted);
}

static bool has_been_timed(const be_kind *kind, be_route route)
{
    return kind->routes[route].ratios.count > 0 || kind->routes[route].hint > 0;
}

/* A driver and its substitute share a library and its cores. So one that has not been timed is
 * taken to be as far from its prediction as the other. Else a wrong profile would send a long call
 * to the slower one. */
static void tie_to_substitute(const be_learner *learner, const be_kind *kind, be_choice *choice)
{
    const bool knows_own = has_been_timed(kind, BE_ROUTE_CPU);
    const bool knows_substitute = has_been_timed(kind, BE_ROUTE_SUBSTITUTE);
    if (isinf(choice->predicted[BE_ROUTE_SUBSTITUTE]) || (knows_own && knows_substitute))
        return;
    const bool has_bias =
        learner->log_bias[choice->routine][choice->type][BE_ROUTE_SUBSTITUTE] != 0;
    const be_route from =
        knows_substitute || (!knows_own && has_bias) ? BE_ROUTE_SUBSTITUTE : BE_ROUTE_CPU;
    const be_route to = from == BE_ROUTE_CPU ? BE_ROUTE_SUBSTITUTE : BE_ROUTE_CPU;
    choice->expected[to] = choice->predicted[to] * choice->expected[from] / choice->predicted[from];
}

/* Short calls take some turns to fill a route's caches. A BLAS's threads, once woken, take a few
 * milliseconds to find their cores. */
static int trial_calls(const be_choice *choice, be_route route)
{
    const double settling_seconds = 0.004;
    const double calls = fmin(settling_seconds / choice->expected[route], 1000);
    return (int)be_clamp((int64_t)calls, 2, route == BE_ROUTE_CPU ? 64 : 8);
}

static bool is_trial_due(const be_learner *learner, const be_route_memory *memory,
                         const be_choice *choice, be_route route)
{
    const double best = choice->expected[choice->best];
    const double loss = trial_calls(choice, route) * (choice->expected[route] - best);
    if (loss > (route == BE_ROUTE_CPU ? learner->blas_credit_seconds + overdraft_seconds
                                      : learner->credit_seconds))
        return false;
    /* A near miss gets one early look. A route that the profile favours, or that has done better
     * before, may only have met a bad moment, and gets looks ever further apart. */
    const bool is_near_miss = memory->ratios.count < 3 && memory->trials == 0 &&
                              choice->expected[route] <= near_miss[route] * best;
    const bool is_favoured = choice->predicted[route] < 0.9 * choice->predicted[choice->best];
    const bool was_better =
        memory->lowest > 0 && memory->lowest * choice->predicted[route] < 0.9 * best;
    if ((is_near_miss || is_favoured || was_better) &&
        memory->calls_since >= CALLS_BEFORE_TRIAL << 2 * memory->trials)
        return true;
    /* Each losing route may use a quarter of the credit that this kind has earned. A
     * change of route has a cost of its own, so even a tie is not tried often. */
    const double cost = fmax(loss, best) + (route == BE_ROUTE_CPU ? aftermath_seconds : 0);
    return cost <= 0.25 * curiosity * best * memory->calls_since;
}

static void order_probe(const be_learner *learner, be_choice *choice, be_route route)
{
    const double best = choice->expected[choice->best];
    const double allowed = fmin(learner->credit_seconds, fmax(best, ample_probe_seconds)) / 2;
    choice->probe = route;
    choice->probe_seconds = allowed * choice->predicted[route] / choice->expected[route];
}

/* The small kernels have one core, and seldom beat a BLAS on a large call. So the BLAS goes first,
 * and then they must beat its best time. Only a BLAS that is far behind is not waited for. */
static bool may_small_win(const be_kind *kind, const be_choice *choice)
{
    const be_recent *blas = &kind->routes[BE_ROUTE_CPU].ratios;
    const double small = choice->expected[BE_ROUTE_SMALL];
    if (blas->count >= 2)
        return small <
               near_miss[BE_ROUTE_SMALL] * be_recent_least(blas) * choice->predicted[BE_ROUTE_CPU];
    return far_behind * small < choice->expected[BE_ROUTE_CPU];
}

static void consider(be_learner *learner, be_kind *kind, be_choice *choice, be_route route)
{
    be_route_memory *memory = &kind->routes[route];
    const double best = choice->expected[choice->best];
    if (memory->calls_since < INT32_MAX)
        memory->calls_since++;
    const bool is_due = kind->trial_calls_left == 0 && is_trial_due(learner, memory, choice, route);
    if (is_due && route == BE_ROUTE_SMALL && choice->expected[route] > near_miss[route] * best) {
        /* One core that is this far behind gets no real call until a probe says otherwise. */
        memory->trials += memory->trials < MOST_TRIALS;
        memory->calls_since = 0;
        order_probe(learner, choice, route);
    } else if (is_due) {
        kind->trial = route;
        memory->trials += memory->trials < MOST_TRIALS;
        kind->trial_calls_left = trial_calls(choice, route);
        /* Forgetting lets a route win that has since recovered. */
        memory->hint = (float)(choice->expected[route] / choice->predicted[route]);
        memory->ratios.count = 0;
    } else if (route != BE_ROUTE_HYBRID && memory->ratios.count == 0 && memory->hint == 0 &&
               choice->probe_seconds == 0 && memory->calls_since % CALLS_BEFORE_PROBE == 0 &&
               choice->expected[route] <= conceivable * best && learner->credit_seconds > 0) {
        order_probe(learner, choice, route);
    }
}

/* The hybrid route must not owe its place to one slow run of a route that should be faster. */
static be_route second_opinion(const be_kind *kind, const be_choice *choice)
{
    for (be_route route = 0; choice->best == BE_ROUTE_HYBRID && route < BE_ROUTE_HYBRID; route++)
        if (kind->routes[route].ratios.count == 1 &&
            choice->predicted[route] < choice->expected[BE_ROUTE_HYBRID])
            return route;
    return choice->best;
}

static be_choice begin_choice(const be_call *call, const be_resources *resources,
                              const be_split *predicted)
{
    int64_t volume[3];
    be_call_volume(call, volume);
    return (be_choice){.key = key_of(call, volume, resources),
                       .routine = call->routine,
                       .type = call->type,
                       .work = (double)volume[0] * (double)volume[1] * (double)volume[2],
                       .predicted_share = predicted->gpu_share,
                       .split = *predicted};
}

static void recall(const be_learner *learner, be_kind *kind, const be_call *call, int threads,
                   double predicted_seconds)
{
    kind->first = be_past_call_of(call, threads);
    kind->routes[BE_ROUTE_CPU].hint =
        (float)(be_recall_seconds(&learner->history, &kind->first) / predicted_seconds);
}

be_choice be_choose(be_learner *learner, const be_call *call, const be_resources *resources,
                    const be_prediction *prediction, unsigned routes)
{
    const double *predicted = prediction->seconds;
    be_choice choice = begin_choice(call, resources, &prediction->split);
    be_kind *kind = find_kind(learner, choice.key);
    if (!kind->first.routine.text[0])
        recall(learner, kind, call, resources->blas_threads, predicted[BE_ROUTE_CPU]);
    double offered[BE_ROUTE_COUNT];
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++) {
        choice.predicted[route] = predicted[route];
        if (isinf(predicted[route]) ||
            (route == BE_ROUTE_HYBRID && is_mostly_staging(prediction, &choice)))
            choice.expected[route] = INFINITY;
        else if (route == BE_ROUTE_HYBRID)
            expect_hybrid(learner, kind, prediction, &choice);
        else
            choice.expected[route] = expect(
                kind, route, learner->log_bias[call->routine][call->type][route], predicted[route]);
    }
    tie_to_substitute(learner, kind, &choice);
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        offered[route] = routes >> route & 1 ? choice.expected[route] : INFINITY;
    const double small = offered[BE_ROUTE_SMALL];
    if (!may_small_win(kind, &choice))
        offered[BE_ROUTE_SMALL] = INFINITY;
    choice.best = be_fastest_route(offered);
    choice.best_on_host = be_fastest_on_host(offered);
    choice.route = second_opinion(kind, &choice);
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        if (route != choice.best && !isinf(route == BE_ROUTE_SMALL ? small : offered[route]))
            consider(learner, kind, &choice, route);
    const bool is_hopeless = kind->routes[kind->trial].ratios.count == BE_MEMORY_LENGTH &&
                             choice.expected[kind->trial] > hopeless * choice.expected[choice.best];
    if (is_hopeless)
        kind->trial_calls_left = 0;
    if (kind->trial_calls_left > 0) {
        kind->trial_calls_left--;
        if (!isinf(offered[kind->trial]))
            choice.route = kind->trial;
    }
    choice.is_steady = kind->trial_calls_left == 0 && choice.route == choice.best &&
                       kind->routes[choice.best].ratios.count == BE_MEMORY_LENGTH;
    return choice;
}

static void move_bias(be_learner *learner, const be_choice *choice, be_route route, double ratio)
{
    double *bias = &learner->log_bias[choice->routine][choice->type][route];
    *bias += 0.3 * (log(ratio) - *bias);
}

static void earn(be_learner *learner, double observed_seconds)
{
    learner->credit_seconds += curiosity * observed_seconds;
    learner->blas_credit_seconds += curiosity * observed_seconds;
}

static void spend(be_learner *learner, be_route route, double seconds)
{
    learner->credit_seconds -= seconds;
    if (route == BE_ROUTE_CPU)
        learner->blas_credit_seconds -= seconds;
}

void be_learn(be_learner *learner, const be_choice *choice, be_route route, double seconds)
{
    be_kind *kind = find_kind(learner, choice->key);
    be_route_memory *memory = &kind->routes[route];
    const double predicted = choice->predicted[route];
    const bool is_new = memory->ratios.count < BE_MEMORY_LENGTH;
    be_recent_add(&memory->ratios, fmax(seconds, 1e-9) / predicted);
    memory->calls_since = 0;

    /* Each kind has a few votes, however often it is called. A program that never repeats a size
     * must learn too, so a first run counts, but not for more than twice what was expected. */
    const double believed =
        memory->ratios.count == 1
            ? fmin(seconds, 2 * choice->expected[route])
            : expect(kind, route, learner->log_bias[choice->routine][choice->type][route],
                     predicted);
    if (memory->ratios.count == BE_MEMORY_LENGTH &&
        (memory->lowest == 0 || believed < memory->lowest * predicted))
        memory->lowest = (float)(believed / predicted);
    if (route == choice->best && memory->ratios.count == BE_MEMORY_LENGTH)
        memory->trials = 0;
    if (is_new)
        move_bias(learner, choice, route,
                  fmax(believed, 1e-9) /
                      (route == BE_ROUTE_HYBRID ? choice->composed_seconds : predicted));

    earn(learner, seconds);
    if (route == choice->route && route != choice->best)
        spend(learner, route, fmax(0, seconds - choice->expected[choice->best]));
}

be_saving be_learn_saving(be_learner *learner, const be_choice *choice, be_call_times times)
{
    be_kind *kind = find_kind(learner, choice->key);
    be_baseline *baseline = &kind->baseline;
    if (times.route != BE_ROUTE_CPU)
        return be_saving_of(baseline, &kind->routes[times.route].unmeasured, choice->work,
                            times.seconds, choice->expected[BE_ROUTE_CPU]);
    if (times.blas_seconds > 0 && !times.is_disturbed) {
        be_recent_add(&baseline->whole, times.blas_seconds / choice->work);
        return (be_saving){.measured = times.blas_seconds - times.seconds};
    }
    if (times.blas_seconds > 0)
        be_baseline_add_part(baseline, choice->work, times.blas_seconds);
    const double plain = be_baseline_seconds(baseline, choice->work);
    return (be_saving){.measured = plain > 0 ? fmin(plain - times.seconds, 0) : 0};
}

bool be_slice_is_due(be_learner *learner, const be_choice *choice, double gpu_seconds,
                     double slice_seconds, double elapsed_seconds)
{
    be_baseline *baseline = &find_kind(learner, choice->key)->baseline;
    if (baseline->whole.count > 1 || baseline->slices >= BE_MOST_SLICES)
        return false;
    baseline->slice_credit_seconds +=
        (float)(0.05 * fmax(choice->expected[BE_ROUTE_CPU] - gpu_seconds, 0));
    if (baseline->slice_credit_seconds < slice_seconds ||
        learner->slice_seconds > curiosity * elapsed_seconds)
        return false;
    baseline->slice_credit_seconds -= (float)slice_seconds;
    baseline->slices++;
    return true;
}

void be_learn_slice(be_learner *learner, const be_choice *choice, double share, double seconds)
{
    learner->slice_seconds += seconds;
    be_baseline_add_part(&find_kind(learner, choice->key)->baseline, share * choice->work, seconds);
}

/* A single short call may have done little but wake the BLAS's threads. */
void be_list_blas_times(const be_learner *learner, int64_t date, be_history *history)
{
    const double telling_seconds = 0.02;
    for (const be_kind *kind = learner->kinds; kind < learner->kinds + BE_KIND_COUNT; kind++) {
        const int calls = kind->baseline.whole.count;
        if (calls == 0 || !kind->first.routine.text[0])
            continue;
        be_past_call call = kind->first;
        call.seconds = be_baseline_seconds(&kind->baseline, be_past_work(&call));
        call.date = date;
        if (calls > 1 || call.seconds >= telling_seconds)
            be_history_add(history, &call);
    }
}

bool be_claim_spot_check(be_learner *learner, be_type type, const be_prediction *prediction)
{
    if (learner->is_spot_checked[type] || be_fastest_route(prediction->seconds) == BE_ROUTE_CPU)
        return false;
    learner->is_spot_checked[type] = true;
    return true;
}

/* A BLAS that seems slower than its profile may only have been asleep, and its calls will show. */
void be_learn_spot_check(be_learner *learner, be_type type, double ratio)
{
    for (be_routine routine = 0; far_behind * ratio < 1 && routine < BE_ROUTINE_COUNT; routine++) {
        double *bias = &learner->log_bias[routine][type][BE_ROUTE_CPU];
        *bias = fmin(*bias, log(ratio));
    }
}

void be_recall_split(be_learner *learner, const be_call *call, const be_resources *resources,
                     const be_split *predicted, be_choice *choice)
{
    choice->key = begin_choice(call, resources, predicted).key;
    choice->split = *predicted;
    choice->predicted_share = predicted->gpu_share;
    const double odds_ratio = find_kind(learner, choice->key)->odds_ratio;
    if (odds_ratio > 0)
        choice->split.gpu_share = be_scale_odds(predicted->gpu_share, odds_ratio);
}

void be_learn_split(be_learner *learner, const be_choice *choice, double even_share)
{
    find_kind(learner, choice->key)->odds_ratio = (float)be_odds_ratio(
        choice->predicted_share, be_approach_share(choice->split.gpu_share, even_share));
}

void be_learn_probe(be_learner *learner, const be_choice *choice, double ratio,
                    double spent_seconds)
{
    be_route_memory *memory = &find_kind(learner, choice->key)->routes[choice->probe];
    memory->hint = (float)ratio;
    /* A probe fits the caches better than the call, so it overrules only times far worse. */
    if (memory->ratios.count > 0 && far_behind * ratio < be_recent_median(&memory->ratios))
        memory->ratios.count = 0;
    spend(learner, choice->probe, spent_seconds);
}

double be_shrink_probe(const be_profile *profile, const be_resources *resources,
                       const be_choice *choice, be_gemm_args *probe)
{
    const int64_t most_scratch_bytes = 32 * BE_MIB;
    const int64_t least_size = 32;
    for (;;) {
        const double seconds = be_predict_gemm(profile, probe, resources).seconds[choice->probe];
        const double scratch_bytes =
            (double)probe->m * (double)probe->n * (double)be_element_bytes(probe->type);
        if (seconds <= choice->probe_seconds && scratch_bytes <= (double)most_scratch_bytes)
            return seconds;
        if (be_max(be_max(probe->m, probe->n), probe->k) <= least_size)
            return 0;
        probe->m = be_max(be_min(probe->m, least_size), probe->m * 3 / 4);
        probe->n = be_max(be_min(probe->n, least_size), probe->n * 3 / 4);
        probe->k = be_max(be_min(probe->k, least_size), probe->k * 3 / 4);
    }
}

/* A start is part of the run too, and earns its share of credit. */
bool be_forgo(be_learner *learner, double seconds, double start_seconds)
{
    learner->forgone_seconds += seconds;
    if (learner->forgone_seconds < start_seconds)
        return false;
    earn(learner, start_seconds);
    return true;
}

bool be_first_use_is_due(be_learner *learner, const be_choice *choice, double reuse_seconds,
                         double price_seconds)
{
    const double here = choice->expected[choice->best];
    const double there = fmin(choice->expected[BE_ROUTE_GPU], choice->expected[BE_ROUTE_HYBRID]);
    double *forgone = &learner->forgone_by_routine[choice->routine][choice->type];
    bool *has_paid = &learner->has_paid[choice->routine][choice->type];
    /* A GPU that only seems to lose is worth a look too, at the pace of any other losing route. */
    *forgone +=
        fmax(there <= conceivable * here ? fmax(here - there, curiosity * here) : 0, reuse_seconds);
    return *has_paid |= *forgone >= price_seconds;
}
