/* From which size does the GPU pay, and how much of that do the copies take back? */
#include "base/files.h"
#include "base/numbers.h"
#include "base/words.h"
#include "bench/host.h"
#include "bench/nvblas.h"
#include "bench/product.h"
#include "bench/results.h"
#include "timing/clock.h"

#include <dlfcn.h>
#include <math.h>

enum { LARGEST_QUICK_N = 2048 };

typedef struct {
    be_blas blas;
    be_error obstacle; /* empty if it is loaded */
} drop_in;

static double time_call(const be_blas *blas, const be_gemm_args *call)
{
    const double start = be_now_seconds();
    be_blas_call(&blas->gemm[call->type], call);
    return be_now_seconds() - start;
}

/* The drop-in starts the GPU in the background, and only once large calls have asked for it. It
 * has done so when it is well ahead of the BLAS. */
static void warm_up(const be_bench *bench, const be_blas *ours)
{
    enum { N = 3072, MOST_SECONDS = 6 };
    const int64_t bytes = (int64_t)sizeof(float) * N * N;
    be_task matrices = {.bench = bench, .bytes = {bytes, bytes, bytes}};
    be_task_allocate(&matrices, BE_FLOAT);
    be_gemm_args call = be_gemm_plain(BE_FLOAT, N, N, N);
    call.a = matrices.arrays[BE_X];
    call.b = matrices.arrays[BE_Y];
    call.c = matrices.arrays[BE_RESULT];
    double cpu_seconds = INFINITY;
    for (int i = 0; call.c && i < 2; i++)
        cpu_seconds = fmin(cpu_seconds, time_call(&bench->blas, &call));
    const double end = be_now_seconds() + MOST_SECONDS;
    for (int wins = 0; call.c && wins < 3 && be_now_seconds() < end;)
        wins = time_call(ours, &call) < cpu_seconds / 2 ? wins + 1 : 0;
    be_task_release(&matrices);
    be_host_settle();
}

static drop_in load_drop_in(const be_bench *bench)
{
    drop_in ours = {0};
    be_path path;
    void *handle = be_own_library(&path, "libbreakeven_blas.so")
                       ? dlopen(path.text, RTLD_NOW | RTLD_LOCAL)
                       : NULL;
    /* Loading it has redirected the BLAS's own symbols. */
    void *blas = handle ? dlopen(be_host_blas_file(&bench->blas), RTLD_NOW | RTLD_NOLOAD) : NULL;
    ours.blas.gemm[BE_FLOAT].function = blas ? (be_procedure *)dlsym(blas, "sgemm_") : NULL;
    ours.blas.gemm[BE_DOUBLE].function = blas ? (be_procedure *)dlsym(blas, "dgemm_") : NULL;
    if (!ours.blas.gemm[BE_FLOAT].function || !ours.blas.gemm[BE_DOUBLE].function)
        be_describe(&ours.obstacle, "cannot load the drop-in: %s", dlerror());
    else if (bench->gpu)
        warm_up(bench, &ours.blas);
    return ours;
}

static be_row as(const char *variant, be_row row)
{
    row.variant = variant;
    return row;
}

static void compare(be_bench *bench, const drop_in *ours, be_row shape)
{
    be_product product = {0};
    be_row cpu = as("cpu", shape);
    be_product_on_cpu(&product, bench, bench->blas.gemm, &cpu);
    be_bench_record(bench, cpu);

    be_row routed = as("breakeven", shape);
    if (ours->obstacle.message[0]) {
        be_row_skip(&routed, "%s", ours->obstacle.message);
        routed.absent = true;
    } else if (bench->gpu) {
        be_product_on_library(&product, bench, ours->blas.gemm, &routed);
    } else {
        be_product_on_cpu(&product, bench, ours->blas.gemm, &routed);
    }
    be_bench_record(bench, routed);

    be_row resident = as("cublas_resident", shape);
    be_product_on_gpu(&product, bench, BE_RESIDENT, BE_MATH_NATIVE, &resident);
    be_bench_record(bench, resident);

    be_row copies = as("cublas_copies", shape);
    copies.compute_seconds = be_row_has_time(&resident) ? resident.seconds : 0;
    be_product_on_gpu(&product, bench, BE_WITH_COPIES, BE_MATH_NATIVE, &copies);
    be_bench_record(bench, copies);
    be_product_release(&product);

    be_row nvblas = as("nvblas", shape);
    be_nvblas_measure(bench, &nvblas);
    be_bench_record(bench, nvblas);
}

static void sweep(be_bench *bench, const drop_in *ours, be_type type)
{
    static const int64_t sizes[] = {4,   8,   16,  32,   64,   96,   128,  192, 256,
                                    384, 512, 768, 1024, 1536, 2048, 4096, 8192};
    for (int i = 0; i < BE_COUNT(sizes); i++) {
        const int64_t n = sizes[i];
        be_row shape = be_product_row(type, n, 0);
        shape.table = "sweep";
        if (!bench->quick || (n <= LARGEST_QUICK_N && n % 3 != 0))
            compare(bench, ours, shape);
    }
}

static void classic(be_bench *bench, const drop_in *ours)
{
    static const int64_t lines[][2] = {
        {10, 10000000}, {100, 1000000}, {1000, 1000}, {10000, 1}, {30000, 1}};
    for (int i = 0; i < BE_COUNT(lines); i++) {
        be_row shape = be_product_row(BE_FLOAT, lines[i][0], lines[i][1]);
        shape.table = "classic";
        if (bench->quick && shape.n > LARGEST_QUICK_N)
            be_row_skip(&shape, "left out by --quick");
        compare(bench, ours, shape);
    }
}

static be_row in_sweep(const char *variant, const char *type, int64_t n)
{
    return (be_row){.variant = variant, .table = "sweep", .type = type, .n = n};
}

static void say_break_even(const be_bench *bench, const char *variant, const char *condition,
                           be_error *conclusion)
{
    static const char *const types[] = {"double", "float"};
    be_append(conclusion, "%s the GPU beats the CPU", condition);
    for (int i = 0; i < BE_COUNT(types); i++) {
        const be_row *win = be_bench_first_win(bench, in_sweep(variant, types[i], 0), "cpu");
        const be_row *last = be_bench_find(bench, in_sweep(variant, types[i], 0));
        if (win) {
            be_results_add_break_even(win);
            be_append(conclusion, " from n = %lld", (long long)win->n);
        } else {
            be_append(conclusion, " only beyond n = %lld, if at all,",
                      last ? (long long)last->n : 0);
        }
        be_append(conclusion, " in %s%s", types[i], i == 0 ? " and" : "");
    }
}

/* At the largest size, if n is 0. */
static void say_gain(const be_bench *bench, int64_t n, be_error *conclusion)
{
    const be_row *ours = be_bench_find(bench, in_sweep("breakeven", "double", n));
    const be_row *cpu = ours ? be_bench_find(bench, in_sweep("cpu", "double", ours->n)) : NULL;
    if (cpu)
        be_append(conclusion, "; at n = %lld in double, breakeven has %.3g times the BLAS's speed",
                  (long long)ours->n, cpu->seconds / ours->seconds);
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const be_row *cpu = be_bench_find(bench, in_sweep("cpu", "double", 0));
    if (!cpu)
        return;
    if (!be_bench_find(bench, in_sweep("cublas_copies", NULL, 0))) {
        be_append(conclusion, "With no GPU to compare, the BLAS reaches %s at n = %lld in double",
                  be_say_rate(cpu->flops / cpu->seconds, "FLOP/s").text, (long long)cpu->n);
        say_gain(bench, 8, conclusion);
        return;
    }
    say_break_even(bench, "cublas_copies", "With copies at each call", conclusion);
    say_break_even(bench, "cublas_resident", "; on resident data", conclusion);
    say_gain(bench, 0, conclusion);
}

static void run(be_bench *bench, be_error *conclusion)
{
    const drop_in ours = load_drop_in(bench);
    sweep(bench, &ours, BE_DOUBLE);
    sweep(bench, &ours, BE_FLOAT);
    classic(bench, &ours);
    be_nvblas_dismiss();
    conclude(bench, conclusion);
}

const be_suite be_gemm_suite = {.name = "gemm",
                                .summary =
                                    "matrix products on the CPU, cuBLAS, NVBLAS and breakeven",
                                .flops_unit = "FLOP/s",
                                .uses_drop_in = true,
                                .prepare = be_nvblas_fork,
                                .run = run};
