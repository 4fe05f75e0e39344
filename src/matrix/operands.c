#include "matrix/operands.h"

#include <string.h>

const char *be_type_name(be_type type)
{
    static const char *const names[] = {"float", "double", "complex float", "complex double"};
    return type == BE_INT32 ? "int32" : names[type];
}

be_status be_refuse_type(const be_operation *operation, int index)
{
    const be_signature *signature = operation->signature;
    const char kind = be_routines[signature->routine].kinds[index];
    const char *name = signature->operands[index].name;
    const char *type = be_type_name(operation->matrices[index]->buffer->type);
    if (kind == 't' && index > 0)
        return BE_BAD_INPUT("%s is %s but %s is %s; they need one type", name, type,
                            signature->operands[0].name,
                            be_type_name(operation->matrices[0]->buffer->type));
    return BE_BAD_INPUT("%s is %s, and must be %s", name, type,
                        kind == 't'   ? "float or double"
                        : kind == 'd' ? "double"
                                      : "int32");
}

static be_error need_of(be_role role, long long m, long long n)
{
    be_error need;
    if (role == BE_AS_GIVEN || role == BE_TRANSPOSED)
        be_describe(&need, "be %lldx%lld", role == BE_TRANSPOSED ? n : m,
                    role == BE_TRANSPOSED ? m : n);
    else if (role == BE_TRIANGLE || role == BE_TRANSPOSED_TRIANGLE)
        be_describe(&need, "be %lldx%lld", m, m);
    else if (role == BE_ITS_DIAGONAL)
        be_describe(&need, "have a diagonal of %lld", m);
    else
        be_describe(&need, "be a row or a column of %s%lld",
                    role == BE_LEADING_VALUES ? "at most " : "",
                    role == BE_ROW_VALUES        ? m
                    : role == BE_DIAGONAL_VALUES ? (long long)be_min(m, n)
                    : role == BE_ONE_VALUE       ? 1
                                                 : n);
    return need;
}

be_status be_refuse_shape(const be_operation *operation, int index, int64_t m, int64_t n)
{
    const be_signature *signature = operation->signature;
    const be_matrix *matrix = operation->matrices[index];
    const be_matrix *first = operation->matrices[0];
    const char *name = signature->operands[index].name;
    const be_role role = signature->operands[index].role;
    const long long rows = be_rows_of(matrix);
    const long long columns = be_columns_of(matrix);
    if (index == 0)
        return BE_BAD_INPUT("%s is %lldx%lld, and must be %s", name, rows, columns,
                            role == BE_ROW_VALUES ? "a row or a column" : "square");
    return BE_BAD_INPUT("%s is %lldx%lld but %s is %lldx%lld; %s must %s", name, rows, columns,
                        signature->operands[0].name, (long long)be_rows_of(first),
                        (long long)be_columns_of(first), name, need_of(role, m, n).message);
}

be_status be_perform_empty(const be_operation *operation)
{
    for (int i = 1; i < operation->signature->count; i++) {
        const be_matrix *result = operation->matrices[i];
        be_buffer *buffer = result->buffer;
        if (operation->signature->operands[i].access < BE_WRITES)
            continue;
        const be_status status =
            be_buffer_lend(buffer, !be_is_whole(result), true, be_thread_error());
        if (status != BE_OK)
            return status;
        const int64_t size = be_element_bytes(buffer->type);
        for (int64_t member = 0; member < result->members.count; member++)
            for (int64_t j = 0; j < result->columns.count; j++)
                memset(be_member_at(result, member) + j * buffer->copies[BE_ON_HOST].leading * size,
                       0, (size_t)(result->rows.count * size));
    }
    return BE_OK;
}
