#include "dqmc/run/fields.h"

#include "base/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char complex_mark[] = " complex";

/* Keeps up to `room` of the digits that start the line, and counts them all. -1 at the end. */
static int64_t read_line(FILE *file, int8_t *values, int64_t room, bool *is_complex)
{
    int64_t count = 0;
    int byte = getc_unlocked(file);
    while (byte > 0 && strchr("\r\n\xef\xbb\xbf", byte)) /* blank lines, and a byte order mark */
        byte = getc_unlocked(file);
    if (byte == EOF)
        return -1;
    for (; byte == '0' || byte == '1'; byte = getc_unlocked(file), count++)
        if (count < room)
            values[count] = byte == '1' ? 1 : -1;
    char ending[32] = "";
    for (size_t used = 0; count && byte != EOF && byte != '\n'; byte = getc_unlocked(file))
        if (used < sizeof ending - 1)
            ending[used++] = (char)byte;
    *is_complex |= strstr(ending, complex_mark) != NULL;
    return count;
}

be_status be_fields_read(const char *path, be_fields *fields, int64_t *found, be_error *error)
{
    const int64_t length = fields->slices * fields->sites;
    FILE *file = fopen(path, "re");
    if (!file)
        return BE_FAIL(error, BE_ERROR_INPUT, "cannot read %s: %m", path);
    int64_t count = length;
    fields->is_complex = false;
    for (*found = 0; *found < fields->walkers; ++*found)
        if ((count = read_line(file, be_fields_of(fields, *found), length, &fields->is_complex)) !=
            length)
            break;
    fclose(file);
    /* After the fields, QUEST puts its generator's state, on lines that start with a blank. */
    if (count > 0 && count != length)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: walker %" PRId64 " has %" PRId64 " fields, but L = %" PRId64
                       " slices of %" PRId64 " sites need %" PRId64,
                       path, *found + 1, count, fields->slices, fields->sites, length);
    return *found
               ? BE_OK
               : BE_FAIL(error, BE_ERROR_INPUT,
                         "%s holds no fields: it is neither a checkpoint nor an HSFout file", path);
}

be_status be_fields_write(const char *path, const be_fields *fields, be_error *error)
{
    const int64_t length = fields->slices * fields->sites;
    char ending[32];
    const int ending_bytes = snprintf(ending, sizeof ending, " %" PRId64 "%s\n", fields->slices,
                                      fields->is_complex ? complex_mark : "");
    char *text = malloc((size_t)(fields->walkers * (length + ending_bytes) + 1));
    if (!text)
        return BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    char *end = text;
    for (int64_t walker = 0; walker < fields->walkers; walker++) {
        for (int64_t i = 0; i < length; i++)
            *end++ = be_fields_of(fields, walker)[i] > 0 ? '1' : '0';
        end = stpcpy(end, ending);
    }
    const be_status status = be_replace_file(path, text, error);
    free(text);
    return status;
}
