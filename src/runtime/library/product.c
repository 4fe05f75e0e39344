#include "runtime/library/product.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* A product in the storages' own column-major terms. */
typedef struct {
    be_matrix_product product;
    be_gemm_call shape;
    be_route route; /* on the host */
} batch;

static be_gemm_call member_call(const batch *work, be_place place, int64_t member)
{
    const be_matrix_product *product = &work->product;
    be_gemm_call call = work->shape;
    call.a = be_member_at(product->a, place, member);
    call.b = be_member_at(product->b, place, member);
    call.c = be_member_at(product->c, place, member);
    call.lda = product->a->storage->sides[place].leading;
    call.ldb = product->b->storage->sides[place].leading;
    call.ldc = product->c->storage->sides[place].leading;
    return call;
}

static void on_host(const void *arguments)
{
    const batch *work = arguments;
    const be_context *context = work->product.c->storage->context;
    const be_blas_gemm *blas = &context->blas.gemm[work->shape.type];
    for (int64_t i = 0; i < work->product.c->members.count; i++) {
        const be_gemm_call call = member_call(work, BE_ON_HOST, i);
        const bool fits_blas = (call.lda | call.ldb | call.ldc) <= INT32_MAX;
        if (work->route == BE_ROUTE_CPU && blas->routine && fits_blas)
            be_blas_call(blas, &call);
        else
            context->kernels[call.type](&call);
    }
}

static be_status on_card(const void *arguments, be_gpu *gpu)
{
    const batch *work = arguments;
    be_status status = BE_OK;
    for (int64_t i = 0; status == BE_OK && i < work->product.c->members.count; i++) {
        const be_gemm_call call = member_call(work, BE_ON_CARD, i);
        status = gpu->backend->gemm(gpu->device, &call);
    }
    return status;
}

static be_status run(be_matrix_product product, be_error *error)
{
    const be_context *context = product.c->storage->context;
    const be_type type = product.c->storage->type;
    const be_matrix *a = product.a;
    batch work = {product,
                  be_gemm_plain(type, product.c->rows.count, product.c->columns.count,
                                product.op_a == BE_OP_NONE ? a->columns.count : a->rows.count),
                  BE_ROUTE_SMALL};
    be_gemm_call *shape = &work.shape;
    shape->op_a = product.op_a;
    shape->op_b = product.op_b;
    shape->alpha = &product.alpha;
    shape->beta = &product.beta;
    be_operation operation = {.result = product.c,
                              .reads_result = !be_scalar_is(type, shape->beta, 0),
                              .work_seconds[BE_ON_CARD] = INFINITY,
                              .on_host = on_host,
                              .on_card = on_card,
                              .arguments = &work};
    if (be_gemm_multiplies(shape)) {
        const double members = (double)product.c->members.count;
        const be_resources host = {.blas_threads = be_context_resources(context).blas_threads};
        const be_prediction prediction = be_predict(&context->profile, shape, &host);
        work.route = be_fastest_route(prediction.seconds);
        operation.inputs[0] = product.a;
        operation.inputs[1] = product.b;
        operation.work_seconds[BE_ON_HOST] = members * prediction.seconds[work.route];
        operation.work_seconds[BE_ON_CARD] =
            members * be_product_seconds(&context->profile.machine.gpu.resident, type,
                                         (double)shape->m, (double)shape->n, (double)shape->k);
    }
    return be_run_operation(&operation, error);
}

/* BLAS cannot conjugate without transposing, so that case works on a transposed copy. */
static be_status turn(const be_matrix *source, be_matrix *copy, be_error *error)
{
    be_storage *from = source->storage;
    const int64_t size = be_element_bytes(from->type);
    const int64_t rows = source->columns.count;
    const int64_t columns = source->rows.count;
    const int64_t members = source->members.count;
    const be_side packed = {.leading = be_max(1, rows), .stride = rows * columns};
    const be_status status = be_storage_fetch(from, error);
    if (status != BE_OK)
        return status;
    *copy = be_whole_of(be_storage_make(from->context, from->type, rows, columns, members, packed),
                        BE_COLUMN_MAJOR);
    if (!copy->storage)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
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

/* Restates an input, whose layout may differ from the result's, in the result's terms. */
static be_status align(const be_matrix **input, be_op *op, be_layout layout, be_matrix *copy,
                       be_error *error)
{
    const be_matrix *given = *input;
    if (given->layout == layout)
        return BE_OK;
    if (*op != BE_OP_ADJOINT || !be_is_complex(given->storage->type)) {
        *op = *op == BE_OP_NONE ? BE_OP_TRANSPOSE : BE_OP_NONE;
        return BE_OK;
    }
    *input = copy;
    return turn(given, copy, error);
}

be_status be_multiply_matrices(be_matrix_product product, be_error *error)
{
    const be_matrix *c = product.c;
    if (c->rows.count == 0 || c->columns.count == 0)
        return BE_OK;
    be_matrix copies[2] = {0};
    be_status status = align(&product.a, &product.op_a, c->layout, &copies[0], error);
    if (status == BE_OK)
        status = align(&product.b, &product.op_b, c->layout, &copies[1], error);
    /* A row-major C = A B is the column-major C' = B' A'. */
    const be_matrix_product swapped = {
        product.alpha, product.beta, product.op_b, product.op_a, product.b, product.a, c};
    if (status == BE_OK)
        status = run(c->layout == BE_ROW_MAJOR ? swapped : product, error);
    else if (status == BE_ERROR_DEVICE)
        be_storage_note_write(c->storage, BE_ANYWHERE);
    for (int i = 0; i < BE_COUNT(copies); i++)
        if (copies[i].storage)
            be_storage_release(copies[i].storage, NULL);
    return status;
}
