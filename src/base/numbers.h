#ifndef BE_BASE_NUMBERS_H
#define BE_BASE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#define BE_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define BE_ALWAYS_INLINE static inline __attribute__((always_inline))
#define BE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Each stands before a loop. The second says that no turn reads what another writes. clang accepts
 * GCC's way to unroll, but then does so before it knows the count, which is five times slower. */
#ifdef __clang__
#define BE_UNROLLED _Pragma("clang loop unroll(full)")
#define BE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define BE_UNROLLED _Pragma("GCC unroll 16")
#define BE_INDEPENDENT _Pragma("GCC ivdep")
#endif

#define BE_KIB INT64_C(1024)
#define BE_MIB (1024 * BE_KIB)
#define BE_GIB (1024 * BE_MIB)

static inline int64_t be_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t be_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t be_clamp(int64_t value, int64_t least, int64_t most)
{
    return be_max(least, be_min(value, most));
}

static inline int64_t be_divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t be_round_up(int64_t value, int64_t multiple)
{
    return be_divide_up(value, multiple) * multiple;
}

/* floor(log2(value)), for value > 0. */
static inline unsigned be_log2(uint64_t value)
{
    return 63U ^ (unsigned)__builtin_clzll(value);
}

/* FNV-1a. The names of stored profiles depend on it. */
static inline uint64_t be_hash(const char *bytes, size_t count)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* A place in a table of 2^bits. */
static inline uint64_t be_scatter(uint64_t key, int bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* Steps a linear congruential generator, and returns a number in [0, 1). */
static inline double be_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}

#endif
