#ifndef BE_DEVICE_RESOURCES_H
#define BE_DEVICE_RESOURCES_H

#include "backend/cpu/blas.h"
#include "policy/predict.h"

/* What a call may use at this moment. `staging_threads` and `device_bytes` are the user's choices,
 * or 0. A BLAS that cannot tell its threads is taken to use all that OpenMP would. Thread-safe. */
be_resources be_resources_now(const be_blas_info *blas, int64_t staging_threads,
                              int64_t device_bytes);

#endif
