/* Checks an operation's matrices against its signature. Inlined, so that the compiler works out
 * what a constant signature asks for. */
#ifndef BE_MATRIX_OPERANDS_H
#define BE_MATRIX_OPERANDS_H

#include "matrix/errors.h"
#include "matrix/shortcut.h"

const char *be_type_name(be_type type);

/* Each describes what is wrong with an operand, and yields BE_ERROR_INPUT. */
be_status be_refuse_type(const be_operation *operation, int index);
be_status be_refuse_shape(const be_operation *operation, int index, int64_t m, int64_t n);

/* For an operation whose first operand is empty: zeroes the other results. */
be_status be_perform_empty(const be_operation *operation);

static inline bool be_is_vector(const be_matrix *matrix)
{
    return matrix->rows.count == 1 || matrix->columns.count == 1;
}

BE_ALWAYS_INLINE bool be_fits_role(const be_matrix *matrix, be_role role, int64_t m, int64_t n)
{
    const int64_t rows = be_rows_of(matrix);
    const int64_t columns = be_columns_of(matrix);
    const int64_t length = be_is_vector(matrix) ? rows * columns : -1;
    switch (role) {
    case BE_AS_GIVEN:
        return rows == m && columns == n;
    case BE_TRANSPOSED:
        return rows == n && columns == m;
    case BE_ROW_VALUES:
        return length == m;
    case BE_COLUMN_VALUES:
        return length == n;
    case BE_DIAGONAL_VALUES:
        return length == be_min(m, n);
    case BE_LEADING_VALUES:
        return length >= 0 && length <= n;
    case BE_ONE_VALUE:
        return length == 1;
    case BE_ITS_DIAGONAL:
        return be_min(rows, columns) == m;
    default:
        return rows == m && columns == m;
    }
}

BE_ALWAYS_INLINE bool be_fits_kind(const be_operation *operation, int index)
{
    const be_type type = operation->matrices[index]->buffer->type;
    const char kind = be_routines[operation->signature->routine].kinds[index];
    return kind == 't' ? type == operation->matrices[0]->buffer->type && type <= BE_DOUBLE
                       : type == (kind == 'd' ? BE_DOUBLE : BE_INT32);
}

/* Only an element-wise result may overlap an input, and then it must be the very same elements. */
BE_ALWAYS_INLINE bool be_clash(const be_operation *operation, int result, int other)
{
    const be_signature *signature = operation->signature;
    const be_matrix *one = operation->matrices[result];
    const be_matrix *two = operation->matrices[other];
    return be_overlap(one, two) &&
           !(signature->routine == BE_MAP && signature->operands[other].role == BE_AS_GIVEN &&
             signature->operands[result].role == BE_AS_GIVEN &&
             one->rows.first == two->rows.first && one->columns.first == two->columns.first &&
             one->members.first == two->members.first && one->members.count == two->members.count);
}

BE_ALWAYS_INLINE be_status be_check_operands(const be_operation *operation)
{
    const be_signature *signature = operation->signature;
    const be_matrix *first = operation->matrices[0];
    const char *first_name = signature->operands[0].name;
    BE_UNROLLED
    for (int i = 0; i < BE_MOST_MATRICES; i++)
        if ((i == 0 || i < signature->count) && !operation->matrices[i])
            return BE_BAD_INPUT("%s is NULL", signature->operands[i].name);
    const be_role lead = signature->operands[0].role;
    const int64_t m = lead == BE_ROW_VALUES ? first->rows.count * first->columns.count
                      : lead == BE_TRANSPOSED || lead == BE_TRANSPOSED_TRIANGLE
                          ? be_columns_of(first)
                          : be_rows_of(first);
    const int64_t n = lead == BE_ROW_VALUES   ? 1
                      : lead == BE_TRANSPOSED ? be_rows_of(first)
                                              : be_columns_of(first);
    BE_UNROLLED
    for (int i = 0; i < BE_MOST_MATRICES; i++) {
        if (i >= signature->count)
            break;
        const be_matrix *matrix = operation->matrices[i];
        const char *name = signature->operands[i].name;
        const bool is_written = signature->operands[i].access >= BE_WRITES;
        if (matrix->buffer->pool != first->buffer->pool)
            return BE_BAD_INPUT("%s and %s belong to different contexts", name, first_name);
        if (!be_fits_kind(operation, i))
            return be_refuse_type(operation, i);
        if (!be_fits_role(matrix, signature->operands[i].role, m, n))
            return be_refuse_shape(operation, i, m, n);
        if (matrix->members.count != first->members.count &&
            (is_written || matrix->members.count > 1))
            return BE_BAD_INPUT("%s has %lld members and %s %lld; %s needs as many%s", name,
                                (long long)matrix->members.count, first_name,
                                (long long)first->members.count, name,
                                is_written ? "" : ", or one");
        for (int other = 0; is_written && other < signature->count; other++)
            if (other != i && be_clash(operation, i, other))
                return BE_BAD_INPUT("%s overlaps %s", name, signature->operands[other].name);
    }
    return BE_OK;
}

/* For operands that have been checked. */
static inline be_status be_perform_checked(const be_operation *operation)
{
    const be_matrix *first = operation->matrices[0];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the check has refused NULL */
    return first->rows.count == 0 || first->columns.count == 0
               ? be_perform_empty(operation)
               : be_run_operation(operation, be_thread_error());
}

BE_ALWAYS_INLINE bool be_is_plain_map(const be_signature *signature)
{
    bool is_plain = signature->routine == BE_MAP;
    BE_UNROLLED
    for (int i = 0; i < BE_MOST_MATRICES; i++)
        is_plain &= signature->operands[i].role == BE_AS_GIVEN;
    return is_plain;
}

BE_ALWAYS_INLINE be_status be_perform(const be_signature *signature, double alpha, double beta,
                                      const be_matrix *const matrices[BE_MOST_MATRICES])
{
    if (be_is_plain_map(signature) &&
        be_map_at_once(signature->options, alpha, beta, signature->count, matrices))
        return BE_OK;
    const be_operation operation = {
        signature, {matrices[0], matrices[1], matrices[2], matrices[3]}, {alpha}, {beta}};
    const be_status status = be_check_operands(&operation);
    return status == BE_OK ? be_perform_checked(&operation) : status;
}

#define BE_MATRICES(...) ((const be_matrix *const[BE_MOST_MATRICES]){__VA_ARGS__})

#endif
