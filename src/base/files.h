#ifndef BE_BASE_FILES_H
#define BE_BASE_FILES_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char text[PATH_MAX];
} be_path;

/* False if the result would be too long. */
bool be_path_format(be_path *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A path that outlasts a chdir. False if it would be too long. */
bool be_path_absolute(be_path *absolute, const char *path);

/* The path of one of our own libraries, found from where the running code was loaded: beside a
 * library, or in ../lib for a program. The working directory plays no part, and the loader's
 * lock is not taken. */
bool be_own_library(be_path *path, const char *name);

/* Like `mkdir -p`. */
be_status be_make_directories(const char *path, be_error *error);

/* Whether two paths lead to one file, which need not exist yet. */
bool be_same_file(const char *one, const char *other);

/* The descriptor of this process that a path like /dev/stdout leads to, or -1. */
int be_descriptor_named(const char *path);

/* Moves a new descriptor, or -1, out of the place of a standard stream that was closed. */
int be_off_streams(int descriptor);

/* Whether a path leads to a descriptor, or to anything else but a plain file. */
bool be_is_stream(const char *path);

/* Says whether be_replace_file is likely to work, without changing anything. */
be_status be_check_writable(const char *path, be_error *error);

/* Readers see the old content or the new, never a part. Symbolic links, the mode and the ACL stay,
 * and the owner and the group as far as we may set them. A stream is written to instead. */
be_status be_replace_file(const char *path, const char *text, be_error *error);
be_status be_replace_bytes(const char *path, const void *bytes, size_t count, be_error *error);

/* Removes what those two have left of `path` when they were killed. No other may be writing it. */
void be_remove_drafts(const char *path);

/* Reads the first line of a file into `line`, without its newline. Empty if there is none. */
void be_read_line(const char *path, char *line, int size);

#endif
