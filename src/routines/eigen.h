/* What the other drivers of the Hermitian eigenproblem share with syevd. */
#ifndef BE_ROUTINES_EIGEN_H
#define BE_ROUTINES_EIGEN_H

#include "routines/family.h"

bool be_has_syevd_workspace(const be_call *call);
be_cost be_syevd_cost(const be_call *call);

#endif
