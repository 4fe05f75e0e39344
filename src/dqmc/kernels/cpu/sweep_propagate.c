/* Takes a few vectors at a time through all the slices, so that they stay in the nearest cache. */
#include "base/numbers.h"
#include "dqmc/kernels/cpu/sweep_loops.h"
#include "dqmc/kernels/kernels.h"
#include "dqmc/kernels/sweep_rules.h"

#include <stdlib.h>

enum { PANEL_ELEMENTS = 2048 / BE_PARTS, LEAST_ROWS = 16 / BE_PARTS };

/* `count` vectors: the columns of a matrix, or its rows. */
typedef struct {
    be_number *elements;
    int64_t leading;
} panel;

typedef struct {
    be_kronecker shape;
    int64_t sites, count;
    bool by_rows;
    const double *factors;
    const double *wide_x; /* X (x) I, which takes the parts of a column's numbers as they lie */
    const be_sweep_loops *loops;
    be_small_gemm *gemm;
    const be_number *spectrum;
    panel spare[2];
} job;

static void scale(const job *work, panel to, panel from, const be_number *diagonal)
{
    if (work->by_rows)
        work->loops->scale_columns(to.elements, to.leading, from.elements, from.leading,
                                   work->count, work->sites, diagonal);
    else
        work->loops->scale_rows(to.elements, to.leading, from.elements, from.leading, work->sites,
                                work->count, diagonal);
}

/* Applies the Kronecker product, or its transpose, into a spare panel. The factors are real, so the
 * products see each number as BE_PARTS rows. */
static panel hop(const job *work, panel from, bool is_transposed)
{
    static const double one = 1;
    static const double zero = 0;
    const int64_t nx = work->shape.nx;
    const int64_t ny = work->shape.ny;
    const double *x = work->factors;
    const double *y = x + nx * nx;
    const int64_t count = work->count;
    /* Without a spectrum the factors are symmetric, and are taken as they lie. */
    const bool has_spectrum = work->shape.has_spectrum;
    const be_op on_right = has_spectrum && !is_transposed ? BE_OP_TRANSPOSE : BE_OP_NONE;
    be_gemm_args call = {.type = BE_DOUBLE, .op_b = on_right, .alpha = &one, .beta = &zero};
    /* With one site along y, Y is 1. */
    const bool is_chain = ny == 1 && !has_spectrum;
    const bool is_in_first = from.elements == work->spare[0].elements;
    const panel middle = is_chain && !work->by_rows ? from : work->spare[is_in_first];
    const panel result = work->spare[middle.elements == work->spare[0].elements];
    const int64_t side = work->by_rows ? nx : ny;
    const int64_t rows = work->by_rows ? count : nx;
    call.m = call.ldc = BE_PARTS * rows;
    call.n = call.k = call.ldb = side;
    call.lda = BE_PARTS * (work->by_rows ? from.leading : nx);
    call.b = work->by_rows ? x : y;
    for (int64_t i = 0; i < (work->by_rows ? ny : is_chain ? 0 : count); i++) {
        call.a = from.elements + i * from.leading * (work->by_rows ? nx : 1);
        call.c = middle.elements + i * rows * side;
        work->gemm(&call);
    }
    if (is_chain && work->by_rows)
        return middle;
    call.c = result.elements;
    if (work->by_rows) {
        call.m = call.lda = call.ldc = BE_PARTS * count * nx;
        call.n = call.k = call.ldb = ny;
        call.a = middle.elements;
        call.b = y;
    } else {
        call.op_a = is_transposed ? BE_OP_TRANSPOSE : BE_OP_NONE;
        call.op_b = BE_OP_NONE;
        call.m = call.k = call.lda = call.ldc = BE_PARTS * nx;
        call.ldb = BE_PARTS * (is_chain ? middle.leading : nx);
        call.n = ny * count;
        call.a = work->wide_x;
        call.b = middle.elements;
    }
    work->gemm(&call);
    return result;
}

static panel apply_hopping(const job *work, panel from)
{
    if (!work->factors)
        return from;
    from = hop(work, from, false);
    if (!work->shape.has_spectrum)
        return from;
    scale(work, from, from, work->spectrum);
    return hop(work, from, true);
}

static int64_t widened_numbers(be_kronecker shape, int64_t sites)
{
    return BE_PARTS == 1 ? 0 : be_round_up(sites + (int64_t)BE_PARTS * shape.nx * shape.nx, 8);
}

/* Complex numbers need some of them in another form, which goes into `widened`. */
static void take_factors(job *work, const double *factors, be_number *widened)
{
    const int64_t nx = work->shape.nx;
    const double *spectrum = factors + nx * nx + (int64_t)work->shape.ny * work->shape.ny;
    work->factors = factors;
    work->wide_x = BE_PARTS == 1 ? factors : (const double *)(widened + work->sites);
    work->spectrum = BE_PARTS == 1 ? (const be_number *)spectrum : widened;
    for (int64_t i = 0; BE_PARTS == 2 && work->shape.has_spectrum && i < work->sites; i++)
        widened[i] = spectrum[i];
    for (int64_t j = 0; BE_PARTS == 2 && !work->by_rows && j < nx; j++)
        for (int64_t i = 0; i < nx; i++) {
            widened[work->sites + i + nx * 2 * j] = factors[i + nx * j];
            widened[work->sites + i + nx * (2 * j + 1)] = be_number_of(0, factors[i + nx * j]);
        }
}

/* `diagonals` holds those of the slices in the order of their use, and then one of ones. */
static void propagate_panel(const job *work, panel to, panel from, const be_number *diagonals,
                            int64_t slices, bool is_reversed)
{
    for (int64_t step = 0; step <= slices; step++, diagonals += work->sites) {
        if (step == slices && !is_reversed)
            break;
        if (step > 0 || !is_reversed)
            from = apply_hopping(work, from);
        const panel next = step == slices - !is_reversed ? to : work->spare[1];
        scale(work, next, from, diagonals);
        from = next;
    }
}

static void fill_diagonals(const be_call *call, int64_t walker, int spin, be_number *diagonals)
{
    const be_block growth = call->operands[5];
    const be_block fields = call->operands[6];
    const int64_t sites = call->operands[0].rows;
    const int coupling = be_coupling(call->options, spin);
    const double alpha = call->alpha[0];
    for (int64_t step = 0; step < fields.columns; step++) {
        const int64_t slice = call->options & BE_REVERSED ? fields.columns - 1 - step : step;
        const int8_t *values = &BE_AT(int8_t, fields, walker, 0, slice);
        for (int64_t i = 0; i < sites; i++)
            *diagonals++ = alpha * BE_AT(be_number, growth, 0, i, values[i] != coupling);
    }
    for (int64_t i = 0; i < sites; i++)
        diagonals[i] = fields.columns > 0 ? 1 : alpha;
}

be_status BE_TYPED(be_cpu_sweep_propagate)(const be_call *call, be_error *error)
{
    const be_block *blocks = call->operands;
    const int64_t sites = blocks[0].rows;
    const int64_t vectors = blocks[0].columns;
    const int64_t slices = blocks[6].columns;
    job work = {.shape = *(const be_kronecker *)call->parameters,
                .sites = sites,
                .by_rows = blocks[0].row_step != 1,
                .loops = BE_SWEEP_LOOPS,
                .gemm = be_small_kernel(be_kernel_simd, BE_DOUBLE)};
    const int64_t fit = be_max(1, PANEL_ELEMENTS / sites);
    const int64_t width = be_min(vectors, work.by_rows ? be_round_up(fit, LEAST_ROWS) : fit);
    const int64_t panel_size = be_round_up(width * sites, 8) + 8;
    const int64_t widened = widened_numbers(work.shape, sites);
    const int64_t size = 2 * panel_size + widened + be_round_up((slices + 1) * sites, 8);
    be_number *memory = aligned_alloc(64, (size_t)size * sizeof *memory);
    if (!memory)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    be_number *diagonals = memory + 2 * panel_size + widened;
    for (int64_t walker = 0; walker < call->batch; walker++)
        for (int spin = 0; spin < 2 && blocks[spin].rows > 0; spin++) {
            const be_block r = blocks[spin];
            const be_block a = blocks[2 + spin];
            if (blocks[4].rows > 0)
                take_factors(&work, &BE_AT(double, blocks[4], 0, 0, spin), memory + 2 * panel_size);
            fill_diagonals(call, walker, spin, diagonals);
            for (int64_t first = 0; first < vectors; first += width) {
                work.count = be_min(width, vectors - first);
                for (int i = 0; i < 2; i++)
                    work.spare[i] =
                        (panel){memory + i * panel_size, work.by_rows ? work.count : sites};
                const panel to = {&BE_AT(be_number, r, walker, 0, first),
                                  work.by_rows ? r.row_step : r.column_step};
                const panel from = {&BE_AT(be_number, a, walker, 0, first),
                                    work.by_rows ? a.row_step : a.column_step};
                propagate_panel(&work, to, from, diagonals, be_max(slices, 1),
                                slices > 0 && (call->options & BE_REVERSED));
            }
        }
    free(memory);
    return BE_OK;
}
