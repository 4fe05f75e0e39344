/* Where an operation on the library's matrices runs: rent or buy.
 *
 * The time lost by working where the data is, though the other side is faster, is the rent. Once
 * the rent would have covered the move, the data moves. The operands of an operation pool their
 * accounts, and what the GPU gains on one operation offsets what it loses on the next. So matrices
 * that are used together move together, on the merits of all that is done with them. */
#ifndef BE_POLICY_PLACEMENT_H
#define BE_POLICY_PLACEMENT_H

#include <breakeven/types.h>

/* An account goes no further than this either way, so that the past is soon outweighed. */
enum { BE_MOST_LEAN = 4 };

typedef struct {
    double trip_seconds[2]; /* of a copy to BE_ON_HOST, and to BE_ON_CARD */
    /* What the GPU would have saved of late, in round trips. Negative if it would have lost. */
    double lean;
} be_rent;

typedef struct {
    be_rent *rent;
    double move_seconds[2]; /* what running in each place costs in copies of this operand */
} be_placed_operand;

/* `work_seconds`, by place, leaves the copies out. Both are finite. */
be_place be_place_operation(const double work_seconds[2], const be_placed_operand *operands,
                            int count);

/* The program touches the elements on the host. On the GPU that costs a copy to `place`. */
void be_charge_visit(be_rent *rent, be_place place);

#endif
