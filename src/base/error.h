#ifndef BE_BASE_ERROR_H
#define BE_BASE_ERROR_H

#include <breakeven/status.h>

/* One line, without a newline, that names the thing, the value and the way out. */
typedef struct {
    char message[512];
} be_error;

/* Accepts a NULL `error`. The arguments may include error->message. */
void be_describe(be_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds to the end of a sentence. */
void be_append(be_error *sentence, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fills `error` and yields `status`. */
#define BE_FAIL(error, status, ...) (be_describe(error, __VA_ARGS__), (be_status)(status))

#endif
