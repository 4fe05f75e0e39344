/* Pinned memory and the hybrid route, on the simulated device or the GPU, as CANDIDATE says. */
#include "base/numbers.h"
#include "open_gpu.h"
#include "support/locate.h"
#include "support/test.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double one[2] = {1, 0};
static const double zero[2] = {0, 0};

/* Without a split, the GPU works alone. */
static be_sharing check(be_problem *problem, unsigned pinned, be_resources resources,
                        const be_split *split)
{
    const be_gemm_args *call = &problem->call;
    be_sharing sharing = {.gpu_share = 1};
    be_progress progress;
    be_error error;
    pin_matrices(call, pinned);
    resources.pinned = be_pinned_matrices(&gpu, call);
    assert_int_equal(resources.pinned & ~pinned, 0);
    host_flops = 0;
    if ((split ? be_share_product(&gpu, call, &resources, split, host, &sharing)
               : be_offload(&gpu, call, &resources, &progress)) != BE_OK)
        fail_msg("%s: %s", problem->name, gpu.backend->fault(gpu.device));
    unpin_matrices(call, pinned);
    if (!be_problem_check(problem, &error))
        fail_msg("pinned %u, %lld bytes: %s", pinned, (long long)resources.device_bytes,
                 error.message);
    assert_true(fabs(host_flops / be_gemm_flops(call) + sharing.gpu_share - 1) < 1e-9);
    return sharing;
}

static void check_random_products(int count, double octaves, int64_t device_bytes)
{
    uint64_t seed = (uint64_t)device_bytes + 7;
    for (int trial = 0; trial < count; trial++) {
        be_problem_spec spec = {.type = (be_type)(trial % 4),
                                .seed = seed,
                                .beta = be_random(&seed) < 0.5 ? zero : NULL,
                                .unpadded = trial % 5 == 0,
                                .fence = BE_FENCE_AFTER};
        spec.m = (int64_t)exp2(octaves * sqrt(be_random(&seed)));
        spec.n = (int64_t)exp2(octaves * sqrt(be_random(&seed)));
        spec.k = (int64_t)exp2(octaves * sqrt(be_random(&seed)));
        const unsigned pinned = (unsigned)be_min((int64_t)(14 * be_random(&seed)), BE_ALL_PINNED);
        const be_split split = {be_random(&seed), trial / 4 % (BE_MOST_ROUNDS + 1), 0};
        const be_resources resources = {.staging_threads = 1 + trial % 3,
                                        .device_bytes = device_bytes};
        be_problem *problem = be_problem_make(spec);
        if (be_gemm_multiplies(&problem->call))
            check(problem, pinned, resources, split.rounds > 0 ? &split : NULL);
        be_problem_free(problem);
    }
}

static void any_shape_and_split_comes_out_right(void **state)
{
    (void)state;
    check_random_products(120, 9, 0);
    check_random_products(60, 7.5, 64 * BE_KIB);
}

static void so_do_many_pinned_panels(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{1100, 900, 400}, {40000, 33, 35}, {34, 37, 30000}};
    for (int i = 0; i < 2 * BE_COUNT(shapes); i++) {
        const int64_t *size = shapes[i / 2];
        be_problem *problem = be_problem_make((be_problem_spec){.type = BE_DOUBLE,
                                                                .m = size[0],
                                                                .n = size[1],
                                                                .k = size[2],
                                                                .seed = (uint64_t)i,
                                                                .alpha = one,
                                                                .beta = zero,
                                                                .fence = BE_FENCE_AFTER});
        check(problem, BE_ALL_PINNED, (be_resources){.staging_threads = 2},
              i % 2 ? &(be_split){0.7, 2, 0} : NULL);
        be_problem_free(problem);
    }
}

static void only_a_matrix_that_is_pinned_throughout_counts(void **state)
{
    (void)state;
    const int64_t side = 128;
    const int64_t bytes = side * side * 8;
    char *memory = aligned_alloc(4096, (size_t)(3 * bytes));
    be_gemm_args call = be_gemm_plain(BE_DOUBLE, side, side, side);
    call.a = memory;
    call.b = memory + bytes;
    call.c = memory + 2 * bytes;
    assert_int_equal(be_pinned_matrices(&gpu, &call), 0);
    /* B lies half in one registration and half in the next, and C lacks its last page. */
    pin(memory, 3 * bytes / 2);
    pin(memory + 3 * bytes / 2, 3 * bytes / 2 - 4096);
    assert_int_equal(be_pinned_matrices(&gpu, &call), BE_PINNED_A);
    call.n = side / 2;
    assert_int_equal(be_pinned_matrices(&gpu, &call), BE_ALL_PINNED);
    call.beta = one;
    assert_int_equal(be_pinned_matrices(&gpu, &call), BE_PINNED_A | BE_PINNED_B);
    unpin(memory);
    unpin(memory + 3 * bytes / 2);
    assert_int_equal(be_pinned_matrices(&gpu, &call), 0);
    free(memory);
}

static be_problem *make_plain(int64_t m, int64_t n, int64_t k)
{
    return be_problem_make((be_problem_spec){
        .type = BE_DOUBLE, .m = m, .n = n, .k = k, .alpha = one, .beta = zero, .unpadded = true});
}

static void pinned_matrices_leave_staging_alone(void **state)
{
    (void)state;
    be_problem *problem = make_plain(300, 200, 100);
    for (unsigned pinned = BE_PINNED_A | BE_PINNED_B; pinned <= BE_ALL_PINNED; pinned += 4) {
        int64_t touched[2] = {0};
        memset(gpu.staging, 1, BE_STAGING_BYTES);
        check(problem, pinned, (be_resources){.staging_threads = 1}, NULL);
        for (int64_t i = 0; i < BE_STAGING_BYTES; i += 4096)
            touched[i / (BE_STAGING_BYTES / 2)] += gpu.staging[i] != 1;
        assert_int_equal(touched[0], 0);
        assert_int_equal(touched[1] == 0, pinned == BE_ALL_PINNED);
    }
    be_problem_free(problem);
}

static void one_round_keeps_to_its_share_and_its_bits(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{640, 64, 64}, {64, 640, 64}, {64, 64, 640}};
    for (int i = 0; i < BE_COUNT(shapes); i++) {
        be_problem *problem = make_plain(shapes[i][0], shapes[i][1], shapes[i][2]);
        uint64_t hashes[4];
        for (int run = 0; run < BE_COUNT(hashes); run++) {
            const be_resources resources = {.staging_threads = 1 + run,
                                            .device_bytes = 200 * BE_KIB};
            be_problem_reset(problem);
            assert_true(check(problem, 0, resources, &(be_split){0.75, 1, 0}).gpu_share == 0.75);
            hashes[run] = be_hash(problem->call.c, (size_t)(8 * shapes[i][0] * shapes[i][1]));
            assert_true(hashes[run] == hashes[0]);
        }
        be_problem_free(problem);
    }
}

/* Slow enough that a busy machine makes little difference. */
static const double host_flops_per_second = 5e7;

static void multiply_slowly(const void *context, const be_gemm_args *part)
{
    const int64_t end =
        be_now_nanoseconds() + (int64_t)(1e9 * be_gemm_flops(part) / host_flops_per_second);
    host.multiply(context, part);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){end / 1000000000, end % 1000000000}, NULL);
}

/* The GPU's share of the flops, as the GPU counts them. A disturbed run gets another try. */
static void expect_share(double speed_up, double predicted_share)
{
    const double fair = speed_up / (1 + speed_up);
    be_problem *problem = make_plain(100, 1024, 100);
    be_sharing sharing = {0};
    double counted = NAN;
    sim->settings.double_flops = speed_up * host_flops_per_second;
    for (int run = 0; run < 3 && !(fabs(counted - fair) < 0.1); run++) {
        sim->counters.flops = 0;
        assert_int_equal(be_share_product(&gpu, &problem->call,
                                          &(be_resources){.staging_threads = 1},
                                          &(be_split){predicted_share, BE_MOST_ROUNDS, 0},
                                          (be_host_multiplier){multiply_slowly, NULL}, &sharing),
                         BE_OK);
        counted = sim->counters.flops / be_gemm_flops(&problem->call);
    }
    sim->settings.double_flops = 0;
    assert_true(be_problem_check(problem, NULL));
    if (!(fabs(counted - fair) < 0.1 && fabs(sharing.even_share - fair) < 0.15))
        fail_msg("the GPU did %.2f and was thought good for %.2f, where %.2f is fair", counted,
                 sharing.even_share, fair);
    be_problem_free(problem);
}

static void stealing_mends_a_wrong_split_on_a_gpu_with_cut_fp64(void **state)
{
    (void)state;
    if (!sim)
        skip();
    expect_share(0.5, 0.9);
    expect_share(1, 0.5);
    expect_share(3, 0.4);
}

int main(void)
{
    be_error error;
    if (open_gpu(CANDIDATE, &error) != BE_OK)
        return be_skip_without_gpu(!sim, error.message);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_shape_and_split_comes_out_right),
        cmocka_unit_test(so_do_many_pinned_panels),
        cmocka_unit_test(only_a_matrix_that_is_pinned_throughout_counts),
        cmocka_unit_test(pinned_matrices_leave_staging_alone),
        cmocka_unit_test(one_round_keeps_to_its_share_and_its_bits),
        cmocka_unit_test(stealing_mends_a_wrong_split_on_a_gpu_with_cut_fp64)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
