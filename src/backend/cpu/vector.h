/* The vector operations of the small kernels, for the width, the instruction set and the precision
 * that the compiler's flags select. */
#ifndef BE_BACKEND_CPU_VECTOR_H
#define BE_BACKEND_CPU_VECTOR_H

#include "base/numbers.h"

#include <string.h>

#ifdef __FMA__
#include <immintrin.h>
#endif

/* A loop that is unrolled in full, so that the arrays it indexes can live in registers. */
#define foreach(index, count) BE_UNROLLED for (int(index) = 0; (index) < (count); (index)++)

#if BE_KERNEL_DOUBLE
typedef double real;
typedef uint64_t real_bits;
#define IN_PRECISION(name) name##_pd
#else
typedef float real;
typedef uint32_t real_bits;
#define IN_PRECISION(name) name##_ps
#endif

enum { LANES = BE_KERNEL_BYTES / sizeof(real), HALF_BYTES = BE_KERNEL_BYTES / 2 };

/* A vector is made of segments, which most shuffles do not cross. */
enum { SEGMENT_BYTES = 16, SEGMENTS = BE_KERNEL_BYTES / SEGMENT_BYTES };

typedef real vector __attribute__((vector_size(BE_KERNEL_BYTES)));
typedef real_bits vector_bits __attribute__((vector_size(BE_KERNEL_BYTES)));
typedef float floats __attribute__((vector_size(BE_KERNEL_BYTES)));
typedef double doubles __attribute__((vector_size(BE_KERNEL_BYTES)));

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

/* (x, y, x, y, ...) */
BE_ALWAYS_INLINE vector alternate(real x, real y)
{
    const real values[16] = {x, y, x, y, x, y, x, y, x, y, x, y, x, y, x, y};
    return load(values);
}

#if BE_KERNEL_BYTES == 64

#define INTRINSIC(name) IN_PRECISION(_mm512_##name)
#define UNPACK(side, precision, a, b) _mm512_unpack##side##_##precision(a, b)

BE_ALWAYS_INLINE vector load_halves(const real *lower, const real *upper)
{
    return (vector)_mm512_insertf64x4(
        _mm512_castpd256_pd512((__m256d)_mm256_loadu_ps((const void *)lower)),
        (__m256d)_mm256_loadu_ps((const void *)upper), 1);
}

BE_ALWAYS_INLINE void store_halves(real *lower, real *upper, vector value)
{
    _mm256_storeu_pd((void *)lower, _mm512_castpd512_pd256((__m512d)value));
    _mm256_storeu_pd((void *)upper, _mm512_extractf64x4_pd((__m512d)value, 1));
}

BE_ALWAYS_INLINE vector load_segments(const void *const sources[SEGMENTS])
{
    __m512 value = _mm512_castps128_ps512(_mm_loadu_ps(sources[0]));
    value = _mm512_insertf32x4(value, _mm_loadu_ps(sources[1]), 1);
    value = _mm512_insertf32x4(value, _mm_loadu_ps(sources[2]), 2);
    return (vector)_mm512_insertf32x4(value, _mm_loadu_ps(sources[3]), 3);
}

#elif BE_KERNEL_BYTES == 32

#define INTRINSIC(name) IN_PRECISION(_mm256_##name)
#define UNPACK(side, precision, a, b) _mm256_unpack##side##_##precision(a, b)

BE_ALWAYS_INLINE vector load_segments(const void *const sources[SEGMENTS])
{
    return (vector)_mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(sources[0])),
                                        _mm_loadu_ps(sources[1]), 1);
}

BE_ALWAYS_INLINE vector load_halves(const real *lower, const real *upper)
{
    return load_segments((const void *const[]){lower, upper});
}

BE_ALWAYS_INLINE void store_halves(real *lower, real *upper, vector value)
{
    _mm_storeu_ps((void *)lower, _mm256_castps256_ps128((__m256)value));
    _mm_storeu_ps((void *)upper, _mm256_extractf128_ps((__m256)value, 1));
}

#else

#define INTRINSIC(name) IN_PRECISION(_mm_##name)
#define UNPACK(side, precision, a, b) UNPACK_##side##_##precision(a, b)
#define UNPACK_lo_ps(a, b) ((floats){(a)[0], (b)[0], (a)[1], (b)[1]})
#define UNPACK_hi_ps(a, b) ((floats){(a)[2], (b)[2], (a)[3], (b)[3]})
#define UNPACK_lo_pd(a, b) ((doubles){(a)[0], (b)[0]})
#define UNPACK_hi_pd(a, b) ((doubles){(a)[1], (b)[1]})

BE_ALWAYS_INLINE vector load_segments(const void *const sources[SEGMENTS])
{
    return load(sources[0]);
}

BE_ALWAYS_INLINE vector load_halves(const real *lower, const real *upper)
{
    double low;
    double high;
    memcpy(&low, lower, HALF_BYTES);
    memcpy(&high, upper, HALF_BYTES);
    return (vector)(doubles){low, high};
}

BE_ALWAYS_INLINE void store_halves(real *lower, real *upper, vector value)
{
    const double low = ((doubles)value)[0];
    const double high = ((doubles)value)[1];
    memcpy(lower, &low, HALF_BYTES);
    memcpy(upper, &high, HALF_BYTES);
}

#endif

#ifdef __FMA__

BE_ALWAYS_INLINE vector broadcast(real value)
{
    return INTRINSIC(set1)(value);
}

BE_ALWAYS_INLINE vector multiply_add(vector a, vector b, vector sum)
{
    return INTRINSIC(fmadd)(a, b, sum);
}

BE_ALWAYS_INLINE vector swap_parts(vector value)
{
    return INTRINSIC(permute)(value, BE_KERNEL_DOUBLE ? 0x55 & ((1 << LANES) - 1) : 0xb1);
}

#else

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
    foreach (i, LANES)
        swapped[i] = value[i ^ 1];
    return swapped;
}

#endif

/* In each segment, takes pieces of 4 or 8 bytes from a and b in turn: out[0] from their lower
 * halves, and out[1] from their upper ones. */
BE_ALWAYS_INLINE void interleave(vector out[2], vector a, vector b, int piece_bytes)
{
    if (piece_bytes == 4) {
        out[0] = (vector)UNPACK(lo, ps, (floats)a, (floats)b);
        out[1] = (vector)UNPACK(hi, ps, (floats)a, (floats)b);
    } else {
        out[0] = (vector)UNPACK(lo, pd, (doubles)a, (doubles)b);
        out[1] = (vector)UNPACK(hi, pd, (doubles)a, (doubles)b);
    }
}

#endif
