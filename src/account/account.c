#include "account/account.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

double be_blas_wall_seconds(const be_account *account)
{
    return fmin(account->blas_seconds / fmax(account->concurrency, 1), account->wall_seconds);
}

/* Whatever the estimates say, no plain run can skip the time outside BLAS. */
double be_plain_wall_seconds(const be_account *account)
{
    return account->wall_seconds +
           fmax(account->saved.measured + account->saved.predicted, -be_blas_wall_seconds(account));
}

double be_plain_seconds(const be_account_row *row)
{
    const be_saving saved = be_add_savings(row->saved, 1, row->nested_saved);
    return fmax(row->seconds + saved.measured + saved.predicted, 0);
}

double be_outermost_share(const be_account_row *row)
{
    return row->seconds > 0 ? fmax(1 - row->nested_seconds / row->seconds, 0) : 1;
}

be_size_words be_say_sizes(const be_account_row *row)
{
    const int64_t *sizes = row->sizes.of;
    const char *bound = row->sizes_vary ? "up to " : "";
    be_size_words words;
    if (row->outcome == BE_STAYED_EMPTY || row->outcome == BE_STAYED_INVALID)
        words = (be_size_words){"-"};
    else if (sizes[0] == 0)
        snprintf(words.text, sizeof words.text, "%s", row->size_class);
    else if (sizes[2] == 0)
        snprintf(words.text, sizeof words.text, "%s%" PRId64 "x%" PRId64, bound, sizes[0],
                 sizes[1]);
    else
        snprintf(words.text, sizeof words.text, "%s%" PRId64 "x%" PRId64 "x%" PRId64, bound,
                 sizes[0], sizes[1], sizes[2]);
    return words;
}
