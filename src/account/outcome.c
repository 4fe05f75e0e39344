#include "account/outcome.h"

#include <string.h>

/* Stored accounts are read back by these words. */
static const char *const reasons[BE_OUTCOME_COUNT] = {
    [BE_STAYED_FORCED] = "forced",
    [BE_STAYED_EMPTY] = "nothing to compute",
    [BE_STAYED_INVALID] = "bad arguments",
    [BE_STAYED_SHORT_WORKSPACE] = "less workspace than LAPACK's manual asks for",
    [BE_STAYED_COPIES] = "the copies cost more than the GPU saves",
    [BE_STAYED_ARITHMETIC] = "the GPU is slower at this size and type",
    [BE_STAYED_TRIAL] = "a trial of the slower route",
    [BE_STAYED_NO_GPU] = "no usable GPU",
    [BE_STAYED_NOT_STARTED] = "not yet worth starting the GPU",
    [BE_STAYED_STARTING] = "the GPU was still starting",
    [BE_STAYED_BUSY] = "another thread had the GPU",
    [BE_STAYED_NO_MEMORY] = "too little device memory",
    [BE_STAYED_FAULT] = "the GPU failed",
    [BE_STAYED_DECLINED] = "singular, indefinite, not finite or out of range",
    [BE_STAYED_FAILED_CHECK] = "the GPU's result failed its check",
    [BE_STAYED_ACCURATE] = "graded, banded or extreme, and its own driver is more accurate",
    [BE_STAYED_FAILED_SUBSTITUTE] = "the substitute had no memory, or failed its check",
    [BE_STAYED_FLOAT_MODE] = "the program changed the floating-point mode",
    [BE_STAYED_REPRODUCIBLE] = "the BLAS was asked for reproducible results",
    [BE_STAYED_OVERLAP] = "the output overlaps an input",
    [BE_STAYED_LEFT_VECTORS] = "the GPU finds no left eigenvectors",
    [BE_STAYED_CONDITION_NUMBERS] = "the GPU finds no condition numbers of eigenvalues",
    [BE_STAYED_TIMED] = "only the calls that it makes are served"};

const char *be_reason_for(be_outcome outcome)
{
    return reasons[outcome] ? reasons[outcome] : "";
}

be_outcome be_outcome_named(const char *route, const char *reason)
{
    for (be_outcome outcome = 0; outcome < BE_WENT_CPU; outcome++)
        if (strcmp(route, be_route_names[be_route_of(outcome)]) == 0)
            return outcome;
    for (be_outcome outcome = BE_WENT_CPU; outcome < BE_STAYED_OTHERWISE; outcome++)
        if (strcmp(reason, be_reason_for(outcome)) == 0)
            return outcome;
    return BE_STAYED_OTHERWISE;
}
