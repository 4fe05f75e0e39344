/* An account as the JSON of `run --report`, in both directions. */
#ifndef BE_ACCOUNT_JSON_H
#define BE_ACCOUNT_JSON_H

#include "account/account.h"

#include <jansson.h>

enum { BE_ACCOUNT_FORMAT = 1 };

/* Writes the account with its verdict. `command` ends in NULL, or is NULL. */
be_status be_write_account(const char *path, const be_account *account, char *const *command,
                           be_error *error);

/* These accept anything. A member that is missing or of the wrong type counts as 0 or as empty.
 * Control characters become '?', so that the text is safe to print on a terminal. */
void be_read_account(const json_t *document, be_account *account);
be_account_row be_read_account_row(const json_t *row);

/* Sets the members `verdict` and `limit` of the account's document. */
void be_set_verdict(json_t *document, const be_account *account);

#endif
