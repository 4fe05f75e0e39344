/* What the GPU route does on a device that fails or runs short. */
#include "backend/cpu/small.h"
#include "backend/plugin.h"
#include "base/numbers.h"
#include "runtime/offload.h"
#include "support/problem.h"
#include "support/sim.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static be_sim *sim;
static be_gpu gpu;
static double host_flops;

static const double alpha[2] = {1.25, 0.5};
static const double beta[2] = {-0.75, 0.25};

static void multiply_on_host(const void *context, const be_gemm_call *part)
{
    (void)context;
    host_flops += be_gemm_flops(part);
    be_small_kernel(be_best_simd(), part->type)(part);
}

static int open_afresh(void **state)
{
    (void)state;
    static be_crew *crews[8]; /* they last as long as the process */
    static int opened;
    const be_backend *backend = NULL;
    sim->reset();
    sim->settings.free_bytes = 0;
    if (be_backend_load(&backend, NULL) != BE_OK || be_gpu_open(&gpu, backend, NULL) != BE_OK)
        return -1;
    crews[opened++] = gpu.crew;
    return crews[0] ? 0 : -1;
}

static be_problem *make_problem(be_type type, int64_t m, int64_t n, int64_t k, const char *ops)
{
    return be_problem_make((be_problem_spec){
        .type = type, .m = m, .n = n, .k = k, .seed = 5, .ops = ops, .alpha = alpha, .beta = beta});
}

static be_status multiply(const be_problem *problem, int threads, int64_t device_bytes)
{
    be_progress progress;
    host_flops = 0;
    const be_status status =
        be_offload(&gpu, &problem->call, &(be_resources){1, threads, device_bytes}, &progress);
    if (status != BE_OK)
        be_finish_offload(&problem->call, &progress, multiply_on_host, NULL);
    return status;
}

static void assert_right(const be_problem *problem)
{
    be_error error;
    if (!be_problem_check(problem, &error))
        fail_msg("fault at operation %lld: %s", (long long)sim->settings.fail_at, error.message);
}

/* With beta != 0, an element written twice is as wrong as one not written. */
static void fail_at_every_step(be_problem *problem, int threads, int64_t device_bytes)
{
    int shared_products = 0;
    for (int64_t step = 1;; step++) {
        be_problem_reset(problem);
        sim->settings.fail_at = sim->counters.operations + step;
        const be_status status = multiply(problem, threads, device_bytes);
        assert_right(problem);
        sim->clear_fault();
        if (status == BE_OK)
            break;
        assert_int_equal(status, BE_ERROR_DEVICE);
        shared_products += host_flops > 0 && host_flops < be_gemm_flops(&problem->call);
    }
    assert_true(shared_products >= 3);
    be_problem_free(problem);
}

static void a_fault_among_strips_loses_nothing(void **state)
{
    (void)state;
    fail_at_every_step(make_problem(BE_COMPLEX_DOUBLE, 520, 400, 2, "NC"), 3, 0);
}

static void a_fault_among_tiles_and_layers_loses_nothing(void **state)
{
    (void)state;
    fail_at_every_step(make_problem(BE_DOUBLE, 100, 70, 50, "TN"), 1, 64 * BE_KIB);
}

static void a_full_card_means_smaller_tiles_and_then_the_cpu(void **state)
{
    (void)state;
    be_problem *problem = make_problem(BE_DOUBLE, 300, 200, 250, "NN");
    sim->settings.free_bytes = 100;
    assert_int_equal(multiply(problem, 2, 0), BE_ERROR_MEMORY);
    assert_right(problem);
    be_problem_reset(problem);
    sim->settings.free_bytes = 200 * BE_KIB;
    assert_int_equal(multiply(problem, 2, 0), BE_OK);
    assert_right(problem);
    be_problem_free(problem);
}

static void memory_and_traffic_keep_to_their_limits(void **state)
{
    (void)state;
    be_problem *problem = make_problem(BE_DOUBLE, 1024, 768, 512, "NT");
    assert_int_equal(multiply(problem, 2, 2 * BE_MIB), BE_OK);
    assert_in_range(sim->counters.peak_device_bytes, 1, 2 * BE_MIB);
    assert_in_range(sim->counters.peak_pinned_bytes, 1, 256 * BE_MIB - 1);

    /* With room enough, A and B go up once, and C never. */
    sim->counters.uploaded_bytes = sim->counters.downloaded_bytes = 0;
    assert_int_equal(multiply(problem, 2, 0), BE_OK);
    assert_int_equal(sim->counters.uploaded_bytes, 8 * (1024 + 768) * 512);
    assert_int_equal(sim->counters.downloaded_bytes, 8 * 1024 * 768);
    be_problem_free(problem);
}

int main(void)
{
    sim = be_sim_load();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_fault_among_strips_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_fault_among_tiles_and_layers_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_full_card_means_smaller_tiles_and_then_the_cpu, open_afresh),
        cmocka_unit_test_setup(memory_and_traffic_keep_to_their_limits, open_afresh)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
