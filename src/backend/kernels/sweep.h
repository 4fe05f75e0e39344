/* The kernels of the Monte Carlo simulation's sweep. C and CUDA C++ both read this file. */
#ifndef BE_BACKEND_KERNELS_SWEEP_H
#define BE_BACKEND_KERNELS_SWEEP_H

/* X(name, the kinds of its blocks, the bytes of its parameters) */
#define BE_SWEEP_KERNELS(X)

#endif
