/* Cuts a level-3 call that is too large for the card into smaller ones. */
#ifndef BE_MODEL_HALVES_H
#define BE_MODEL_HALVES_H

#include "base/routines.h"

enum { BE_MOST_PARTS = 4 };

/* Fills in calls of the same routine and of GEMM which, made in order, do its work, and returns
 * their number. Its longest size is halved, and must be at least 2. */
int be_halve(const be_call *call, be_call parts[BE_MOST_PARTS]);

#endif
