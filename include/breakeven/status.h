#ifndef BREAKEVEN_STATUS_H
#define BREAKEVEN_STATUS_H

#include <breakeven/export.h>

/* Each status says what is still intact after the error. The values never change. */
typedef enum {
    BE_OK = 0,
    BE_ERROR_INPUT = 1,       /* An argument or a file's content is wrong. Nothing was changed. */
    BE_ERROR_SYSTEM = 2,      /* The operating system refused. Files keep their old content. */
    BE_ERROR_MEMORY = 3,      /* Host or device memory ran out. A smaller request may work. */
    BE_ERROR_UNAVAILABLE = 4, /* A GPU, a library or a file is not there. Nothing was changed. */
    BE_ERROR_DEVICE = 5,      /* The GPU failed. What it held is lost; host memory is intact. */
    BE_ERROR_VERSION = 6,     /* A file comes from a later release. It was left untouched. */
    BE_ERROR_SINGULAR = 7     /* A member of a batch could not be factored. The others were. */
} be_status;

/* A few words for `status`, in static storage. Thread-safe. */
BE_EXPORT const char *be_status_text(be_status status);

#endif
