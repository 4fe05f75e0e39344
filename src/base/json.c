#include "base/json.h"

#include "base/files.h"
#include "base/text_stream.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static be_status check_format(const char *path, const json_t *root, int newest, be_error *error)
{
    const json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (format < 1)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s is not a breakeven file: it has no whole number \"format\"", path);
    if (format > newest)
        return BE_FAIL(error, BE_ERROR_VERSION,
                       "%s has format %lld, and this release reads up to %d; upgrade breakeven",
                       path, (long long)format, newest);
    return BE_OK;
}

static size_t read_some(void *buffer, size_t size, void *stream)
{
    return fread(buffer, 1, size, stream);
}

/* Editors on Windows may put a byte order mark first. */
static json_t *parse(FILE *stream, json_error_t *problem)
{
    char mark[3];
    if (fread(mark, 1, sizeof mark, stream) != sizeof mark || memcmp(mark, "\xef\xbb\xbf", 3) != 0)
        rewind(stream);
    return json_load_callback(read_some, stream, 0, problem);
}

be_status be_json_read(const char *path, int newest_format, int64_t most_bytes, json_t **root,
                       be_error *error)
{
    struct stat file;
    *root = NULL;
    if (stat(path, &file) != 0)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot read %s: %s", path, strerror(errno));
    /* Opening a pipe could block for ever. */
    if (!S_ISREG(file.st_mode))
        return BE_FAIL(error, BE_ERROR_INPUT, "%s is not a plain file", path);
    if (file.st_size > most_bytes)
        return BE_FAIL(error, BE_ERROR_INPUT, "%s has %lld bytes, and the limit is %lld", path,
                       (long long)file.st_size, (long long)most_bytes);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return BE_FAIL(error, BE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    json_error_t problem;
    json_t *parsed = parse(stream, &problem);
    fclose(stream);
    if (!parsed)
        return BE_FAIL(error, BE_ERROR_INPUT, "%s:%d: %s", path, problem.line, problem.text);
    const be_status status = check_format(path, parsed, newest_format, error);
    if (status == BE_OK)
        *root = parsed;
    else
        json_decref(parsed);
    return status;
}

be_status be_json_write(const char *path, json_t *root, be_error *error)
{
    char *text = NULL;
    FILE *out = be_open_text(&text);
    const bool is_dumped = out && root &&
                           json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9)) == 0 &&
                           fputc('\n', out) != EOF;
    json_decref(root);
    const be_status status =
        out && fclose(out) == 0 && is_dumped
            ? be_replace_file(path, text, error)
            : BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    free(text);
    return status;
}

json_t *be_json_text(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    if (!plain)
        return string;
    for (char *byte = plain; *byte; byte++)
        if ((unsigned char)*byte > 127)
            *byte = '?';
    string = json_string(plain);
    free(plain);
    return string;
}
