#ifndef BE_DISPATCH_ACCOUNT_JSON_H
#define BE_DISPATCH_ACCOUNT_JSON_H

#include "dispatch/ledger.h"

/* Writes the report of a run. `command` ends in NULL, or is NULL. */
be_status be_write_account(const char *path, const be_account *account, char *const *command,
                           be_error *error);

#endif
