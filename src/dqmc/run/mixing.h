/* Whether a run sees the sectors of N and S_z in their true proportions. */
#ifndef BE_DQMC_RUN_MIXING_H
#define BE_DQMC_RUN_MIXING_H

#include "dqmc/measure/estimates.h"
#include "dqmc/run/simulation.h"

/* For rank 0, with a whole state. May sweep the first worker's batch, whose walkers are then lost.
 */
be_status be_judge_mixing(const be_simulation *run, be_mixing *mixing, be_error *error);

/* For rank 0. Whether complex fields have no sign problem, or a mild one. Unless a symmetry tells,
 * a walker of its own sweeps to find out; if there is no memory for that, they do not serve. */
bool be_complex_fields_serve(const be_simulation *run);

/* The results' `sectors`. */
json_t *be_mixing_json(const be_simulation *run, const be_mixing *mixing);

/* One line of the summary, or none. */
void be_print_mixing(const be_simulation *run, FILE *out);

#endif
