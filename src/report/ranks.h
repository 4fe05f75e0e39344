/* The accounts that the ranks of one job have written count as one. */
#ifndef BE_REPORT_RANKS_H
#define BE_REPORT_RANKS_H

#include <jansson.h>
#include <stdbool.h>

/* In a joined account: the list of the ranks' own. */
#define BE_RANK_ACCOUNTS "#ranks"

bool be_is_account_of_rank(const json_t *document);

/* A list of [name, document], in the order given. Accounts whose names differ only by their ranks'
 * marks have become one, under the name that they share. An oversubscribed account has
 * lost its estimates. The documents must have been checked. */
json_t *be_join_ranks(json_t *const *documents, const char *const *names, int count);

#endif
