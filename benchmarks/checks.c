/* Usage: benchmark_checks N RIGHT_HAND_SIDES PATTERN
 *
 * What the check of its result adds to each solver's call on the GPU route, for N x N matrices in
 * pageable memory. Each half of the check is timed until the GPU is idle, so none of it hides
 * behind other work. For each routine that PATTERN matches, a line of JSON has the medians of that
 * time and of the rest of the call. */
#include "backend/plugin.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "calibrate/call_case.h"
#include "device/run.h"
#include "routines/family.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 5 };
static be_gpu gpu;
static double check_seconds;

static void time_half(void (*half)(be_checker *), be_checker *checker)
{
    const double start = be_now_seconds();
    half(checker);
    if (checker->status == BE_OK)
        checker->status = gpu.backend->finish(gpu.device);
    check_seconds += be_now_seconds() - start;
}

static void time_before(be_checker *checker)
{
    time_half(be_routines[checker->call->routine].family->check.before, checker);
}

static void time_after(be_checker *checker)
{
    time_half(be_routines[checker->call->routine].family->check.after, checker);
}

/* The first call loads kernels, and does not count. */
static bool time_calls(const be_case *problem)
{
    const be_resources resources = {1, .staging_threads = be_staging_threads(be_usable_cores())};
    const be_call *call = &problem->call;
    const be_name name = be_routine_name(call->routine, call->type);
    be_gpu_report report = {.check = &(be_check){time_before, time_after}};
    double rest[1 + CALLS];
    double checks[1 + CALLS];
    for (int i = 0; i <= CALLS; i++) {
        be_case_reset(problem);
        check_seconds = 0;
        const double start = be_now_seconds();
        if (be_gpu_run(&gpu, call, NULL, &resources, &report) != BE_OK) {
            fprintf(stderr, "%s%s failed on the GPU, with an excess of %g\n", name.text,
                    call->jobz == 'N' ? " values" : "", report.excess);
            return false;
        }
        rest[i] = be_now_seconds() - start - check_seconds;
        checks[i] = check_seconds;
    }
    printf(
        "{\"routine\": \"%s%s\", \"seconds\": %.6g, \"check_seconds\": %.6g, \"excess\": %.3g}\n",
        name.text, call->jobz == 'N' ? " values" : "", be_quantile(rest + 1, CALLS, 0.5),
        be_quantile(checks + 1, CALLS, 0.5), report.excess);
    return fflush(stdout) == 0;
}

static bool time_routine(be_case_spec spec)
{
    be_case problem = be_case_make(spec);
    bool is_timed = problem.memory && time_calls(&problem);
    if (is_timed && problem.call.jobz) {
        problem.call.jobz = 'N';
        is_timed = time_calls(&problem);
    }
    be_case_free(&problem);
    return is_timed;
}

int main(int argc, char **argv)
{
    const int64_t n = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
    const int64_t right_sides = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (n <= 0 || right_sides <= 0) {
        fputs("usage: benchmark_checks N RIGHT_HAND_SIDES PATTERN\n", stderr);
        return EXIT_FAILURE;
    }
    const be_backend *backend = NULL;
    be_error error;
    if (be_backend_load(&backend, &error) != BE_OK || be_gpu_open(&gpu, backend, &error) != BE_OK ||
        backend->load_solver(&error) != BE_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    bool are_timed = true;
    be_case_spec spec = {.m = n, .n = n};
    for (int i = 0; be_case_routine(i, &spec); i++) {
        spec.k = spec.routine == BE_ORGQR ? n : right_sides;
        if (be_routines[spec.routine].interface == BE_LAPACK &&
            !be_routines[spec.routine].family->method &&
            fnmatch(argv[3], be_routine_name(spec.routine, spec.type).text, FNM_EXTMATCH) == 0)
            are_timed &= time_routine(spec);
    }
    return are_timed ? EXIT_SUCCESS : EXIT_FAILURE;
}
