/* The simulated device's wrong results, which come with info = 0. */
#include "support/sim_parts.h"

#include "base/numbers.h"

#include <complex.h>
#include <math.h>

typedef struct {
    be_type type;
    char *elements;
    int64_t leading;
    int64_t rows, columns;
    be_matrix_part written;
} array;

static double complex get(array a, int64_t i, int64_t j)
{
    return be_value_at(a.type, a.elements, i + j * a.leading);
}

static void set(array a, int64_t i, int64_t j, double complex value)
{
    const int64_t size = be_element_bytes(a.type);
    const be_scalar scalar = be_scalar_make(a.type, creal(value), cimag(value));
    memcpy(a.elements + (i + j * a.leading) * size, &scalar, (size_t)size);
}

static array matrix_of(const be_call *call, int matrix)
{
    const be_block block = call->operands[matrix];
    return (array){call->type, block.elements, block.column_step,
                   block.rows, block.columns,  call->written[matrix]};
}

static bool has_values(const be_call *call)
{
    return call->jobz || call->jobu || call->jobvr;
}

/* tau or the values, as a row. */
static array vector_of(const be_call *call)
{
    return (array){call->jobz || call->jobu ? be_real_type(call->type) : call->type,
                   call->tau.elements,
                   1,
                   1,
                   call->tau.rows,
                   BE_WHOLE};
}

static int64_t draw(uint64_t *state, int64_t count)
{
    be_random(state);
    return (int64_t)(be_random(state) * (double)count);
}

/* One of the matrices that the call writes, or else its values. */
static array draw_result(const be_call *call, uint64_t *state)
{
    const array a = matrix_of(call, 0);
    const array b = matrix_of(call, call->written[2] ? 2 : 1);
    if (!a.written && !b.written)
        return vector_of(call);
    return !a.written || (b.written && draw(state, 2)) ? b : a;
}

/* Adds `share` of the largest element of a column to one of them. */
static bool shift_element(array a, double share, uint64_t *state)
{
    if (!a.written)
        return false;
    const int64_t j = draw(state, a.columns);
    const int64_t first = a.written == BE_LOWER_PART ? j : 0;
    const int64_t end = a.written == BE_UPPER_PART ? j + 1 : a.rows;
    double largest = 0;
    for (int64_t i = first; i < end; i++)
        largest = fmax(largest, cabs(get(a, i, j)));
    const int64_t i = first + draw(state, end - first);
    set(a, i, j, get(a, i, j) + share * (largest > 0 ? largest : 1));
    return true;
}

static bool spoil_vector(const be_call *call, double share, uint64_t *state)
{
    if (has_values(call) || call->routine == BE_GEQRF)
        return shift_element(vector_of(call), share, state);
    if (call->routine != BE_GETRF && call->routine != BE_GESV)
        return false;
    /* It may come to name no row. */
    ((int32_t *)call->ipiv.elements)[draw(state, call->ipiv.rows)] += draw(state, 2) ? 1 : 1 << 30;
    return true;
}

static void swap_end_columns(array a)
{
    for (int64_t i = 0; a.written && i < a.rows; i++) {
        const double complex first = get(a, i, 0);
        set(a, i, 0, get(a, i, a.columns - 1));
        set(a, i, a.columns - 1, first);
    }
}

/* Of a square matrix, with the smaller of the last two candidates as a pivot. */
static void pivot_badly(array a, int32_t *pivots)
{
    const int64_t last = a.rows - 1;
    const int64_t step = last - 1;
    const double complex multiplier = get(a, last, step);
    const double complex corner = get(a, last, last);
    for (int64_t j = 0; j < step; j++) {
        const double complex upper = get(a, step, j);
        set(a, step, j, get(a, last, j));
        set(a, last, j, upper);
    }
    set(a, step, step, multiplier * get(a, step, step));
    set(a, step, last, multiplier * get(a, step, last) + corner);
    set(a, last, step, 1 / multiplier);
    set(a, last, last, -corner / multiplier);
    pivots[step] = (int32_t)(step + last + 2 - pivots[step]);
}

static bool put_lower_conjugate_first(const be_call *call)
{
    const array wi = {call->type, call->wi.elements, 1, 1, call->n, BE_WHOLE};
    const array v = matrix_of(call, 2);
    for (int64_t j = 0; j < call->n; j++) {
        if (get(wi, 0, j) == 0)
            continue;
        set(wi, 0, j, -get(wi, 0, j));
        set(wi, 0, j + 1, -get(wi, 0, j + 1));
        for (int64_t i = 0; i < call->n; i++)
            set(v, i, j + 1, -get(v, i, j + 1));
        return true;
    }
    return false;
}

static bool break_convention(const be_call *call)
{
    const array a = matrix_of(call, 0);
    const int64_t last = call->n - 1;
    if (last == 0 || a.rows != call->n)
        return false;
    if (call->jobvr && !be_is_complex(call->type)) {
        return put_lower_conjugate_first(call);
    }
    if (call->jobz || call->jobu) {
        swap_end_columns(vector_of(call));
        swap_end_columns(a);
    } else if (call->routine == BE_GETRF || call->routine == BE_GESV) {
        pivot_badly(a, call->ipiv.elements);
    } else if (call->routine == BE_POTRF || call->routine == BE_POSV) {
        set(a, last, last, -get(a, last, last));
    } else if (call->routine == BE_GEQRF && be_is_complex(call->type)) {
        set(a, last, last, -get(a, last, last));
        set(vector_of(call), 0, last, 2 - get(vector_of(call), 0, last));
    } else {
        return false;
    }
    return true;
}

static bool repeat_column(array a)
{
    if (a.written != BE_WHOLE || a.columns < 2)
        return false;
    for (int64_t i = 0; i < a.rows; i++)
        set(a, i, 1, get(a, i, 0));
    return true;
}

static bool spoil(const be_call *call, be_sim_wrong kind, uint64_t state)
{
    const double share = be_is_double(call->type) ? 0x1p-30 : 0x1p-4;
    switch (kind) {
    case BE_SIM_RIGHT:
    case BE_SIM_WRONG_COUNT:
        break;
    case BE_SIM_ELEMENT_OFF:
        return shift_element(draw_result(call, &state), share, &state);
    case BE_SIM_ELEMENT_NAN:
        return shift_element(draw_result(call, &state), NAN, &state);
    case BE_SIM_VECTOR_OFF:
        return spoil_vector(call, share, &state);
    case BE_SIM_OTHER_CONVENTION:
        return break_convention(call);
    case BE_SIM_COLUMN_REPEATED:
        return repeat_column(draw_result(call, &state));
    }
    return false;
}

void sim_spoil_result(const be_call *call)
{
    const be_sim_settings *settings = &be_sim_controls.settings;
    _Atomic int64_t *count = &be_sim_controls.counters.wrong_results;
    if (be_routines[call->routine].interface == BE_LAPACK &&
        (++be_sim_controls.counters.solutions == settings->wrong_at || !settings->wrong_at) &&
        *(const int32_t *)call->info.elements == 0 &&
        spoil(call, settings->wrong,
              settings->seed + (uint64_t)be_sim_controls.counters.operations)) {
        ++*count;
        sim_log("wrong");
    }
}
