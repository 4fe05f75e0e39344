#include "runtime/library/product.h"

#include "backend/cpu/kernels/kernels.h"
#include "runtime/library/shortcut.h"

#include <string.h>

/* BLAS cannot conjugate without transposing, so that case works on a transposed copy. */
static be_status turn(const be_matrix *source, be_matrix *copy, be_error *error)
{
    be_storage *from = source->storage;
    const int64_t size = be_element_bytes(from->type);
    const int64_t rows = source->columns.count;
    const int64_t columns = source->rows.count;
    const int64_t members = source->members.count;
    be_status status = be_storage_fetch(from, error);
    if (status == BE_OK)
        status = be_make_temporary(from->context, from->type, rows, columns, members, copy, error);
    if (status != BE_OK)
        return status;
    copy->layout = source->layout == BE_ROW_MAJOR ? BE_COLUMN_MAJOR : BE_ROW_MAJOR;
    char *next = copy->storage->sides[BE_ON_HOST].elements;
    const int64_t leading = from->sides[BE_ON_HOST].leading;
    for (int64_t member = 0; member < members; member++) {
        const char *first = be_member_at(source, BE_ON_HOST, member);
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = 0; i < rows; i++, next += size)
                memcpy(next, first + (j + i * leading) * size, (size_t)size);
    }
    return BE_OK;
}

/* What the column-major product of the storages does to an input's storage. */
static be_op stored_op(const be_matrix *input, be_op op, const be_matrix *c)
{
    if (op == BE_OP_ADJOINT && be_is_complex(c->storage->type))
        return op;
    return (op != BE_OP_NONE) == (input->layout == c->layout) ? BE_OP_TRANSPOSE : BE_OP_NONE;
}

/* The role that gives a kernel the storage, or its transpose. */
static be_role role_for(const be_matrix *matrix, be_op op)
{
    return (op != BE_OP_NONE) == (matrix->layout == BE_ROW_MAJOR) ? BE_AS_GIVEN : BE_TURNED;
}

/* Opens the short way to the next products of this form. */
static void remember(const be_matrix_product *product, const be_operation *operation)
{
    const double most_flops = 1e6;
    const be_gemm_batch *batch = operation->product;
    if (!product->a->form || !product->b->form || !product->c->form ||
        be_is_complex(batch->first.type) ||
        be_gemm_flops(&batch->first) * (double)batch->count > most_flops)
        return;
    const be_route route = be_settled_route(operation);
    if (route != BE_ROUTE_SMALL && route != BE_ROUTE_CPU)
        return;
    be_known_product *known = be_known_product_for(product);
    *known = (be_known_product){.forms = {product->a->form, product->b->form, product->c->form},
                                .ops = be_both_ops(product->op_a, product->op_b),
                                .runs_left = 64,
                                .multiply = route == BE_ROUTE_SMALL ? be_multiply_small
                                                                    : be_multiply_by_blas,
                                .batch = *batch};
    known->batch.first.alpha = &known->batch.alpha;
    known->batch.first.beta = &known->batch.beta;
}

/* A row-major C = A B is the column-major C' = B' A'. */
static be_status run(const be_matrix_product *product, be_error *error)
{
    const be_matrix *c = product->c;
    const be_type type = c->storage->type;
    const bool by_rows = c->layout == BE_ROW_MAJOR;
    const be_matrix *a = by_rows ? product->b : product->a;
    const be_matrix *b = by_rows ? product->a : product->b;
    const be_op op_a = stored_op(a, by_rows ? product->op_b : product->op_a, c);
    const be_op op_b = stored_op(b, by_rows ? product->op_a : product->op_b, c);
    const double *alpha = product->alpha;
    const double *beta = product->beta;
    const be_gemm_batch on_host = {{type, op_a, op_b, c->rows.count, c->columns.count,
                                    op_a == BE_OP_NONE ? a->columns.count : a->rows.count,
                                    a->storage->sides[BE_ON_HOST].leading,
                                    b->storage->sides[BE_ON_HOST].leading,
                                    c->storage->sides[BE_ON_HOST].leading, &on_host.alpha,
                                    &on_host.beta, be_member_at(a, BE_ON_HOST, 0),
                                    be_member_at(b, BE_ON_HOST, 0), be_member_at(c, BE_ON_HOST, 0)},
                                   c->members.count,
                                   be_member_step(a, BE_ON_HOST),
                                   be_member_step(b, BE_ON_HOST),
                                   be_member_step(c, BE_ON_HOST),
                                   be_scalar_make(type, alpha[0], alpha[1]),
                                   be_scalar_make(type, beta[0], beta[1])};
    const bool reads_c = beta[0] != 0 || beta[1] != 0;
    const bool multiplies = on_host.first.k > 0 && (alpha[0] != 0 || alpha[1] != 0);
    const be_access input = multiplies ? BE_READS : BE_IGNORES;
    const be_signature signature = {
        "gemm",
        be_kernel_product,
        (op_a == BE_OP_ADJOINT) * BE_CONJUGATE_A + (op_b == BE_OP_ADJOINT) * BE_CONJUGATE_B,
        3,
        {{"C", reads_c ? BE_UPDATES : BE_WRITES, role_for(c, BE_OP_NONE)},
         {"A", input, role_for(a, op_a)},
         {"B", input, role_for(b, op_b)}}};
    const be_operation operation = {
        &signature, {c, a, b}, {alpha[0], alpha[1]}, {beta[0], beta[1]}, &on_host};
    const be_status status = be_run_operation(&operation, error);
    if (status == BE_OK && multiplies)
        remember(product, &operation);
    return status;
}

static be_status run_complex(be_matrix_product product, be_error *error)
{
    const be_matrix **inputs[2] = {&product.a, &product.b};
    const be_op ops[2] = {product.op_a, product.op_b};
    be_matrix copies[2] = {0};
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < 2; i++)
        if (ops[i] == BE_OP_ADJOINT && (*inputs[i])->layout != product.c->layout) {
            status = turn(*inputs[i], &copies[i], error);
            *inputs[i] = &copies[i];
        }
    if (status == BE_OK)
        status = run(&product, error);
    else if (status == BE_ERROR_DEVICE)
        be_storage_note_result(product.c->storage, BE_ANYWHERE);
    for (int i = 0; i < 2; i++)
        if (copies[i].storage)
            be_storage_release(copies[i].storage, NULL);
    return status;
}

be_status be_multiply_matrices(const be_matrix_product *product, be_error *error)
{
    const be_matrix *c = product->c;
    if (c->rows.count == 0 || c->columns.count == 0)
        return BE_OK;
    return be_is_complex(c->storage->type) ? run_complex(*product, error) : run(product, error);
}
