/* Some of LAPACK's drivers have a substitute: another driver of the same library, which gives the
 * same answer faster. */
#ifndef BE_ROUTINES_SUBSTITUTE_H
#define BE_ROUTINES_SUBSTITUTE_H

#include "routines/check.h"

typedef struct {
    be_routine routine;
    /* Gives a copy of the call the substitute's options. False if that would gain nothing. */
    bool (*restate)(be_call *call);
    /* Optional. Which of the substitute's operands begins with the result for one of the call's, if
     * that is not the one in the same place. */
    int (*source_of)(const be_call *call, int operand);
    /* Optional. The lengths of rwork and iwork, where no query tells of them. */
    void (*find_least_lengths)(be_call *other);
    const be_check *check; /* of the substitute's result */
} be_substitute;

/* NULL if it has none. */
const be_substitute *be_substitute_for(be_routine routine);

/* Describes the substitute's call for a described one. Its operands have no gaps, and are yet to be
 * given memory. False if there is none, or if it would gain nothing. Reads no element. */
bool be_describe_substitute(const be_call *call, be_call *other);

#endif
