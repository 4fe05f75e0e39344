#include "matrix/operands.h"

#include <breakeven/elements.h>

#define RESULT(name)                                                                               \
    {                                                                                              \
        name, BE_WRITES, BE_AS_GIVEN                                                               \
    }
#define INPUT(name)                                                                                \
    {                                                                                              \
        name, BE_READS, BE_AS_GIVEN                                                                \
    }

static const be_signature fill = {"fill", BE_MAP, BE_FILL, 1, {RESULT("Y")}};

be_status be_fill(double value, be_matrix *y)
{
    BE_RETURN(be_perform(&fill, value, 0, BE_MATRICES(y)));
}

be_status be_matrix_copy(be_op op, be_matrix *x, be_matrix *y)
{
    if ((unsigned)op > BE_OP_ADJOINT)
        BE_REFUSE("op %d is unknown", (int)op);
    const be_signature copy = {
        "copy",
        BE_MAP,
        BE_SCALE,
        2,
        {RESULT("Y"), {"X", BE_READS, op == BE_OP_NONE ? BE_AS_GIVEN : BE_TRANSPOSED}}};
    BE_RETURN(be_perform(&copy, 1, 0, BE_MATRICES(y, x)));
}

/* The last operand of `whole` is the old result, which beta multiplies. All operands are checked,
 * but a term whose factor is 0 is not computed, so its matrices are not read. */
BE_ALWAYS_INLINE be_status add_terms(const be_signature *whole, be_formula without_beta,
                                     double alpha, double beta,
                                     const be_matrix *const matrices[BE_MOST_MATRICES])
{
    if (alpha != 0 && be_map_at_once(beta != 0 ? whole->options : (int)without_beta, alpha, beta,
                                     whole->count, matrices))
        return BE_OK;
    be_operation operation = {
        whole, {matrices[0], matrices[1], matrices[2], matrices[3]}, {alpha}, {beta}};
    const be_status status = be_check_operands(&operation);
    if (status != BE_OK || (alpha != 0 && beta != 0))
        return status == BE_OK ? be_perform_checked(&operation) : status;
    be_signature part = *whole;
    part.options = alpha != 0 ? (int)without_beta : beta != 0 ? BE_SCALE : BE_FILL;
    part.count = 1 + BE_INPUTS_OF(part.options);
    operation.signature = &part;
    if (alpha == 0) {
        operation.matrices[1] = matrices[0];
        operation.alpha[0] = beta;
    }
    return be_perform_checked(&operation);
}

be_status be_add(double alpha, be_matrix *x, double beta, be_matrix *y)
{
    static const be_signature add = {
        "add", BE_MAP, BE_ADD, 3, {RESULT("Y"), INPUT("X"), INPUT("Y")}};
    BE_RETURN(add_terms(&add, BE_SCALE, alpha, beta, BE_MATRICES(y, x, y)));
}

be_status be_multiply_elements(double alpha, be_matrix *x, be_matrix *y, double beta, be_matrix *z)
{
    static const be_signature multiply = {"multiply elements",
                                          BE_MAP,
                                          BE_TIMES_PLUS,
                                          4,
                                          {RESULT("Z"), INPUT("X"), INPUT("Y"), INPUT("Z")}};
    BE_RETURN(add_terms(&multiply, BE_TIMES, alpha, beta, BE_MATRICES(z, x, y, z)));
}

be_status be_add_bias(be_matrix *bias, be_matrix *y)
{
    BE_REQUIRE_POINTER(bias);
    BE_REQUIRE_POINTER(y);
    const bool is_row =
        be_rows_of(bias) == 1 && (be_columns_of(bias) != 1 || be_columns_of(y) == 1);
    const be_signature add = {"bias",
                              BE_MAP,
                              BE_ADD,
                              3,
                              {RESULT("Y"),
                               {"the bias", BE_READS, is_row ? BE_COLUMN_VALUES : BE_ROW_VALUES},
                               INPUT("Y")}};
    BE_RETURN(be_perform(&add, 1, 1, BE_MATRICES(y, bias, y)));
}

be_status be_tanh(be_matrix *x, be_matrix *y)
{
    static const be_signature apply = {"tanh", BE_MAP, BE_TANH, 2, {RESULT("Y"), INPUT("X")}};
    BE_RETURN(be_perform(&apply, 1, 0, BE_MATRICES(y, x)));
}

be_status be_sigmoid(be_matrix *x, be_matrix *y)
{
    static const be_signature apply = {"sigmoid", BE_MAP, BE_SIGMOID, 2, {RESULT("Y"), INPUT("X")}};
    BE_RETURN(be_perform(&apply, 1, 0, BE_MATRICES(y, x)));
}
