#include "bench/product.h"

#include "base/numbers.h"
#include "bench/host.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Inputs are cut to 11 bits, which gives an error near 3e-4. */
static const double tf32_tolerance = 2e-3;

be_row be_product_row(be_type type, int64_t n, int64_t repeats)
{
    const double elements = (double)(n * n * be_max(repeats, 1));
    return (be_row){.type = type == BE_FLOAT ? "float" : "double",
                    .n = n,
                    .repeats = repeats,
                    .flops = 2 * (double)n * elements,
                    .bytes = 3 * (double)be_element_bytes(type) * elements};
}

static be_type type_of(const be_row *row)
{
    return strcmp(row->type, "float") == 0 ? BE_FLOAT : BE_DOUBLE;
}

/* sums = weights' matrix */
typedef struct {
    be_type type;
    const void *matrix;
    int64_t rows;
    const long double *weights;
    long double *sums;
} weighing;

static void weigh_columns(const void *state, be_range columns)
{
    const weighing *step = state;
    const float *floats = step->matrix;
    const double *doubles = step->matrix;
    for (int64_t j = columns.first; j < columns.first + columns.count; j++) {
        long double sum = 0;
        for (int64_t i = 0, at = j * step->rows; i < step->rows; i++, at++)
            sum += step->weights[i] * (step->type == BE_FLOAT ? floats[at] : doubles[at]);
        step->sums[j] = sum;
    }
}

/* Freivalds's check: x'C against (x'A)B in long double, for a random x. Every element counts, it
 * takes time n^2, and it estimates the relative error of C in the Frobenius norm. */
double be_product_error(const be_task *task)
{
    const be_gemm_args *call = &((const be_product *)task->state)->call;
    long double *x = calloc((size_t)(call->m + call->k + 2 * call->n), sizeof *x);
    if (!x)
        return NAN;
    long double *xa = x + call->m;
    long double *xab = xa + call->k;
    long double *xc = xab + call->n;
    uint64_t seed = 1;
    for (int64_t i = 0; i < call->m; i++) {
        const double sign = be_random(&seed) < 0.5 ? -1 : 1;
        x[i] = sign * (1 + be_random(&seed));
    }
    const weighing steps[] = {{call->type, task->arrays[BE_X], call->m, x, xa},
                              {call->type, task->arrays[BE_Y], call->k, xa, xab},
                              {call->type, task->arrays[BE_RESULT], call->m, x, xc}};
    for (int i = 0; i < BE_COUNT(steps); i++)
        be_parallel_for(task->bench->cores, i == 0 ? call->k : call->n, 64, weigh_columns,
                        &steps[i]);
    long double difference = 0;
    long double size = 0;
    for (int64_t j = 0; j < call->n; j++) {
        difference += (xc[j] - xab[j]) * (xc[j] - xab[j]);
        size += xab[j] * xab[j];
    }
    free(x);
    return sqrt((double)(difference / size));
}

static bool multiply(const be_task *task, void *const *arrays)
{
    const be_product *product = task->state;
    if (product->routine) {
        be_blas_call(product->routine, &product->call);
        return true;
    }
    be_gemm_args call = product->call;
    call.a = arrays[BE_X];
    call.b = arrays[BE_Y];
    call.c = arrays[BE_RESULT];
    return task->bench->gpu->gemm(&call);
}

/* Makes the task a side x side block of a product of size n. */
static void shape(be_product *product, const be_bench *bench, const be_row *row, int64_t side)
{
    const be_type type = type_of(row);
    be_task *task = &product->task;
    be_gemm_args *call = &product->call;
    if (call->type != type || call->m != side || call->k != row->n) {
        const int64_t line_bytes = side * be_element_bytes(type);
        be_task_release(task);
        *task = (be_task){.bench = bench,
                          .run = multiply,
                          .error = be_product_error,
                          .state = product,
                          .bytes = {line_bytes * row->n, line_bytes * row->n, line_bytes * side}};
        /* No figure is made up for a product that this machine could not hold. */
        if (be_task_fits(bench, 3 * row->n * row->n * be_element_bytes(type), &task->obstacle))
            be_task_allocate(task, type);
        *call = be_gemm_plain(type, side, side, row->n);
        call->a = task->arrays[BE_X];
        call->b = task->arrays[BE_Y];
        call->c = task->arrays[BE_RESULT];
    }
    /* Rounding errors add up like a random walk. This is about ten times what a plain sum gives. */
    task->tolerance =
        2 * (type == BE_FLOAT ? FLT_EPSILON : DBL_EPSILON) * (sqrt((double)row->n) + 2);
}

static void measure_block(be_product *product, const be_bench *bench, const be_blas_gemm *routines,
                          int64_t side, be_row *row)
{
    if (!be_row_has_time(row))
        return;
    shape(product, bench, row, side);
    product->routine = &routines[type_of(row)];
    be_task_measure(&product->task, BE_HOST_ONLY, row);
    be_row_extrapolate(row, side * side, row->n * row->n, "elements of C");
    be_host_settle();
}

void be_product_on_library(be_product *product, const be_bench *bench, const be_blas_gemm *routines,
                           be_row *row)
{
    measure_block(product, bench, routines, row->n, row);
}

void be_product_on_cpu(be_product *product, be_bench *bench, const be_blas_gemm *routines,
                       be_row *row)
{
    double *best = &bench->blas_flops_per_second[type_of(row)];
    const double share = *best * be_task_longest_seconds(bench) / (2 * pow((double)row->n, 3));
    int64_t side = row->n;
    if (share > 0 && share < 1)
        side = be_min(side, be_round_up((int64_t)((double)side * sqrt(share / 2)) + 1, 256));
    measure_block(product, bench, routines, side, row);
    /* Only whole products count, so that all variants of one size get the same block. */
    if (be_row_has_time(row) && side == row->n)
        *best = fmax(*best, row->flops / row->seconds);
}

void be_product_on_gpu(be_product *product, const be_bench *bench, be_arrangement place,
                       be_math math, be_row *row)
{
    if (!be_bench_needs_gpu(bench, row) || !be_row_has_time(row))
        return;
    if (!bench->gpu->set_math(math)) {
        be_row_skip(row, "%s", bench->gpu->fault());
        row->failed = math == BE_MATH_NATIVE;
        row->absent = math != BE_MATH_NATIVE;
        return;
    }
    shape(product, bench, row, row->n);
    product->routine = NULL;
    if (math == BE_MATH_TF32)
        product->task.tolerance = tf32_tolerance;
    be_task_measure(&product->task, place, row);
}

void be_product_release(be_product *product)
{
    be_task_release(&product->task);
    *product = (be_product){0};
}
