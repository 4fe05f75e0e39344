/* Times each served routine of the CPU's BLAS and LAPACK once, to correct the cost model. */
#include "backend/cpu/arguments.h"
#include "calibrate/call_case.h"
#include "calibrate/survey.h"
#include "policy/predict.h"
#include "policy/trust.h"
#include "routines/typical.h"
#include "timing/clock.h"
#include "timing/waiting.h"

#include <math.h>

static double predicted_seconds(const be_profile *profile, const be_call *call)
{
    const be_resources resources = {.blas_threads = profile->blas.threads};
    return be_predict(profile, call, &resources).seconds[BE_ROUTE_CPU];
}

/* The largest problem that can be filled and solved in about `seconds`. It is tall, and has few
 * right-hand sides, as most programs' problems do. */
static be_case_spec sized_for(const be_profile *profile, be_case_spec spec, double seconds)
{
    const double filled_bytes_per_second = 1e9;
    be_case_spec larger = spec;
    for (int64_t n = 33;; n = (n + n / 8) | 1) {
        larger.m = 2 * n;
        larger.n = n;
        larger.k = spec.routine == BE_ORGQR ? n : n / 8;
        const be_call call = be_case_describe(larger);
        if (spec.n > 0 &&
            predicted_seconds(profile, &call) + be_call_bytes(&call) / filled_bytes_per_second >
                seconds)
            return spec;
        spec = larger;
    }
}

/* Infinite if the timing was disturbed. */
static double time_call(const be_callee *callee, const be_case *problem)
{
    be_waits before;
    be_case_reset(problem);
    be_read_waits(true, &before);
    const double start = be_now_seconds();
    be_pass_call(callee, &problem->call);
    const double seconds = be_now_seconds() - start;
    return be_is_disturbed(seconds, be_longest_wait_since(&before)) ? INFINITY : seconds;
}

/* Keeps the shorter time, if the routine was timed before. */
static void time_routine(const be_callee *callee, double seconds, be_profile *profile)
{
    be_routine_time *timed = &profile->blas.routines[callee->routine][callee->type];
    double least = timed->seconds > 0 ? timed->seconds : INFINITY;
    /* Without its correction, the routine gets the same sizes as before. */
    *timed = (be_routine_time){0};
    const double deadline = be_now_seconds() + seconds;
    const be_case_spec spec = {callee->routine, callee->type, .is_ilp64 = callee->is_ilp64};
    const be_case problem = be_case_make(sized_for(profile, spec, seconds / 2));
    for (int i = 0; problem.memory && i < 3 && (i == 0 || be_now_seconds() + least < deadline); i++)
        least = fmin(least, time_call(callee, &problem));
    if (least > 0 && isfinite(least))
        be_note_routine_time(&profile->blas, callee->routine, callee->type,
                             be_named_sizes_of(&problem.call).values, least);
    be_case_free(&problem);
}

/* The commonest types come first, in case the time runs out. The time that is left then goes to
 * the routines that were disturbed or seemed slow, since noise only ever adds time. */
void be_survey_routines(be_survey *survey, const be_blas *blas, be_profile *profile)
{
    static const be_type types[] = {BE_DOUBLE, BE_COMPLEX_DOUBLE, BE_FLOAT, BE_COMPLEX_FLOAT};
    const double slow_ratio = 1.4;
    be_case_spec spec = {0};
    int count = 0;
    while (be_case_routine(count, &spec))
        count++;
    const double allowance = be_begin_subject(survey, "LAPACK", BE_ROUTINE_UNITS);
    const double deadline = be_now_seconds() + allowance;
    for (int turn = 0; turn < 2 * BE_COUNT(types); turn++) {
        for (int i = 0; be_case_routine(i, &spec) && be_now_seconds() < deadline; i++) {
            const double ratio = profile->blas.routines[spec.routine][spec.type].ratio;
            if (spec.type != types[turn % BE_COUNT(types)] || (ratio > 0 && ratio < slow_ratio))
                continue;
            const be_callee callee = be_blas_callee(blas, spec.routine, spec.type);
            if (callee.function)
                time_routine(&callee, allowance / count, profile);
        }
    }
}
