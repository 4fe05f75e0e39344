#include "runtime/account_json.h"

#include "base/json.h"

enum { REPORT_FORMAT = 1 };

be_status be_write_account(const char *path, const be_account *account, char *const *command,
                           be_error *error)
{
    json_t *words = command ? json_array() : NULL;
    for (; command && *command; command++)
        json_array_append_new(words, be_json_text(*command));
    json_t *calls = json_array();
    for (const be_account_row *row = account->rows; row < account->rows + account->count; row++)
        json_array_append_new(
            calls, json_pack("{ss ss ss ss sI sf sf sf sb}", "routine", row->routine, "size_class",
                             row->size_class, "route", be_route_names[row->route], "reason",
                             row->reason, "count", (json_int_t)row->count, "seconds", row->seconds,
                             "saved_seconds", row->saved_seconds, "nested_saved_seconds",
                             row->nested_saved_seconds, "sampled", row->sampled));
    const char *note = account->gpu_note.message;
    return be_json_write(path,
                         json_pack("{si ss so* sf sf sf so* so}", "format", REPORT_FORMAT, "kind",
                                   "run", "command", words, "wall_seconds", account->wall_seconds,
                                   "blas_seconds", account->blas_seconds, "saved_seconds",
                                   account->saved_seconds, "gpu_note",
                                   note[0] ? be_json_text(note) : NULL, "calls", calls),
                         error);
}
