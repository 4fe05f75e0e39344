/* How a public function reports: it fills be_thread_error(), and returns through BE_RETURN. */
#ifndef BE_MATRIX_ERRORS_H
#define BE_MATRIX_ERRORS_H

#include "base/error.h"

/* What be_error_message() shows. */
be_error *be_thread_error(void);

/* Puts `function` in front of the thread's message. */
void be_blame(const char *function);

static inline be_status be_attribute(const char *function, be_status status)
{
    if (status != BE_OK)
        be_blame(function);
    return status;
}

#define BE_RETURN(status) return be_attribute(__func__, status)

#define BE_BAD_INPUT(...) BE_FAIL(be_thread_error(), BE_ERROR_INPUT, __VA_ARGS__)
#define BE_REFUSE(...) BE_RETURN(BE_BAD_INPUT(__VA_ARGS__))

#define BE_REQUIRE_POINTER(pointer)                                                                \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            BE_REFUSE("`" #pointer "` is NULL");                                                   \
    } while (0)

#endif
