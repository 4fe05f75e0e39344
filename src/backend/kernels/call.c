#include "backend/kernels/call.h"

#define DESCRIBE(name, kinds, parameter_bytes) {#name, kinds, parameter_bytes},
const be_kernel_traits be_kernels[BE_KERNEL_COUNT] = {BE_KERNELS(DESCRIBE)};

BE_KERNELS(BE_CHECK_KERNEL)

int64_t be_kind_bytes(char kind, be_type type)
{
    return kind == 't' ? be_element_bytes(type) : kind == 'd' ? 8 : kind == 'i' ? 4 : 1;
}

static be_op restate_input(be_block block, bool is_conjugated, int64_t *leading)
{
    const bool is_turned = is_conjugated || !be_is_column_major(block);
    *leading = be_leading(is_turned ? be_transposed(block) : block);
    return is_conjugated ? BE_OP_ADJOINT : is_turned ? BE_OP_TRANSPOSE : BE_OP_NONE;
}

void be_restate_product(const be_kernel_call *call, be_gemm_batch *batch)
{
    /* A row-major C = A B is the column-major C' = B' A'. */
    const be_block *blocks = call->blocks;
    const bool by_rows = !be_is_column_major(blocks[0]);
    const be_block c = by_rows ? be_transposed(blocks[0]) : blocks[0];
    const be_block a = by_rows ? be_transposed(blocks[2]) : blocks[1];
    const be_block b = by_rows ? be_transposed(blocks[1]) : blocks[2];
    be_gemm_call *first = &batch->first;
    *first = (be_gemm_call){.type = call->type,
                            .m = c.rows,
                            .n = c.columns,
                            .k = a.columns,
                            .ldc = be_leading(c),
                            .alpha = &batch->alpha,
                            .beta = &batch->beta,
                            .a = a.elements,
                            .b = b.elements,
                            .c = c.elements};
    first->op_a =
        restate_input(a, call->options & (by_rows ? BE_CONJUGATE_B : BE_CONJUGATE_A), &first->lda);
    first->op_b =
        restate_input(b, call->options & (by_rows ? BE_CONJUGATE_A : BE_CONJUGATE_B), &first->ldb);
    batch->count = call->batch;
    batch->a_step = a.member_step;
    batch->b_step = b.member_step;
    batch->c_step = c.member_step;
    batch->alpha = be_scalar_make(call->type, call->alpha[0], call->alpha[1]);
    batch->beta = be_scalar_make(call->type, call->beta[0], call->beta[1]);
}
