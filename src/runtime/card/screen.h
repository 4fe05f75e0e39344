/* Which problems the card is trusted with. At the edges, where `info` hangs on rounding
 * or on how NaN and overflow are treated, only the program's own LAPACK gives the answer that the
 * program would have got. */
#ifndef BE_RUNTIME_CARD_SCREEN_H
#define BE_RUNTIME_CARD_SCREEN_H

#include "base/routines.h"

/* Of a valid call in host memory. */
bool be_has_plain_input(const be_call *call);

/* Its A must be tame, and its result have a plain diagonal. */
bool be_is_factorisation(be_family family);

/* False if an element is NaN or huge. */
bool be_is_tame(be_type type, const void *elements, int64_t count);

/* `diagonal` has `count` elements of the call's type. */
bool be_has_plain_diagonal(const be_call *call, const void *diagonal, int64_t count);

#endif
