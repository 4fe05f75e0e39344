/* What breakeven did for a run. A nested call counts for its outermost call, so the routines and
 * the time outside them add up to the wall time. */
#include "report/run_gain.h"

#include "account/json.h"
#include "account/verdict.h"
#include "report/rows.h"

#include <string.h>

/* With the whole, the time outside and the other routines, their bars fill one plot. */
enum { MOST_ROUTINES = 7 };

const be_bar_part be_route_parts[] = {
    {"#small", "small kernels", BE_ORANGE},
    {"#cpu", "the program's BLAS", BE_GREY},
    {"#gpu", "GPU", BE_BLUE},
    {"#hybrid", "CPU and GPU together", BE_GREEN},
    {"#substitute", "a faster driver of the program's LAPACK", BE_PINK},
    {0}};

/* NULL if memory is short. An account is large, so it comes from jansson's allocator like the rest
 * of a page, and a shortage ends the command in the same way. */
static be_account *read_account(const json_t *document)
{
    json_malloc_t allocate = NULL;
    json_get_alloc_funcs(&allocate, NULL);
    be_account *account = allocate(sizeof *account);
    if (account)
        be_read_account(document, account);
    return account;
}

static void free_account(be_account *account)
{
    json_free_t release = NULL;
    json_get_alloc_funcs(NULL, &release);
    release(account);
}

void be_html_verdict(FILE *out, const json_t *document)
{
    be_account *account = read_account(document);
    if (!account)
        return;
    const be_verdict verdict = be_judge(account);
    /* The verdict has commands and programs between backticks. */
    bool is_code = false;
    be_emit(out, "<p class='verdict'>");
    for (const char *part = verdict.text.message; *part; is_code = !is_code) {
        const int length = (int)strcspn(part, "`");
        be_emit(out, is_code ? "<code>%s</code>" : "%s", be_textf("%.*s", length, part).text);
        part += length + (part[length] == '`');
    }
    be_emit(out, "</p>\n");
    if (account->prediction.gpu[0])
        be_emit(out, "<p class='prediction'>%s</p>\n",
                be_say_wall_prediction(&account->prediction, account->wall_seconds).message);
    free_account(account);
}

static void add_to(json_t *sum, const char *key, double seconds)
{
    be_field_set_number(sum, key, json_number_value(json_object_get(sum, key)) + seconds);
}

/* A sum has "now", "plain", and the parts of "now". */
static void add_sum(json_t *sum, const json_t *part)
{
    add_to(sum, "now", be_field_number(part, "now"));
    add_to(sum, "plain", be_field_number(part, "plain"));
    for (const be_bar_part *route = be_route_parts; route->key; route++)
        add_to(sum, route->key, json_number_value(json_object_get(part, route->key)));
}

/* A sum for each routine that the program itself called, in wall time. The longest plain time comes
 * first. */
static json_t *sums_by_routine(const be_account *account)
{
    const double scale =
        account->blas_seconds > 0 ? be_blas_wall_seconds(account) / account->blas_seconds : 0;
    json_t *by_name = json_object();
    json_t *sums = json_array();
    for (const be_account_row *row = account->rows; row < account->rows + account->count; row++) {
        const double weight = scale * be_outermost_share(row);
        /* Less than this is the rounding of a row that is all nested. */
        if (be_outermost_share(row) < 1e-6 || !be_plottable(weight * row->seconds))
            continue;
        json_t *sum = json_object_get(by_name, row->routine.text);
        if (!sum) {
            sum = json_pack("{ss}", "name", row->routine.text);
            json_object_set(by_name, row->routine.text, sum);
            json_array_append_new(sums, sum);
        }
        add_to(sum, "now", weight * row->seconds);
        add_to(sum, "plain", weight * be_plain_seconds(row));
        add_to(sum, be_textf("#%s", be_route_names[be_route_of(row->outcome)]).text,
               weight * row->seconds);
    }
    json_t *sorted = be_rows_sort(sums, "plain", true);
    json_decref(sums);
    json_decref(by_name);
    return sorted;
}

static json_t *add_bar(json_t *bars, const be_page_file *file, be_text label, double seconds)
{
    json_t *bar = json_pack("{ss ss}", BE_ROW_FILE, file->letter, "#label", label.text);
    be_field_set_number(bar, "seconds", seconds);
    json_array_append_new(bars, bar);
    return bar;
}

/* `outside_seconds` lengthens both bars, and belongs to no route. */
static void add_pair(json_t *bars, const be_page_file *file, const json_t *sum,
                     double outside_seconds)
{
    const char *name = be_field_text(sum, "name");
    const double plain = be_field_number(sum, "plain");
    json_t *bar = add_bar(bars, file, be_textf("%s, plain", name), plain + outside_seconds);
    be_field_set_text(bar, "status", be_textf("estimated"));
    be_field_set_number(bar, "#cpu", plain);
    bar = add_bar(bars, file, be_textf("%s, now", name),
                  be_field_number(sum, "now") + outside_seconds);
    for (const be_bar_part *route = be_route_parts; route->key; route++)
        be_field_set_number(bar, route->key, be_field_number(sum, route->key));
}

/* How many routines get bars of their own. The rest share a pair, unless only one is left. */
static size_t count_named(const json_t *sums, double wall_seconds)
{
    size_t named = 0;
    for (size_t i = 0; i < json_array_size(sums) && i < MOST_ROUTINES; i++) {
        const json_t *sum = json_array_get(sums, i);
        if (i == 0 ||
            be_field_number(sum, "plain") + be_field_number(sum, "now") > 0.01 * wall_seconds)
            named = i + 1;
    }
    return named + 1 == json_array_size(sums) ? named + 1 : named;
}

static void add_bars(json_t *bars, const be_page_file *file, const be_account *account)
{
    json_t *sums = sums_by_routine(account);
    json_t *whole = json_pack("{ss}", "name", "whole program");
    json_t *others = json_pack("{ss}", "name", "other routines");
    const size_t count = json_array_size(sums);
    const size_t named = count_named(sums, account->wall_seconds);
    for (size_t i = 0; i < count; i++) {
        add_sum(whole, json_array_get(sums, i));
        if (i >= named)
            add_sum(others, json_array_get(sums, i));
    }
    const double outside = account->wall_seconds - be_blas_wall_seconds(account);
    be_field_set_number(whole, "now", be_blas_wall_seconds(account));
    be_field_set_number(whole, "plain", be_plain_wall_seconds(account) - outside);
    if (count > 0) {
        add_pair(bars, file, whole, outside);
        add_bar(bars, file, be_textf("outside BLAS and LAPACK"), outside);
    }
    for (size_t i = 0; i < named; i++)
        add_pair(bars, file, json_array_get(sums, i), 0);
    if (named < count)
        add_pair(bars, file, others, 0);
    json_decref(others);
    json_decref(whole);
    json_decref(sums);
}

static be_text conclude(const be_evidence *evidence)
{
    const json_t *plain = be_rows_first(evidence->rows, "#label", "whole program, plain");
    return be_textf("The run took %s. Plain, which is without breakeven, it would have taken an "
                    "estimated %s.",
                    be_field_show(evidence->document, "wall_seconds", BE_AS_SECONDS).text,
                    be_field_show(plain, "seconds", BE_AS_SECONDS).text);
}

static const be_field columns[] = {
    {"#label", "part", BE_AS_TEXT}, {"seconds", "time", BE_AS_SECONDS}, {0}};

static const be_figure gain = {.title = "Time plain and now, by routine",
                               .label = "#label",
                               .y = {"seconds", "outside BLAS and LAPACK", BE_AS_SECONDS},
                               .bars = {.parts = be_route_parts},
                               .columns = columns,
                               .conclude = conclude};

void be_write_gain(const be_page *page)
{
    json_t *bars = json_array();
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        be_account *account = read_account(file->document);
        if (account && !account->is_oversubscribed)
            add_bars(bars, file, account);
        free_account(account);
    }
    be_figure_write(page, &gain, bars);
    json_decref(bars);
}
