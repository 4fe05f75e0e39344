/* Settles whether the small kernels or the program's BLAS serve one kind of small call, by letting
 * them take turns on the program's own calls. Starts as all zeros. */
#ifndef BE_POLICY_RACE_H
#define BE_POLICY_RACE_H

#include "policy/predict.h"
#include "policy/saving.h"

typedef struct {
    float best[2];       /* by route: the least time for a unit of work, or 0 */
    float saved_seconds; /* by each call, as the rehearsals found */
    uint8_t rehearsals, samples;
    uint8_t runs[2];
    uint8_t calls, refusals, slow_samples;
    bool settled;
} be_race;

/* The route of the next call: `expected` at first, and the winner once the race is settled. */
be_route be_race_route(const be_race *race, be_route expected);

/* Goes on taking samples once the race is settled. If the winner falls behind what the loser
 * managed, because the sizes or the threads have changed, the race starts again. */
void be_race_record(be_race *race, be_route route, double seconds, double flops);

/* Call this in place of be_race_record if the small kernels handed the call back to the program's
 * library. */
void be_race_record_refusal(be_race *race);

/* The BLAS's time over the small kernels' with their refusals, or 0 if either has not run. */
double be_race_speed_up(const be_race *race);

/* After a sample of `work`: how many calls a rehearsal should time in a row, or 0 if none is due.
 */
int be_race_rehearsal_calls(const be_race *race, double work);
void be_race_record_rehearsal(be_race *race, double saved_seconds);

/* Of a call that took `seconds`. That may have been interrupted, so it counts only until both sides
 * have run, with the `speed_up` that is predicted of the small kernels. The saving of a tiny call
 * counts as measured only after a rehearsal. */
be_saving be_race_saving(const be_race *race, be_route route, double work, double seconds,
                         double speed_up);

#endif
