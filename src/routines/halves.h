/* The families' `halve`, for level 3. */
#ifndef BE_ROUTINES_HALVES_H
#define BE_ROUTINES_HALVES_H

#include "routines/family.h"

/* SYMM, HEMM, TRMM and TRSM. */
int be_halve_with_side(const be_call *call, be_call parts[BE_MOST_PARTS]);

/* SYRK, HERK, SYR2K and HER2K. */
int be_halve_update(const be_call *call, be_call parts[BE_MOST_PARTS]);

#endif
