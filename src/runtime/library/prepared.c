#include "runtime/library/prepared.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/simd.h"
#include "base/numbers.h"
#include "runtime/library/shortcut.h"

#include <stdlib.h>
#include <string.h>

/* No matrix has this form, since none has a batch of 0. */
enum { NO_FORM = 1 };

/* One core takes about as long for this as the host does to launch a kernel. */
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
    const be_side *host = &matrix->storage->sides[BE_ON_HOST];
    const int64_t each = matrix->rows.count * matrix->columns.count;
    const int64_t length = each * matrix->members.count;
    matrix->form = form_of(be_matrix_shape_of(matrix));
    matrix->first = be_member_at(matrix, BE_ON_HOST, 0);
    const bool is_run = (matrix->columns.count == 1 || host->leading == matrix->rows.count) &&
                        (matrix->members.count == 1 || host->stride == each);
    const bool is_real = matrix->storage->type <= BE_DOUBLE;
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

static be_block turned_block(be_block stored, void *elements)
{
    be_block turned = be_packed(elements, stored.columns, stored.rows);
    turned.column_step = be_max(1, turned.column_step);
    turned.member_step = stored.member_step ? turned.member_step : 0;
    return turned;
}

/* An input in the result's terms. */
typedef struct {
    be_block block;
    be_op op;
} input;

static input restate(be_prepared_gemm *prepared, int index)
{
    const be_matrix_shape shape = prepared->shapes[index];
    const be_block block = stored_block(shape, NULL);
    const be_op op = prepared->ops[index];
    if (shape.layout == prepared->shapes[2].layout)
        return (input){block, op};
    if (op != BE_OP_ADJOINT || !be_is_complex(shape.type))
        return (input){block, op == BE_OP_NONE ? BE_OP_TRANSPOSE : BE_OP_NONE};
    prepared->is_turned[index] = true;
    return (input){turned_block(block, NULL), op};
}

void be_prepare(be_prepared_gemm *prepared)
{
    const be_matrix_shape result = prepared->shapes[2];
    prepared->is_swapped = result.layout == BE_ROW_MAJOR;
    prepared->is_turned[0] = prepared->is_turned[1] = false;
    const input a = restate(prepared, prepared->is_swapped);
    const input b = restate(prepared, !prepared->is_swapped);
    const be_block c = stored_block(result, NULL);
    const be_scalar alpha = be_scalar_make(result.type, prepared->alpha[0], prepared->alpha[1]);
    const be_scalar beta = be_scalar_make(result.type, prepared->beta[0], prepared->beta[1]);
    const be_gemm_batch batch = {.first = {.type = result.type,
                                           .op_a = a.op,
                                           .op_b = b.op,
                                           .m = c.rows,
                                           .n = c.columns,
                                           .k = a.op == BE_OP_NONE ? a.block.columns : a.block.rows,
                                           .lda = a.block.column_step,
                                           .ldb = b.block.column_step,
                                           .ldc = c.column_step,
                                           .alpha = &alpha,
                                           .beta = &beta},
                                 .count = result.batch,
                                 .a_step = a.block.member_step,
                                 .b_step = b.block.member_step,
                                 .c_step = c.member_step};
    be_plan_small(&prepared->plan, be_kernel_simd, &batch);

    /* Our kernels keep the rule that alpha = 0 reads neither input, and not every BLAS does. */
    const double flops = be_gemm_flops(&batch.first);
    prepared->is_planned =
        !be_gemm_multiplies(&batch.first) || (be_suits_small_kernels(&batch.first) &&
                                              !prepared->is_turned[0] && !prepared->is_turned[1]);
    const bool is_direct =
        prepared->is_planned && flops > 0 && flops * (double)batch.count <= most_unplaced_flops;
    for (int i = 0; i < 3; i++) {
        const uint64_t form = form_of(prepared->shapes[i]);
        prepared->forms[i] = is_direct && form ? form : NO_FORM;
    }
}

/* NULL if memory is short. */
static void *turn(be_matrix_shape shape, const void *elements)
{
    const be_block from = stored_block(shape, elements);
    const int64_t size = be_element_bytes(shape.type);
    char *copy = malloc((size_t)(shape.batch * from.rows * from.columns * size));
    char *next = copy;
    for (int64_t member = 0; copy && member < shape.batch; member++) {
        const char *first = be_from_member(from, size, member).elements;
        for (int64_t i = 0; i < from.rows; i++)
            for (int64_t j = 0; j < from.columns; j++, next += size)
                memcpy(next, first + (i + j * from.column_step) * size, (size_t)size);
    }
    return copy;
}

be_status be_run_unplanned(const be_prepared_gemm *prepared, const void *a, const void *b, void *c,
                           be_error *error)
{
    const void *inputs[2] = {a, b};
    void *copies[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++)
        if (prepared->is_turned[i])
            inputs[i] = copies[i] = turn(prepared->shapes[i], inputs[i]);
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
