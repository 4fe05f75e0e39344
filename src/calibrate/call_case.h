/* A well-conditioned problem for any routine that is served, made from its description. */
#ifndef BE_CALIBRATE_CALL_CASE_H
#define BE_CALIBRATE_CALL_CASE_H

#include "routines/call.h"

typedef struct {
    be_routine routine;
    be_type type;
    int64_t m, n, k; /* cut down where the routine requires it */
    bool is_ilp64;   /* whether pivots have 64 bits */
    /* Draws the letters, the factors and the gaps between columns. With 0 the call has no gaps,
     * and the options of be_begin_typical_call. */
    uint64_t seed;
} be_case_spec;

typedef struct {
    be_call call;
    /* All of the call's arrays but the workspaces, and a copy to start again from. What the routine
     * must not read is NaN. */
    char *memory, *original;
    int64_t bytes;
    char *allocation; /* which holds both */
} be_case;

/* The problem's call, without its elements. */
be_call be_case_describe(be_case_spec spec);

/* No memory in the result, if that is short. */
be_case be_case_make(be_case_spec spec);
void be_case_reset(const be_case *problem);
void be_case_free(const be_case *problem);

/* Numbers the routines that compute on the GPU, other than GEMM, from 0. False past the last. */
bool be_case_routine(int number, be_case_spec *spec);

static inline bool be_case_is_svd(const be_call *call)
{
    return call->jobu || call->routine == BE_GESDD || call->routine == BE_COMPLEX_GESDD;
}

/* gelsd and gelss. */
static inline bool be_case_has_rank(const be_call *call)
{
    return call->m && call->given.rcond;
}

/* A matrix as it lies in memory. A vector with a stride is a row there. */
static inline be_block be_case_storage(const be_call *call, int matrix)
{
    const be_block given = call->operands[matrix];
    const int64_t stride = given.row_step;
    if (stride == 1)
        return given;
    const be_block lowest =
        be_part(given, be_element_bytes(call->type), stride < 0 ? given.rows - 1 : 0, 0, 1, 1);
    return (be_block){lowest.elements, 1, given.rows, 1, stride < 0 ? -stride : stride, 0};
}

static inline char *be_case_element(const be_call *call, int matrix, int64_t row, int64_t column)
{
    return be_part(be_case_storage(call, matrix), be_element_bytes(call->type), row, column, 1, 1)
        .elements;
}

static inline bool be_is_in_part(be_matrix_part part, int64_t row, int64_t column)
{
    return part == BE_WHOLE || (part == BE_UPPER_PART && row <= column) ||
           (part == BE_LOWER_PART && row >= column);
}

#endif
