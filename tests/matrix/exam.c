#include "exam.h"

#include "base/numbers.h"
#include "support/locate.h"
#include "support/sim.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool exam_has_gpu, exam_is_cuda;
be_context *exam_context;

static uint64_t seed;
static const double guard = -777;

int exam_start(const char *candidate)
{
    const bool is_cuda = strcmp(candidate, "cuda") == 0;
    exam_has_gpu = strcmp(candidate, "host") != 0;
    exam_is_cuda = is_cuda;
    be_sim_load()->settings.open_fails = !exam_has_gpu;
    if (is_cuda)
        setenv("BREAKEVEN_BACKEND", be_beside_program("../../lib/libbreakeven_cuda.so").text, 1);
    if (be_context_create(&exam_context) != BE_OK)
        return 1;
    be_matrix *matrix = make_matrix(exam_context, BE_FLOAT, 1, 1, 1);
    const be_status status = be_matrix_pin(matrix, exam_has_gpu ? BE_ON_CARD : BE_ON_HOST);
    be_matrix_destroy(matrix);
    return status == BE_OK ? 0 : be_skip_without_gpu(is_cuda, be_error_message());
}

int draw(int count)
{
    return (int)(be_random(&seed) * count);
}

double draw_real(void)
{
    return (float)(be_random(&seed) - 0.5);
}

double *at(const specimen *given, int member, int i, int j)
{
    const int64_t index = given->batch > 1 ? member : 0;
    return &given->values[(index * given->columns + j) * given->rows + i];
}

double *along(const specimen *vector, int member, int i)
{
    return at(vector, member, 0, 0) + i;
}

/* Reads an element, after setting it to *value unless that is NULL. */
static double touch(const be_matrix_shape *shape, void *elements, int64_t member, int64_t i,
                    int64_t j, const double *value)
{
    const int64_t index =
        member * shape->stride +
        (shape->layout == BE_ROW_MAJOR ? i * shape->leading + j : i + j * shape->leading);
    if (shape->type == BE_FLOAT)
        return value ? (((float *)elements)[index] = (float)*value) : ((float *)elements)[index];
    if (shape->type == BE_DOUBLE)
        return value ? (((double *)elements)[index] = *value) : ((double *)elements)[index];
    return value ? (((int32_t *)elements)[index] = (int32_t)*value) : ((int32_t *)elements)[index];
}

void push(const specimen *given)
{
    const be_matrix_shape shape = be_matrix_shape_of(given->matrix);
    void *elements = NULL;
    MUST(be_matrix_write(given->matrix, &elements));
    EACH_ELEMENT (*given)
        *at(given, member, i, j) = touch(&shape, elements, member, i, j, at(given, member, i, j));
}

static double *room_for(const specimen *given)
{
    return test_calloc((size_t)given->rows * (size_t)given->columns * (size_t)given->batch + 1,
                       sizeof(double));
}

static specimen make(be_type type, be_layout layout, int rows, int columns, int batch,
                     int row_margin, int column_margin)
{
    specimen made = {.type = type, .rows = rows, .columns = columns, .batch = batch};
    const be_matrix_shape outer = {
        type, layout, rows + 2 * row_margin, columns + 2 * column_margin, batch, 0, 0};
    void *elements = NULL;
    MUST(be_matrix_create(exam_context, outer, &made.parent));
    MUST(be_matrix_write(made.parent, &elements));
    const be_matrix_shape shape = be_matrix_shape_of(made.parent);
    EACH_ELEMENT (shape)
        touch(&shape, elements, member, i, j, &guard);
    MUST(be_matrix_view(made.parent, row_margin, column_margin, rows, columns, &made.matrix));
    made.values = room_for(&made);
    EACH_ELEMENT (made)
        *at(&made, member, i, j) = draw_real();
    push(&made);
    MUST(be_matrix_pin(made.parent, exam_has_gpu ? BE_ON_CARD : BE_ON_HOST));
    return made;
}

specimen make_specimen(be_type type, int rows, int columns, int batch)
{
    static const int margins[] = {0, 0, 1, 4};
    const int margin = margins[draw(BE_COUNT(margins))];
    return make(type, draw(3) ? BE_COLUMN_MAJOR : BE_ROW_MAJOR, rows, columns, batch, margin,
                margin);
}

specimen make_array(be_type type, int length, int batch)
{
    const int margin = draw(2);
    const be_layout layout = (be_layout)draw(2);
    return draw(2) ? make(type, layout, length, 1, batch, margin, 0)
                   : make(type, layout, 1, length, batch, 0, margin);
}

specimen make_vector(be_type type, int length, int batch)
{
    return draw(2) ? make_specimen(type, length, 1, batch) : make_specimen(type, 1, length, batch);
}

specimen result_of(const specimen *given)
{
    specimen result = {NULL,           NULL,         given->type,    given->rows,
                       given->columns, given->batch, room_for(given)};
    const be_matrix_shape outer = be_matrix_shape_of(given->parent);
    const int row_margin = ((int)outer.rows - given->rows) / 2;
    const int column_margin = ((int)outer.columns - given->columns) / 2;
    void *elements = NULL;
    assert_int_equal(be_matrix_place(given->matrix), exam_has_gpu ? BE_ON_CARD : BE_ON_HOST);
    MUST(be_matrix_read(given->parent, (const void **)&elements));
    EACH_ELEMENT (outer) {
        const double value = touch(&outer, elements, member, i, j, NULL);
        if (i >= row_margin && i < row_margin + given->rows && j >= column_margin &&
            j < column_margin + given->columns)
            *at(&result, member, i - row_margin, j - column_margin) = value;
        else if (value != guard)
            fail_msg("a guard was overwritten at (%d, %d)", i, j);
    }
    return result;
}

void discard(specimen *const *specimens)
{
    for (; *specimens; specimens++) {
        MUST(be_matrix_destroy((*specimens)->matrix));
        MUST(be_matrix_destroy((*specimens)->parent));
        test_free((*specimens)->values);
    }
}

double epsilon_of(be_type type)
{
    return type == BE_FLOAT ? FLT_EPSILON : DBL_EPSILON;
}

void expect_near(double value, double wanted, double tolerance, const char *what)
{
    if (!(value == wanted || fabs(value - wanted) <= tolerance))
        fail_msg("%s: %.17g, not %.17g within %g", what, value, wanted, tolerance);
}
