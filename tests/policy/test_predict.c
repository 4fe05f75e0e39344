#include "base/numbers.h"
#include "machines.h"
#include "support/near.h"

static const be_resources everything = {.blas_threads = 16, .staging_threads = 12};

static be_route route_of(machine_sheet sheet, be_type type, int64_t m, int64_t n, int64_t k)
{
    const be_prediction prediction = predict(sheet, type, m, n, k, everything);
    return be_fastest_route(prediction.seconds);
}

static void a_curve_is_flat_then_straight_then_proportional(void **state)
{
    (void)state;
    be_curve curve = {0};
    assert_true(be_curve_add(&curve, 10, 2));
    assert_true(be_curve_add(&curve, 30, 3));
    assert_false(be_curve_add(&curve, 30, 4));
    assert_false(be_curve_add(&curve, 40, NAN));
    assert_false(be_curve_add(&curve, 40, 0));
    assert_near(be_curve_seconds(&curve, 1), 2, 0);
    assert_near(be_curve_seconds(&curve, 20), 2.5, 0);
    assert_near(be_curve_seconds(&curve, 300), 30, 1e-15);
    assert_near(be_curve_peak(&curve), 10, 0);
}

static void the_grid_is_exact_for_a_plane_and_flat_beyond_its_edge(void **state)
{
    (void)state;
    double grid[BE_GRID_POINTS];
    for (int point = 0; point < BE_GRID_POINTS; point++)
        grid[point] = log(be_grid_size(point % 5) * pow(be_grid_size(point / 5 % 5), 2) *
                          pow(be_grid_size(point / 25), 3));
    assert_near(be_grid_value(grid, 50, 700, 3000), log(50 * 700.0 * 700 * 27e9), 0.001);
    assert_near(be_grid_value(grid, 1, 1e9, 1), grid[20], 1e-12);
}

static void cpu_time_follows_shape_and_threads(void **state)
{
    (void)state;
    const be_resources four = {.blas_threads = 4, .staging_threads = 4};
    assert_near(
        predict(server_sheet, BE_DOUBLE, 5000, 5000, 5000, everything).seconds[BE_ROUTE_CPU], 0.5,
        0.001);
    assert_near(predict(server_sheet, BE_DOUBLE, 5000, 5000, 5000, four).seconds[BE_ROUTE_CPU], 2,
                0.001);
    assert_near(predict(server_sheet, BE_DOUBLE, 5000, 5000, 8, everything).seconds[BE_ROUTE_CPU],
                3.2e-3, 0.01);
}

/* With everything overlapped, the time is max(G, D) + U^2 / (4 max(G, D)), plus what is lost to
 * strips of a sixteenth of C at each end. */
static void gpu_time_overlaps_its_parts(void **state)
{
    (void)state;
    const double n = 16384;
    const be_prediction parts = predict(server_sheet, BE_DOUBLE, 16384, 16384, 16384, everything);
    const double up = 16 * n * n / 40e9;
    const double compute = 2 * n * n * n / 50e12;
    assert_near(parts.upload_bytes, 16 * n * n, 0);
    assert_near(parts.upload_seconds, up, 0.001);
    assert_near(parts.compute_seconds, compute, 0.001);
    const double ideal = compute + up * up / (4 * compute);
    assert_true(parts.seconds[BE_ROUTE_GPU] > ideal);
    assert_true(parts.seconds[BE_ROUTE_GPU] < ideal + compute / 8);
}

static void less_memory_means_more_uploads_and_none_means_never(void **state)
{
    (void)state;
    const be_prediction capped = predict(
        server_sheet, BE_DOUBLE, 8192, 8192, 8192,
        (be_resources){.blas_threads = 16, .staging_threads = 12, .device_bytes = 256 * BE_MIB});
    assert_near(capped.upload_bytes, 2 * 16 * 8192.0 * 8192, 0.01);
    assert_near(capped.download_bytes, 8 * 8192.0 * 8192, 0.01);
    assert_true(isinf(
        predict(server_sheet, BE_DOUBLE, 8192, 8192, 8192,
                (be_resources){.blas_threads = 16, .staging_threads = 12, .device_bytes = 999})
            .seconds[BE_ROUTE_GPU]));
}

static void a_server_gpu_takes_what_is_large_and_deep(void **state)
{
    (void)state;
    assert_int_equal(route_of(server_sheet, BE_DOUBLE, 8, 8, 8), BE_ROUTE_SMALL);
    assert_int_equal(route_of(server_sheet, BE_DOUBLE, 128, 128, 128), BE_ROUTE_CPU);
    assert_int_equal(route_of(server_sheet, BE_DOUBLE, 4096, 4096, 4096), BE_ROUTE_GPU);
    assert_int_equal(route_of(server_sheet, BE_DOUBLE, 8192, 8192, 8), BE_ROUTE_CPU);
}

static void a_gpu_with_cut_fp64_takes_float_alone(void **state)
{
    (void)state;
    for (int64_t n = 2048; n <= 32768; n *= 2) {
        assert_int_equal(route_of(desktop_sheet, BE_FLOAT, n, n, n), BE_ROUTE_GPU);
        assert_int_equal(route_of(desktop_sheet, BE_COMPLEX_FLOAT, n, n, n), BE_ROUTE_GPU);
        assert_int_equal(route_of(desktop_sheet, BE_DOUBLE, n, n, n), BE_ROUTE_HYBRID);
        assert_int_equal(route_of(desktop_sheet, BE_COMPLEX_DOUBLE, n, n, n), BE_ROUTE_HYBRID);
    }
    /* Against one core, even that GPU wins in double. */
    const be_prediction alone = predict(desktop_sheet, BE_DOUBLE, 4096, 4096, 4096,
                                        (be_resources){.blas_threads = 1, .staging_threads = 1});
    assert_true(alone.seconds[BE_ROUTE_GPU] < alone.seconds[BE_ROUTE_CPU]);
}

static void every_prediction_from_guesses_is_positive_and_finite(void **state)
{
    (void)state;
    static be_profile profile;
    be_guess_machine(&profile.machine, 8);
    be_guess_blas(&profile.blas, &profile.machine);
    uint64_t seed = 1;
    for (int trial = 0; trial < 5000; trial++) {
        int64_t sizes[3];
        for (int i = 0; i < 3; i++)
            sizes[i] = (int64_t)exp2(33 * be_random(&seed));
        const be_gemm_args call = be_gemm_plain((be_type)(trial % 4), sizes[0], sizes[1], sizes[2]);
        const be_resources resources = {.blas_threads = 1 + trial % 20,
                                        .staging_threads = 1 + trial % 12};
        const be_prediction prediction = be_predict_gemm(&profile, &call, &resources);
        for (be_route route = 0; route < BE_ROUTE_HYBRID; route++)
            assert_true(prediction.seconds[route] > 0 && isfinite(prediction.seconds[route]));
        const be_split split = be_predict_split(&profile, &call, &resources);
        assert_true(split.seconds > 0 && isfinite(split.seconds));
        assert_true(split.gpu_share > 0 && split.gpu_share < 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_is_flat_then_straight_then_proportional),
        cmocka_unit_test(the_grid_is_exact_for_a_plane_and_flat_beyond_its_edge),
        cmocka_unit_test(cpu_time_follows_shape_and_threads),
        cmocka_unit_test(gpu_time_overlaps_its_parts),
        cmocka_unit_test(less_memory_means_more_uploads_and_none_means_never),
        cmocka_unit_test(a_server_gpu_takes_what_is_large_and_deep),
        cmocka_unit_test(a_gpu_with_cut_fp64_takes_float_alone),
        cmocka_unit_test(every_prediction_from_guesses_is_positive_and_finite)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
