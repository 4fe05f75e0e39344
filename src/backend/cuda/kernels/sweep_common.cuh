/* What the sweep's kernels share. */
#ifndef BE_BACKEND_CUDA_KERNELS_SWEEP_COMMON_CUH
#define BE_BACKEND_CUDA_KERNELS_SWEEP_COMMON_CUH

#include "backend/cuda/kernels/sweep_arguments.h"

/* Unrolled in full, so that the arrays it indexes can live in registers. */
#define foreach(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* An argument that is indexed or referred to without a copy, where the toolkit and card can. */
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ >= 12
#define IN_PLACE const __grid_constant__
#else
#define IN_PLACE const
#endif

#endif
