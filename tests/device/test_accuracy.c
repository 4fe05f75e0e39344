/* What TF32 and emulated FP64 do to the answer. Only a real GPU can say. */
#include "base/numbers.h"
#include "open_gpu.h"
#include "support/locate.h"
#include "support/test.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 1024, STEP = 37 };

static double a[N * N], b[N * N], native[N * N], emulated[N * N];

static void multiply(be_gemm_args call, be_precision precision)
{
    be_progress progress;
    const be_resources resources = {.staging_threads = 4, .precision = precision};
    if (be_offload(&gpu, &call, &resources, &progress) != BE_OK)
        fail_msg("%s", gpu.backend->fault(gpu.device));
    if (progress.is_native) {
        print_message("%s\n", gpu.backend->fault(gpu.device));
        skip();
    }
}

static void multiply_into(be_type type, double *c, be_precision precision)
{
    be_gemm_args call = be_gemm_plain(type, N, N, N);
    call.a = a;
    call.b = b;
    call.c = c;
    multiply(call, precision);
}

static void fill(double row_octaves, double inner_octaves, double element_octaves)
{
    uint64_t seed = 3;
    be_fill_random(BE_DOUBLE, a, (int64_t)N * N, 1);
    be_fill_random(BE_DOUBLE, b, (int64_t)N * N, 2);
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            const double row = (double)i / N - 0.5;
            const double column = (double)j / N - 0.5;
            a[i + j * N] *= exp2(row_octaves * row + inner_octaves * column +
                                 element_octaves * be_random(&seed));
            b[i + j * N] *= exp2(row_octaves * column / 2 - inner_octaves * row +
                                 element_octaves * be_random(&seed));
        }
    }
}

/* The largest error of a sample of elements, each over the sum of its terms' sizes. */
static double worst_error(const double *c)
{
    double worst = 0;
    for (int place = 0; place < N * N; place += STEP) {
        long double sum = 0;
        long double size = 0;
        for (int l = 0; l < N; l++) {
            const long double term = (long double)a[place % N + l * N] * b[l + place / N * N];
            sum += term;
            size += fabsl(term);
        }
        const double error = (double)(fabsl(c[place] - sum) / size);
        if (isnan(error))
            return NAN;
        worst = fmax(worst, error);
    }
    return worst;
}

static bool have_same_bits(const double *x, const double *y)
{
    return be_hash((const char *)x, sizeof a) == be_hash((const char *)y, sizeof a);
}

static void emulation_is_as_accurate_as_double_however_the_data_is_scaled(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double row_octaves, inner_octaves, element_octaves;
        bool must_emulate;
    } cases[] = {{"uniform", 0, 0, 0, true},
                 {"rows over 2^1000", 1000, 0, 0, true},
                 {"elements over 2^10", 0, 0, 10, true},
                 {"elements over 2^200", 0, 0, 200, false},
                 {"inner index over 2^16", 0, 16, 0, false},
                 {"inner index over 2^600", 0, 600, 0, false}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        fill(cases[i].row_octaves, cases[i].inner_octaves, cases[i].element_octaves);
        multiply_into(BE_DOUBLE, emulated, BE_PRECISION_EMULATED);
        multiply_into(BE_DOUBLE, native, BE_PRECISION_NATIVE);
        const double error = worst_error(emulated);
        const bool was_emulated = !have_same_bits(native, emulated);
        print_message("%-24s native %.1e, emulated %.1e%s\n", cases[i].name, worst_error(native),
                      error, was_emulated ? "" : " (the same bits)");
        assert_true(error < 16 * DBL_EPSILON);
        assert_true(was_emulated || !cases[i].must_emulate);
    }
}

static void nan_and_infinity_go_where_they_would(void **state)
{
    (void)state;
    static const double specials[] = {NAN, INFINITY, -INFINITY, DBL_MAX / 2, DBL_TRUE_MIN};
    for (int i = 0; i < BE_COUNT(specials); i++) {
        fill(0, 0, 0);
        a[5 + 9 * N] = b[700 + 300 * N] = specials[i];
        b[9 + 11 * N] = 0;
        multiply_into(BE_DOUBLE, emulated, BE_PRECISION_EMULATED);
        multiply_into(BE_DOUBLE, native, BE_PRECISION_NATIVE);
        int strange = 0;
        for (int j = 0; j < N * N; j++) {
            strange += !isfinite(native[j]);
            if (!(isnan(native[j])
                      ? isnan(emulated[j])
                      : native[j] == emulated[j] ||
                            fabs(native[j] - emulated[j]) < 1e-12 * fmax(fabs(native[j]), 1)))
                fail_msg("with %g, element %d is %g, not %g", specials[i], j, emulated[j],
                         native[j]);
        }
        assert_int_equal(strange, isfinite(specials[i]) ? 0 : 2 * N - 1);
    }
}

static void emulation_serves_complex_numbers_transposes_and_beta(void **state)
{
    (void)state;
    static const double alpha[2] = {0.75, -0.5};
    for (int i = 0; i < 12; i++) {
        be_problem *problem =
            be_problem_make((be_problem_spec){.type = i % 2 ? BE_COMPLEX_DOUBLE : BE_DOUBLE,
                                              .m = 1 + 61 * i,
                                              .n = 700 - 53 * i,
                                              .k = 3 + 70 * i,
                                              .seed = (uint64_t)i,
                                              .alpha = alpha});
        be_error error;
        multiply(problem->call, BE_PRECISION_EMULATED);
        if (!be_problem_check(problem, &error))
            fail_msg("%s", error.message);
        be_problem_free(problem);
    }
}

static double float_error(be_precision precision)
{
    const float *x = (const float *)a;
    const float *y = (const float *)b;
    const float *c = (const float *)native;
    be_fill_random(BE_FLOAT, a, (int64_t)N * N, 1);
    be_fill_random(BE_FLOAT, b, (int64_t)N * N, 2);
    multiply_into(BE_FLOAT, native, precision);
    double difference = 0;
    double size = 0;
    for (int place = 0; place < N * N; place += STEP) {
        double sum = 0;
        for (int l = 0; l < N; l++)
            sum += (double)x[place % N + l * N] * y[l + place / N * N];
        difference += (c[place] - sum) * (c[place] - sum);
        size += sum * sum;
    }
    return sqrt(difference / size);
}

static void tf32_holds_only_while_it_is_asked_for(void **state)
{
    (void)state;
    const double cut = float_error(BE_PRECISION_TF32);
    const double full = float_error(BE_PRECISION_NATIVE);
    print_message("float %.1e, TF32 %.1e\n", full, cut);
    assert_true(cut > 5e-5 && cut < 1e-3 && full < 2e-6);
}

int main(void)
{
    be_error error;
    if (open_gpu("cuda", &error) != BE_OK)
        return be_skip_without_gpu(true, error.message);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(emulation_is_as_accurate_as_double_however_the_data_is_scaled),
        cmocka_unit_test(nan_and_infinity_go_where_they_would),
        cmocka_unit_test(emulation_serves_complex_numbers_transposes_and_beta),
        cmocka_unit_test(tf32_holds_only_while_it_is_asked_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
