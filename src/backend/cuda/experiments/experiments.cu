#include "backend/cuda/experiments/experiments.h"

#include <breakeven/export.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <unistd.h>

namespace
{

char last_fault[256];
cudaDeviceProp gpu;
cublasHandle_t cublas;
cudaEvent_t started, stopped;
int *mantissa_bits; /* on the GPU */

bool refuse(const char *reason)
{
    snprintf(last_fault, sizeof last_fault, "%s", reason);
    return false;
}

bool check(cudaError_t result)
{
    if (result == cudaSuccess)
        return true;
    cudaGetLastError(); /* or the next launch would be blamed */
    return refuse(cudaGetErrorString(result));
}

bool check(cublasStatus_t result)
{
    if (result != CUBLAS_STATUS_SUCCESS)
        snprintf(last_fault, sizeof last_fault, "cuBLAS status %d", static_cast<int>(result));
    return result == CUBLAS_STATUS_SUCCESS;
}

const char *fault()
{
    return last_fault;
}

void find_nvblas(be_traced_gpu *info)
{
    Dl_info library = {};
    dladdr(reinterpret_cast<void *>(cublasSetMathMode), &library);
    const char *slash = library.dli_fname ? strrchr(library.dli_fname, '/') : nullptr;
    if (slash)
        snprintf(info->nvblas, sizeof info->nvblas, "%.*s/libnvblas.so.%d",
                 static_cast<int>(slash - library.dli_fname), library.dli_fname, CUBLAS_VER_MAJOR);
    if (!slash || access(info->nvblas, R_OK) != 0)
        snprintf(info->nvblas, sizeof info->nvblas, "libnvblas.so.%d", CUBLAS_VER_MAJOR);
}

bool open_gpu(be_traced_gpu *info)
{
    if (!check(cudaGetDeviceProperties(&gpu, 0)))
        return false;
    snprintf(info->name, sizeof info->name, "%s", gpu.name);
    find_nvblas(info);
    return check(cudaMalloc(&mantissa_bits, sizeof *mantissa_bits)) &&
           check(cudaEventCreate(&started)) && check(cudaEventCreate(&stopped)) &&
           check(cublasCreate(&cublas));
}

void *allocate(int64_t bytes)
{
    void *memory = nullptr;
    return check(cudaMalloc(&memory, bytes)) ? memory : nullptr;
}

void release(void *memory)
{
    check(cudaFree(memory));
}

bool copy(void *target, const void *source, int64_t bytes)
{
    return check(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
}

bool poison(void *memory, int64_t bytes)
{
    return check(cudaMemset(memory, 0xff, bytes));
}

void *workspace;

#if CUBLAS_VER_MAJOR * 100 + CUBLAS_VER_MINOR >= 1301

/* Eager, because by default cuBLAS emulates only where it expects a gain. Without a workspace of
 * ours it would allocate one in each call. */
bool emulate()
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!check(cudaMemGetInfo(&free_bytes, &total_bytes)))
        return false;
    const size_t bytes = std::min(free_bytes / 3, size_t{8} << 30);
    return check(cudaMalloc(&workspace, bytes)) &&
           check(cublasSetWorkspace(cublas, workspace, bytes)) &&
           check(cublasSetMathMode(cublas, CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH)) &&
           check(cublasSetEmulationStrategy(cublas, CUBLAS_EMULATION_STRATEGY_EAGER)) &&
           poison(mantissa_bits, sizeof *mantissa_bits) &&
           check(cublasSetFixedPointEmulationMantissaBitCountPointer(cublas, mantissa_bits));
}

#else

bool emulate()
{
    return refuse("FP64 emulation needs a build with CUDA 13.0 update 2 or later");
}

#endif

bool set_math(be_math math)
{
    /* Setting the stream gives cuBLAS its own workspace back. */
    if (!check(cublasSetStream(cublas, nullptr)) || !check(cudaFree(workspace)))
        return false;
    workspace = nullptr;
    if (math != BE_MATH_NATIVE && gpu.major < 8)
        return refuse("this mode needs a GPU of compute capability 8.0 or later");
    if (math == BE_MATH_EMULATED)
        return emulate();
    return check(cublasSetMathMode(cublas, math == BE_MATH_TF32 ? CUBLAS_TF32_TENSOR_OP_MATH
                                                                : CUBLAS_DEFAULT_MATH));
}

int emulated_bits()
{
    int bits = 0;
    return copy(&bits, mantissa_bits, sizeof bits) ? bits : -1;
}

template <typename real, typename Routine> bool multiply(Routine routine, const be_gemm_args *call)
{
    return check(routine(cublas, CUBLAS_OP_N, CUBLAS_OP_N, call->m, call->n, call->k,
                         static_cast<const real *>(call->alpha), static_cast<const real *>(call->a),
                         call->lda, static_cast<const real *>(call->b), call->ldb,
                         static_cast<const real *>(call->beta), static_cast<real *>(call->c),
                         call->ldc));
}

bool gemm(const be_gemm_args *call)
{
    return call->type == BE_FLOAT ? multiply<float>(cublasSgemm, call)
                                  : multiply<double>(cublasDgemm, call);
}

__device__ int64_t thread_number()
{
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

unsigned blocks_for(int64_t threads, int block)
{
    return static_cast<unsigned>((threads + block - 1) / block);
}

/* Each thread moves 16 bytes at a time: narrower loads do not fill the memory bus. */
template <typename real> struct alignas(16) Pack {
    static constexpr int count = 16 / sizeof(real);
    real values[count];
};

template <typename real>
__global__ void add_kernel(real *z, const real *x, const real *y, int64_t count)
{
    const int64_t first = thread_number() * Pack<real>::count;
    if (first >= count)
        return;
    Pack<real> sum = *reinterpret_cast<const Pack<real> *>(x + first);
    const Pack<real> other = *reinterpret_cast<const Pack<real> *>(y + first);
    for (int i = 0; i < Pack<real>::count; i++)
        sum.values[i] += other.values[i];
    *reinterpret_cast<Pack<real> *>(z + first) = sum;
}

template <typename real> bool add_as(void *z, const void *x, const void *y, int64_t count)
{
    constexpr int block = 256;
    add_kernel<<<blocks_for(count, block * Pack<real>::count), block>>>(
        static_cast<real *>(z), static_cast<const real *>(x), static_cast<const real *>(y), count);
    return check(cudaGetLastError());
}

bool add(be_type type, void *z, const void *x, const void *y, int64_t count)
{
    return type == BE_FLOAT ? add_as<float>(z, x, y, count) : add_as<double>(z, x, y, count);
}

__global__ void iterate_in_memory(be_iteration iteration, volatile uint32_t *y, const uint32_t *x)
{
    const int64_t i = thread_number();
    if (i >= iteration.count)
        return;
    y[i] = iteration.factor * x[i] + iteration.addend;
    for (int step = 1; step < static_cast<int>(iteration.operations); step++)
        y[i] = iteration.factor * y[i] + iteration.addend;
}

__global__ void iterate_in_register(be_iteration iteration, uint32_t *y, const uint32_t *x)
{
    const int64_t i = thread_number();
    if (i >= iteration.count)
        return;
    uint32_t value = x[i];
#pragma unroll 32
    for (int step = 0; step < static_cast<int>(iteration.operations); step++)
        value = iteration.factor * value + iteration.addend;
    y[i] = value;
}

bool iterate(const be_iteration *iteration, uint32_t *y, const uint32_t *x)
{
    const unsigned blocks = blocks_for(iteration->count, iteration->block);
    if (iteration->in_memory)
        iterate_in_memory<<<blocks, iteration->block>>>(*iteration, y, x);
    else
        iterate_in_register<<<blocks, iteration->block>>>(*iteration, y, x);
    return check(cudaGetLastError());
}

bool start_clock()
{
    return check(cudaEventRecord(started));
}

bool stop_clock(double *seconds)
{
    float milliseconds = 0;
    const bool timed = check(cudaEventRecord(stopped)) && check(cudaEventSynchronize(stopped)) &&
                       check(cudaEventElapsedTime(&milliseconds, started, stopped));
    *seconds = milliseconds * 1e-3;
    return timed;
}

bool finish()
{
    return check(cudaStreamSynchronize(nullptr));
}

} // namespace

BE_EXPORT const be_experiments be_experiments_table = {BE_EXPERIMENTS_VERSION,
                                                       fault,
                                                       open_gpu,
                                                       allocate,
                                                       release,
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
