#ifndef BE_BASE_JSON_H
#define BE_BASE_JSON_H

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

/* Reads a file whose top level is an object with an integer `format` from 1 to `newest_format`.
 * The caller owns *root. A missing file gives BE_ERROR_UNAVAILABLE, and a later format
 * BE_ERROR_VERSION. */
be_status be_json_read(const char *path, int newest_format, int64_t most_bytes, json_t **root,
                       be_error *error);

/* Replaces the file atomically. Takes over `root`, which may be NULL after a failed allocation. */
be_status be_json_write(const char *path, json_t *root, be_error *error);

/* A JSON string for text from outside. If it is not UTF-8, its bytes above 127 become '?'. */
json_t *be_json_text(const char *text);

#endif
