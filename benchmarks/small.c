/* Small square products on one core, through the drop-in and through the BLAS's own entry.
 *
 *     breakeven run -- benchmark_small [--large]
 *     breakeven run --device cpu -- benchmark_small --forwarded
 */
#include "backend/cpu/blas.h"
#include "base/numbers.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <dlfcn.h>
#include <err.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

be_fortran_gemm sgemm_, dgemm_, cgemm_, zgemm_;

enum { OWN, INTERPOSED, ENTRY_COUNT };
enum { OP_PAIRS = 4, MOST_SIZES = 31, MOST_SHAPES = BE_TYPE_COUNT * OP_PAIRS * MOST_SIZES };
/* The drop-in races its kernels against the BLAS during a shape's first calls. */
enum { WARM_UP_CALLS = 4000, ROUNDS = 15 };
static const double longest_warm_up_seconds = 0.08;
static const double batch_seconds = 200e-6;
static const char op_pairs[OP_PAIRS][3] = {"NN", "NT", "TN", "TT"};

static be_fortran_gemm *entries[ENTRY_COUNT][BE_TYPE_COUNT] = {
    [INTERPOSED] = {sgemm_, dgemm_, cgemm_, zgemm_}};

typedef struct {
    be_type type;
    int n;
    const char *ops;
    double seconds[ENTRY_COUNT];
} shape;

typedef struct {
    void *a, *b, *c;
} matrices;

static void find_own_entries(void)
{
    void *blas = dlopen("libblas.so.3", RTLD_LAZY | RTLD_NOLOAD);
    if (!blas)
        errx(EXIT_FAILURE, "this program was not linked to libblas.so.3");
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        const char *name = be_routines[BE_GEMM].symbols[type];
        entries[OWN][type] = (be_fortran_gemm *)be_find_real(blas, name);
        if (entries[OWN][type] == entries[INTERPOSED][type])
            errx(2, "there is nothing to compare with; start this under 'breakeven run --'");
    }
    void (*set_threads)(int) = (void (*)(int))dlsym(blas, "openblas_set_num_threads");
    const char *(*configuration)(void) = (const char *(*)(void))dlsym(blas, "openblas_get_config");
    if (set_threads)
        set_threads(1);
    printf("BLAS: %s\n", configuration ? configuration() : "not OpenBLAS");
}

/* Seconds for each call. */
static double time_calls(const shape *s, int entry, matrices x, int calls)
{
    be_fortran_gemm *gemm = entries[entry][s->type];
    const void *alpha = be_one(s->type);
    const void *beta = be_zero();
    const int *n = &s->n;
    const int64_t start = be_now_nanoseconds();
    for (int i = 0; i < calls; i++)
        gemm(&s->ops[0], &s->ops[1], n, n, n, alpha, x.a, n, x.b, n, beta, x.c, n, 1, 1);
    return (double)(be_now_nanoseconds() - start) * 1e-9 / calls;
}

static double real_at(be_type type, const void *reals, int index)
{
    return be_is_double(type) ? ((const double *)reals)[index] : ((const float *)reals)[index];
}

static void check(const shape *s, matrices x, void *expected, size_t bytes)
{
    const int terms = s->n << be_is_complex(s->type);
    /* Both sums may be off by terms * epsilon / 2 of their terms, each of which is under 1/4. */
    const double bound = (be_is_double(s->type) ? DBL_EPSILON : FLT_EPSILON) * terms * terms / 4;
    memset(x.c, 0xff, bytes);
    time_calls(s, INTERPOSED, x, 1);
    time_calls(s, OWN, (matrices){x.a, x.b, expected}, 1);
    for (int i = 0; i < terms * s->n; i++) {
        if (!(fabs(real_at(s->type, x.c, i) - real_at(s->type, expected, i)) <= bound))
            errx(EXIT_FAILURE, "%s %s at n = %d is wrong", be_routine_name(BE_GEMM, s->type).text,
                 s->ops, s->n);
    }
}

static void measure(shape *s)
{
    const int count = s->n * s->n;
    const size_t bytes = (size_t)(count * be_element_bytes(s->type));
    const matrices x = {malloc(bytes), malloc(bytes), malloc(bytes)};
    void *expected = malloc(bytes);
    if (!x.a || !x.b || !x.c || !expected)
        errx(EXIT_FAILURE, "out of memory");
    be_fill_random(s->type, x.a, count, 1);
    be_fill_random(s->type, x.b, count, 2);

    time_calls(s, OWN, x, 1);
    const double estimate = fmin(time_calls(s, OWN, x, 4), time_calls(s, OWN, x, 4));
    time_calls(s, INTERPOSED, x, (int)fmin(WARM_UP_CALLS, 1 + longest_warm_up_seconds / estimate));
    check(s, x, expected, bytes);

    const int calls = 2 + (int)(batch_seconds / estimate);
    double samples[ENTRY_COUNT][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int entry = 0; entry < ENTRY_COUNT; entry++)
            samples[entry][round] = time_calls(s, entry, x, calls);
    }
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        s->seconds[entry] = be_quantile(samples[entry], ROUNDS, 0.5);
    free(x.a);
    free(x.b);
    free(x.c);
    free(expected);
}

static double speed_up(const shape *s)
{
    return s->seconds[OWN] / s->seconds[INTERPOSED];
}

static double geometric_mean(const shape *shapes, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += log(speed_up(&shapes[i]));
    return exp(sum / count);
}

static void print_shape(const char *label, const shape *s)
{
    printf("%s%s %s n = %d: %.1f ns against %.1f ns, %.2fx\n", label,
           be_routine_name(BE_GEMM, s->type).text, s->ops, s->n, s->seconds[INTERPOSED] * 1e9,
           s->seconds[OWN] * 1e9, speed_up(s));
}

static void print_speed_ups(const shape *shapes, int count, int sizes)
{
    printf("Speed-up, geometric mean over n = %d...%d\n     ", shapes[0].n, shapes[sizes - 1].n);
    for (int i = 0; i < OP_PAIRS; i++)
        printf("%7s", op_pairs[i]);
    for (int i = 0; i < count; i += sizes) {
        if (shapes[i].ops == op_pairs[0])
            printf("\n%s", be_routine_name(BE_GEMM, shapes[i].type).text);
        printf("%7.2f", geometric_mean(&shapes[i], sizes));
    }
    puts("");
    const shape *worst = shapes;
    for (const shape *s = shapes; s < shapes + count; s++) {
        if (speed_up(s) < speed_up(worst))
            worst = s;
        if (s->ops == op_pairs[0] && ((s->n == 10 && s->type == BE_FLOAT) || s->n == 128))
            print_shape("", s);
    }
    printf("Geometric mean over %d shapes: %.2fx\n", count, geometric_mean(shapes, count));
    print_shape("Worst: ", worst);
}

static void print_added_time(const shape *shapes, int count)
{
    double added[MOST_SHAPES];
    for (int i = 0; i < count; i++)
        added[i] = (shapes[i].seconds[INTERPOSED] - shapes[i].seconds[OWN]) * 1e9;
    printf("Added to a forwarded call, median over %d shapes: %.1f ns", count,
           be_quantile(added, count, 0.5));
    printf(" (quartiles %.1f and %.1f)\n", be_quantile(added, count, 0.25),
           be_quantile(added, count, 0.75));
}

int main(int argc, char **argv)
{
    const bool forwarded = argc == 2 && strcmp(argv[1], "--forwarded") == 0;
    const bool large = argc == 2 && strcmp(argv[1], "--large") == 0;
    if (argc > 1 && !forwarded && !large)
        errx(2, "usage: breakeven run -- benchmark_small [--large | --forwarded]");
    find_own_entries();

    /* A few nanoseconds show only beside the shortest calls. */
    const int sizes = forwarded ? 3 : large ? 6 : MOST_SIZES;
    const int count = BE_TYPE_COUNT * OP_PAIRS * sizes;
    static shape shapes[MOST_SHAPES];
    for (int i = 0; i < count; i++) {
        shapes[i] = (shape){.type = (be_type)(i / sizes / OP_PAIRS),
                            .ops = op_pairs[i / sizes % OP_PAIRS],
                            .n = large ? 48 + 16 * (i % sizes) : 2 + i % sizes};
        measure(&shapes[i]);
    }
    if (forwarded)
        print_added_time(shapes, count);
    else
        print_speed_ups(shapes, count, sizes);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
