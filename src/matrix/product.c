#include "matrix/product.h"

#include "backend/cpu/kernels/kernels.h"
#include "matrix/shortcut.h"

#include <string.h>

bool be_needs_transposed_copy(be_matrix_shape input, be_op op, be_layout layout_of_c)
{
    return op == BE_OP_ADJOINT && be_is_complex(input.type) && input.layout != layout_of_c;
}

void be_copy_transposed(be_block from, be_matrix_shape shape, char *next)
{
    const int64_t size = be_element_bytes(shape.type);
    for (int64_t member = 0; member < shape.batch; member++) {
        const char *first = be_from_member(from, size, member).elements;
        for (int64_t i = 0; i < from.rows; i++)
            for (int64_t j = 0; j < from.columns; j++, next += size)
                memcpy(next, first + (i + j * from.column_step) * size, (size_t)size);
    }
}

static be_status transpose(const be_matrix *source, be_matrix *copy, be_error *error)
{
    be_buffer *from = source->buffer;
    be_status status = be_buffer_fetch(from, error);
    if (status == BE_OK)
        status = be_make_temporary(be_context_of(from), from->type, source->columns.count,
                                   source->rows.count, source->members.count, copy, error);
    if (status != BE_OK)
        return status;
    copy->layout = source->layout == BE_ROW_MAJOR ? BE_COLUMN_MAJOR : BE_ROW_MAJOR;
    be_copy_transposed(be_stored_block(source), be_matrix_shape_of(source), be_member_at(copy, 0));
    return BE_OK;
}

/* The BLAS transpose letter for an input, when the product is computed on column-major buffers. */
static char stored_op(be_type type, be_op op, bool is_laid_out_like_c)
{
    if (op == BE_OP_ADJOINT && be_is_complex(type))
        return 'C';
    return (op != BE_OP_NONE) == is_laid_out_like_c ? 'T' : 'N';
}

be_call be_stored_product(be_type type, int64_t batch, const be_matrix_product *product,
                          const be_block stored[3], const be_layout layouts[3])
{
    const be_op ops[] = {product->op_a, product->op_b};
    const int a = layouts[2] == BE_ROW_MAJOR;
    const int b = !a;
    be_call call = {BE_GEMM,
                    type,
                    .trans = stored_op(type, ops[a], layouts[a] == layouts[2]),
                    .transb = stored_op(type, ops[b], layouts[b] == layouts[2]),
                    .m = stored[2].rows,
                    .n = stored[2].columns,
                    .batch = batch,
                    .alpha = {product->alpha[0], product->alpha[1]},
                    .beta = {product->beta[0], product->beta[1]},
                    .operands = {stored[a], stored[b], stored[2]}};
    call.k = call.trans == 'N' ? call.a.columns : call.a.rows;
    be_describe_call(&call);
    return call;
}

/* Lets the next products of this form take the fast path of shortcut.h. */
static void remember(const be_matrix_product *product, const be_call *call, be_outcome outcome)
{
    const double most_flops = 1e6;
    if (!product->a->form || !product->b->form || !product->c->form || be_is_complex(call->type) ||
        be_call_flops(call) > most_flops)
        return;
    be_known_product *known = be_known_product_for(product);
    *known = (be_known_product){.forms = {product->a->form, product->b->form, product->c->form},
                                .ops = be_both_ops(product->op_a, product->op_b),
                                .runs_left = 256,
                                .multiply = outcome == BE_WENT_SMALL ? be_multiply_small
                                                                     : be_multiply_by_blas};
    be_as_gemm(call, &known->batch);
}

static be_status run(const be_matrix_product *product, be_error *error)
{
    const be_matrix *c = product->c;
    const be_matrix *a = c->layout == BE_ROW_MAJOR ? product->b : product->a;
    const be_matrix *b = c->layout == BE_ROW_MAJOR ? product->a : product->b;
    const be_call call =
        be_stored_product(c->buffer->type, c->members.count, product,
                          (const be_block[]){be_stored_block(product->a),
                                             be_stored_block(product->b), be_stored_block(c)},
                          (const be_layout[]){product->a->layout, product->b->layout, c->layout});
    const be_buffers buffers = {
        c->buffer->pool,
        "gemm",
        3,
        {call.read[0] ? a->buffer : NULL, call.read[1] ? b->buffer : NULL, c->buffer}};
    const be_result result = be_dispatch(&(be_request){be_context_of(c->buffer)->dispatcher, &call,
                                                       .buffers = &buffers, .error = error});
    if (result.is_settled)
        remember(product, &call, result.outcome);
    return result.status;
}

static be_status run_complex(be_matrix_product product, be_error *error)
{
    const be_matrix **inputs[2] = {&product.a, &product.b};
    const be_op ops[2] = {product.op_a, product.op_b};
    be_matrix copies[2] = {0};
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < 2; i++)
        if (be_needs_transposed_copy(be_matrix_shape_of(*inputs[i]), ops[i], product.c->layout)) {
            status = transpose(*inputs[i], &copies[i], error);
            *inputs[i] = &copies[i];
        }
    if (status == BE_OK)
        status = run(&product, error);
    else if (status == BE_ERROR_DEVICE)
        be_buffer_note_result(product.c->buffer, BE_ANYWHERE);
    for (int i = 0; i < 2; i++)
        if (copies[i].buffer)
            be_buffer_release(copies[i].buffer, NULL);
    return status;
}

be_status be_multiply_matrices(const be_matrix_product *product, be_error *error)
{
    const be_matrix *c = product->c;
    if (c->rows.count == 0 || c->columns.count == 0)
        return BE_OK;
    return be_is_complex(c->buffer->type) ? run_complex(*product, error) : run(product, error);
}
