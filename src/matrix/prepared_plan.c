#include "matrix/prepared_plan.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/simd.h"
#include "base/numbers.h"
#include "matrix/shortcut.h"

#include <stdlib.h>

/* No matrix has this form, since none has a batch of 0. */
enum { NO_FORM = 1 };

/* One core does this many flops in about the time that it takes to launch a kernel. */
static const double most_unplaced_flops = 2 * 48 * 48 * 48;

static uint64_t form_of(be_matrix_shape shape)
{
    const struct {
        int64_t value;
        int bits;
    } fields[] = {{shape.batch, 10},   {shape.batch > 1 ? shape.stride : 0, 17},
                  {shape.leading, 16}, {shape.rows, 9},
                  {shape.columns, 9},  {shape.type, 2},
                  {shape.layout, 1}};
    uint64_t form = 0;
    for (int i = 0; i < BE_COUNT(fields); i++) {
        if (fields[i].value >> fields[i].bits)
            return 0;
        form = form << fields[i].bits | (uint64_t)fields[i].value;
    }
    return form;
}

void be_digest_matrix(be_matrix *matrix)
{
    const be_buffer_copy *host = &matrix->buffer->copies[BE_ON_HOST];
    const int64_t each = matrix->rows.count * matrix->columns.count;
    const int64_t length = each * matrix->members.count;
    matrix->form = form_of(be_matrix_shape_of(matrix));
    matrix->first = be_member_at(matrix, 0);
    const bool is_run = (matrix->columns.count == 1 || host->leading == matrix->rows.count) &&
                        (matrix->members.count == 1 || host->stride == each);
    const bool is_real = matrix->buffer->type <= BE_DOUBLE;
    matrix->run_length =
        matrix->form && is_run && is_real && length <= BE_MOST_TRIFLING_ELEMENTS ? length : 0;
}

/* The matrix as it is stored, which is column-major. */
static be_block stored_block(be_matrix_shape shape, const void *elements)
{
    const bool by_rows = shape.layout == BE_ROW_MAJOR;
    return (be_block){(void *)elements,
                      by_rows ? shape.columns : shape.rows,
                      by_rows ? shape.rows : shape.columns,
                      1,
                      shape.leading,
                      shape.batch > 1 ? shape.stride : 0};
}

void be_prepare(be_prepared_gemm *prepared)
{
    const be_matrix_shape result = prepared->shapes[2];
    be_block stored[3];
    be_layout layouts[3];
    for (int i = 0; i < 3; i++) {
        stored[i] = stored_block(prepared->shapes[i], NULL);
        layouts[i] = prepared->shapes[i].layout;
        if (i < 2 && (prepared->is_transposed[i] = be_needs_transposed_copy(
                          prepared->shapes[i], prepared->ops[i], result.layout))) {
            const int64_t rows = stored[i].columns;
            stored[i] = (be_block){NULL,
                                   rows,
                                   stored[i].rows,
                                   1,
                                   be_max(1, rows),
                                   stored[i].member_step ? rows * stored[i].rows : 0};
            layouts[i] = result.layout;
        }
    }
    prepared->is_swapped = result.layout == BE_ROW_MAJOR;
    const be_matrix_product product = {prepared->alpha, prepared->beta, prepared->ops[0],
                                       .op_b = prepared->ops[1]};
    const be_call call = be_stored_product(result.type, result.batch, &product, stored, layouts);
    be_gemm_batch batch;
    be_as_gemm(&call, &batch);
    be_plan_small(&prepared->plan, be_kernel_simd, &batch);

    /* Our kernels keep the rule that alpha = 0 reads neither input, and not every BLAS does. */
    const double flops = be_gemm_flops(&batch.first);
    prepared->is_planned = !be_gemm_multiplies(&batch.first) ||
                           (be_suits_small_kernels(&batch.first) && !prepared->is_transposed[0] &&
                            !prepared->is_transposed[1]);
    const bool is_direct =
        prepared->is_planned && flops > 0 && flops * (double)batch.count <= most_unplaced_flops;
    for (int i = 0; i < 3; i++) {
        const uint64_t form = form_of(prepared->shapes[i]);
        prepared->forms[i] = is_direct && form ? form : NO_FORM;
    }
}

/* NULL if memory is short. */
static void *transpose(be_matrix_shape shape, const void *elements)
{
    const be_block from = stored_block(shape, elements);
    const int64_t size = be_element_bytes(shape.type);
    char *copy = malloc((size_t)(shape.batch * from.rows * from.columns * size));
    if (copy)
        be_copy_transposed(from, shape, copy);
    return copy;
}

be_status be_run_unplanned(const be_prepared_gemm *prepared, const void *a, const void *b, void *c,
                           be_error *error)
{
    const void *inputs[2] = {a, b};
    void *copies[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++)
        if (prepared->is_transposed[i])
            inputs[i] = copies[i] = transpose(prepared->shapes[i], inputs[i]);
    be_gemm_batch batch = prepared->plan.batch;
    batch.first.a = inputs[prepared->is_swapped];
    batch.first.b = inputs[!prepared->is_swapped];
    batch.first.c = c;
    const bool has_inputs = inputs[0] && inputs[1];
    if (has_inputs)
        (be_suits_small_kernels(&batch.first) ? be_multiply_small : be_multiply_by_blas)(&batch);
    free(copies[0]);
    free(copies[1]);
    return has_inputs ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}
