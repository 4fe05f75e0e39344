#include "store/store.h"

#include "backend/cpu/blas.h"
#include "base/numbers.h"
#include "policy/trust.h"
#include "store/machine.h"
#include "store/profile_json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    be_machine machine;
    char key[640];
    be_path path;
} entry;

static be_status find_folder(be_path *folder, be_error *error)
{
    /* The XDG specification has a relative path ignored. */
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    if (cache && cache[0] == '/'
            ? be_path_format(folder, "%s/breakeven", cache)
            : home && *home && be_path_format(folder, "%s/.cache/breakeven", home))
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_SYSTEM, "no place for profiles: set XDG_CACHE_HOME or HOME");
}

/* `subject` begins the name of the file, and is the key of its content. */
static be_status locate(const char *subject, const char *blas_identity, entry *found,
                        be_error *error)
{
    const be_machine *machine = &found->machine;
    be_describe_machine(&found->machine);
    snprintf(found->key, sizeof found->key, "%s; %d cores; %.255s%s%s", machine->cpu,
             machine->cores,
             blas_identity     ? blas_identity
             : machine->gpu[0] ? machine->gpu
                               : "no GPU",
             !blas_identity && machine->driver[0] ? "; driver " : "",
             blas_identity ? "" : machine->driver);
    be_path folder;
    const be_status status = find_folder(&folder, error);
    if (status == BE_OK && !be_path_format(&found->path, "%s/%s-%016" PRIx64 ".json", folder.text,
                                           subject, be_hash(found->key, strlen(found->key))))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "the path of the cache is too long");
    return status;
}

be_status be_store_path(const char *blas_identity, be_path *path, be_error *error)
{
    entry found;
    const be_status status =
        locate(blas_identity ? "blas" : "machine", blas_identity, &found, error);
    if (status == BE_OK)
        *path = found.path;
    return status;
}

be_status be_store_prepare(be_path *folder, be_error *error)
{
    be_status status = find_folder(folder, error);
    if (status == BE_OK)
        status = be_make_directories(folder->text, error);
    if (status == BE_OK && access(folder->text, W_OK | X_OK) != 0)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot write in %s: %s", folder->text,
                       strerror(errno));
    return status;
}

be_status be_store_check_room(be_error *error)
{
    static char ballast[256 * BE_KIB]; /* more than both profiles take */
    be_path path;
    be_path trial;
    be_status status = be_store_prepare(&path, error);
    if (status == BE_OK)
        status = be_store_path(NULL, &path, error);
    if (status != BE_OK || be_check_writable(path.text, error) != BE_OK)
        return BE_ERROR_SYSTEM;
    /* To write past this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof ballast)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot store a profile: ulimit -f is too low");
    if (!be_path_format(&trial, "%s.trial", path.text))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "the path of the cache is too long");
    status = be_replace_bytes(trial.text, ballast, sizeof ballast, error);
    unlink(trial.text);
    return status;
}

static be_status read_entry(const char *subject, const char *blas_identity, entry *found,
                            json_t **root, be_error *error)
{
    *root = NULL;
    be_status status = locate(subject, blas_identity, found, error);
    if (status == BE_OK)
        status =
            be_json_read(found->path.text, BE_PROFILE_FORMAT, BE_PROFILE_MOST_BYTES, root, error);
    if (status != BE_OK)
        return status;
    json_t *key = be_json_text(found->key);
    const bool is_ours = json_equal(key, json_object_get(*root, "key"));
    json_decref(key);
    return is_ours ? BE_OK
                   : BE_FAIL(error, BE_ERROR_INPUT, "%s is not a profile of this machine",
                             found->path.text);
}

be_status be_load_machine(be_machine_profile *machine, be_error *error)
{
    entry found;
    json_t *root = NULL;
    be_status status = read_entry("machine", NULL, &found, &root, error);
    if (status == BE_OK)
        status =
            be_machine_from_json(found.path.text, json_object_get(root, "machine"), machine, error);
    json_decref(root);
    if (status != BE_OK) {
        be_guess_machine(machine, found.machine.cores);
        snprintf(machine->cpu, sizeof machine->cpu, "%s", found.machine.cpu);
    }
    return status;
}

be_status be_load_blas(const char *identity, const be_machine_profile *machine,
                       be_blas_profile *blas, be_error *error)
{
    entry found;
    json_t *root = NULL;
    be_status status = read_entry("blas", identity, &found, &root, error);
    if (status == BE_OK)
        status = be_blas_from_json(found.path.text, json_object_get(root, "blas"), blas, error);
    json_decref(root);
    if (status != BE_OK) {
        be_guess_blas(blas, machine);
        snprintf(blas->identity, sizeof blas->identity, "%s", identity);
    } else if (be_drop_outliers(blas)) {
        blas->measured = false;
    }
    return status;
}

/* Takes over `content`. */
static be_status save(const char *subject, const char *blas_identity, json_t *content,
                      be_error *error)
{
    entry found;
    be_path folder;
    json_t *old = NULL;
    be_status status = be_store_prepare(&folder, error);
    if (status == BE_OK)
        status = read_entry(subject, blas_identity, &found, &old, error);
    json_decref(old);
    if (status == BE_ERROR_SYSTEM || status == BE_ERROR_VERSION) {
        json_decref(content);
        return status;
    }
    return be_json_write(found.path.text,
                         json_pack("{si ss so so}", "format", BE_PROFILE_FORMAT, "kind", "profile",
                                   "key", be_json_text(found.key), subject, content),
                         error);
}

be_status be_save_machine(const be_machine_profile *machine, be_error *error)
{
    return save("machine", NULL, be_machine_to_json(machine), error);
}

be_status be_save_blas(const be_blas_profile *blas, be_error *error)
{
    return save("blas", blas->identity, be_blas_to_json(blas), error);
}

be_status be_load_history(const char *identity, be_history *history, be_error *error)
{
    entry found;
    json_t *root = NULL;
    history->count = 0;
    be_status status = read_entry("history", identity, &found, &root, error);
    if (status == BE_OK)
        status =
            be_history_from_json(found.path.text, json_object_get(root, "history"), history, error);
    json_decref(root);
    be_history_expire(history, time(NULL));
    return status;
}

be_status be_extend_history(const char *identity, const be_history *seen, be_error *error)
{
    if (strcmp(identity, BE_UNKNOWN_IDENTITY) == 0)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "this BLAS cannot be told from others");
    be_history *history = malloc(sizeof *history);
    if (!history)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    be_load_history(identity, history, NULL);
    bool has_news = false;
    for (int i = 0; i < seen->count; i++)
        has_news |= be_history_add(history, &seen->calls[i]);
    const be_status status =
        has_news ? save("history", identity, be_history_to_json(history), error) : BE_OK;
    free(history);
    return status;
}
