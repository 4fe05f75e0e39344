#include "dqmc/run/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static be_status check_file(const char *const *paths, int index, int count, int output_count,
                            be_error *error)
{
    if (be_check_writable(paths[index], error) != BE_OK)
        return BE_ERROR_INPUT;
    for (int other = index + 1; other < count; other++)
        if (be_same_file(paths[index], paths[other]))
            return BE_FAIL(error, BE_ERROR_INPUT,
                           other < output_count
                               ? "%s is named for two outputs; give each its own file"
                               : "the output %s would overwrite an input; name another",
                           paths[index]);
    return BE_OK;
}

be_status be_outputs_check(be_outputs *outputs, const be_input *input,
                           const be_run_options *options, be_error *error)
{
    static const char *const endings[] = {"out", "tdm.out", "geometry", "h5", "checkpoint.h5"};
    const char *paths[BE_OUTPUT_FILES + 4];
    int count = 0;
    *outputs = (be_outputs){0};
    for (; count < BE_OUTPUT_FILES; count++) {
        if (!be_path_format(&outputs->paths[count], "%s.%s", input->ofile.text, endings[count]))
            return BE_FAIL(error, BE_ERROR_INPUT, "ofile is too long");
        paths[count] = outputs->paths[count].text;
    }
    if (!be_path_format(&outputs->lock_path, "%s.checkpoint.lock", input->ofile.text))
        return BE_FAIL(error, BE_ERROR_INPUT, "ofile is too long");
    if (options->json_path)
        paths[count++] = options->json_path;
    if (input->fields_out.text[0])
        paths[count++] = input->fields_out.text;
    const int output_count = count;
    paths[count++] = options->input_path;
    if (input->gfile.text[0])
        paths[count++] = input->gfile.text;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < output_count; i++)
        status = check_file(paths, i, count, output_count, error);
    return status;
}

static bool is_still_named(int file, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(file, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* fcntl's locks hold between the machines of a cluster, which flock's often do not. */
be_status be_outputs_lock(be_outputs *outputs, be_error *error)
{
    const char *path = outputs->lock_path.text;
    /* A run that ends removes the file, perhaps after we have opened it. */
    while (!outputs->is_locked) {
        outputs->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
        if (outputs->lock < 0)
            return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot create %s: %m", path);
        if (fcntl(outputs->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
            const bool is_taken = errno == EAGAIN || errno == EACCES;
            be_describe(error, "cannot lock %s: %m", path);
            close(outputs->lock);
            if (is_taken)
                return BE_FAIL(error, BE_ERROR_INPUT,
                               "another run is using this ofile, and has locked %s; give each run "
                               "its own, with --set ofile=NAME",
                               path);
            unlink(path);
            return BE_ERROR_UNAVAILABLE;
        }
        outputs->is_locked = is_still_named(outputs->lock, path);
        if (!outputs->is_locked)
            close(outputs->lock);
    }
    for (int i = 0; i < BE_OUTPUT_FILES; i++)
        be_remove_drafts(outputs->paths[i].text);
    return BE_OK;
}

void be_outputs_unlock(be_outputs *outputs)
{
    if (!outputs->is_locked)
        return;
    unlink(outputs->lock_path.text);
    close(outputs->lock);
    outputs->is_locked = false;
}

/* A link stays, and is written through: it is how a user sends one file elsewhere. */
static be_status set_aside(const char *path, be_error *renamed, be_error *error)
{
    struct stat file;
    be_path previous;
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return BE_OK;
    if (!be_path_format(&previous, "%s.previous", path) ||
        (rename(path, previous.text) != 0 && errno != ENOENT))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot rename %s, of an earlier run: %m", path);
    be_describe(renamed, "%s%s%s", renamed->message, renamed->message[0] ? ", " : "", path);
    return BE_OK;
}

be_status be_outputs_claim(be_outputs *outputs, bool for_results, void (*note)(const char *line),
                           be_error *error)
{
    /* While a finished run is extended, its results stay until there are better ones. */
    if (outputs->owns_results || (outputs->owns_checkpoint && !for_results))
        return BE_OK;
    be_error renamed = {""};
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_OUTPUT_FILES; i++)
        if (i != BE_CHECKPOINT_FILE || !outputs->owns_checkpoint)
            status = set_aside(outputs->paths[i].text, &renamed, error);
    if (renamed.message[0]) {
        be_describe(&renamed, "earlier files are kept as NAME.previous: %s", renamed.message);
        note(renamed.message);
    }
    outputs->owns_results = status == BE_OK;
    outputs->owns_checkpoint |= status == BE_OK;
    return status;
}
