/* Where an operation on the library's matrices runs: rent or buy.
 *
 * To run where the data is, though the other side is faster, is to pay rent. Each operand that is
 * in the way is charged its share. Once the rent paid would have covered the move, they move. */
#ifndef BE_MODEL_PLACEMENT_H
#define BE_MODEL_PLACEMENT_H

#include <breakeven/types.h>

/* Both arrays are indexed by BE_ON_HOST and BE_ON_CARD. */
typedef struct {
    double move_seconds[2]; /* what running there costs in copies of this operand */
    double *rent_seconds;   /* two values, kept between operations: lost for not being there */
} be_tenant;

/* `work_seconds` leaves the copies out, and is infinite where the operation cannot run. */
be_place be_place_operation(const double work_seconds[2], const be_tenant *operands, int count);

#endif
