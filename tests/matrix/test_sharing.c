/* The library on a desktop GPU, whose FP64 is cut: the hybrid route, and the precisions that must
 * be asked for. On the simulated device. */
#include "base/numbers.h"
#include "device/shared_gpu.h"
#include "matrix/context.h"
#include "must.h"
#include "policy/machines.h"
#include "support/sim.h"

#include <stdlib.h>

enum { N = 320 };
static const double product_flops = 2.0 * N * N * N;

static be_sim *sim;
static be_context *context;
static be_matrix *a, *c;

/* The GPU is as fast as one core in double, and far faster in float. A has ones throughout. */
static int set_up(void **state)
{
    (void)state;
    MUST(be_context_create(&context));
    be_profile *profile = make_profile((machine_sheet){16e9, 1e11, 1e9, 12e9, 8 * BE_GIB});
    profile->blas.all_threads = profile->blas.one_thread;
    context->dispatcher->profile = *profile;
    free(profile);
    a = make_matrix(context, BE_DOUBLE, N, N, 1);
    c = make_matrix(context, BE_DOUBLE, N, N, 1);
    MUST(be_fill(1, a));
    sim->counters.flops = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    MUST(be_matrix_destroy(a));
    MUST(be_matrix_destroy(c));
    be_context_destroy(context);
    return 0;
}

static void add_square(int times_so_far)
{
    const void *elements = NULL;
    MUST(be_gemm(1, BE_OP_NONE, a, BE_OP_TRANSPOSE, a, 1, c));
    MUST(be_matrix_read(c, &elements));
    for (int i = 0; i < N * N; i++)
        assert_true(((const double *)elements)[i] == N * (times_so_far + 1));
}

static void comparable_devices_share_a_product(void **state)
{
    (void)state;
    be_regions *regions = NULL;
    const be_region *region = NULL;
    MUST(be_regions_create(&regions));
    MUST(be_context_profile(context, regions));
    add_square(0);
    MUST(be_context_profile(context, NULL));
    assert_true(sim->counters.flops > 0 && sim->counters.flops < product_flops);
    assert_int_equal(be_matrix_place(c), BE_ON_HOST);
    MUST(be_regions_read(regions, &region));
    assert_string_equal(region->name, "gemm on both");
    be_regions_destroy(regions);
}

static void sharing_that_loses_is_given_up(void **state)
{
    (void)state;
    sim->settings.link_bytes = 1e7;
    for (int i = 0; i < 12; i++)
        add_square(i);
    sim->counters.flops = 0;
    add_square(12);
    sim->settings.link_bytes = 0;
    assert_true(sim->counters.flops == 0);
}

static void a_pin_to_the_host_keeps_the_gpu_out(void **state)
{
    (void)state;
    MUST(be_matrix_pin(a, BE_ON_HOST));
    add_square(0);
    assert_true(sim->counters.flops == 0);
}

/* Comes first, while the GPU has no buffers from earlier products. */
static void the_gpus_share_keeps_within_the_limit(void **state)
{
    (void)state;
    MUST(be_context_limit_card(context, BE_MIB));
    sim->counters.peak_device_bytes = 0;
    add_square(0);
    assert_in_range(sim->counters.peak_device_bytes, 1, BE_MIB);
}

static void other_precisions_hold_only_while_they_are_allowed(void **state)
{
    (void)state;
    static const struct {
        int ways;
        double emulated_flops; /* by the profile */
        int64_t tf32, emulated;
    } cases[] = {{0, 1e11, 0, 0},
                 {BE_ALLOW_TF32, 1e11, 1, 0},
                 {BE_ALLOW_EMULATED_FP64, 1e11, 0, 1},
                 {BE_ALLOW_EMULATED_FP64, 1e8, 0, 0},
                 {BE_FORCE_EMULATED_FP64 | BE_ALLOW_TF32, 1e8, 1, 1},
                 {0, 1e11, 0, 0}};
    be_matrix *x = make_matrix(context, BE_FLOAT, 8, 8, 1);
    be_matrix *y = make_matrix(context, BE_FLOAT, 8, 8, 1);
    MUST(be_matrix_pin(y, BE_ON_CARD));
    MUST(be_matrix_pin(c, BE_ON_CARD));
    for (int i = 0; i < BE_COUNT(cases); i++) {
        be_gpu_profile *gpu = &context->dispatcher->profile.machine.gpu;
        gpu->has_emulated = true;
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++)
            gpu->other.of[BE_DOUBLE][shape] =
                be_curve_line(gpu->launch_seconds, cases[i].emulated_flops);
        sim->counters.tf32_gemms = sim->counters.emulated_gemms = 0;
        MUST(be_context_allow(context, cases[i].ways));
        MUST(be_gemm(1, BE_OP_NONE, x, BE_OP_NONE, x, 0, y));
        add_square(i);
        assert_int_equal(sim->counters.tf32_gemms, cases[i].tf32);
        assert_int_equal(sim->counters.emulated_gemms, cases[i].emulated);
    }
    assert_int_equal(be_context_allow(context, 8), BE_ERROR_INPUT);
    MUST(be_matrix_destroy(x));
    MUST(be_matrix_destroy(y));
}

/* Comes last, since the GPU stays lost. */
static void a_fault_in_a_shared_product_loses_nothing(void **state)
{
    (void)state;
    sim->settings.fail_at = sim->counters.operations + 8;
    add_square(0);
    assert_int_equal(be_shared_gpu_state(), BE_GPU_FAILED);
    add_square(1);
}

int main(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    sim = be_sim_load();
    sim->settings.tf32_flops = sim->settings.emulated_flops = 1e15;
    be_shared_gpu_start_now();
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {TEST(the_gpus_share_keeps_within_the_limit),
                                       TEST(comparable_devices_share_a_product),
                                       TEST(sharing_that_loses_is_given_up),
                                       TEST(a_pin_to_the_host_keeps_the_gpu_out),
                                       TEST(other_precisions_hold_only_while_they_are_allowed),
                                       TEST(a_fault_in_a_shared_product_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
