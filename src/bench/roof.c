#include "bench/roof.h"

#include "base/numbers.h"
#include "timing/measure.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const be_blas *blas;
    be_processor *gpu;
    int64_t n;
    double *elements; /* of three matrices */
} work;

static be_block matrix(const work *at, int64_t number)
{
    return be_packed(at->elements + number * at->n * at->n, at->n, at->n);
}

static bool multiply_on_core(void *argument)
{
    const work *at = argument;
    be_gemm_args call = be_gemm_plain(BE_DOUBLE, at->n, at->n, at->n);
    call.a = matrix(at, 0).elements;
    call.b = matrix(at, 1).elements;
    call.c = matrix(at, 2).elements;
    be_blas_call(&at->blas->gemm[BE_DOUBLE], &call);
    return true;
}

static bool copy_on_core(void *argument)
{
    const work *at = argument;
    memcpy(matrix(at, 2).elements, at->elements, (size_t)(at->n * at->n) * sizeof(double));
    return true;
}

static bool multiply_on_gpu(void *argument)
{
    const work *at = argument;
    be_processor_multiply(at->gpu, BE_DOUBLE, 1, matrix(at, 2), 1, matrix(at, 0), matrix(at, 1), 0);
    return be_processor_finish(at->gpu, NULL) == BE_OK;
}

/* Several at a time hide the launch and the wait. */
enum { GPU_COPIES = 8 };

static bool copy_on_gpu(void *argument)
{
    const work *at = argument;
    for (int i = 0; i < GPU_COPIES; i++)
        be_processor_map(at->gpu, 1, BE_SCALE, 1, 0,
                         (const be_block[]){matrix(at, 2), matrix(at, i % 2)});
    return be_processor_finish(at->gpu, NULL) == BE_OK;
}

static be_roof measure(const be_bench *bench, work *at)
{
    if (!at->elements)
        return (be_roof){NAN, NAN};
    const double n = (double)at->n;
    const double copied = n * n * (at->gpu ? GPU_COPIES : 1);
    const be_patience long_enough = {bench->quick ? 0.005 : 0.03, bench->quick ? 0.02 : 0.1, 0.03};
    const be_patience briefly = {0.002, 0.01, 0.03};
    const be_timing product =
        be_measure(at->gpu ? multiply_on_gpu : multiply_on_core, at, long_enough);
    const be_timing copy = be_measure(at->gpu ? copy_on_gpu : copy_on_core, at, briefly);
    return (be_roof){2 * n * n * n / product.seconds, 2 * sizeof(double) * copied / copy.seconds};
}

be_roof be_core_roof(const be_bench *bench, int64_t n)
{
    const int64_t count = be_round_up(3 * n * n, 8);
    work at = {&bench->blas, NULL, n, aligned_alloc(64, (size_t)count * sizeof(double))};
    if (at.elements)
        be_fill_random(BE_DOUBLE, at.elements, count, 1);
    const be_roof roof = measure(bench, &at);
    free(at.elements);
    return roof;
}

be_roof be_gpu_roof(const be_bench *bench, be_processor *gpu)
{
    int64_t n = 4096;
    while (3 * n * n * (int64_t)sizeof(double) > be_processor_gpu(gpu)->memory_bytes / 16)
        n /= 2;
    work at = {NULL, gpu, n, be_processor_allocate(gpu, 3 * n * n * (int64_t)sizeof(double))};
    const be_block inputs = be_packed(at.elements, n, 2 * n);
    be_processor_map(gpu, 1, BE_FILL, 1.0 / 3, 0, &inputs);
    const be_roof roof = measure(bench, &at);
    be_processor_release(gpu, at.elements);
    be_processor_recover(gpu);
    return roof;
}
