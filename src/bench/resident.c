#include "bench/resident.h"

#include "base/numbers.h"
#include "bench/task.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <breakeven/breakeven.h>

#include <math.h>

enum { SAMPLES = 9, QUEUED = 10 };
enum { SOURCE, A, B, FACTORS, VALUES, ORDER, PIVOTS, INFO, MATRIX_COUNT };

/* The matrices of one place. The host's twin has only the GPU's last member, or last column. */
typedef struct {
    be_context *context;
    be_matrix *of[MATRIX_COUNT];
    be_status status;
    be_error error;
} bank;

static bool note(bank *all, be_status status)
{
    if (all->status == BE_OK && status != BE_OK) {
        all->status = status;
        be_describe(&all->error, "%s", be_error_message());
    }
    return all->status == BE_OK;
}

/* Returns its host memory, to be filled before `pin_all`; NULL after a failure. */
static void *add(bank *all, int index, be_type type, int64_t rows, int64_t columns, int64_t batch)
{
    const be_matrix_shape shape = {.type = type, .rows = rows, .columns = columns, .batch = batch};
    void *elements = NULL;
    if (all->status == BE_OK && (all->context || note(all, be_context_create(&all->context))) &&
        note(all, be_matrix_create(all->context, shape, &all->of[index])))
        note(all, be_matrix_replace(all->of[index], &elements));
    return elements;
}

static void pin_all(bank *all, be_place place)
{
    for (int i = 0; i < MATRIX_COUNT && all->status == BE_OK; i++)
        if (all->of[i])
            note(all, be_matrix_pin(all->of[i], place));
}

static void release(bank *all)
{
    for (int i = 0; i < MATRIX_COUNT; i++)
        be_matrix_destroy(all->of[i]);
    be_context_destroy(all->context);
}

/* Of the end of a matrix on the GPU against all of its twin, relative to the twin's norm. */
static double error_of(bank *gpu, bank *host, int index)
{
    const be_matrix_shape large = be_matrix_shape_of(gpu->of[index]);
    const be_matrix_shape small = be_matrix_shape_of(host->of[index]);
    const int64_t count = small.rows * small.columns;
    const int64_t first = large.rows * large.columns * large.batch - count;
    const void *got = NULL;
    const void *wanted = NULL;
    double squares[2] = {0};
    if (!note(gpu, host->status) || !note(gpu, be_matrix_read(gpu->of[index], &got)) ||
        !note(gpu, be_matrix_read(host->of[index], &wanted)))
        return NAN;
    for (int64_t i = 0; i < count; i++) {
        const bool is_float = small.type == BE_FLOAT;
        const double x =
            is_float ? ((const float *)got)[first + i] : ((const double *)got)[first + i];
        const double y = is_float ? ((const float *)wanted)[i] : ((const double *)wanted)[i];
        squares[0] += (x - y) * (x - y);
        squares[1] += y * y;
    }
    return sqrt(squares[0] / squares[1]);
}

static void record(be_bench *bench, be_row row, const bank *gpu, double *seconds, double tolerance)
{
    row.failed =
        gpu->status != BE_ERROR_MEMORY && (gpu->status != BE_OK || !(row.error <= tolerance));
    if (gpu->status != BE_OK) {
        be_row_skip(&row, "%s%s", row.failed ? "failed: " : "", gpu->error.message);
    } else if (row.failed) {
        be_row_skip(&row, "failed: wrong result, with an error of %.2g", row.error);
    } else {
        row.samples = SAMPLES;
        row.seconds = be_quantile(seconds, SAMPLES, 0.5);
        row.spread = (be_quantile(seconds, SAMPLES, 0.75) - be_quantile(seconds, SAMPLES, 0.25)) /
                     row.seconds;
    }
    be_bench_record(bench, row);
}

static void note_bare(bank *all, const be_experiments *bare, bool went_well, be_status otherwise)
{
    if (!went_well && all->status == BE_OK)
        all->status = BE_FAIL(&all->error, otherwise, "%s", bare->fault());
}

static void make_bare(bank *all, const be_experiments *bare, void **arrays, int count,
                      int64_t bytes)
{
    for (int i = 0; i < count && all->status == BE_OK; i++) {
        const void *elements = NULL;
        arrays[i] = bare->allocate(bytes);
        note_bare(all, bare, arrays[i], BE_ERROR_MEMORY);
        if (note(all, be_matrix_read(all->of[i], &elements)))
            note_bare(all, bare, bare->copy(arrays[i], elements, bytes), BE_ERROR_DEVICE);
    }
}

static void release_bare(const be_experiments *bare, void **arrays, int count)
{
    for (int i = 0; i < count; i++)
        if (arrays[i])
            bare->release(arrays[i]);
}

static be_status multiply(const bank *all)
{
    return be_gemm(1, BE_OP_NONE, all->of[SOURCE], BE_OP_NONE, all->of[A], 0, all->of[B]);
}

static void make_product(bank *all, be_type type, int64_t n, int64_t columns, be_place place)
{
    const int64_t column_bytes = n * be_element_bytes(type);
    void *left = add(all, SOURCE, type, n, n, 1);
    char *right = add(all, A, type, n, columns, 1);
    add(all, B, type, n, columns, 1);
    if (all->status == BE_OK)
        be_fill_random(type, left, n * n, 1);
    for (int64_t j = 0; all->status == BE_OK && j < columns; j++)
        be_fill_random(type, right + j * column_bytes, n, (uint64_t)(columns - j) << 32);
    pin_all(all, place);
    note(all, multiply(all));
}

void be_bench_resident_gemm(be_bench *bench, be_type type, int64_t n)
{
    const be_experiments *bare = bench->gpu;
    const int64_t bytes = n * n * be_element_bytes(type);
    be_gemm_args call = be_gemm_plain(type, n, n, n);
    be_row row = {.table = "gemm",
                  .type = type == BE_FLOAT ? "float" : "double",
                  .n = n,
                  .flops = be_gemm_flops(&call),
                  .bytes = 3 * (double)bytes};
    bank gpu = {0};
    bank host = {0};
    void *arrays[3] = {0};
    double seconds[2][SAMPLES] = {{0}};
    if (!be_task_fits(bench, 4 * bytes, &gpu.error))
        gpu.status = BE_ERROR_MEMORY;
    make_product(&gpu, type, n, n, BE_ON_CARD);
    make_product(&host, type, n, 1, BE_ON_HOST);
    row.error = error_of(&gpu, &host, B);
    make_bare(&gpu, bare, arrays, 3, bytes);
    note_bare(&gpu, bare, bare->set_math(BE_MATH_NATIVE), BE_ERROR_DEVICE);
    call.a = arrays[SOURCE];
    call.b = arrays[A];
    call.c = arrays[B];
    /* A GPU's clock sags under load, so they take turns. Two contexts share the GPU, and the
     * first product after a change of context is left out. */
    const int64_t queued = be_clamp((int64_t)(2e11 / row.flops), 1, bench->quick ? 2 : 100);
    for (int turn = 0; gpu.status == BE_OK && turn < 4 * SAMPLES; turn++) {
        const bool is_bare = turn / 2 % 2;
        const int64_t count = turn % 2 ? queued : 1;
        const double start = be_now_seconds();
        for (int64_t i = 0; i < count; i++)
            is_bare ? note_bare(&gpu, bare, bare->gemm(&call), BE_ERROR_DEVICE)
                    : (void)note(&gpu, multiply(&gpu));
        is_bare ? note_bare(&gpu, bare, bare->finish(), BE_ERROR_DEVICE)
                : (void)note(&gpu, be_context_wait(gpu.context));
        seconds[is_bare][turn / 4] = (be_now_seconds() - start) / (double)count;
    }
    const double tolerance = type == BE_FLOAT ? 1e-5 : 1e-13;
    row.variant = "breakeven";
    record(bench, row, &gpu, seconds[0], tolerance);
    void *result = NULL;
    if (note(&gpu, be_matrix_replace(gpu.of[B], &result)))
        note_bare(&gpu, bare, bare->copy(result, arrays[B], bytes), BE_ERROR_DEVICE);
    row.error = error_of(&gpu, &host, B);
    row.variant = "cublas";
    record(bench, row, &gpu, seconds[1], tolerance);
    release_bare(bare, arrays, 3);
    release(&gpu);
    release(&host);
}

typedef enum {
    SCALE_ROWS,
    SCALE_COLUMNS,
    SCALE_SIMILAR,
    PERMUTE_COLUMNS,
    DIVIDE_PERMUTE,
    ADD,
    TANH,
    LU,
    TRIANGULAR_SOLVE,
    CHOLESKY,
    QR,
    FORM_Q,
    ACTION_COUNT
} action;

/* `passes` counts the reads and writes of the batch, and `flops` is in n^3. */
static const struct {
    const char *name;
    int result;
    double passes, flops;
} actions[ACTION_COUNT] = {{"scale_rows", A, 2, 0},
                           {"scale_columns", A, 2, 0},
                           {"scale_similar", A, 2, 0},
                           {"permute_columns", B, 2, 0},
                           {"divide_permute", B, 1.5, 0},
                           {"add", A, 3, 0},
                           {"tanh", B, 2, 0},
                           {"lu", A, 2, 2.0 / 3},
                           {"triangular_solve", A, 2.5, 1},
                           {"cholesky", A, 1.5, 1.0 / 3},
                           {"qr", A, 2, 4.0 / 3},
                           {"form_q", A, 2, 4.0 / 3}};

/* What uses up its input gets a fresh one. For a solve, B is the factors of LU. */
static void prepare(bank *all, action chosen)
{
    be_matrix *const *m = all->of;
    if (chosen == CHOLESKY) {
        note(all, be_gemm(1, BE_OP_TRANSPOSE, m[SOURCE], BE_OP_NONE, m[SOURCE], 0, m[A]));
        return;
    }
    note(all, be_matrix_copy(BE_OP_NONE, m[SOURCE], m[A]));
    if (chosen == FORM_Q)
        note(all, be_qr(m[A], m[VALUES]));
    if (chosen == TRIANGULAR_SOLVE && note(all, be_matrix_copy(BE_OP_NONE, m[SOURCE], m[B])))
        note(all, be_lu(m[B], m[PIVOTS], m[INFO]));
}

static be_status perform(const bank *all, action chosen)
{
    be_matrix *const *m = all->of;
    switch (chosen) {
    case SCALE_ROWS:
        return be_scale_rows(m[FACTORS], m[A]);
    case SCALE_COLUMNS:
        return be_scale_columns(m[FACTORS], m[A], m[VALUES]);
    case SCALE_SIMILAR:
        return be_scale_similar(m[FACTORS], m[A]);
    case PERMUTE_COLUMNS:
        return be_permute_columns(m[A], m[ORDER], m[B]);
    case DIVIDE_PERMUTE:
        return be_divide_permute(m[FACTORS], m[A], m[ORDER], m[B]);
    case ADD:
        return be_add(0.25, m[SOURCE], 0.5, m[A]);
    case TANH:
        return be_tanh(m[A], m[B]);
    case LU:
        return be_lu(m[A], m[PIVOTS], m[INFO]);
    case TRIANGULAR_SOLVE:
        return be_triangular_solve(BE_FROM_LEFT, BE_LOWER_TRIANGLE, BE_OP_NONE, BE_ONES_DIAGONAL,
                                   m[B], m[A]);
    case CHOLESKY:
        return be_cholesky(BE_LOWER_TRIANGLE, m[A], m[INFO]);
    case QR:
        return be_qr(m[A], m[VALUES]);
    default:
        return be_form_q(m[A], m[VALUES]);
    }
}

static void make_batch(bank *all, int64_t n, int64_t batch, be_place place)
{
    double *source = add(all, SOURCE, BE_DOUBLE, n, n, batch);
    double *factors = add(all, FACTORS, BE_DOUBLE, n, 1, batch);
    add(all, A, BE_DOUBLE, n, n, batch);
    add(all, B, BE_DOUBLE, n, n, batch);
    add(all, VALUES, BE_DOUBLE, n, 1, batch);
    add(all, ORDER, BE_INT32, n, 1, batch);
    add(all, PIVOTS, BE_INT32, n, 1, batch);
    add(all, INFO, BE_INT32, 1, 1, batch);
    for (int64_t member = 0; all->status == BE_OK && member < batch; member++) {
        uint64_t seed = (uint64_t)(batch - member) << 32;
        be_fill_random(BE_DOUBLE, source + member * n * n, n * n, seed);
        for (int64_t i = 0; i < n; i++)
            factors[member * n + i] = 0.95 + 0.1 * be_random(&seed);
    }
    pin_all(all, place);
    note(all, be_sort_descending(all->of[FACTORS], all->of[ORDER]));
}

static double seconds_for(bank *gpu, action chosen)
{
    const int count = chosen < LU ? QUEUED : 1;
    if (chosen >= LU)
        prepare(gpu, chosen);
    note(gpu, be_context_wait(gpu->context));
    const double start = be_now_seconds();
    for (int i = 0; i < count; i++)
        note(gpu, perform(gpu, chosen));
    note(gpu, be_context_wait(gpu->context));
    return (be_now_seconds() - start) / count;
}

static void measure_copy(be_bench *bench, bank *gpu, bank *host, be_row row, int64_t bytes)
{
    const be_experiments *bare = bench->gpu;
    double seconds[SAMPLES];
    void *arrays[2] = {0};
    void *result = NULL;
    make_bare(gpu, bare, arrays, 2, bytes);
    for (int sample = 0; gpu->status == BE_OK && sample < SAMPLES; sample++) {
        const double start = be_now_seconds();
        for (int i = 0; i < QUEUED; i++)
            note_bare(gpu, bare, bare->copy(arrays[A], arrays[SOURCE], bytes), BE_ERROR_DEVICE);
        note_bare(gpu, bare, bare->finish(), BE_ERROR_DEVICE);
        seconds[sample] = (be_now_seconds() - start) / QUEUED;
    }
    if (note(gpu, be_matrix_replace(gpu->of[A], &result)))
        note_bare(gpu, bare, bare->copy(result, arrays[A], bytes), BE_ERROR_DEVICE);
    release_bare(bare, arrays, 2);
    prepare(host, ADD);
    row.variant = "device_copy";
    row.bytes = 2 * (double)bytes;
    row.error = error_of(gpu, host, A);
    record(bench, row, gpu, seconds, 0);
}

void be_bench_resident_batch(be_bench *bench, int64_t n, int64_t batch)
{
    const int64_t bytes = n * n * batch * be_element_bytes(BE_DOUBLE);
    be_row row = {.table = "memory", .type = "double", .n = n, .batch = batch};
    bank gpu = {0};
    bank host = {0};
    if (!be_task_fits(bench, 3 * bytes, &gpu.error))
        gpu.status = BE_ERROR_MEMORY;
    make_batch(&gpu, n, batch, BE_ON_CARD);
    make_batch(&host, n, 1, BE_ON_HOST);
    measure_copy(bench, &gpu, &host, row, bytes);
    for (action chosen = 0; chosen < ACTION_COUNT; chosen++) {
        double seconds[SAMPLES];
        bank *const both[] = {&gpu, &host};
        for (int i = 0; i < BE_COUNT(both); i++) {
            prepare(both[i], chosen);
            note(both[i], perform(both[i], chosen));
        }
        row.variant = actions[chosen].name;
        row.table = chosen < LU ? "memory" : "factor";
        row.bytes = actions[chosen].passes * (double)bytes;
        row.flops = actions[chosen].flops * (double)(n * n * n * batch);
        row.error = error_of(&gpu, &host, actions[chosen].result);
        for (int sample = 0; gpu.status == BE_OK && sample < SAMPLES; sample++)
            seconds[sample] = seconds_for(&gpu, chosen);
        /* Two factorisations of a random matrix differ by its condition number. */
        record(bench, row, &gpu, seconds, chosen < LU ? 1e-15 : 1e-7);
    }
    release(&gpu);
    release(&host);
}
