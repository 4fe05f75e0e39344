#include "account/json.h"

#include "account/verdict.h"
#include "base/json.h"
#include "base/numbers.h"
#include "base/ranks.h"

#include <math.h>
#include <string.h>

static json_t *row_to_json(const be_account_row *row)
{
    json_t *sizes = json_array();
    for (int i = 0; i < BE_COUNT(row->sizes.of) && row->sizes.of[i] > 0; i++)
        json_array_append_new(sizes, json_integer(row->sizes.of[i]));
    return json_pack("{ss ss so sb ss ss sI sf sf sf sf sf sf sf sf sb}", "routine",
                     row->routine.text, "size_class", row->size_class, "sizes", sizes, "sizes_vary",
                     row->sizes_vary, "route", be_route_names[be_route_of(row->outcome)], "reason",
                     row->reason, "count", (json_int_t)row->count, "seconds", row->seconds,
                     "nested_seconds", row->nested_seconds, "copy_seconds", row->copy_seconds,
                     "start_seconds", row->start_seconds, "saved_seconds", row->saved.measured,
                     "predicted_saved_seconds", row->saved.predicted, "nested_saved_seconds",
                     row->nested_saved.measured, "nested_predicted_saved_seconds",
                     row->nested_saved.predicted, "sampled", row->sampled);
}

static void set_note(json_t *document, const char *key, const be_error *note)
{
    if (note->message[0])
        json_object_set_new(document, key, be_json_text(note->message));
}

void be_set_verdict(json_t *document, const be_account *account)
{
    const be_verdict verdict = be_judge(account);
    set_note(document, "verdict", &verdict.text);
    json_object_set_new(document, "limit", json_string(verdict.limit));
}

static void set_prediction(json_t *document, const be_account *account)
{
    const be_wall_prediction *prediction = &account->prediction;
    const be_moved_calls *moved = &prediction->moved;
    if (!prediction->gpu[0])
        return;
    json_object_set_new(document, "predicted_wall_seconds", json_real(prediction->seconds));
    json_object_set_new(
        document, "prediction",
        json_pack("{so sb sf sf sI sf sf sf sf so}", "gpu", be_json_text(prediction->gpu), "bound",
                  prediction->is_bound, "least_wall_seconds", prediction->least_seconds,
                  "most_wall_seconds", prediction->most_seconds, "calls", (json_int_t)moved->calls,
                  "seconds_here", moved->seconds_here, "gpu_seconds", moved->gpu_seconds,
                  "uploaded_bytes", moved->uploaded_bytes, "reused_bytes", moved->reused_bytes,
                  "text",
                  be_json_text(be_say_wall_prediction(prediction, account->wall_seconds).message)));
}

be_status be_write_account(const char *path, const be_account *account, char *const *command,
                           be_error *error)
{
    json_t *words = command ? json_array() : NULL;
    for (; command && *command; command++)
        json_array_append_new(words, be_json_text(*command));
    json_t *root = json_pack(
        "{si ss so* sf sf sf sf sf sf sI sI}", "format", BE_ACCOUNT_FORMAT, "kind", "run",
        "command", words, "wall_seconds", account->wall_seconds, "blas_seconds",
        account->blas_seconds, "concurrency", account->concurrency, "saved_seconds",
        account->saved.measured, "predicted_saved_seconds", account->saved.predicted,
        "overhead_seconds", account->overhead_seconds, "uploaded_bytes",
        (json_int_t)account->uploaded_bytes, "reused_bytes", (json_int_t)account->reused_bytes);
    be_set_verdict(root, account);
    set_prediction(root, account);
    if (account->fp64_ratio > 0)
        json_object_set_new(root, "fp64_ratio", json_real(account->fp64_ratio));
    if (account->is_oversubscribed)
        json_object_set_new(root, "oversubscribed", json_true());
    set_note(root, "gpu_note", &account->gpu_note);
    set_note(root, "numpy_note", &account->numpy_note);
    set_note(root, "no_calls_note", &account->no_calls_note);
    const be_rank place = be_world_rank();
    if (be_is_one_of_many(place))
        json_object_set_new(root, "rank", json_integer(place.rank));
    if (place.count > 1)
        json_object_set_new(root, "ranks", json_integer(place.count));
    json_t *calls = json_array();
    for (const be_account_row *row = account->rows; row < account->rows + account->count; row++)
        json_array_append_new(calls, row_to_json(row));
    json_object_set_new(root, "calls", calls);
    return be_json_write(path, root, error);
}

/* Within these bounds, any number fits an int64_t, and no sum or ratio overflows. */
static double bounded(const json_t *number)
{
    const double value = json_number_value(number);
    return fabs(value) < 1e-18 ? 0 : fmax(fmin(value, 1e18), -1e18);
}

static double amount_at(const json_t *object, const char *key)
{
    return fmax(bounded(json_object_get(object, key)), 0);
}

static be_saving saving_at(const json_t *object, const char *measured, const char *predicted)
{
    return (be_saving){bounded(json_object_get(object, measured)),
                       bounded(json_object_get(object, predicted))};
}

static void read_text(const json_t *object, const char *key, char *text, size_t size)
{
    const char *given = json_string_value(json_object_get(object, key));
    size_t length = given ? strnlen(given, size - 1) : 0;
    /* A text that is too long is cut between two characters of UTF-8. */
    while (length > 0 && (given[length] & 0xC0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)((unsigned char)given[i] < ' ' ? '?' : given[i]);
    text[length] = '\0';
}

#define READ_TEXT(object, key, text) read_text(object, key, text, sizeof(text))

be_account_row be_read_account_row(const json_t *row)
{
    be_account_row read = {
        .sizes_vary = json_is_true(json_object_get(row, "sizes_vary")),
        .count = (uint64_t)amount_at(row, "count"),
        .seconds = amount_at(row, "seconds"),
        .nested_seconds = amount_at(row, "nested_seconds"),
        .copy_seconds = amount_at(row, "copy_seconds"),
        .start_seconds = amount_at(row, "start_seconds"),
        .saved = saving_at(row, "saved_seconds", "predicted_saved_seconds"),
        .nested_saved = saving_at(row, "nested_saved_seconds", "nested_predicted_saved_seconds"),
        .sampled = json_is_true(json_object_get(row, "sampled"))};
    const json_t *sizes = json_object_get(row, "sizes");
    for (int i = 0; i < BE_COUNT(read.sizes.of); i++)
        read.sizes.of[i] = (int64_t)fmax(bounded(json_array_get(sizes, (size_t)i)), 0);
    char route[16];
    READ_TEXT(row, "route", route);
    READ_TEXT(row, "routine", read.routine.text);
    READ_TEXT(row, "size_class", read.size_class);
    READ_TEXT(row, "reason", read.reason);
    read.outcome = be_outcome_named(route, read.reason);
    return read;
}

static be_wall_prediction read_prediction(const json_t *document)
{
    const json_t *details = json_object_get(document, "prediction");
    be_wall_prediction read = {
        .is_bound = json_is_true(json_object_get(details, "bound")),
        .moved = {(int64_t)amount_at(details, "calls"), amount_at(details, "seconds_here"),
                  amount_at(details, "gpu_seconds"), amount_at(details, "uploaded_bytes"),
                  amount_at(details, "reused_bytes")},
        .seconds = amount_at(document, "predicted_wall_seconds"),
        .least_seconds = amount_at(details, "least_wall_seconds"),
        .most_seconds = amount_at(details, "most_wall_seconds")};
    READ_TEXT(details, "gpu", read.gpu);
    return read;
}

void be_read_account(const json_t *document, be_account *account)
{
    account->prediction = read_prediction(document);
    account->wall_seconds = amount_at(document, "wall_seconds");
    account->blas_seconds = amount_at(document, "blas_seconds");
    account->overhead_seconds = amount_at(document, "overhead_seconds");
    account->concurrency = fmax(amount_at(document, "concurrency"), 1);
    account->saved = saving_at(document, "saved_seconds", "predicted_saved_seconds");
    account->is_oversubscribed = json_is_true(json_object_get(document, "oversubscribed"));
    account->uploaded_bytes = (int64_t)amount_at(document, "uploaded_bytes");
    account->reused_bytes = (int64_t)amount_at(document, "reused_bytes");
    account->fp64_ratio = amount_at(document, "fp64_ratio");
    READ_TEXT(document, "gpu_note", account->gpu_note.message);
    READ_TEXT(document, "numpy_note", account->numpy_note.message);
    READ_TEXT(document, "no_calls_note", account->no_calls_note.message);
    const json_t *calls = json_object_get(document, "calls");
    account->count = (int)be_min((int64_t)json_array_size(calls), BE_MOST_ACCOUNT_ROWS);
    for (int i = 0; i < account->count; i++)
        account->rows[i] = be_read_account_row(json_array_get(calls, (size_t)i));
}
