#include "command.h"
#include "describe.h"

#include "base/words.h"

#include <inttypes.h>
#include <math.h>

static be_words say_saving(double seconds)
{
    return seconds != 0 ? be_say_seconds(seconds) : (be_words){"-"};
}

static void print_nested_saving(const be_account_row *row)
{
    const be_saving saved = row->nested_saved;
    if (saved.measured == 0 && saved.predicted == 0)
        return;
    fprintf(stderr, "%s its calls saved", row->reason[0] ? ";" : " ");
    if (saved.measured != 0)
        fprintf(stderr, " %s%s", be_say_seconds(saved.measured).text,
                saved.predicted != 0 ? " and" : "");
    if (saved.predicted != 0)
        fprintf(stderr, " a predicted %s", be_say_seconds(saved.predicted).text);
}

static void print_row(const be_account_row *row, int route_width)
{
    char time[40];
    snprintf(time, sizeof time, "%s%s", row->sampled ? "~" : "", be_say_seconds(row->seconds).text);
    fprintf(stderr, "  %-8s %-12s %-*s %12" PRIu64 " %10s %10s %10s%s%s", row->routine.text,
            row->size_class, route_width, be_route_names[row->route], row->count, time,
            say_saving(row->saved.measured).text, say_saving(row->saved.predicted).text,
            row->reason[0] ? "  " : "", row->reason);
    print_nested_saving(row);
    fputc('\n', stderr);
}

static void print_totals(const be_account *account)
{
    const be_saving saved = account->saved;
    const double share = account->blas_seconds / account->wall_seconds;
    char predicted[96] = "";
    if (fabs(saved.predicted) > 0.01 * fabs(saved.measured))
        snprintf(predicted, sizeof predicted, ", and a predicted %s %s",
                 be_say_seconds(fabs(saved.predicted)).text,
                 saved.predicted < 0 ? "lost" : "saved");
    be_say("%s wall time, %s in BLAS (%.0f%%%s), %s %s%s",
           be_say_seconds(account->wall_seconds).text, be_say_seconds(account->blas_seconds).text,
           100 * share, share > 1.005 ? ", summed over threads" : "",
           be_say_seconds(fabs(saved.measured)).text, saved.measured < 0 ? "lost" : "saved",
           predicted);
}

void be_print_account(const be_account *account)
{
    if (account->count == 0) {
        be_say("%s wall time, and no BLAS calls that breakeven serves (level 3 and LAPACK).\n"
               "  The program may link its BLAS statically, or multiply without one, as do\n"
               "  NumPy's plain einsum, R's %%*%% on NaN, and gfortran's matmul without\n"
               "  -fexternal-blas. A launcher such as sudo or docker may have dropped LD_PRELOAD.",
               be_say_seconds(account->wall_seconds).text);
        return;
    }
    print_totals(account);
    int route_width = 6;
    for (int i = 0; i < account->count; i++)
        route_width =
            (int)be_max(route_width, (int64_t)strlen(be_route_names[account->rows[i].route]));
    fprintf(stderr, "  %-8s %-12s %-*s %12s %10s %10s %10s  %s\n", "routine", "size", route_width,
            "route", "calls", "time", "saved", "predicted", "why on the CPU");
    bool is_sampled = false;
    for (int i = 0; i < account->count; i++) {
        print_row(&account->rows[i], route_width);
        is_sampled |= account->rows[i].sampled;
    }
    if (is_sampled)
        fputs("  ~ from a sample of the calls\n", stderr);
    if (account->reused_bytes > 0)
        fprintf(stderr, "  %s went to the GPU, and %s was reused there\n",
                be_say_bytes((double)account->uploaded_bytes).text,
                be_say_bytes((double)account->reused_bytes).text);
    if (account->gpu_note.message[0])
        fprintf(stderr, "  GPU: %s\n", account->gpu_note.message);
    if (account->numpy_note.message[0])
        fprintf(stderr, "  NumPy: %s\n", account->numpy_note.message);
}
