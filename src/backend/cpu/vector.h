/* The vector operations of small_kernels.c, for the instruction set and the precision that the
 * compiler's flags select.
 *
 * An edge is the first few lanes of a vector. load_edge fills the other lanes with quiet NaN, not
 * zero: zero times an infinity in B would raise the invalid flag, which NumPy reports. */
#ifndef BE_BACKEND_CPU_VECTOR_H
#define BE_BACKEND_CPU_VECTOR_H

#include "base/numbers.h"

#include <math.h>
#include <string.h>

#if BE_KERNEL_DOUBLE
typedef double real;
typedef int64_t lane_bits;
#define INTRINSIC(name) name##_pd
#else
typedef float real;
typedef int32_t lane_bits;
#define INTRINSIC(name) name##_ps
#endif

/* A tile is at most MOST_VECTORS high, and keeps its sums in at most SUM_REGISTERS registers. */
#if BE_KERNEL_BYTES == 64
enum { MOST_VECTORS = 4, SUM_REGISTERS = 24 };
#elif BE_KERNEL_BYTES == 32
enum { MOST_VECTORS = 3, SUM_REGISTERS = 12 };
#else
enum { MOST_VECTORS = 3, SUM_REGISTERS = 6 };
#endif

enum { LANES = BE_KERNEL_BYTES / sizeof(real) };
typedef real vector __attribute__((vector_size(BE_KERNEL_BYTES)));

BE_ALWAYS_INLINE vector load(const real *source)
{
    vector value;
    memcpy(&value, source, sizeof value);
    return value;
}

BE_ALWAYS_INLINE void store(real *target, vector value)
{
    memcpy(target, &value, sizeof value);
}

/* (1, -1, 1, -1, ...): multiplying by it conjugates. */
BE_ALWAYS_INLINE vector conjugator(void)
{
    static const real signs[16] = {1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1};
    return load(signs);
}

#if BE_KERNEL_BYTES == 64

#include <immintrin.h>

#if BE_KERNEL_DOUBLE
typedef __mmask8 edge;
#else
typedef __mmask16 edge;
#endif

BE_ALWAYS_INLINE vector broadcast(real value)
{
    return INTRINSIC(_mm512_set1)(value);
}

BE_ALWAYS_INLINE vector multiply_add(vector a, vector b, vector sum)
{
    return INTRINSIC(_mm512_fmadd)(a, b, sum);
}

BE_ALWAYS_INLINE vector swap_parts(vector value)
{
    return INTRINSIC(_mm512_permute)(value, BE_KERNEL_DOUBLE ? 0x55 : 0xb1);
}

BE_ALWAYS_INLINE edge edge_of(int64_t lanes)
{
    return (edge)((1U << lanes) - 1);
}

BE_ALWAYS_INLINE vector load_edge(const real *source, edge lanes)
{
    return INTRINSIC(_mm512_mask_loadu)(broadcast(NAN), lanes, source);
}

BE_ALWAYS_INLINE void store_edge(real *target, edge lanes, vector value)
{
    INTRINSIC(_mm512_mask_storeu)(target, lanes, value);
}

#elif BE_KERNEL_BYTES == 32

#include <immintrin.h>

typedef struct {
    __m256i mask;
    int64_t bytes;
} edge;

BE_ALWAYS_INLINE vector broadcast(real value)
{
    return INTRINSIC(_mm256_set1)(value);
}

BE_ALWAYS_INLINE vector multiply_add(vector a, vector b, vector sum)
{
    return INTRINSIC(_mm256_fmadd)(a, b, sum);
}

BE_ALWAYS_INLINE vector swap_parts(vector value)
{
    return INTRINSIC(_mm256_permute)(value, BE_KERNEL_DOUBLE ? 0x5 : 0xb1);
}

BE_ALWAYS_INLINE edge edge_of(int64_t lanes)
{
    static const lane_bits window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return (edge){_mm256_loadu_si256((const __m256i *)(window + 8 - lanes)),
                  lanes * (int64_t)sizeof(real)};
}

BE_ALWAYS_INLINE vector load_edge(const real *source, edge lanes)
{
    /* All bits set is a quiet NaN. */
    return (vector)((__m256i)INTRINSIC(_mm256_maskload)(source, lanes.mask) | ~lanes.mask);
}

/* By halves, because AVX2's masked store is microcoded on AMD processors. */
BE_ALWAYS_INLINE void store_edge(real *target, edge lanes, vector value)
{
    if (lanes.bytes & 32) {
        store(target, value);
        return;
    }
    char *next = (char *)target;
    __m128i rest = _mm256_castsi256_si128((__m256i)value);
    if (lanes.bytes & 16) {
        _mm_storeu_si128((__m128i *)next, rest);
        rest = _mm256_extracti128_si256((__m256i)value, 1);
        next += 16;
    }
    if (!(BE_KERNEL_DOUBLE && BE_KERNEL_COMPLEX) && (lanes.bytes & 8)) {
        memcpy(next, &rest, 8);
        rest = _mm_unpackhi_epi64(rest, rest);
        next += 8;
    }
    if (!(BE_KERNEL_DOUBLE || BE_KERNEL_COMPLEX) && (lanes.bytes & 4))
        memcpy(next, &rest, 4);
}

#else

typedef int64_t edge;

BE_ALWAYS_INLINE vector broadcast(real value)
{
    return value - (vector){0};
}

BE_ALWAYS_INLINE vector multiply_add(vector a, vector b, vector sum)
{
    return a * b + sum;
}

BE_ALWAYS_INLINE vector swap_parts(vector value)
{
    vector swapped = value;
    for (int i = 0; i < LANES; i++)
        swapped[i] = value[i ^ 1];
    return swapped;
}

BE_ALWAYS_INLINE edge edge_of(int64_t lanes)
{
    return lanes;
}

BE_ALWAYS_INLINE vector load_edge(const real *source, edge lanes)
{
    vector value = broadcast(NAN);
    memcpy(&value, source, (size_t)lanes * sizeof(real));
    return value;
}

BE_ALWAYS_INLINE void store_edge(real *target, edge lanes, vector value)
{
    memcpy(target, &value, (size_t)lanes * sizeof(real));
}

#endif

#endif
