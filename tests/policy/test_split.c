/* The hybrid route's model, and the choice of precision. */
#include "base/numbers.h"
#include "machines.h"
#include "policy/precision.h"
#include "support/near.h"

#include <stdlib.h>

static const be_resources pageable = {.blas_threads = 16, .staging_threads = 12};
static const be_resources pinned = {
    .blas_threads = 16, .staging_threads = 12, .pinned = BE_ALL_PINNED};

/* 250 and 500 GFLOP/s add up, but for the second in which 6 GiB are staged. */
static void a_gpu_with_cut_fp64_takes_a_third(void **state)
{
    (void)state;
    const double side = 16384;
    const be_prediction shared = predict(desktop_sheet, BE_DOUBLE, 16384, 16384, 16384, pageable);
    assert_int_equal(be_fastest_route(shared.seconds), BE_ROUTE_HYBRID);
    assert_near(shared.split.gpu_share, 1.0 / 3, 0.05);
    assert_near(shared.seconds[BE_ROUTE_HYBRID], 2 * side * side * side / 750e9, 0.08);
    assert_true(shared.split.rounds > 1);
}

/* C comes down at 5 G elements a second, and the CPU makes about 8 G. */
static void staging_leaves_no_core_to_share_with(void **state)
{
    (void)state;
    const be_prediction direct = predict(server_sheet, BE_DOUBLE, 8192, 8192, 8, pinned);
    assert_int_equal(be_fastest_route(direct.seconds), BE_ROUTE_HYBRID);
    assert_near(direct.split.gpu_share, 5 / (5 + 7.8), 0.05);
    assert_int_equal(
        be_fastest_route(predict(server_sheet, BE_DOUBLE, 8192, 8192, 8, pageable).seconds),
        BE_ROUTE_CPU);
}

static void a_side_that_is_far_ahead_works_alone(void **state)
{
    (void)state;
    assert_int_equal(
        be_fastest_route(predict(server_sheet, BE_DOUBLE, 8192, 8192, 8192, pinned).seconds),
        BE_ROUTE_GPU);
    assert_false(be_uses_gpu(
        be_fastest_route(predict(server_sheet, BE_DOUBLE, 96, 96, 96, pinned).seconds)));
}

static void sharing_never_beats_the_sum_of_the_rates(void **state)
{
    (void)state;
    uint64_t seed = 2;
    int shared = 0;
    for (int trial = 0; trial < 2000; trial++) {
        int64_t size[3];
        for (int i = 0; i < 3; i++)
            size[i] = (int64_t)exp2(5 + 10 * be_random(&seed));
        const be_prediction made =
            predict(trial % 2 ? server_sheet : desktop_sheet, BE_DOUBLE, size[0], size[1], size[2],
                    trial % 4 < 2 ? pinned : pageable);
        const double sum = 1 / made.seconds[BE_ROUTE_CPU] + 1 / made.seconds[BE_ROUTE_GPU];
        assert_true(made.seconds[BE_ROUTE_HYBRID] * sum > 0.85);
        shared += be_fastest_route(made.seconds) == BE_ROUTE_HYBRID;
    }
    assert_in_range(shared, 200, 1800);
}

static void rounds_deal_everything_out_and_some_to_each(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        const int64_t length = (int64_t)exp2(20 * be_random(&seed));
        const be_split split = {trial % 7 ? be_random(&seed) : trial % 2,
                                1 + trial % BE_MOST_ROUNDS, 0};
        int64_t left = length;
        int64_t gpu = 0;
        for (int index = 0; left > 0; index++) {
            assert_in_range(index, 0, split.rounds - 1);
            const be_round round = be_deal_round(&split, index, length, left);
            assert_in_range(round.gpu, 1, left);
            assert_in_range(round.cpu, left > 1, left - round.gpu);
            left -= round.cpu + round.gpu;
            gpu += round.gpu;
        }
        assert_true(length < 4096 || fabs((double)gpu / (double)length - split.gpu_share) < 0.02);
    }
}

static be_precision choose(const be_profile *profile, be_type type, int64_t n, bool tf32,
                           be_emulation emulation)
{
    const be_gemm_args call = be_gemm_plain(type, n, n, n);
    const be_allowance allowance = {tf32, emulation};
    const be_precision choice = be_choose_precision(&profile->machine.gpu, allowance, &call);
    assert_int_equal(
        choice, be_choose_offload_precision(&profile->machine.gpu, allowance, &call, &pageable));
    return choice;
}

static void precision_changes_only_on_request(void **state)
{
    (void)state;
    be_profile *profile = make_profile(desktop_sheet);
    be_gpu_profile *gpu = &profile->machine.gpu;
    assert_int_equal(choose(profile, BE_DOUBLE, 4096, true, BE_EMULATE_IF_FASTER),
                     BE_PRECISION_NATIVE);
    assert_int_equal(choose(profile, BE_DOUBLE, 64, false, BE_EMULATE_ALWAYS),
                     BE_PRECISION_EMULATED);
    assert_int_equal(choose(profile, BE_COMPLEX_FLOAT, 64, true, BE_EMULATE_NEVER),
                     BE_PRECISION_TF32);

    gpu->has_emulated = gpu->has_tf32 = true;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++)
            gpu->other.of[type][shape] = be_curve_line(200e-6, be_is_double(type) ? 2e12 : 60e12);
    assert_int_equal(choose(profile, BE_DOUBLE, 4096, false, BE_EMULATE_IF_FASTER),
                     BE_PRECISION_EMULATED);
    assert_int_equal(choose(profile, BE_DOUBLE, 128, false, BE_EMULATE_IF_FASTER),
                     BE_PRECISION_NATIVE);
    assert_int_equal(choose(profile, BE_DOUBLE, 4096, true, BE_EMULATE_NEVER), BE_PRECISION_NATIVE);
    assert_int_equal(choose(profile, BE_FLOAT, 4096, false, BE_EMULATE_ALWAYS),
                     BE_PRECISION_NATIVE);

    const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 8192, 8192, 8192);
    be_resources emulating = pageable;
    emulating.precision = BE_PRECISION_EMULATED;
    assert_near(be_predict_gemm(profile, &call, &emulating).compute_seconds,
                be_gemm_flops(&call) / 2e12, 0.01);
    assert_near(be_predict_gemm(profile, &call, &pageable).compute_seconds,
                be_gemm_flops(&call) / 0.25e12, 0.02);
    free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_with_cut_fp64_takes_a_third),
        cmocka_unit_test(staging_leaves_no_core_to_share_with),
        cmocka_unit_test(a_side_that_is_far_ahead_works_alone),
        cmocka_unit_test(sharing_never_beats_the_sum_of_the_rates),
        cmocka_unit_test(rounds_deal_everything_out_and_some_to_each),
        cmocka_unit_test(precision_changes_only_on_request)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
