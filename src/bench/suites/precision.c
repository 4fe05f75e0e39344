/* What does each precision cost in speed, and what does it give? */
#include "base/numbers.h"
#include "bench/product.h"

typedef struct {
    const char *name;
    be_type type;
    be_arrangement place;
    be_math math;
} variant;

static const variant variants[] = {
    {"cpu_fp64", BE_DOUBLE, BE_HOST_ONLY, BE_MATH_NATIVE},
    {"gpu_fp64", BE_DOUBLE, BE_KERNEL_ALONE, BE_MATH_NATIVE},
    {"gpu_fp64_emulated", BE_DOUBLE, BE_KERNEL_ALONE, BE_MATH_EMULATED},
    {"cpu_fp32", BE_FLOAT, BE_HOST_ONLY, BE_MATH_NATIVE},
    {"gpu_fp32", BE_FLOAT, BE_KERNEL_ALONE, BE_MATH_NATIVE},
    {"gpu_tf32", BE_FLOAT, BE_KERNEL_ALONE, BE_MATH_TF32}};

static void measure(be_bench *bench, be_product *product, const variant *chosen, int64_t n)
{
    be_row row = be_product_row(chosen->type, n, 0);
    row.variant = chosen->name;
    if (chosen->place == BE_HOST_ONLY)
        be_product_on_cpu(product, bench, bench->blas.gemm, &row);
    else
        be_product_on_gpu(product, bench, chosen->place, chosen->math, &row);
    if (chosen->math == BE_MATH_EMULATED && be_row_has_time(&row)) {
        const int bits = bench->gpu->emulated_bits();
        if (bits < 0)
            be_row_skip(&row, "cuBLAS ran this natively, though it was asked to emulate");
        else
            be_describe(&row.note, "%d mantissa bits", bits);
    }
    be_bench_record(bench, row);
}

static void say_against(const be_bench *bench, const char *name, const char *words,
                        const be_row *native, const char *native_words, be_error *conclusion)
{
    const be_row *row = be_bench_find(bench, (be_row){.variant = name, .n = native->n});
    if (row)
        be_append(conclusion,
                  "; %s has %.2g times the speed of %s, and an error of %.1e against %.1e", words,
                  native->seconds / row->seconds, native_words, row->error, native->error);
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const bool on_gpu = be_bench_find(bench, (be_row){.variant = "gpu_fp64"});
    const be_row *fp64 =
        be_bench_find(bench, (be_row){.variant = on_gpu ? "gpu_fp64" : "cpu_fp64"});
    const be_row *fp32 = be_bench_find(
        bench, (be_row){.variant = on_gpu ? "gpu_fp32" : "cpu_fp32", .n = fp64 ? fp64->n : 0});
    if (!fp64 || !fp32)
        return;
    be_append(conclusion, "At n = %lld the %s's FP64:FP32 ratio is 1:%.2g", (long long)fp64->n,
              on_gpu ? "GPU" : "CPU", fp64->seconds / fp32->seconds);
    if (!on_gpu)
        be_append(conclusion, ", with errors of %.1e and %.1e", fp64->error, fp32->error);
    say_against(bench, "gpu_tf32", "TF32", fp32, "FP32", conclusion);
    say_against(bench, "gpu_fp64_emulated", "emulated FP64", fp64, "native FP64", conclusion);
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t sizes[] = {1000, 3000, 8192};
    be_product product = {0};
    for (int i = 0; i < BE_COUNT(sizes) - bench->quick; i++)
        for (int j = 0; j < BE_COUNT(variants); j++)
            measure(bench, &product, &variants[j], sizes[i]);
    be_product_release(&product);
    conclude(bench, conclusion);
}

const be_suite be_precision_suite = {.name = "precision",
                                     .summary =
                                         "speed and error of FP64, FP32, TF32 and emulated FP64",
                                     .flops_unit = "FLOP/s",
                                     .run = run};
