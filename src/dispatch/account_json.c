#include "dispatch/account_json.h"

#include "base/json.h"
#include "base/ranks.h"

enum { REPORT_FORMAT = 1 };

static json_t *row_to_json(const be_account_row *row)
{
    return json_pack("{ss ss ss ss sI sf sf sf sf sf sf sb}", "routine", row->routine.text,
                     "size_class", row->size_class, "route", be_route_names[row->route], "reason",
                     row->reason, "count", (json_int_t)row->count, "seconds", row->seconds,
                     "nested_seconds", row->nested_seconds, "saved_seconds", row->saved.measured,
                     "predicted_saved_seconds", row->saved.predicted, "nested_saved_seconds",
                     row->nested_saved.measured, "nested_predicted_saved_seconds",
                     row->nested_saved.predicted, "sampled", row->sampled);
}

be_status be_write_account(const char *path, const be_account *account, char *const *command,
                           be_error *error)
{
    json_t *words = command ? json_array() : NULL;
    for (; command && *command; command++)
        json_array_append_new(words, be_json_text(*command));
    json_t *calls = json_array();
    for (const be_account_row *row = account->rows; row < account->rows + account->count; row++)
        json_array_append_new(calls, row_to_json(row));
    const char *note = account->gpu_note.message;
    json_t *root = json_pack(
        "{si ss so* sf sf sf sf sf sI sI so* so}", "format", REPORT_FORMAT, "kind", "run",
        "command", words, "wall_seconds", account->wall_seconds, "blas_seconds",
        account->blas_seconds, "saved_seconds", account->saved.measured, "predicted_saved_seconds",
        account->saved.predicted, "overhead_seconds", account->overhead_seconds, "uploaded_bytes",
        (json_int_t)account->uploaded_bytes, "reused_bytes", (json_int_t)account->reused_bytes,
        "gpu_note", note[0] ? be_json_text(note) : NULL, "calls", calls);
    if (account->numpy_note.message[0])
        json_object_set_new(root, "numpy_note", be_json_text(account->numpy_note.message));
    const be_rank place = be_world_rank();
    if (be_is_one_of_many(place))
        json_object_set_new(root, "rank", json_integer(place.rank));
    if (place.count > 1)
        json_object_set_new(root, "ranks", json_integer(place.count));
    return be_json_write(path, root, error);
}
