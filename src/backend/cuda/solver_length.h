/* cuSOLVER counts a workspace in an int, which wraps round for large matrices without an error. A
 * length that has wrapped may look like any other, and the routine then writes past its end. */
#ifndef BE_BACKEND_CUDA_SOLVER_LENGTH_H
#define BE_BACKEND_CUDA_SOLVER_LENGTH_H

#include "base/numbers.h"

#include <stdbool.h>

/* Asks the vendor for the length at those sizes. False if it refuses. */
typedef bool be_length_query(const void *context, int m, int n, int k, int *length);

/* The length in elements, or -1 if it may not fit in an int. Sizes are below 2^31.
 *
 * It asks about the same problem with its longest sides halved, and halved again, down to where
 * nothing can wrap. A short side stays, since the vendor chooses its algorithm by that. A workspace
 * is at most quadratic in the sizes, so one that wraps to a positive length, at 2^32 or more, has
 * passed 2^30 on the step before. The limit leaves a factor of two to spare. */
static inline int64_t be_solver_length(be_length_query *query, const void *context, int64_t m,
                                       int64_t n, int64_t k)
{
    const int64_t safe_size = 8192;
    const int limit = 1 << 29;
    int length = 0;
    for (int64_t side = be_max(m, n) / 2; 2 * side > safe_size; side /= 2)
        if (!query(context, (int)be_min(m, side), (int)be_min(n, side), (int)be_min(k, side),
                   &length) ||
            length < 0 || length > limit)
            return -1;
    return query(context, (int)m, (int)n, (int)k, &length) && length >= 0 ? length : -1;
}

#endif
