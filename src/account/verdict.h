/* The answer to "would a GPU help my program, and if not, why not?" */
#ifndef BE_ACCOUNT_VERDICT_H
#define BE_ACCOUNT_VERDICT_H

#include "account/account.h"

typedef struct {
    const char *limit; /* what takes most of the time now, as one word that scripts can rely on */
    be_error text;     /* how much faster the program ran, its limit, and the next step */
} be_verdict;

/* Depends on the account alone, so a stored account gets the verdict that its run printed. */
be_verdict be_judge(const be_account *account);

#endif
