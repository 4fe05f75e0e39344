#include "command.h"
#include "describe.h"

#include "account/verdict.h"
#include "base/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BRIEF_ROWS = 10 };

/* A smaller share of a row's time is not marked as nested. */
static const double least_nested_share = 0.005;

typedef struct {
    int size, route;
} column_widths;

static int longest_first(const void *one, const void *other)
{
    const be_account_row *a = *(const be_account_row *const *)one;
    const be_account_row *b = *(const be_account_row *const *)other;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : (a > b) - (a < b);
}

static const char *route_of(const be_account_row *row)
{
    return be_route_names[be_route_of(row->outcome)];
}

static be_words say_nesting(const be_account_row *row)
{
    const double share = 1 - be_outermost_share(row);
    be_words words = {""};
    if (share > 1 - least_nested_share)
        words = (be_words){"nested"};
    else if (share > least_nested_share)
        snprintf(words.text, sizeof words.text, "%.0f%% nested", 100 * share);
    return words;
}

static void print_row(FILE *out, const be_account_row *row, column_widths widths)
{
    char time[40];
    snprintf(time, sizeof time, "%s%s", row->sampled ? "~" : "", be_say_seconds(row->seconds).text);
    const double plain = be_plain_seconds(row);
    const be_words nesting = say_nesting(row);
    fprintf(out, "  %-8s %-*s %-*s %9" PRIu64 " %9s %9s%s%s%s%s\n", row->routine.text, widths.size,
            be_say_sizes(row).text, widths.route, route_of(row), row->count, time,
            plain != row->seconds ? be_say_seconds(plain).text : "-",
            nesting.text[0] || row->reason[0] ? "  " : "", nesting.text,
            nesting.text[0] && row->reason[0] ? "; " : "", row->reason);
}

static void print_rows(FILE *out, const be_account_row *const *rows, int count)
{
    column_widths widths = {(int)strlen("size"), (int)strlen("route")};
    bool any_sampled = false;
    bool any_nested = false;
    bool any_plain = false;
    for (int i = 0; i < count; i++) {
        widths.size = (int)be_max(widths.size, (int64_t)strlen(be_say_sizes(rows[i]).text));
        widths.route = (int)be_max(widths.route, (int64_t)strlen(route_of(rows[i])));
        any_sampled |= rows[i]->sampled;
        any_nested |= say_nesting(rows[i]).text[0] != '\0';
        any_plain |= be_plain_seconds(rows[i]) != rows[i]->seconds;
    }
    fprintf(out, "  %-8s %-*s %-*s %9s %9s %9s  %s\n", "routine", widths.size, "size", widths.route,
            "route", "calls", "time", "plain", "note");
    for (int i = 0; i < count; i++)
        print_row(out, rows[i], widths);
    if (any_plain)
        fputs("  plain: an estimate of the time without breakeven\n", out);
    if (any_nested)
        fputs("  nested: called by another routine, whose time includes it\n", out);
    if (any_sampled)
        fputs("  ~ from a sample of the calls\n", out);
}

static void print_table(FILE *out, const be_account *account, bool is_verbose)
{
    static const be_account_row *rows[BE_MOST_ACCOUNT_ROWS];
    for (int i = 0; i < account->count; i++)
        rows[i] = &account->rows[i];
    qsort((void *)rows, (size_t)account->count, sizeof(const be_account_row *), longest_first);
    const int shown = is_verbose ? account->count : (int)be_min(account->count, MOST_BRIEF_ROWS);
    print_rows(out, rows, shown);
    if (shown < account->count)
        fprintf(out, "  --verbose shows %d more %s, of at most %s\n", account->count - shown,
                account->count - shown > 1 ? "rows" : "row",
                be_say_seconds(rows[shown]->seconds).text);
}

static void print_totals(FILE *out, const be_account *account)
{
    const double saved = be_plain_wall_seconds(account) - account->wall_seconds;
    fprintf(out, "  %s wall time", be_say_seconds(account->wall_seconds).text);
    if (account->count > 0)
        fprintf(out, ", %s in BLAS and LAPACK%s", be_say_seconds(account->blas_seconds).text,
                account->blas_seconds > 1.05 * be_blas_wall_seconds(account)
                    ? " (summed over threads)"
                    : "");
    if (saved != 0)
        fprintf(out, ", an estimated %s %s", be_say_seconds(fabs(saved)).text,
                saved < 0 ? "lost" : "saved");
    fputc('\n', out);
}

void be_print_account(FILE *out, const be_account *account, bool is_verbose)
{
    fprintf(out, "breakeven: %s\n", be_judge(account).text.message);
    print_totals(out, account);
    if (account->count > 0)
        print_table(out, account, is_verbose);
    if (account->reused_bytes > 0)
        fprintf(out, "  %s went to the GPU, and %s was reused there\n",
                be_say_bytes((double)account->uploaded_bytes).text,
                be_say_bytes((double)account->reused_bytes).text);
    if (account->gpu_note.message[0])
        fprintf(out, "  GPU: %s\n", account->gpu_note.message);
    if (account->numpy_note.message[0])
        fprintf(out, "  NumPy: %s\n", account->numpy_note.message);
    if (account->prediction.gpu[0])
        fprintf(out, "breakeven: %s\n",
                be_say_wall_prediction(&account->prediction, account->wall_seconds).message);
}
