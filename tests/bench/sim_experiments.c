/* The benchmarks' plug-in, on the CPU. Its times mean nothing.
 *
 * SIM_GPU_NAME   its name
 * SIM_GPU_BYTES  the largest block that it allocates
 * SIM_GPU_FLAW   last (one element of each result is wrong), idle (nothing is written),
 *                 fault (each kernel fails), or native (it ignores a wish for emulation)
 * SIM_NVBLAS      the library to take for NVBLAS */
#include "backend/cpu/blas.h"
#include "backend/cuda/experiments/experiments.h"
#include "timing/clock.h"

#include <breakeven/export.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *last_fault = "";
static double started;
static be_blas blas;

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static bool has_flaw(const char *flaw)
{
    return strcmp(setting("SIM_GPU_FLAW", ""), flaw) == 0;
}

static const char *fault(void)
{
    return last_fault;
}

static bool open_gpu(be_traced_gpu *info)
{
    snprintf(info->name, sizeof info->name, "%s", setting("SIM_GPU_NAME", "Simulated GPU"));
    snprintf(info->nvblas, sizeof info->nvblas, "%s", setting("SIM_NVBLAS", "libno-nvblas.so"));
    return be_blas_open(NULL, &blas, NULL) == BE_OK;
}

static void *allocate(int64_t bytes)
{
    if (bytes <= strtoll(setting("SIM_GPU_BYTES", "1000000000"), NULL, 10))
        return malloc((size_t)bytes);
    last_fault = "out of memory";
    return NULL;
}

static bool copy(void *target, const void *source, int64_t bytes)
{
    return memcpy(target, source, (size_t)bytes);
}

static bool set_math(be_math math)
{
    last_fault = "this GPU has no TF32";
    return math != BE_MATH_TF32;
}

static int emulated_bits(void)
{
    return has_flaw("native") ? -1 : 55;
}

static bool poison(void *memory, int64_t bytes)
{
    return memset(memory, 0xff, (size_t)bytes);
}

/* Ends a kernel whose result has `bytes`. The last byte holds the last element's sign. */
static bool end_kernel(void *result, int64_t bytes)
{
    if (has_flaw("last"))
        ((unsigned char *)result)[bytes - 1] ^= 0x80;
    last_fault = "simulated fault";
    return !has_flaw("fault");
}

static bool gemm(const be_gemm_args *call)
{
    if (has_flaw("idle"))
        return true;
    be_blas_call(&blas.gemm[call->type], call);
    return end_kernel(call->c, call->m * call->n * be_element_bytes(call->type));
}

static bool add(be_type type, void *z, const void *x, const void *y, int64_t count)
{
    if (has_flaw("idle"))
        return true;
    for (int64_t i = 0; i < count; i++) {
        if (type == BE_FLOAT)
            ((float *)z)[i] = ((const float *)x)[i] + ((const float *)y)[i];
        else
            ((double *)z)[i] = ((const double *)x)[i] + ((const double *)y)[i];
    }
    return end_kernel(z, count * be_element_bytes(type));
}

/* By repeated squaring of the step, to keep the tests short. */
static bool iterate(const be_iteration *iteration, uint32_t *y, const uint32_t *x)
{
    if (has_flaw("idle"))
        return true;
    uint32_t factor = 1;
    uint32_t addend = 0;
    for (int bit = 31; bit >= 0; bit--) {
        addend += addend * factor;
        factor *= factor;
        if (iteration->operations >> bit & 1) {
            addend = addend * iteration->factor + iteration->addend;
            factor *= iteration->factor;
        }
    }
    for (int64_t i = 0; i < iteration->count; i++)
        y[i] = factor * x[i] + addend;
    return end_kernel(y, iteration->count * (int64_t)sizeof *y);
}

static bool start_clock(void)
{
    started = be_now_seconds();
    return true;
}

static bool stop_clock(double *seconds)
{
    *seconds = be_now_seconds() - started + 1e-9;
    return true;
}

static bool finish(void)
{
    return true;
}

BE_EXPORT const be_experiments be_experiments_table = {BE_EXPERIMENTS_VERSION,
                                                       fault,
                                                       open_gpu,
                                                       allocate,
                                                       free,
                                                       copy,
                                                       set_math,
                                                       emulated_bits,
                                                       poison,
                                                       gemm,
                                                       add,
                                                       iterate,
                                                       start_clock,
                                                       stop_clock,
                                                       finish};
