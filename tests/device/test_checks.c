/* A solver's check passes right results, and keeps wrong ones out of the program's memory. Only a
 * GPU takes the large cases, and `--no-large` leaves them out there too. */
#include "backend/cpu/arguments.h"
#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "calibrate/call_case.h"
#include "device/run.h"
#include "open_gpu.h"
#include "routines/family.h"
#include "support/locate.h"
#include "support/test.h"
#include "support/verdict.h"

#include <math.h>

static const be_resources one_thread = {1, .staging_threads = 1};
static bool has_large;

static be_status offload(const be_call *call, double *excess)
{
    be_gpu_report report = {0};
    const be_status status = be_gpu_run(&gpu, call, NULL, &one_thread, &report);
    *excess = report.excess;
    return status;
}

static void fail_for(const be_case_spec *spec, const char *what, double excess)
{
    fail_msg("%s, m=%lld n=%lld k=%lld, seed %llu: %s, with an excess of %g",
             be_routine_name(spec->routine, spec->type).text, (long long)spec->m,
             (long long)spec->n, (long long)spec->k, (unsigned long long)spec->seed, what, excess);
}

static bool has_one_step(be_routine routine)
{
    return be_routines[routine].interface == BE_LAPACK && !be_routines[routine].family->method;
}

static void must_pass(be_case_spec spec)
{
    const be_case problem = be_case_make(spec);
    double excess = 0;
    if (offload(&problem.call, &excess) != BE_OK || excess > 1)
        fail_for(&spec, "a right result was refused", excess);
    be_case_free(&problem);
}

/* The sizes lie about the edges of the kernels' tiles and panels. */
static void right_results_pass(void **state)
{
    (void)state;
    const int64_t sizes[][3] = {{1, 1, 1},    {2, 3, 1},     {33, 31, 5},     {64, 64, 64},
                                {65, 129, 2}, {300, 70, 66}, {515, 513, 130}, {2100, 2050, 3}};
    for (int i = 0; i < BE_COUNT(sizes) - (has_large ? 0 : 2); i++) {
        be_case_spec spec = {.m = sizes[i][0], .n = sizes[i][1], .k = sizes[i][2]};
        for (int routine = 0; be_case_routine(routine, &spec); routine++) {
            spec.seed = (uint64_t)routine + 100 * (uint64_t)i;
            /* A method's steps have had their large cases. */
            if (has_one_step(spec.routine) ||
                (be_routines[spec.routine].family->method && spec.n < 1000))
                must_pass(spec);
        }
    }
}

/* More rows than the thread blocks of a reflection take at once, or than a slot of staging holds.
 */
static void very_tall_results_pass(void **state)
{
    (void)state;
    must_pass((be_case_spec){BE_GEQRF, BE_DOUBLE, .m = 270000, .n = has_large ? 70 : 2});
    must_pass((be_case_spec){BE_GETRF, BE_FLOAT, .m = 270000, .n = has_large ? 70 : 2});
    must_pass((be_case_spec){BE_ORGQR, BE_COMPLEX_FLOAT, .m = 9000, .n = 5, .k = 3});
}

static double excess_of(int64_t n, double roundings)
{
    const be_call call = {BE_HEEVD, BE_COMPLEX_FLOAT, .n = n, .a = {.rows = n, .columns = n}};
    be_checker checker = {.call = &call};
    be_expect_spectral(&checker, roundings * FLT_EPSILON, 1);
    return checker.excess;
}

/* The first is what cuSOLVER's zheevd leaves of a random matrix. The others would fail the exam. */
static void the_tolerance_of_eigenproblems_grows_as_right_errors_do(void **state)
{
    (void)state;
    assert_true(excess_of(4096, 310) < 0.5);
    assert_true(excess_of(4096, 1025) > 1);
    assert_true(excess_of(1400, 300) > 1);
    assert_true(excess_of(333, 100) > 1);
    if (has_large)
        must_pass((be_case_spec){BE_HEEVD, BE_COMPLEX_DOUBLE, .n = 4096});
}

/* Overwrites the eight bytes about one element of the result, on either device. */
static void spoil_and_check(be_checker *checker)
{
    static uint64_t state;
    const be_call *call = checker->call;
    const int matrix = call->written[2] ? 2 : call->written[1] ? 1 : 0;
    const be_block use = call->operands[matrix];
    int64_t i = 0;
    int64_t j = 0;
    do {
        i = (int64_t)(be_random(&state) * (double)use.rows);
        j = (int64_t)(be_random(&state) * (double)use.columns);
    } while (!be_is_in_part(call->written[matrix], i, j));
    char *element = be_case_element(call, matrix, i, j);
    be_scalar litter = {.floats = {3, 3}};
    assert_int_equal(checker->link.copy(checker->link.context, true, litter.doubles,
                                        be_packed(element - (uintptr_t)element % 8, 1, 1), 8),
                     BE_OK);
    be_routines[call->routine].family->check.after(checker);
}

static void any_element_that_is_spoilt_is_seen(void **state)
{
    (void)state;
    const int64_t n = has_large ? 203 : 12;
    be_case_spec spec = {.m = n + 5, .n = n, .k = n - 2};
    for (int routine = 0; be_case_routine(routine, &spec); routine++)
        for (spec.seed = 0; has_one_step(spec.routine) && spec.seed < 6; spec.seed++) {
            const be_case problem = be_case_make(spec);
            be_gpu_report report = {
                .check =
                    &(be_check){be_routines[spec.routine].family->check.before, spoil_and_check}};
            if (problem.call.jobz != 'N' &&
                be_gpu_run(&gpu, &problem.call, NULL, &one_thread, &report) != BE_ERROR_INPUT)
                fail_for(&spec, "a spoilt result passed", report.excess);
            be_case_free(&problem);
        }
}

/* Returns whether the simulated device has that way to be wrong in this routine. */
static bool must_be_caught(be_case_spec spec, bool has_rank_one)
{
    const be_case problem = be_case_make(spec);
    const be_scalar one = be_scalar_make(spec.type, 1, 0);
    for (int64_t i = 0; has_rank_one && i < spec.n * spec.n; i++)
        memcpy(be_case_element(&problem.call, 0, i % spec.n, i / spec.n), &one,
               (size_t)be_element_bytes(spec.type));
    memcpy(problem.original, problem.memory, (size_t)problem.bytes);
    const int64_t before = sim->counters.wrong_results;
    double excess = 0;
    const be_status status = offload(&problem.call, &excess);
    const bool is_wrong = sim->counters.wrong_results > before;
    if (is_wrong && status != BE_ERROR_INPUT)
        fail_for(&spec, "a wrong result passed", excess);
    if (is_wrong)
        assert_memory_equal(problem.memory, problem.original, (size_t)problem.bytes);
    be_case_free(&problem);
    return is_wrong && excess > 1;
}

static void wrong_results_fail(void **state)
{
    (void)state;
    if (!sim) {
        skip();
        return;
    }
    /* The routines in which each kind can happen. */
    const int expected[BE_SIM_WRONG_COUNT] = {0, 48, 48, 16, 22, 44};
    for (be_sim_wrong kind = BE_SIM_RIGHT + 1; kind < BE_SIM_WRONG_COUNT; kind++) {
        sim->settings.wrong = kind;
        be_case_spec spec = {.m = 21, .n = 21, .k = 13};
        int routines = 0;
        for (int routine = 0; be_case_routine(routine, &spec); routine++) {
            bool is_caught = false;
            for (spec.seed = 0; has_one_step(spec.routine) && spec.seed < 12; spec.seed++)
                is_caught |= must_be_caught(spec, false);
            routines += is_caught;
        }
        assert_int_equal(routines, expected[kind]);
    }
    sim->settings.wrong = BE_SIM_RIGHT;
}

/* Returns whether the method has that many steps. A wrong step may do no harm: the polar iteration
 * forgives an error that keeps its singular vectors. */
static bool try_wrong_step(be_case_spec spec, const char *right, int64_t step, int *caught)
{
    const be_case problem = be_case_make(spec);
    double excess = 0;
    be_error error;
    sim->settings.wrong_at = sim->counters.solutions + step;
    const be_status status = offload(&problem.call, &excess);
    if (status == BE_OK && !be_case_agrees(&problem, right, &error))
        fail_for(&spec, error.message, excess);
    if (status != BE_OK) {
        assert_int_equal(status, BE_ERROR_INPUT);
        assert_memory_equal(problem.memory, problem.original, (size_t)problem.bytes);
    }
    *caught += excess > 1;
    be_case_free(&problem);
    return sim->counters.solutions >= sim->settings.wrong_at;
}

static void no_wrong_step_of_a_method_reaches_the_program(void **state)
{
    (void)state;
    if (!sim) {
        skip();
        return;
    }
    be_case_spec spec = {.m = 15, .n = 11, .k = 3};
    for (int routine = 0; be_case_routine(routine, &spec); routine++) {
        int caught = 0;
        if (!be_routines[spec.routine].family->method)
            continue;
        for (spec.seed = 0; spec.seed < 3; spec.seed++) {
            const be_case right = be_case_make(spec);
            be_error error;
            be_callee callee = {.routine = spec.routine, .type = spec.type};
            assert_int_equal(be_lapack_routine(be_routines[spec.routine].symbols[spec.type],
                                               &callee.function, &error),
                             BE_OK);
            be_pass_call(&callee, &right.call);
            for (be_sim_wrong kind = BE_SIM_RIGHT + 1; kind < BE_SIM_WRONG_COUNT; kind++) {
                sim->settings.wrong = kind;
                for (int64_t step = 1; try_wrong_step(spec, right.memory, step, &caught);)
                    step++;
            }
            be_case_free(&right);
        }
        assert_true(caught >= 6);
    }
    sim->settings.wrong = BE_SIM_RIGHT;
    sim->settings.wrong_at = 0;
}

/* A solver may never end on them, as LAPACK's own does not. */
static void methods_decline_what_is_not_finite(void **state)
{
    (void)state;
    be_case_spec spec = {.m = 15, .n = 11, .k = 3};
    for (int routine = 0; be_case_routine(routine, &spec); routine++)
        for (spec.seed = 0; be_routines[spec.routine].family->method && spec.seed < 4;
             spec.seed++) {
            const be_case problem = be_case_make(spec);
            const int matrix = spec.seed >= 2 && problem.call.read[1];
            const bool is_upper = problem.call.uplo == 'U';
            const be_scalar number = be_scalar_make(spec.type, spec.seed % 2 ? NAN : INFINITY, 0);
            memcpy(be_case_element(&problem.call, matrix, is_upper ? 1 : 2, is_upper ? 2 : 1),
                   &number, (size_t)be_element_bytes(spec.type));
            memcpy(problem.original, problem.memory, (size_t)problem.bytes);
            double excess = 0;
            if (offload(&problem.call, &excess) != BE_ERROR_INPUT || excess > 1)
                fail_for(&spec, "it was not declined", excess);
            assert_memory_equal(problem.memory, problem.original, (size_t)problem.bytes);
            be_case_free(&problem);
        }
}

/* Each column is still an eigenvector, so no residual shows it. cuSOLVER goes wrong in this way. */
static void eigenvectors_must_be_orthogonal(void **state)
{
    (void)state;
    if (!sim) {
        skip();
        return;
    }
    sim->settings.wrong = BE_SIM_COLUMN_REPEATED;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        assert_true(must_be_caught(
            (be_case_spec){be_is_complex(type) ? BE_HEEVD : BE_SYEVD, type, .n = 30}, true));
    sim->settings.wrong = BE_SIM_RIGHT;
}

int main(int count, char **arguments)
{
    be_error error;
    if (open_gpu(CANDIDATE, &error) != BE_OK || gpu.backend->load_solver(&error) != BE_OK)
        return be_skip_without_gpu(!sim, error.message);
    has_large = !sim && !(count > 1 && strcmp(arguments[1], "--no-large") == 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_results_pass),
        cmocka_unit_test(very_tall_results_pass),
        cmocka_unit_test(the_tolerance_of_eigenproblems_grows_as_right_errors_do),
        cmocka_unit_test(any_element_that_is_spoilt_is_seen),
        cmocka_unit_test(wrong_results_fail),
        cmocka_unit_test(methods_decline_what_is_not_finite),
        cmocka_unit_test(no_wrong_step_of_a_method_reaches_the_program),
        cmocka_unit_test(eigenvectors_must_be_orthogonal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
