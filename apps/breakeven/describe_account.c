#include "command.h"
#include "describe.h"

#include "base/words.h"

#include <inttypes.h>

static void print_row(const be_account_row *row)
{
    char time[40];
    snprintf(time, sizeof time, "%s%s", row->sampled ? "~" : "", be_say_seconds(row->seconds).text);
    fprintf(stderr, "  %-8s %-12s %-6s %12" PRIu64 " %10s %10s%s%s", row->routine, row->size_class,
            be_route_names[row->route], row->count, time,
            row->route == BE_ROUTE_CPU ? "-" : be_say_seconds(row->saved_seconds).text,
            row->reason[0] ? "  " : "", row->reason);
    if (row->nested_saved_seconds != 0)
        fprintf(stderr, "%s its calls saved %s", row->reason[0] ? ";" : " ",
                be_say_seconds(row->nested_saved_seconds).text);
    fputc('\n', stderr);
}

void be_print_account(const be_account *account)
{
    const be_words wall = be_say_seconds(account->wall_seconds);
    if (account->count == 0) {
        be_say("%s wall time, and no BLAS calls that breakeven serves (level 3 and LAPACK).\n"
               "  The program may link its BLAS statically, or multiply without one, as do\n"
               "  NumPy's plain einsum, R's %%*%% on NaN, and gfortran's matmul without\n"
               "  -fexternal-blas. A launcher such as sudo or docker may have dropped LD_PRELOAD.",
               wall.text);
        return;
    }
    const double share = account->blas_seconds / account->wall_seconds;
    be_say("%s wall time, %s in BLAS (%.0f%%%s), an estimated %s saved", wall.text,
           be_say_seconds(account->blas_seconds).text, 100 * share,
           share > 1.005 ? ", summed over threads" : "",
           be_say_seconds(account->saved_seconds).text);
    fprintf(stderr, "  %-8s %-12s %-6s %12s %10s %10s  %s\n", "routine", "size", "route", "calls",
            "time", "saved", "why on the CPU");
    bool is_sampled = false;
    for (int i = 0; i < account->count; i++) {
        print_row(&account->rows[i]);
        is_sampled |= account->rows[i].sampled;
    }
    if (is_sampled)
        fputs("  ~ from a sample of the calls\n", stderr);
    if (account->gpu_note.message[0])
        fprintf(stderr, "  GPU: %s\n", account->gpu_note.message);
}
