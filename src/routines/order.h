/* The order of `sort`. C and CUDA C++ both read this file. */
#ifndef BE_ROUTINES_ORDER_H
#define BE_ROUTINES_ORDER_H

#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define BE_ON_BOTH static inline __host__ __device__
#else
#define BE_ON_BOTH static inline
#endif

/* Grows with the value. Both zeros have one key, and every NaN has the largest. */
BE_ON_BOTH int64_t be_sort_key(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? INT64_MAX : bits < 0 ? -(bits & INT64_MAX) : bits;
}

#endif
