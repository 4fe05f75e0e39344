#include "bench/loops.h"

#include "base/numbers.h"

#include <string.h>

#define VECTOR __attribute__((vector_size(BE_LOOPS_BYTES)))
typedef float floats VECTOR;
typedef double doubles VECTOR;
typedef uint32_t integers VECTOR;

/* A vector multiplication takes up to 10 cycles, so it takes this many chains to keep it busy. */
enum { CHAINS = 12, LANES = BE_LOOPS_BYTES / sizeof(uint32_t), GROUP = CHAINS * LANES };

BE_ALWAYS_INLINE void add_vector(be_type type, char *z, const char *x, const char *y, size_t bytes)
{
    floats left = {0};
    floats right = {0};
    memcpy(&left, x, bytes);
    memcpy(&right, y, bytes);
    const floats sum = type == BE_FLOAT ? left + right : (floats)((doubles)left + (doubles)right);
    memcpy(z, &sum, bytes);
}

BE_ALWAYS_INLINE void add_as(be_type type, char *z, const char *x, const char *y, int64_t count)
{
    const int64_t bytes = count * be_element_bytes(type);
    int64_t done = 0;
#pragma GCC unroll 4
    for (; done + BE_LOOPS_BYTES <= bytes; done += BE_LOOPS_BYTES)
        add_vector(type, z + done, x + done, y + done, BE_LOOPS_BYTES);
    if (done < bytes)
        add_vector(type, z + done, x + done, y + done, (size_t)(bytes - done));
}

static void add(be_type type, void *z, const void *x, const void *y, int64_t count)
{
    if (type == BE_FLOAT)
        add_as(BE_FLOAT, z, x, y, count);
    else
        add_as(BE_DOUBLE, z, x, y, count);
}

static void iterate_group(const be_iteration *iteration, uint32_t *y, const uint32_t *x)
{
    integers chains[CHAINS];
#pragma GCC unroll 12
    for (int64_t i = 0; i < CHAINS; i++)
        memcpy(&chains[i], x + i * LANES, sizeof *chains);
    for (int64_t step = 0; step < iteration->operations; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * iteration->factor + iteration->addend;
    }
#pragma GCC unroll 12
    for (int64_t i = 0; i < CHAINS; i++)
        memcpy(y + i * LANES, &chains[i], sizeof *chains);
}

static void iterate(const be_iteration *iteration, uint32_t *y, const uint32_t *x)
{
    int64_t done = 0;
    for (; done + GROUP <= iteration->count; done += GROUP)
        iterate_group(iteration, y + done, x + done);
    if (done == iteration->count)
        return;
    uint32_t rest[GROUP] = {0};
    const size_t bytes = (size_t)(iteration->count - done) * sizeof *rest;
    memcpy(rest, x + done, bytes);
    iterate_group(iteration, rest, rest);
    memcpy(y + done, rest, bytes);
}

const be_loops BE_LOOPS_NAME = {add, iterate};
