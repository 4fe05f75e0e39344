/* The routines on the CPU, for the library and the simulator. Each works on the calling thread, and
 * on whatever threads the system's BLAS is set to use. Thread-safe. */
#ifndef BE_BACKEND_CPU_KERNELS_KERNELS_H
#define BE_BACKEND_CPU_KERNELS_KERNELS_H

#include "backend/cpu/blas.h"
#include "routines/call.h"

/* A failure has changed nothing: BE_ERROR_MEMORY, or BE_ERROR_UNAVAILABLE without a LAPACK. */
be_status be_cpu_run(const be_call *call, be_error *error);

typedef be_status be_cpu_row(const be_call *call, be_error *error);

#define KERNEL(NAME, name, ...) be_cpu_row be_cpu_##name;
#include "routines/routines.def"

/* GEMM; and any other of netlib's, by the system's LAPACK, with workspaces of our own. */
be_cpu_row be_cpu_gemm, be_cpu_netlib;

/* Loaded at the first call. Without routines, if the system has none. */
const be_blas *be_system_blas(void);

/* A routine of the system's LAPACK, such as "dsyevd_", whose integers have 32 bits. */
be_status be_lapack_routine(const char *name, be_procedure **routine, be_error *error);

/* Every product of the batch, by our own kernels on the calling thread, or by the system's BLAS. */
void be_multiply_small(const be_gemm_batch *batch);
void be_multiply_by_blas(const be_gemm_batch *batch);

#endif
