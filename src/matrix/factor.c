#include "matrix/operands.h"

#include <breakeven/factor.h>

static be_status check(const be_operation *operation)
{
    return be_check_operands(operation);
}

/* LAPACK and cuSOLVER take the second operand as a plain array. */
static be_status check_array(const be_operation *operation)
{
    const be_status status = check(operation);
    if (status != BE_OK)
        return status;
    const be_matrix *vector = operation->matrices[1];
    if (vector->columns.count > 1 && vector->buffer->copies[BE_ON_HOST].leading > 1)
        return BE_BAD_INPUT("%s has gaps between its elements; make it a matrix of its own",
                            operation->signature->operands[1].name);
    return BE_OK;
}

static be_status copy_elements(const be_matrix *from, const be_matrix *to)
{
    static const be_signature copy = {"change of layout",
                                      BE_MAP,
                                      BE_SCALE,
                                      2,
                                      {{"", BE_WRITES, BE_AS_GIVEN}, {"", BE_READS, BE_AS_GIVEN}}};
    return be_perform_checked(
        &(be_operation){.signature = &copy, .matrices = {to, from}, .alpha = {1}});
}

/* LAPACK and cuSOLVER take only column-major matrices, so any other is factored in a copy. */
static be_status perform_by_columns(be_operation operation)
{
    const be_matrix *a = operation.matrices[0];
    if (a->layout == BE_COLUMN_MAJOR)
        return be_perform_checked(&operation);
    be_matrix copy;
    be_status status =
        be_make_temporary(be_context_of(a->buffer), a->buffer->type, be_rows_of(a),
                          be_columns_of(a), a->members.count, &copy, be_thread_error());
    if (status != BE_OK)
        return status;
    copy.buffer->rent.lean = a->buffer->rent.lean;
    be_buffer_set_pin(copy.buffer, a->buffer->pin);
    operation.matrices[0] = &copy;
    /* If A was lost with the GPU, the copy and then the results are marked as lost. */
    copy_elements(a, &copy);
    status = be_perform_checked(&operation);
    if (status == BE_OK || status == BE_ERROR_DEVICE)
        status = copy_elements(&copy, a);
    be_buffer_release(copy.buffer, NULL);
    return status;
}

static be_status name_failures(const be_matrix *info, const char *trouble)
{
    const be_status status = be_buffer_fetch(info->buffer, be_thread_error());
    if (status != BE_OK)
        return status;
    const int32_t *codes = (const int32_t *)be_member_at(info, 0);
    long long first = 0;
    long long failures = 0;
    for (int64_t member = 0; member < info->members.count; member++)
        if (codes[member] && failures++ == 0)
            first = member;
    return failures == 0
               ? BE_OK
               : BE_FAIL(be_thread_error(), BE_ERROR_SINGULAR,
                         "member %lld is %s, at step %d; %lld of %lld members failed", first,
                         trouble, codes[first], failures, (long long)info->members.count);
}

/* The last operand is `info`, which may be NULL. */
static be_status factor(be_operation operation, const char *trouble)
{
    const be_matrix *a = operation.matrices[0];
    const be_matrix **info = &operation.matrices[operation.signature->count - 1];
    const bool is_lu = operation.signature->routine == BE_GETRF_BATCHED;
    be_matrix own = {0};
    be_status status = BE_OK;
    if (!a)
        return BE_BAD_INPUT("A is NULL");
    if (!*info) {
        *info = &own;
        status = be_make_temporary(be_context_of(a->buffer), BE_INT32, 1, 1, a->members.count, &own,
                                   be_thread_error());
    }
    if (status == BE_OK)
        status = is_lu ? check_array(&operation) : check(&operation);
    if (status == BE_OK)
        status = is_lu ? perform_by_columns(operation) : be_perform_checked(&operation);
    if (status == BE_OK && own.buffer)
        status = name_failures(&own, trouble);
    if (own.buffer)
        be_buffer_release(own.buffer, NULL);
    return status;
}

be_status be_lu(be_matrix *a, be_matrix *pivots, be_matrix *info)
{
    static const be_signature lu = {"lu",
                                    BE_GETRF_BATCHED,
                                    0,
                                    3,
                                    {{"A", BE_UPDATES, BE_AS_GIVEN},
                                     {"`pivots`", BE_WRITES, BE_DIAGONAL_VALUES},
                                     {"`info`", BE_WRITES, BE_ONE_VALUE}}};
    BE_RETURN(factor((be_operation){.signature = &lu, .matrices = {a, pivots, info}}, "singular"));
}

be_status be_cholesky(be_triangle triangle, be_matrix *a, be_matrix *info)
{
    if ((unsigned)triangle > BE_UPPER_TRIANGLE)
        BE_REFUSE("triangle %d is unknown", (int)triangle);
    const be_signature cholesky = {
        "cholesky",
        BE_POTRF_BATCHED,
        0,
        2,
        {{"A", BE_UPDATES, triangle == BE_UPPER_TRIANGLE ? BE_TRANSPOSED_TRIANGLE : BE_TRIANGLE},
         {"`info`", BE_WRITES, BE_ONE_VALUE}}};
    BE_RETURN(factor((be_operation){.signature = &cholesky, .matrices = {a, info}},
                     "not positive definite"));
}

/* B inverse(T) is the transpose of inverse(T') B'. */
static be_signature solving(be_hand hand, be_triangle triangle, be_op op, be_diagonal diagonal,
                            const char *name)
{
    const bool is_transposed = (op != BE_OP_NONE) != (hand == BE_FROM_RIGHT);
    const bool is_upper = (triangle == BE_UPPER_TRIANGLE) != is_transposed;
    return (be_signature){"triangular solve",
                          BE_TRSM_BATCHED,
                          is_upper * BE_UPPER + (diagonal == BE_ONES_DIAGONAL) * BE_UNIT_DIAGONAL,
                          2,
                          {{"B", BE_UPDATES, hand == BE_FROM_RIGHT ? BE_TRANSPOSED : BE_AS_GIVEN},
                           {name, BE_READS, is_transposed ? BE_TRANSPOSED_TRIANGLE : BE_TRIANGLE}}};
}

be_status be_triangular_solve(be_hand hand, be_triangle triangle, be_op op, be_diagonal diagonal,
                              be_matrix *t, be_matrix *b)
{
    if ((unsigned)hand > BE_FROM_RIGHT || (unsigned)triangle > BE_UPPER_TRIANGLE ||
        (unsigned)op > BE_OP_ADJOINT || (unsigned)diagonal > BE_ONES_DIAGONAL)
        BE_REFUSE("hand, triangle, op and diagonal are %d, %d, %d and %d, and one is unknown",
                  (int)hand, (int)triangle, (int)op, (int)diagonal);
    const be_signature solve = solving(hand, triangle, op, diagonal, "T");
    const be_operation operation = {.signature = &solve, .matrices = {b, t}};
    const be_status status = check(&operation);
    BE_RETURN(status == BE_OK ? be_perform_checked(&operation) : status);
}

be_status be_lu_solve(be_op op, be_matrix *factors, be_matrix *pivots, be_matrix *b)
{
    if ((unsigned)op > BE_OP_ADJOINT)
        BE_REFUSE("op %d is unknown", (int)op);
    const bool is_transposed = op != BE_OP_NONE;
    const be_signature lower = solving(BE_FROM_LEFT, BE_LOWER_TRIANGLE, op, BE_ONES_DIAGONAL, "A");
    const be_signature upper =
        solving(BE_FROM_LEFT, BE_UPPER_TRIANGLE, op, BE_STORED_DIAGONAL, "A");
    const be_signature swap = {
        "swap rows",
        BE_LASWP_BATCHED,
        is_transposed * BE_BACKWARDS,
        2,
        {{"B", BE_UPDATES, BE_AS_GIVEN}, {"`pivots`", BE_READS, BE_ROW_VALUES}}};
    const be_operation steps[3] = {{.signature = &swap, .matrices = {b, pivots}},
                                   {.signature = &lower, .matrices = {b, factors}},
                                   {.signature = &upper, .matrices = {b, factors}}};
    be_status status = check(&steps[1]);
    if (status == BE_OK)
        status = check(&steps[0]);
    for (int i = 0; status == BE_OK && i < 3; i++)
        status = be_perform_checked(&steps[is_transposed ? 2 - i : i]);
    BE_RETURN(status);
}

be_status be_qr(be_matrix *a, be_matrix *tau)
{
    static const be_signature qr = {
        "qr",
        BE_GEQRF_BATCHED,
        0,
        2,
        {{"A", BE_UPDATES, BE_AS_GIVEN}, {"`tau`", BE_WRITES, BE_DIAGONAL_VALUES}}};
    const be_operation operation = {.signature = &qr, .matrices = {a, tau}};
    const be_status status = check_array(&operation);
    BE_RETURN(status == BE_OK ? perform_by_columns(operation) : status);
}

be_status be_form_q(be_matrix *a, be_matrix *tau)
{
    static const be_signature form = {
        "form q",
        BE_ORGQR_BATCHED,
        0,
        2,
        {{"A", BE_UPDATES, BE_AS_GIVEN}, {"`tau`", BE_READS, BE_LEADING_VALUES}}};
    const be_operation operation = {.signature = &form, .matrices = {a, tau}};
    const be_status status = check_array(&operation);
    if (status == BE_OK && be_columns_of(a) > be_rows_of(a))
        BE_REFUSE(
            "A is %lldx%lld, and Q has no more columns than rows; pass a view of the first %lld",
            (long long)be_rows_of(a), (long long)be_columns_of(a), (long long)be_rows_of(a));
    BE_RETURN(status == BE_OK ? perform_by_columns(operation) : status);
}
