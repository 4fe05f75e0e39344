#include "matrix/operation.h"

#include "backend/cpu/kernels/kernels.h"
#include "matrix/shortcut.h"

BE_ALWAYS_INLINE be_block block_of(const be_operation *operation, int index, const be_block *first)
{
    const be_matrix *matrix = operation->matrices[index];
    const be_role role = operation->signature->operands[index].role;
    const be_block stored = be_stored_block(matrix);
    if (role == BE_AS_GIVEN || role == BE_TRIANGLE)
        return matrix->layout == BE_ROW_MAJOR ? be_transposed(stored) : stored;
    if (role == BE_TRANSPOSED || role == BE_TRANSPOSED_TRIANGLE)
        return matrix->layout == BE_ROW_MAJOR ? stored : be_transposed(stored);
    if (role == BE_ITS_DIAGONAL)
        return be_diagonal_of(stored);
    const be_block vector = stored.columns == 1 ? stored : be_transposed(stored);
    if (index == 0 || operation->signature->routine != BE_MAP)
        return vector;
    return role == BE_ROW_VALUES ? be_repeated(vector, first->columns)
                                 : be_transposed(be_repeated(vector, first->rows));
}

be_status be_run_operation(const be_operation *operation, be_error *error)
{
    const be_signature *signature = operation->signature;
    const be_buffer *first = operation->matrices[0]->buffer;
    be_call call;
    be_begin_call(&call, signature->routine, be_type_of(operation),
                  operation->matrices[0]->members.count);
    call.options = signature->options;
    memcpy(call.alpha, operation->alpha, sizeof call.alpha);
    memcpy(call.beta, operation->beta, sizeof call.beta);
    be_buffers buffers;
    buffers.pool = first->pool;
    buffers.name = signature->name;
    buffers.count = signature->count;
    for (int i = 0; i < signature->count; i++) {
        const be_access access = signature->operands[i].access;
        call.operands[i] = block_of(operation, i, call.operands);
        call.read[i] = access == BE_WRITES ? BE_NO_PART : BE_WHOLE;
        call.written[i] = access == BE_READS ? BE_NO_PART : BE_WHOLE;
        buffers.of[i] = operation->matrices[i]->buffer;
    }
    call.m = call.operands[0].rows;
    call.n = call.operands[0].columns;
    /* So few elements take less time to compute than to dispatch. */
    if (call.routine == BE_MAP && call.m * call.n * call.batch <= BE_MOST_TRIFLING_ELEMENTS &&
        !first->pool->regions && be_have_settled(&buffers)) {
        be_note_results(&call, &buffers, BE_ON_HOST);
        return be_cpu_run(&call, error);
    }
    return be_dispatch(&(be_request){be_context_of(first)->dispatcher, &call, .buffers = &buffers,
                                     .error = error})
        .status;
}
