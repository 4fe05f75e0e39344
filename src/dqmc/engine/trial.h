/* The trial state of a projector: for each spin, a Slater determinant of the lowest levels of K. */
#ifndef BE_DQMC_ENGINE_TRIAL_H
#define BE_DQMC_ENGINE_TRIAL_H

#include "dqmc/engine/spectrum.h"

/* Finds the spectrum, and makes its first states the orbitals of that spin's particles. What they
 * span does not depend on the basis that LAPACK gives a degenerate level. The states stay
 * eigenvectors of K. */
be_status be_choose_trial_state(const be_hubbard *model, int spin, be_spectrum *spectrum,
                                be_error *error);

#endif
