/* Profiles and accounts, printed for people. */
#ifndef BE_APP_DESCRIBE_H
#define BE_APP_DESCRIBE_H

#include "model/profile.h"
#include "runtime/ledger.h"

/* What was measured, and where the GPU starts to win, on standard output. */
void be_print_profile(const be_profile *profile);

/* On standard error. */
void be_print_account(const be_account *account);

#endif
