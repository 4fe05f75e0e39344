#include "backend/cpu/copy.h"
#include "base/numbers.h"
#include "support/problem.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

static void streaming_copies_exactly_the_bytes_at_any_alignment(void **state)
{
    (void)state;
    enum { ROOM = 1024 };
    static const int lengths[] = {0, 1, 63, 255, 256, 257, 319, 320, 321, 800};
    unsigned char source[ROOM];
    for (int i = 0; i < ROOM; i++)
        source[i] = (unsigned char)(1 + i % 251);
    for (int offset = 0; offset <= 64; offset++) {
        for (int i = 0; i < BE_COUNT(lengths); i++) {
            unsigned char target[ROOM] = {0};
            unsigned char expected[ROOM] = {0};
            const unsigned char *from = source + offset * 7 % 64;
            memcpy(expected + offset, from, (size_t)lengths[i]);
            be_stream_copy(target + offset, from, lengths[i], offset % 2 ? NULL : source);
            be_stream_fence();
            assert_memory_equal(target, expected, ROOM);
        }
    }
}

static void expect_solved(be_problem *problem)
{
    be_error error;
    if (!be_problem_check(problem, &error))
        fail_msg("%s", error.message);
    be_problem_free(problem);
}

static void scaling_c_follows_the_rules_of_blas(void **state)
{
    (void)state;
    for (int64_t i = 0; i < 800; i++) {
        be_problem *problem = be_problem_make((be_problem_spec){
            .type = (be_type)(i % BE_TYPE_COUNT), .m = i % 37, .n = i % 5, .seed = (uint64_t)i});
        be_scale_c(&problem->call);
        expect_solved(problem);
    }
}

static void set(be_type type, char *elements, int64_t index, double real, double imaginary)
{
    const be_scalar value = be_scalar_make(type, real, imaginary);
    memcpy(elements + index * be_element_bytes(type), &value, (size_t)be_element_bytes(type));
}

/* Small integers, so that the result is exact. */
static void check_addition(be_type type, int count, int x, int y)
{
    enum { ROOM = 40 * sizeof(be_scalar) };
    _Alignas(be_scalar) char source[ROOM] = {0};
    _Alignas(be_scalar) char target[ROOM] = {0};
    char expected[ROOM] = {0};
    const be_scalar beta = be_scalar_make(type, x, y);
    for (int i = 0; i <= count; i++) {
        set(type, source, i, 100 * i + 50, -1000);
        set(type, target, i, i, 7);
        set(type, expected, i, 100 * i + 50 + x * i - y * 7, -1000 + x * 7 + y * i);
    }
    set(type, expected, count, count, 7);
    be_add_scaled(type, target, source, count, &beta);
    assert_memory_equal(target, expected, ROOM);
}

static void adding_scales_the_target_and_stops_at_the_count(void **state)
{
    (void)state;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int count = 0; count < 36; count++) {
            check_addition(type, count, 1, 0);
            check_addition(type, count, -2, be_is_complex(type) ? 3 : 0);
        }
    }
}

static void a_real_beta_keeps_an_infinity_out_of_the_other_part(void **state)
{
    (void)state;
    double target[2] = {INFINITY, 1};
    const double source[2] = {1, 1};
    be_add_scaled(BE_COMPLEX_DOUBLE, target, source, 1, (const double[]){2, 0});
    assert_true(target[0] == INFINITY && target[1] == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streaming_copies_exactly_the_bytes_at_any_alignment),
        cmocka_unit_test(scaling_c_follows_the_rules_of_blas),
        cmocka_unit_test(adding_scales_the_target_and_stops_at_the_count),
        cmocka_unit_test(a_real_beta_keeps_an_infinity_out_of_the_other_part)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
