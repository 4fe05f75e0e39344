/* What the Python package calls, through ctypes and with the GIL. Each returns NULL, or a message
 * that lasts until the next call. */
#include "account/json.h"
#include "backend/plugin.h"
#include "backend/worker/join.h"
#include "base/floats.h"
#include "base/json.h"
#include "base/threads.h"
#include "dispatch/preload.h"
#include "dispatch/process.h"
#include "interpose/python/numpy.h"

#include <breakeven/export.h>
#include <stdlib.h>

static be_error error;

static void *hold_worker(void *unused)
{
    be_hold_worker(false, NULL);
    return unused;
}

/* Does what `run` does, for a process that has just loaded the drop-in itself. */
BE_EXPORT const char *be_python_install(void)
{
    be_ledger *ledger = NULL;
    if (be_preload_drop_in(&error) != BE_OK)
        return error.message;
    be_begin_job();
    /* Without it, the account lacks only the children that are not forked. */
    if (be_ledger_publish(&ledger, NULL) == BE_OK)
        be_ledger_note_loaded(ledger, be_loaded_so_far());
    const be_settings *settings = &be_this_process()->settings;
    if ((!settings->forced || be_uses_gpu(settings->route)) && be_backend_may_work(NULL))
        be_run_on_deep_stack(hold_worker, NULL);
    be_adopt_imported_numpy();
    return NULL;
}

BE_EXPORT const char *be_python_write_account(const char *path)
{
    const be_ledger *ledger = be_this_process()->ledger;
    be_account *account = ledger ? malloc(sizeof *account) : NULL;
    if (!account)
        return "there is no memory for an account";
    const be_float_state floats = be_floats_hold();
    account->wall_seconds = be_ledger_age_seconds(ledger);
    be_ledger_close(ledger, NULL, account);
    const be_status status = be_write_account(path, account, NULL, &error);
    be_floats_set(floats);
    free(account);
    return status == BE_OK ? NULL : error.message;
}

/* Gives the account in that file its verdict, after the package has taken one from another. */
BE_EXPORT const char *be_python_judge_account(const char *path)
{
    be_account *account = malloc(sizeof *account);
    if (!account)
        return "there is no memory for an account";
    const be_float_state floats = be_floats_hold();
    json_t *document = NULL;
    be_status status = be_json_read(path, BE_ACCOUNT_FORMAT, INT64_MAX, &document, &error);
    if (status == BE_OK) {
        be_read_account(document, account);
        be_set_verdict(document, account);
        status = be_json_write(path, document, &error);
    }
    be_floats_set(floats);
    free(account);
    return status == BE_OK ? NULL : error.message;
}
