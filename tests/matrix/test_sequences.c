/* Random operations, views, reads, writes, pins and evictions, against plain loops. The elements
 * are small whole numbers, so every route must agree exactly. */
#include "base/numbers.h"
#include "base/scalar.h"
#include "exam.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 9, BATCH = 3, MATRICES = 6, GAP_BYTE = 0xff };

typedef struct {
    be_matrix *matrix;
    unsigned char *wrapped;
    size_t wrapped_bytes;
    double complex values[BATCH][SIDE][SIDE];
} twin;

typedef struct {
    twin *parent;
    be_matrix *matrix;
    int member, row, column;
} view;

/* Reads element `index`, after setting it to *value unless that is NULL. */
static double complex element(be_type type, void *elements, int64_t index,
                              const double complex *value)
{
    char *place = (char *)elements + index * be_element_bytes(type);
    be_scalar scalar =
        value ? be_scalar_make(type, creal(*value), cimag(*value)) : be_scalar_make(type, 0, 0);
    memcpy(value ? (void *)place : &scalar, value ? (void *)&scalar : place,
           (size_t)be_element_bytes(type));
    return be_is_double(type) ? scalar.doubles[0] + I * scalar.doubles[1]
                              : scalar.floats[0] + I * scalar.floats[1];
}

static view open_view(twin *parent, int members, int rows, int columns)
{
    view box = {parent, NULL, draw(BATCH - members + 1), draw(SIDE - rows + 1),
                draw(SIDE - columns + 1)};
    be_matrix *some = NULL;
    MUST(be_matrix_members(parent->matrix, box.member, members, &some));
    MUST(be_matrix_view(some, box.row, box.column, rows, columns, &box.matrix));
    MUST(be_matrix_destroy(some));
    return box;
}

static double complex *expected(const view *box, int64_t member, int64_t i, int64_t j)
{
    const int64_t index = be_matrix_shape_of(box->matrix).batch > 1 ? member : 0;
    return &box->parent->values[box->member + index][box->row + i][box->column + j];
}

/* Compares a view with its twin, or gives both new values. Then closes it. */
static void visit(view box, bool writes)
{
    const be_matrix_shape shape = be_matrix_shape_of(box.matrix);
    const bool replaces = writes && draw(2);
    void *elements = NULL;
    MUST(replaces ? be_matrix_replace(box.matrix, &elements)
         : writes ? be_matrix_write(box.matrix, &elements)
                  : be_matrix_read(box.matrix, (const void **)&elements));
    for (int64_t n = 0; n < shape.batch * shape.rows * shape.columns; n++) {
        const int64_t member = n / (shape.rows * shape.columns);
        const int64_t i = n % shape.rows;
        const int64_t j = n / shape.rows % shape.columns;
        const int64_t index =
            member * shape.stride +
            (shape.layout == BE_ROW_MAJOR ? i * shape.leading + j : i + j * shape.leading);
        double complex *value = expected(&box, member, i, j);
        if (!replaces && element(shape.type, elements, index, NULL) != *value)
            fail_msg("member %d differs at (%d, %d)", (int)member, (int)i, (int)j);
        if (writes) {
            *value = draw(3) - 1;
            *value += be_is_complex(shape.type) ? I * (draw(3) - 1.0) : 0;
            element(shape.type, elements, index, value);
        }
    }
    MUST(be_matrix_destroy(box.matrix));
}

static int draw_size(void)
{
    return draw(3) ? SIDE : draw(SIDE + 1);
}

static double complex operand(const view *box, be_op op, int member, int i, int j)
{
    const double complex value =
        op == BE_OP_NONE ? *expected(box, member, i, j) : *expected(box, member, j, i);
    return op == BE_OP_ADJOINT ? conj(value) : value;
}

static bool is_small(const twin *pair)
{
    const double complex *first = &pair->values[0][0][0];
    double largest = 0;
    for (int n = 0; n < BATCH * SIDE * SIDE; n++)
        largest = cabs(first[n]) > largest ? cabs(first[n]) : largest;
    return largest < 300;
}

/* Starts a result afresh before its numbers grow too large to be exact. */
static void close_windows(view first, view second, view third)
{
    const view all[] = {first, second, third};
    for (int i = 0; i < BE_COUNT(all); i++) {
        MUST(be_matrix_destroy(all[i].matrix));
        if (i == 0 || is_small(all[i].parent))
            continue;
        visit(open_view(all[i].parent, BATCH, SIDE, SIDE), false);
        visit(open_view(all[i].parent, BATCH, SIDE, SIDE), true);
    }
}

static void multiply(twin *twins, be_type type)
{
    const int result = draw(MATRICES);
    const int members = draw(2) ? BATCH : 1 + draw(BATCH);
    const int m = draw_size();
    const int n = draw_size();
    const int k = draw_size();
    const be_op op_a = (be_op)draw(3);
    const be_op op_b = (be_op)draw(3);
    double alpha[2] = {draw(4) - 1, 0};
    double beta[2] = {draw(3) - 1, 0};
    alpha[1] = be_is_complex(type) ? draw(2) : 0;
    beta[1] = be_is_complex(type) ? draw(2) : 0;
    twin *left = &twins[(result + 1 + draw(MATRICES - 1)) % MATRICES];
    twin *right = &twins[(result + 1 + draw(MATRICES - 1)) % MATRICES];
    const view a = open_view(left, draw(3) ? members : 1, op_a ? k : m, op_a ? m : k);
    const view b = open_view(right, draw(3) ? members : 1, op_b ? n : k, op_b ? k : n);
    const view c = open_view(&twins[result], members, m, n);
    MUST(be_gemm_complex(alpha, op_a, a.matrix, op_b, b.matrix, beta, c.matrix));
    for (int entry = 0; entry < members * m * n; entry++) {
        const int member = entry / (m * n);
        double complex sum = 0;
        for (int l = 0; l < k; l++)
            sum += operand(&a, op_a, member, entry % m, l) *
                   operand(&b, op_b, member, l, entry / m % n);
        double complex *value = expected(&c, member, entry % m, entry / m % n);
        *value = (alpha[0] + I * alpha[1]) * sum + (beta[0] + I * beta[1]) * *value;
    }
    close_windows(a, b, c);
}

/* X and Y may be in one matrix. */
static void combine(twin *twins, be_type type)
{
    enum { TRANSPOSE, ADD, MULTIPLY, BIAS, SCALE_COLUMNS, ACTION_COUNT };
    const int action = draw(type == BE_DOUBLE ? ACTION_COUNT : SCALE_COLUMNS);
    const int result = draw(MATRICES);
    const int members = draw(2) ? BATCH : 1 + draw(BATCH);
    const int m = draw_size();
    const int n = draw_size();
    const double alpha = draw(3) - 1;
    const double beta = draw(3) - 1;
    const int left = 1 + draw(MATRICES - 2);
    const view x = open_view(&twins[(result + left) % MATRICES], draw(3) ? members : 1,
                             action == TRANSPOSE ? n
                             : action >= BIAS    ? 1
                                                 : m,
                             action == TRANSPOSE ? m : n);
    twin *right = &twins[(result + left + (action == SCALE_COLUMNS || draw(2))) % MATRICES];
    const view y = open_view(right, members, action == SCALE_COLUMNS ? 1 : m, n);
    const view z = open_view(&twins[result], members, m, n);
    MUST(action == TRANSPOSE  ? be_matrix_copy(BE_OP_TRANSPOSE, x.matrix, z.matrix)
         : action == ADD      ? be_add(alpha, x.matrix, beta, z.matrix)
         : action == MULTIPLY ? be_multiply_elements(alpha, x.matrix, y.matrix, beta, z.matrix)
         : action == BIAS     ? be_add_bias(x.matrix, z.matrix)
                              : be_scale_columns(x.matrix, z.matrix, y.matrix));
    for (int column = 0; column < members * n; column++) {
        const int member = column / n;
        const int j = column % n;
        double complex squares = 0;
        for (int i = 0; i < m; i++) {
            double complex *value = expected(&z, member, i, j);
            const double complex first =
                operand(&x, (be_op)(action == TRANSPOSE), member, action >= BIAS ? 0 : i, j);
            *value = action == TRANSPOSE ? first
                     : action == ADD     ? alpha * first + beta * *value
                     : action == MULTIPLY
                         ? alpha * first * *expected(&y, member, i, j) + beta * *value
                     : action == BIAS ? *value + first
                                      : *value * first;
            squares += *value * *value;
        }
        if (action == SCALE_COLUMNS)
            *expected(&y, member, 0, j) = squares;
    }
    close_windows(x, y, z);
}

static void make_twin(be_context *context, be_type type, twin *pair)
{
    be_matrix_shape shape = {
        .type = type, .layout = (be_layout)draw(2), .rows = SIDE, .columns = SIDE, .batch = BATCH};
    *pair = (twin){0};
    if (draw(2)) {
        MUST(be_matrix_create(context, shape, &pair->matrix));
        return;
    }
    shape.leading = SIDE + draw(3);
    shape.stride = shape.leading * SIDE + draw(2);
    pair->wrapped_bytes = (size_t)(BATCH * shape.stride * be_element_bytes(type));
    pair->wrapped = test_malloc(pair->wrapped_bytes);
    memset(pair->wrapped, GAP_BYTE, pair->wrapped_bytes);
    for (int64_t line = 0; line < (int64_t)BATCH * SIDE; line++)
        memset(pair->wrapped + (line / SIDE * shape.stride + line % SIDE * shape.leading) *
                                   be_element_bytes(type),
               0, (size_t)(SIDE * be_element_bytes(type)));
    MUST(be_matrix_wrap(context, shape, pair->wrapped, &pair->matrix));
}

/* No whole number is a NaN, as the gaps are. */
static void finish_twin(be_type type, twin *pair)
{
    visit(open_view(pair, BATCH, SIDE, SIDE), false);
    MUST(be_matrix_destroy(pair->matrix));
    if (!pair->wrapped)
        return;
    int64_t numbers = 0;
    for (int64_t n = 0; n < (int64_t)pair->wrapped_bytes / be_element_bytes(type); n++)
        numbers += cabs(element(type, pair->wrapped, n, NULL)) >= 0;
    assert_int_equal(numbers, BATCH * SIDE * SIDE);
    test_free(pair->wrapped);
}

static void random_sequences_agree_with_plain_loops(void **state)
{
    (void)state;
    int times_on_gpu = 0;
    for (int round = 0; round < 16; round++) {
        const be_type type = (be_type)(round % 4);
        static twin twins[MATRICES];
        be_context *context = NULL;
        MUST(be_context_create(&context));
        for (int i = 0; i < MATRICES; i++)
            make_twin(context, type, &twins[i]);
        for (int step = 0; step < 400; step++) {
            twin *chosen = &twins[draw(MATRICES)];
            const int action = draw(10);
            const int64_t room = draw(MATRICES) * be_element_bytes(type) * BATCH * SIDE * SIDE;
            be_status status = BE_OK;
            if (action < 5)
                (be_is_complex(type) || action < 2 ? multiply : combine)(twins, type);
            else if (action < 8)
                visit(open_view(chosen, action == 5 ? BATCH : 1, draw_size(), draw_size()),
                      draw(2));
            else
                status = action == 8 ? be_matrix_pin(chosen->matrix, (be_place)draw(3))
                                     : be_context_limit_card(context, room);
            assert_true(status == BE_OK ||
                        status == (exam_has_gpu ? BE_ERROR_MEMORY : BE_ERROR_UNAVAILABLE));
            times_on_gpu += be_matrix_place(chosen->matrix) == BE_ON_CARD;
        }
        be_context_destroy(context);
        for (int i = 0; i < MATRICES; i++)
            finish_twin(type, &twins[i]);
    }
    assert_true(exam_has_gpu ? times_on_gpu > 300 : times_on_gpu == 0);
}

int main(void)
{
    const int status = exam_start(CANDIDATE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_sequences_agree_with_plain_loops)};
    return status ? status : cmocka_run_group_tests(tests, NULL, NULL);
}
