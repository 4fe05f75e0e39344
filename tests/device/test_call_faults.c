/* A device fault at every step of every routine but GEMM leaves the CPU able to make the call. */
#include "backend/cpu/arguments.h"
#include "backend/cpu/kernels/kernels.h"
#include "device/run.h"
#include "open_gpu.h"
#include "support/test.h"
#include "support/verdict.h"

#include <stdio.h>

/* With the case's own workspaces, as a program would. */
static void call_on_host(const be_call *call)
{
    be_callee callee = {.routine = call->routine, .type = call->type};
    const char *symbol = be_routines[call->routine].symbols[call->type];
    assert_int_equal(be_lapack_routine(symbol, &callee.function, NULL), BE_OK);
    be_pass_call(&callee, call);
}

/* Returns how many of the faults came after results had begun to land. */
static int fail_at_every_step(be_case_spec spec)
{
    const be_case problem = be_case_make(spec);
    const be_case expected = be_case_make(spec);
    call_on_host(&expected.call);
    /* More than the diagonal, the vector and the check's probes. */
    const int64_t probe_bytes = be_routines[spec.routine].interface == BE_LAPACK ? 160 * spec.n : 0;
    int late_faults = 0;
    be_status status = BE_ERROR_DEVICE;
    for (int64_t step = 1; status != BE_OK; step++) {
        be_case_reset(&problem);
        const int64_t downloaded_bytes = sim->counters.downloaded_bytes;
        sim->settings.fail_at = sim->counters.operations + step;
        status = be_gpu_run(&gpu, &problem.call, NULL, &(be_resources){1, .staging_threads = 2},
                            &(be_gpu_report){0});
        if (status != BE_OK) {
            assert_int_equal(status, BE_ERROR_DEVICE);
            late_faults += sim->counters.downloaded_bytes - downloaded_bytes > probe_bytes;
            call_on_host(&problem.call);
        }
        be_error error;
        if (!be_case_agrees(&problem, expected.memory, &error))
            fail_msg("fault at step %lld: %s", (long long)step, error.message);
        sim->clear_fault();
    }
    be_case_free(&problem);
    be_case_free(&expected);
    return late_faults;
}

static void every_routine_survives(void **state)
{
    (void)state;
    be_case_spec spec = {.m = 23, .n = 19, .k = 17};
    int count = 0;
    for (; be_case_routine(count, &spec); count++)
        for (spec.seed = 2 * (uint64_t)count; spec.seed < 2 * (uint64_t)count + 2; spec.seed++)
            fail_at_every_step(spec);
    assert_int_equal(count, 38 + 120);
}

static void results_that_have_half_landed_are_taken_back(void **state)
{
    (void)state;
    const be_case_spec specs[] = {{BE_POSV, BE_DOUBLE, .n = 270, .k = 3, .seed = 1},
                                  {BE_GESV, BE_COMPLEX_FLOAT, .n = 40, .k = 30},
                                  {BE_TRSM, BE_DOUBLE, .m = 4, .n = 70000}};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++)
        assert_true(fail_at_every_step(specs[i]) > 0);
}

/* Short ones go another way. */
static void long_vectors_cross_with_any_stride(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 16; seed++) {
        const be_case_spec spec = {BE_GEMV, BE_DOUBLE, .m = 140000, .n = 2, .seed = seed};
        const be_case problem = be_case_make(spec);
        const be_case expected = be_case_make(spec);
        call_on_host(&expected.call);
        assert_int_equal(be_gpu_run(&gpu, &problem.call, NULL,
                                    &(be_resources){1, .staging_threads = 2}, &(be_gpu_report){0}),
                         BE_OK);
        be_error error;
        if (!be_case_agrees(&problem, expected.memory, &error))
            fail_msg("%s", error.message);
        be_case_free(&problem);
        be_case_free(&expected);
    }
}

int main(void)
{
    be_error error;
    if (open_gpu("sim", &error) != BE_OK || gpu.backend->load_solver(&error) != BE_OK)
        return puts(error.message) != 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_routine_survives),
        cmocka_unit_test(long_vectors_cross_with_any_stride),
        cmocka_unit_test(results_that_have_half_landed_are_taken_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
