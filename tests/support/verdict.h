/* Compares what a call has left in a be_case with what another implementation left there. */
#ifndef BE_SUPPORT_VERDICT_H
#define BE_SUPPORT_VERDICT_H

#include "base/error.h"
#include "calibrate/call_case.h"

/* `expected` stands for problem->memory. Results must agree to rounding, and be finite in the same
 * places. Pivots, info, and all that the routine may not write must agree to the bit. */
bool be_case_agrees(const be_case *problem, const char *expected, be_error *error);

#endif
