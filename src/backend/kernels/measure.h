/* The kernels of the Monte Carlo simulation's measurements. C and CUDA C++ both read this file. */
#ifndef BE_BACKEND_KERNELS_MEASURE_H
#define BE_BACKEND_KERNELS_MEASURE_H

/* X(name, the kinds of its blocks, the bytes of its parameters) */
#define BE_MEASURE_KERNELS(X)

#endif
