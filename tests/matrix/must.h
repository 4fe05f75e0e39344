#ifndef BE_TESTS_MUST_H
#define BE_TESTS_MUST_H

#include "support/test.h"

#include <breakeven/breakeven.h>

#define MUST(call)                                                                                 \
    do {                                                                                           \
        if ((call) != BE_OK)                                                                       \
            fail_msg("%s", be_error_message());                                                    \
    } while (0)

static inline be_matrix *make_matrix(be_context *context, be_type type, int64_t rows,
                                     int64_t columns, int64_t batch)
{
    const be_matrix_shape shape = {.type = type, .rows = rows, .columns = columns, .batch = batch};
    be_matrix *matrix = NULL;
    MUST(be_matrix_create(context, shape, &matrix));
    return matrix;
}

#endif
