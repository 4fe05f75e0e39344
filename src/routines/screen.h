/* Which problems the GPU is trusted with. At the edges, where `info` hangs on rounding or on how
 * NaN and overflow are treated, only the program's own LAPACK gives the answer that the program
 * would have got. A moderate number is neither NaN, huge nor tiny. */
#ifndef BE_ROUTINES_SCREEN_H
#define BE_ROUTINES_SCREEN_H

#include "routines/call.h"

bool be_is_moderate(be_type type, double size);

/* These two read A, in host memory. The second asks about the triangle's largest element. */
bool be_has_moderate_diagonal(const be_call *call);
bool be_has_moderate_triangle(const be_call *call);

/* Whether a triangular A has a unit diagonal, or a moderate one. A zero there sets `info`. */
static inline bool be_has_plain_diagonal(const be_call *call)
{
    return call->diag == 'U' || be_has_moderate_diagonal(call);
}

/* The QR iteration of gesvd and syev finds even the small values of some matrices to nearly all
 * their digits: those with no element beyond the three middle diagonals, and graded ones, whose
 * rows or columns differ widely in size. Whether A is of neither kind, and moderate. `sizes` is
 * room for a number for each row. */
bool be_is_dense_and_even(const be_call *call, double *sizes);

/* False if an element is NaN or huge. */
bool be_is_tame(be_type type, const void *elements, int64_t count);

/* Of the smallest element's size to the largest's; NaN if one is not moderate. */
double be_ratio_of_extremes(be_type type, const void *elements, int64_t count);

/* Whether pivots in that ratio may be what rounding has left of a zero. NaN may be. */
bool be_may_be_singular(be_type type, double ratio, int64_t order);

#endif
