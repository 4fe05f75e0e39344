/* What the GPU and hybrid routes do on a device that fails or runs short. */
#include "base/numbers.h"
#include "open_gpu.h"
#include "support/test.h"

static const double alpha[2] = {1.25, 0.5};
static const double beta[2] = {-0.75, 0.25};

/* How the next products are made. A split without rounds leaves the GPU alone with them. */
static be_split split;
static be_precision precision;

static int open_afresh(void **state)
{
    (void)state;
    static be_copy_pool *pools[16]; /* they last as long as the process */
    static int opened;
    pools[opened++] = gpu.copy_pool;
    split.rounds = 0;
    precision = BE_PRECISION_NATIVE;
    sim->reset();
    sim->settings.free_bytes = 0;
    return pools[0] && be_gpu_open(&gpu, gpu.backend, NULL) == BE_OK ? 0 : -1;
}

static be_problem *make_problem(be_type type, int64_t m, int64_t n, int64_t k, const char *ops)
{
    return be_problem_make((be_problem_spec){
        .type = type, .m = m, .n = n, .k = k, .seed = 5, .ops = ops, .alpha = alpha, .beta = beta});
}

static be_status multiply(const be_problem *problem, int threads, int64_t device_bytes)
{
    const be_gemm_args *call = &problem->call;
    const be_resources resources = {1, threads, device_bytes, be_pinned_matrices(&gpu, call),
                                    .precision = precision};
    be_progress progress;
    be_sharing sharing;
    host_flops = 0;
    if (split.rounds > 0)
        return be_share_product(&gpu, call, &resources, &split, host, &sharing);
    const be_status status = be_offload(&gpu, call, &resources, &progress);
    if (status != BE_OK)
        be_finish_offload(call, &progress, host);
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
}

static void a_fault_among_strips_loses_nothing(void **state)
{
    (void)state;
    be_problem *problem = make_problem(BE_COMPLEX_DOUBLE, 520, 400, 2, "NC");
    fail_at_every_step(problem, 3, 0);
    be_problem_free(problem);
}

static void a_fault_among_tiles_and_layers_loses_nothing(void **state)
{
    (void)state;
    be_problem *problem = make_problem(BE_DOUBLE, 100, 70, 50, "TN");
    fail_at_every_step(problem, 1, 64 * BE_KIB);
    be_problem_free(problem);
}

static be_problem *make_pinned(int64_t m, int64_t n, int64_t k, const double *factor)
{
    be_problem *problem = be_problem_make((be_problem_spec){
        .type = BE_DOUBLE, .m = m, .n = n, .k = k, .seed = 6, .alpha = alpha, .beta = factor});
    pin_matrices(&problem->call, BE_ALL_PINNED);
    return problem;
}

static void free_pinned(be_problem *problem)
{
    unpin_matrices(&problem->call, BE_ALL_PINNED);
    be_problem_free(problem);
}

static void fail_when_pinned(int64_t m, int64_t n, int64_t k)
{
    for (int reads_c = 0; reads_c < 2; reads_c++) {
        be_problem *problem = make_pinned(m, n, k, reads_c ? beta : (const double[2]){0});
        fail_at_every_step(problem, 1, 64 * BE_KIB);
        free_pinned(problem);
    }
}

/* The simulated device fills the target of a lost download with NaN. */
static void a_fault_in_pinned_memory_loses_nothing(void **state)
{
    (void)state;
    fail_when_pinned(100, 70, 50);
}

static void a_fault_in_a_shared_product_loses_nothing(void **state)
{
    (void)state;
    split = (be_split){0.6, 2, 0};
    precision = BE_PRECISION_EMULATED;
    sim->settings.emulated_flops = 1e15;
    fail_when_pinned(200, 40, 33);
    fail_when_pinned(33, 34, 300);
    be_problem *problem = make_problem(BE_COMPLEX_FLOAT, 50, 150, 40, "CN");
    fail_at_every_step(problem, 2, 0);
    be_problem_free(problem);
}

static void a_precision_is_used_if_the_gpu_has_it(void **state)
{
    (void)state;
    be_problem *problem = make_problem(BE_DOUBLE, 60, 50, 40, "NN");
    const be_resources resources = {.staging_threads = 1, .precision = BE_PRECISION_EMULATED};
    for (int has_it = 0; has_it < 2; has_it++) {
        be_progress progress;
        sim->settings.emulated_flops = has_it * 1e15;
        be_problem_reset(problem);
        assert_int_equal(be_offload(&gpu, &problem->call, &resources, &progress), BE_OK);
        assert_right(problem);
        assert_int_equal(progress.is_native, !has_it);
        assert_int_equal(sim->counters.emulated_gemms, has_it);
    }
    assert_int_equal(multiply(problem, 1, 0), BE_OK);
    assert_int_equal(sim->counters.emulated_gemms, 1);
    be_problem_free(problem);
}

static void abandon_and_multiply(const void *context, const be_gemm_args *part)
{
    gpu.abandoned = true;
    host.multiply(context, part);
}

/* Unpinning aborts if a copy is still queued, which would land on the CPU's answer. */
static void a_gpu_that_exit_takes_away_loses_nothing(void **state)
{
    (void)state;
    be_problem *problem = make_pinned(64, 200, 50, (const double[2]){0});
    const be_resources resources = {.staging_threads = 1, .pinned = BE_ALL_PINNED};
    be_sharing sharing;
    assert_int_equal(be_share_product(&gpu, &problem->call, &resources, &(be_split){0.5, 2, 0},
                                      (be_host_multiplier){abandon_and_multiply, NULL}, &sharing),
                     BE_ERROR_UNAVAILABLE);
    assert_right(problem);
    free_pinned(problem);
}

static void a_full_gpu_means_smaller_tiles_and_then_the_cpu(void **state)
{
    (void)state;
    be_problem *problem = make_problem(BE_DOUBLE, 300, 200, 250, "NN");
    sim->settings.free_bytes = 100;
    assert_int_equal(multiply(problem, 2, 0), BE_ERROR_MEMORY);
    assert_right(problem);
    be_problem_reset(problem);
    split = (be_split){0.5, 2, 0};
    assert_int_equal(multiply(problem, 2, 0), BE_ERROR_MEMORY);
    assert_right(problem);
    split.rounds = 0;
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
    if (open_gpu("sim", NULL) != BE_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_fault_among_strips_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_fault_among_tiles_and_layers_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_fault_in_pinned_memory_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_fault_in_a_shared_product_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_precision_is_used_if_the_gpu_has_it, open_afresh),
        cmocka_unit_test_setup(a_gpu_that_exit_takes_away_loses_nothing, open_afresh),
        cmocka_unit_test_setup(a_full_gpu_means_smaller_tiles_and_then_the_cpu, open_afresh),
        cmocka_unit_test_setup(memory_and_traffic_keep_to_their_limits, open_afresh)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
