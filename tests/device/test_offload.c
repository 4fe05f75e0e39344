/* The GPU route on the simulated device or the GPU, as CANDIDATE says. */
#include "base/numbers.h"
#include "open_gpu.h"
#include "support/locate.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_product(be_problem_spec spec, int threads, int64_t device_bytes)
{
    be_problem *problem = be_problem_make(spec);
    const be_resources resources = {.staging_threads = threads, .device_bytes = device_bytes};
    be_progress progress;
    be_error error;
    if (be_gemm_multiplies(&problem->call)) {
        if (be_offload(&gpu, &problem->call, &resources, &progress) != BE_OK)
            fail_msg("%s: %s", problem->name, gpu.backend->fault(gpu.device));
        if (!be_problem_check(problem, &error))
            fail_msg("%d threads, %lld bytes: %s", threads, (long long)device_bytes, error.message);
    }
    be_problem_free(problem);
}

static void check_random_products(int count, double octaves, int64_t device_bytes)
{
    uint64_t seed = (uint64_t)device_bytes;
    for (int trial = 0; trial < count; trial++) {
        be_problem_spec spec = {.type = (be_type)(trial % 4),
                                .seed = seed,
                                .unpadded = trial % 5 == 0,
                                .fence = (be_fence)(trial % BE_FENCE_COUNT)};
        spec.m = (int64_t)exp2(octaves * sqrt(be_random(&seed)));
        spec.n = (int64_t)exp2(octaves * sqrt(be_random(&seed)));
        spec.k = (int64_t)exp2(octaves * sqrt(be_random(&seed)));
        check_product(spec, 1 + trial % 7, device_bytes);
    }
}

static void any_shape_comes_out_right(void **state)
{
    (void)state;
    check_random_products(100, 9.5, 0);
}

static void so_does_any_shape_in_little_memory(void **state)
{
    (void)state;
    check_random_products(60, 8, 64 * BE_KIB);
    check_random_products(30, 9.5, BE_MIB);
}

static void many_panels_and_long_columns_come_out_right(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{1301, 1100, 520}, {2500, 2300, 3}, {300000, 3, 2},
                                        {2, 300000, 3},    {3, 2, 300000},  {5000, 40, 700}};
    static const char *const ops[] = {"NN", "TC", "NT", "CN"};
    static const double alpha[2] = {0.75, -0.5};
    for (int i = 0; i < 2 * BE_COUNT(shapes); i++) {
        const int64_t *size = shapes[i / 2];
        check_product((be_problem_spec){.type = (be_type)((i + i / 4) % 4),
                                        .m = size[0],
                                        .n = size[1],
                                        .k = size[2],
                                        .seed = (uint64_t)i,
                                        .ops = ops[i % 4],
                                        .alpha = alpha},
                      1 + i, 0);
    }
}

/* 1024.5 needs 12 bits, and TF32 has 11. */
static void float_keeps_all_its_bits(void **state)
{
    (void)state;
    const int64_t n = 2048;
    float *a = calloc((size_t)(3 * n * n), sizeof *a);
    if (!a)
        abort();
    float *b = a + n * n;
    float *c = b + n * n;
    for (int64_t i = 0; i < n; i++) {
        a[i * n + i] = 1024.5F;
        b[i * n + i] = 1;
    }
    be_gemm_args call = be_gemm_plain(BE_FLOAT, n, n, n);
    call.a = a;
    call.b = b;
    call.c = c;
    be_progress progress;
    assert_int_equal(be_offload(&gpu, &call, &(be_resources){.staging_threads = 2}, &progress),
                     BE_OK);
    int64_t exact = 0;
    for (int64_t i = 0; i < n * n; i++)
        exact += c[i] == a[i];
    assert_int_equal(exact, n * n);
    free(a);
}

static void staging_moves_any_number_of_bytes(void **state)
{
    (void)state;
    const int64_t most = 40 * BE_MIB + 12;
    char *sent = malloc(2 * (size_t)most);
    if (!sent)
        abort();
    char *back = sent + most;
    assert_int_equal(gpu.backend->enter(gpu.device), BE_OK);
    assert_int_equal(be_gpu_reserve(&gpu, most, INT64_MAX), BE_OK);
    for (int64_t bytes = most; bytes > 0; bytes /= 9) {
        be_fill_random(BE_FLOAT, sent, be_divide_up(bytes, 4), (uint64_t)bytes);
        assert_int_equal(be_staged_transfer(&gpu, BE_UP, sent, gpu.arena, bytes, 3), BE_OK);
        assert_int_equal(be_staged_transfer(&gpu, BE_DOWN, back, gpu.arena, bytes, 3), BE_OK);
        assert_int_equal(memcmp(sent, back, (size_t)bytes), 0);
    }
    gpu.backend->leave(gpu.device);
    free(sent);
}

int main(void)
{
    be_error error;
    if (open_gpu(CANDIDATE, &error) != BE_OK)
        return be_skip_without_gpu(!sim, error.message);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_shape_comes_out_right),
        cmocka_unit_test(so_does_any_shape_in_little_memory),
        cmocka_unit_test(many_panels_and_long_columns_come_out_right),
        cmocka_unit_test(float_keeps_all_its_bits),
        cmocka_unit_test(staging_moves_any_number_of_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
