#include "report/ranks.h"

#include "base/json.h"
#include "base/ranks.h"
#include "report/rows.h"

#include <math.h>

bool be_is_account_of_rank(const json_t *document)
{
    return be_field_is(document, "kind", "run") &&
           json_is_integer(json_object_get(document, "rank"));
}

/* Numbers add up, a flag holds if any does, and of the rest the first is kept. */
static void add_members(json_t *sum, json_t *part)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(part, key, value)
    {
        const json_t *so_far = json_object_get(sum, key);
        if (json_is_number(so_far) && json_is_number(value))
            be_field_set_number(sum, key, json_number_value(so_far) + json_number_value(value));
        else if (be_value_absent(so_far) || json_is_true(value))
            json_object_set(sum, key, value);
    }
}

static json_t *joined_calls(const json_t *accounts)
{
    json_t *calls = json_array();
    json_t *by_name = json_object();
    for (size_t rank = 0; rank < json_array_size(accounts); rank++) {
        const json_t *rows = json_object_get(json_array_get(accounts, rank), "calls");
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            const be_text name = be_textf(
                "%s\n%s\n%s\n%s", be_field_text(row, "routine"), be_field_text(row, "size_class"),
                be_field_text(row, "route"), be_field_text(row, "reason"));
            if (!json_object_get(by_name, name.text)) {
                json_object_set_new(by_name, name.text, json_object());
                json_array_append(calls, json_object_get(by_name, name.text));
            }
            add_members(json_object_get(by_name, name.text), row);
        }
    }
    json_decref(by_name);
    return calls;
}

/* Ranks run side by side: the job lasts as long as the longest, and saves what they do on average.
 */
static json_t *joined(json_t *by_rank)
{
    static const char *const averaged[] = {"saved_seconds", "predicted_saved_seconds",
                                           "overhead_seconds", "fp64_ratio", NULL};
    json_t *unsorted = json_array();
    json_t *sum = json_object();
    double wall_seconds = NAN;
    double concurrency = 0;
    const char *rank = NULL;
    json_t *account = NULL;
    json_object_foreach(by_rank, rank, account)
    {
        json_array_append(unsorted, account);
        add_members(sum, account);
        wall_seconds = fmax(wall_seconds, be_field_number(account, "wall_seconds"));
        concurrency += fmax(be_field_number(account, "concurrency"), 1);
    }
    json_t *accounts = be_rows_sort(unsorted, "rank", false);
    json_decref(unsorted);
    const double given = (double)json_array_size(accounts);
    const double launched = be_field_number(sum, "ranks") / given;
    for (const char *const *key = averaged; *key; key++)
        be_field_set_number(sum, *key, be_field_number(sum, *key) / given);
    be_field_set_number(sum, "wall_seconds", wall_seconds);
    be_field_set_number(sum, "concurrency", concurrency);
    be_field_set_text(sum, "#given",
                      launched > given ? be_textf("only %.0f of %.0f", given, launched)
                                       : be_textf("%.0f", given));
    /* The predicted job lasts as long as its longest rank too. */
    const json_t *slowest = be_rows_best(accounts, "predicted_wall_seconds", "");
    json_object_del(sum, "predicted_wall_seconds");
    json_object_set(sum, "predicted_wall_seconds",
                    json_object_get(slowest, "predicted_wall_seconds"));
    json_object_set(sum, "prediction", json_object_get(slowest, "prediction"));
    json_object_del(sum, "rank");
    json_object_del(sum, "ranks");
    json_object_set_new(sum, "calls", joined_calls(accounts));
    json_object_set_new(sum, BE_RANK_ACCOUNTS, accounts);
    return sum;
}

static void drop_estimates(json_t *part)
{
    static const char *const estimates[] = {
        "saved_seconds",        "predicted_saved_seconds",
        "nested_saved_seconds", "nested_predicted_saved_seconds",
        "overhead_seconds",     NULL};
    for (const char *const *key = estimates; *key; key++)
        json_object_del(part, *key);
}

/* An oversubscribed account stores its unknown estimates as 0. One such rank leaves the whole job
 * without estimates. */
static json_t *without_estimates(const json_t *account)
{
    static const char *const lists[] = {"calls", BE_RANK_ACCOUNTS, NULL};
    json_t *copy = json_deep_copy(account);
    drop_estimates(copy);
    for (const char *const *key = lists; *key; key++) {
        const json_t *list = json_object_get(copy, *key);
        for (size_t i = 0; i < json_array_size(list); i++)
            drop_estimates(json_array_get(list, i));
    }
    return copy;
}

/* Until it is joined, a job's entry is [name, its accounts by rank, its count of ranks]. */
static void file_account(json_t *entries, json_t *account, const char *path)
{
    const json_int_t rank = json_integer_value(json_object_get(account, "rank"));
    const json_int_t ranks = json_integer_value(json_object_get(account, "ranks"));
    const be_text key = be_textf("%lld", (long long)rank);
    be_path common;
    json_t *name =
        be_json_text(be_path_without_rank(&common, path, (int)rank) ? common.text : path);
    json_t *job = NULL;
    for (size_t i = 0; !job && i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (json_array_size(entry) == 3 && json_equal(json_array_get(entry, 0), name) &&
            json_integer_value(json_array_get(entry, 2)) == ranks &&
            !json_object_get(json_array_get(entry, 1), key.text))
            job = json_array_get(entry, 1);
    }
    if (!job) {
        job = json_object();
        json_array_append_new(entries, json_pack("[OoI]", name, job, ranks));
    }
    json_object_set(job, key.text, account);
    json_decref(name);
}

json_t *be_join_ranks(json_t *const *documents, const char *const *names, int count)
{
    json_t *entries = json_array();
    for (int i = 0; i < count; i++)
        if (be_is_account_of_rank(documents[i]))
            file_account(entries, documents[i], names[i]);
        else
            json_array_append_new(entries, json_pack("[oO]", be_json_text(names[i]), documents[i]));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (json_array_remove(entry, 2) == 0)
            json_array_set_new(entry, 1, joined(json_array_get(entry, 1)));
        if (json_is_true(json_object_get(json_array_get(entry, 1), "oversubscribed")))
            json_array_set_new(entry, 1, without_estimates(json_array_get(entry, 1)));
    }
    return entries;
}
