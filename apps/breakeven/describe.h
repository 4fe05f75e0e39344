/* Profiles and accounts, printed for people. */
#ifndef BE_APP_DESCRIBE_H
#define BE_APP_DESCRIBE_H

#include "backend/cpu/blas.h"
#include "dispatch/ledger.h"
#include "policy/profile.h"

#include <stdio.h>

/* What was measured, and where the GPU starts to win, on standard output. */
void be_print_profile(const be_profile *profile);

/* Says so, if this machine's profile was measured on too few cores, or on busy ones. */
void be_print_profile_flaws(const be_profile *profile);

/* Loads the system's BLAS without its thread pool, to learn which one it is. */
be_status be_open_idle_blas(be_blas *blas, be_error *error);

/* The verdict, the totals, and the ten longest rows or else all. */
void be_print_account(FILE *out, const be_account *account, bool is_verbose);

#endif
