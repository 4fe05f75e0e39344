/* The kernels on the CPU. Each works on the calling thread, and on whatever threads the system's
 * BLAS is set to use. Thread-safe. */
#ifndef BE_BACKEND_CPU_KERNELS_KERNELS_H
#define BE_BACKEND_CPU_KERNELS_KERNELS_H

#include "backend/cpu/blas.h"
#include "backend/kernels/call.h"

/* A failure has changed nothing: BE_ERROR_MEMORY, or BE_ERROR_UNAVAILABLE without a LAPACK. */
be_status be_cpu_run(const be_kernel_call *call, be_error *error);

#define BE_DECLARE_CPU_KERNEL(name, kinds, parameter_bytes)                                        \
    be_status be_cpu_##name(const be_kernel_call *call, be_error *error);
BE_KERNELS(BE_DECLARE_CPU_KERNEL)

/* Loaded at the first call. Without routines, if the system has none. */
const be_blas *be_system_blas(void);

/* A routine of the system's LAPACK, such as "dsyevd_", whose integers have 32 bits. */
be_status be_lapack_routine(const char *name, be_routine **routine, be_error *error);

/* Every product of the batch, by our own kernels on the calling thread, or by the system's BLAS. */
void be_multiply_small(const be_gemm_batch *batch);
void be_multiply_by_blas(const be_gemm_batch *batch);

#endif
