/* cuSOLVER, loaded on first need. Its routines come in tables by type, with their pointers void. */
#ifndef BE_BACKEND_CUDA_CUSOLVER_H
#define BE_BACKEND_CUDA_CUSOLVER_H

#include "backend/cuda/device.h"

#include <cusolverDn.h>

/* X(name for real types, name for complex ones, parameters after the handle) */
#define BE_SOLVER_ROUTINES(X)                                                                      \
    X(getrf_bufferSize, getrf_bufferSize, int m, int n, void *a, int lda, int *length)             \
    X(getrf, getrf, int m, int n, void *a, int lda, void *work, int *pivots, int *info)            \
    X(getrs, getrs, cublasOperation_t op, int n, int columns, const void *a, int lda,              \
      const int *pivots, void *b, int ldb, int *info)                                              \
    X(potrf_bufferSize, potrf_bufferSize, cublasFillMode_t fill, int n, void *a, int lda,          \
      int *length)                                                                                 \
    X(potrf, potrf, cublasFillMode_t fill, int n, void *a, int lda, void *work, int length,        \
      int *info)                                                                                   \
    X(potrs, potrs, cublasFillMode_t fill, int n, int columns, const void *a, int lda, void *b,    \
      int ldb, int *info)                                                                          \
    X(geqrf_bufferSize, geqrf_bufferSize, int m, int n, void *a, int lda, int *length)             \
    X(geqrf, geqrf, int m, int n, void *a, int lda, void *tau, void *work, int length, int *info)  \
    X(orgqr_bufferSize, ungqr_bufferSize, int m, int n, int k, const void *a, int lda,             \
      const void *tau, int *length)                                                                \
    X(orgqr, ungqr, int m, int n, int k, void *a, int lda, const void *tau, void *work,            \
      int length, int *info)                                                                       \
    X(ormqr_bufferSize, unmqr_bufferSize, cublasSideMode_t side, cublasOperation_t op, int m,      \
      int n, int k, const void *a, int lda, const void *tau, const void *c, int ldc, int *length)  \
    X(ormqr, unmqr, cublasSideMode_t side, cublasOperation_t op, int m, int n, int k,              \
      const void *a, int lda, const void *tau, void *c, int ldc, void *work, int length,           \
      int *info)                                                                                   \
    X(gesvd_bufferSize, gesvd_bufferSize, int m, int n, int *length)                               \
    X(gesvd, gesvd, signed char jobu, signed char jobvt, int m, int n, void *a, int lda,           \
      void *values, void *u, int ldu, void *vt, int ldvt, void *work, int length, void *rwork,     \
      int *info)                                                                                   \
    X(syevd_bufferSize, heevd_bufferSize, cusolverEigMode_t job, cublasFillMode_t fill, int n,     \
      const void *a, int lda, const void *values, int *length)                                     \
    X(syevd, heevd, cusolverEigMode_t job, cublasFillMode_t fill, int n, void *a, int lda,         \
      void *values, void *work, int length, int *info)

#define BE_DECLARE_SOLVER_ROUTINE(name, complex_name, ...)                                         \
    cusolverStatus_t (*name[BE_TYPE_COUNT])(cusolverDnHandle_t, __VA_ARGS__);

/* It came with CUDA 12.6, so older headers lack it. */
#define BE_GEEV_PROBLEM                                                                            \
    cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t left, cusolverEigMode_t right,       \
        int64_t n, cudaDataType, void *a, int64_t lda, cudaDataType, void *w, cudaDataType,        \
        void *vl, int64_t ldvl, cudaDataType, void *vr, int64_t ldvr, cudaDataType

struct be_solver {
    BE_SOLVER_ROUTINES(BE_DECLARE_SOLVER_ROUTINE)
    BE_DECLARE_FUNCTION(cusolverDnCreate)
    BE_DECLARE_FUNCTION(cusolverDnSetStream)
    /* These may be NULL. */
    BE_DECLARE_FUNCTION(cusolverDnCreateParams)
    cusolverStatus_t (*geev_bufferSize)(BE_GEEV_PROBLEM, size_t *bytes, size_t *host_bytes);
    cusolverStatus_t (*geev)(BE_GEEV_PROBLEM, void *work, size_t bytes, void *host_work,
                             size_t host_bytes, int *info);
    cusolverDnHandle_t handle;
    cusolverDnParams_t parameters;
};

/* The table's load_solver. */
be_status be_cuda_load_solver(be_error *error);

/* False until it is loaded, too. */
bool be_cuda_has_geev(void);

/* Fills in device->solver, and loads the library first if need be. A failure leaves the device
 * usable. */
be_status be_cuda_start_solver(be_device *device);

#define BE_SOLVER(name, ...) device->solver->name[call->type](device->solver->handle, __VA_ARGS__)
#define BE_RUN_SOLVER(name, ...) be_cuda_check_solver(device, BE_SOLVER(name, __VA_ARGS__), #name)

be_status be_cuda_check_solver(be_device *device, cusolverStatus_t result, const char *step);

#endif
