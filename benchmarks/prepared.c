/* Prepared and batched square products on one core, against libxsmm with its kernels fetched
 * beforehand. --sizes also prints the time for each size. */
#include "base/numbers.h"
#include "base/scalar.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <breakeven/breakeven.h>

#include <err.h>
#include <float.h>
#include <libxsmm.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_SIZE = 4, MOST_SIZE = 32, SIZES = MOST_SIZE - LEAST_SIZE + 1, MOST_ROUNDS = 21 };
enum { PAGE_BYTES = 4096, SPARE_BYTES = 8 * PAGE_BYTES, MOST_BYTES = 16 * BE_MIB };
/* be_gemm tries the system's BLAS too during a shape's first calls. */
enum { WARM_UP_CALLS = 12 };
static const double sample_seconds = 100e-6;

/* libxsmm's time is that of its best way for each size. */
static const int prefetches[] = {LIBXSMM_GEMM_PREFETCH_NONE, LIBXSMM_GEMM_PREFETCH_AL2,
                                 LIBXSMM_GEMM_PREFETCH_BL2_VIA_C,
                                 LIBXSMM_GEMM_PREFETCH_AL2BL2_VIA_C};
enum { ARRAYS, MATRICES, XSMM, WAYS = XSMM + BE_COUNT(prefetches) };

typedef struct {
    const char *names[XSMM]; /* of our ways; NULL for one that is not timed */
    int64_t bytes;           /* of A, B and C together; 0 for a single product */
    int rounds;
} load;

static const load loads[] = {{{"prepared, on arrays", "prepared, on matrices"}, 0, MOST_ROUNDS},
                             {{NULL, "be_gemm, batch of 384 KiB"}, 384 * BE_KIB, 11},
                             {{NULL, "be_gemm, batch of 16 MiB"}, MOST_BYTES, 3}};

typedef struct {
    be_type type;
    int n;
    double beta;
    int64_t members;
    char *arrays[3];
    be_matrix *matrices[3];
    be_prepared_gemm *prepared;
    libxsmm_xmmfunction kernels[BE_COUNT(prefetches)];
} product;

static void must(be_status status)
{
    if (status != BE_OK)
        errx(EXIT_FAILURE, "%s", be_error_message());
}

static libxsmm_xmmfunction fetch_kernel(const product *p, const int *prefetch)
{
    const int n = p->n;
    libxsmm_xmmfunction kernel;
    if (p->type == BE_DOUBLE)
        kernel.dmm =
            libxsmm_dmmdispatch(n, n, n, &n, &n, &n, &(double){1}, &p->beta, NULL, prefetch);
    else
        kernel.smm = libxsmm_smmdispatch(n, n, n, &n, &n, &n, &(float){1}, &(float){(float)p->beta},
                                         NULL, prefetch);
    if (!kernel.xmm)
        errx(EXIT_FAILURE, "libxsmm has no kernel for n = %d on this processor", n);
    return kernel;
}

/* Each matrix starts on a cache line, a third of a page on from the one before. */
static void set_up(product *p, be_context *context, char *memory)
{
    const be_matrix_shape shape = {
        .type = p->type, .rows = p->n, .columns = p->n, .batch = p->members};
    const int64_t bytes = p->members * p->n * p->n * be_element_bytes(p->type);
    for (int i = 0; i < 3; i++) {
        p->arrays[i] = memory + i * (be_round_up(bytes, PAGE_BYTES) + 21 * INT64_C(64));
        must(be_matrix_wrap(context, shape, p->arrays[i], &p->matrices[i]));
        must(be_matrix_pin(p->matrices[i], BE_ON_HOST));
    }
    must(be_gemm_prepare(1, BE_OP_NONE, p->matrices[0], BE_OP_NONE, p->matrices[1], p->beta,
                         p->matrices[2], &p->prepared));
    for (int i = 0; i < BE_COUNT(prefetches); i++)
        p->kernels[i] = fetch_kernel(p, &prefetches[i]);
}

/* Seconds for each member. */
static double time_calls(const product *p, int way, int calls)
{
    const product x = *p;
    const int64_t step = (int64_t)x.n * x.n * be_element_bytes(x.type);
    const int64_t end = x.members * step;
    void (*const kernel)(const void *, const void *, void *, ...) =
        x.kernels[way < XSMM ? 0 : way - XSMM].xmm;
    const char *a = x.arrays[0];
    const char *b = x.arrays[1];
    char *c = x.arrays[2];
    const int64_t start = be_now_nanoseconds();
    if (way == ARRAYS) {
        for (int i = 0; i < calls; i++)
            must(be_prepared_gemm_run_arrays(x.prepared, a, b, c));
    } else if (way == MATRICES && x.members == 1) {
        for (int i = 0; i < calls; i++)
            must(be_prepared_gemm_run(x.prepared, x.matrices[0], x.matrices[1], x.matrices[2]));
    } else if (way == MATRICES) {
        for (int i = 0; i < calls; i++)
            must(be_gemm(1, BE_OP_NONE, x.matrices[0], BE_OP_NONE, x.matrices[1], x.beta,
                         x.matrices[2]));
    } else if (x.members == 1) {
        for (int i = 0; i < calls; i++)
            kernel(a, b, c);
    } else {
        for (int i = 0; i < calls; i++)
            for (int64_t at = 0; at < end; at += step)
                kernel(a + at, b + at, c + at, a + at + step, b + at + step, c + at + step);
    }
    return (double)(be_now_nanoseconds() - start) * 1e-9 / calls / (double)x.members;
}

static double element(const product *p, int matrix, int64_t index)
{
    const void *array = p->arrays[matrix];
    return p->type == BE_DOUBLE ? ((const double *)array)[index] : ((const float *)array)[index];
}

/* Runs the product once, and checks its last member against plain loops. */
static double check(const product *p, int way)
{
    const int64_t n = p->n;
    const int64_t first = (p->members - 1) * n * n;
    be_fill_random(p->type, p->arrays[2] + first * be_element_bytes(p->type), n * n, 3);
    double expected[MOST_SIZE * MOST_SIZE];
    for (int64_t i = 0; i < n * n; i++) {
        expected[i] = p->beta * element(p, 2, first + i);
        for (int64_t l = 0; l < n; l++)
            expected[i] +=
                element(p, 0, first + i % n + l * n) * element(p, 1, first + l + i / n * n);
    }
    const double seconds = time_calls(p, way, 1);
    const double bound = (p->type == BE_DOUBLE ? DBL_EPSILON : FLT_EPSILON) * (double)(n * n);
    for (int64_t i = 0; i < n * n; i++) {
        if (!(fabs(element(p, 2, first + i) - expected[i]) <= bound))
            errx(EXIT_FAILURE, "%s is wrong at n = %d", way < XSMM ? "breakeven" : "libxsmm", p->n);
    }
    return seconds;
}

/* The ways take turns. Leaves libxsmm's best in seconds[XSMM]. */
static void measure(const product *p, const load *work, double seconds[WAYS])
{
    const int first = work->names[ARRAYS] ? ARRAYS : MATRICES;
    const int end = p->members > 1 ? WAYS : XSMM + 1;
    time_calls(p, MATRICES, WARM_UP_CALLS);
    double estimate = INFINITY;
    for (int way = first; way < end; way++)
        estimate = fmin(estimate, check(p, way));
    if (p->members == 1)
        estimate = fmin(time_calls(p, XSMM, 50), time_calls(p, XSMM, 50));
    const int calls = 1 + (int)(sample_seconds / estimate / (double)p->members);
    double samples[WAYS][MOST_ROUNDS];
    for (int round = 0; round < work->rounds; round++)
        for (int way = first; way < end; way++)
            samples[way][round] = time_calls(p, way, calls);
    for (int way = first; way < end; way++) {
        seconds[way] = be_quantile(samples[way], work->rounds, 0.5);
        if (way > XSMM)
            seconds[XSMM] = fmin(seconds[XSMM], seconds[way]);
    }
}

/* The columns are float and double, each with beta = 0 and beta = 1. */
enum { COLUMNS = 4 };
typedef double table[COLUMNS][SIZES][WAYS];

static void measure_load(be_context *context, char *memory, const load *work, table seconds)
{
    for (int column = 0; column < COLUMNS; column++) {
        const be_type type = column / 2 ? BE_DOUBLE : BE_FLOAT;
        const int64_t size = be_element_bytes(type);
        be_fill_random(type, memory, (be_max(work->bytes, BE_MIB) + SPARE_BYTES) / size, 1);
        for (int n = LEAST_SIZE; n <= MOST_SIZE; n++) {
            product p = {.type = type,
                         .n = n,
                         .beta = column % 2,
                         .members = be_max(1, work->bytes / (3 * size * n * n))};
            set_up(&p, context, memory);
            measure(&p, work, seconds[column][n - LEAST_SIZE]);
            /* The next size reads this C as its A or B. */
            be_fill_random(type, p.arrays[2], p.members * n * n, 2);
            be_prepared_gemm_destroy(p.prepared);
            for (int i = 0; i < 3; i++)
                must(be_matrix_destroy(p.matrices[i]));
        }
    }
}

static void print_row(const char *name, int way, table seconds, bool with_sizes)
{
    double total = 0;
    printf("%-27s", name);
    for (int column = 0; column < COLUMNS; column++) {
        double sum = 0;
        for (int i = 0; i < SIZES; i++)
            sum += log(seconds[column][i][XSMM] / seconds[column][i][way]);
        printf("%16.0f%%", 100 * exp(sum / SIZES));
        total += sum;
    }
    printf("%6.0f%%\n", 100 * exp(total / SIZES / COLUMNS));
    for (int i = 0; with_sizes && i < SIZES; i++) {
        printf("  n = %2d, ns: ours, libxsmm", LEAST_SIZE + i);
        for (int column = 0; column < COLUMNS; column++)
            printf("%10.1f%7.1f", seconds[column][i][way] * 1e9, seconds[column][i][XSMM] * 1e9);
        puts("");
    }
}

int main(int argc, char **argv)
{
    const bool with_sizes = argc == 2 && strcmp(argv[1], "--sizes") == 0;
    if (argc > 1 && !with_sizes)
        errx(2, "usage: benchmark_prepared [--sizes]");
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET((size_t)sched_getcpu(), &core);
    if (sched_setaffinity(0, sizeof core, &core) != 0)
        err(EXIT_FAILURE, "cannot keep to one core");
    char *memory = aligned_alloc(PAGE_BYTES, MOST_BYTES + SPARE_BYTES);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    be_context *context = NULL;
    must(be_context_create(&context));
    libxsmm_init();

    printf("Speed against libxsmm %s (%s), geometric mean over n = %d...%d\n", LIBXSMM_VERSION,
           libxsmm_get_target_arch(), LEAST_SIZE, MOST_SIZE);
    printf("%27s%17s%17s%17s%17s%7s\n", "", "float, beta 0", "float, beta 1", "double, beta 0",
           "double, beta 1", "all");
    for (const load *work = loads; work < loads + BE_COUNT(loads); work++) {
        table seconds;
        measure_load(context, memory, work, seconds);
        for (int way = 0; way < XSMM; way++)
            if (work->names[way])
                print_row(work->names[way], way, seconds, with_sizes);
    }
    be_context_destroy(context);
    free(memory);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
