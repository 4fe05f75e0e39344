#ifndef BE_SUPPORT_NEAR_H
#define BE_SUPPORT_NEAR_H

#include "support/test.h"

#include <math.h>

/* Fails on NaN. */
#define assert_near(value, expected, share)                                                        \
    do {                                                                                           \
        const double seen_value = (value);                                                         \
        if (!(fabs(seen_value - (expected)) <= (share)*fabs((double)(expected))))                  \
            fail_msg("%s is %g, not %g", #value, seen_value, (double)(expected));                  \
    } while (0)

#endif
