#ifndef BE_ACCOUNT_OUTCOME_H
#define BE_ACCOUNT_OUTCOME_H

#include "policy/predict.h"

/* Where a call went, and why. From BE_WENT_CPU on, all are the CPU route. */
typedef enum {
    BE_WENT_HYBRID,
    BE_WENT_GPU,
    BE_WENT_SUBSTITUTE,
    BE_WENT_SMALL,
    BE_WENT_CPU, /* too small to need a reason */
    BE_STAYED_FLOAT_MODE,
    BE_STAYED_REPRODUCIBLE,
    BE_STAYED_FORCED,
    BE_STAYED_EMPTY,
    BE_STAYED_INVALID,
    BE_STAYED_SHORT_WORKSPACE,
    BE_STAYED_COPIES,
    BE_STAYED_ARITHMETIC,
    BE_STAYED_TRIAL,
    BE_STAYED_NO_GPU,
    BE_STAYED_NOT_STARTED,
    BE_STAYED_STARTING,
    BE_STAYED_BUSY,
    BE_STAYED_NO_MEMORY,
    BE_STAYED_FAULT,
    BE_STAYED_DECLINED,
    BE_STAYED_FAILED_CHECK,
    BE_STAYED_ACCURATE,
    BE_STAYED_FAILED_SUBSTITUTE,
    BE_STAYED_OVERLAP,
    BE_STAYED_LEFT_VECTORS,
    BE_STAYED_CONDITION_NUMBERS,
    BE_STAYED_TIMED,
    BE_STAYED_OTHERWISE /* in a stored account, for a reason that this release does not have */
} be_outcome;

/* With room to spare, so that a row's outcome is its low bits. */
enum { BE_OUTCOME_COUNT = 32 };
_Static_assert((int)BE_STAYED_OTHERWISE < BE_OUTCOME_COUNT, "every outcome needs a row");

static inline be_route be_route_of(be_outcome outcome)
{
    static const be_route routes[] = {BE_ROUTE_HYBRID, BE_ROUTE_GPU, BE_ROUTE_SUBSTITUTE,
                                      BE_ROUTE_SMALL};
    return outcome < BE_WENT_CPU ? routes[outcome] : BE_ROUTE_CPU;
}

/* Why a call stayed on the CPU, in words. Empty for the outcomes that need no reason. */
const char *be_reason_for(be_outcome outcome);

/* The outcome that has this route and this reason. */
be_outcome be_outcome_named(const char *route, const char *reason);

#endif
