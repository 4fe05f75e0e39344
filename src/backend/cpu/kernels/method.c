/* The plain reference for the kernels that methods use. */
#include "backend/cpu/kernels/kernels.h"
#include "routines/probe.h"

#include <complex.h>
#include <math.h>

static double complex get(be_type type, be_block a, int64_t i, int64_t j)
{
    return be_value_at(type, a.elements, i * a.row_step + j * a.column_step);
}

static void set(be_type type, be_block a, int64_t i, int64_t j, double complex value)
{
    const int64_t size = be_element_bytes(type);
    const be_scalar scalar = be_scalar_make(type, creal(value), cimag(value));
    memcpy(be_part(a, size, i, j, 1, 1).elements, &scalar, (size_t)size);
}

static double factor_in(be_block factors, int64_t i)
{
    return factors.elements ? ((const double *)factors.elements)[i] : 1;
}

static int64_t place_in(be_block order, int64_t i)
{
    return order.elements ? ((const int32_t *)order.elements)[i] : i;
}

static double complex term_of(const be_call *call, int64_t i, int64_t j)
{
    const be_block *operands = call->operands;
    if (i == j && call->options & BE_PART_ONES)
        return 1;
    if (call->options & BE_PART_RANDOM)
        return be_probe_number(i + j * operands[0].rows);
    const double complex x =
        get(call->type, operands[1], place_in(operands[4], i), place_in(operands[5], j));
    return call->options & BE_PART_MODULI                    ? cabs(x)
           : i == j && call->options & BE_PART_REAL_DIAGONAL ? creal(x)
           : call->options & BE_PART_CONJUGATED              ? conj(x)
                                                             : x;
}

be_status be_cpu_rearrange(const be_call *call, be_error *error)
{
    (void)error;
    const be_block r = call->operands[0];
    for (int64_t j = 0; j < r.columns; j++)
        for (int64_t i = 0; i < r.rows; i++) {
            const bool counts = call->options & be_parts_at(i, j);
            if (!counts && call->options & BE_REST_STAYS)
                continue;
            const double factor =
                call->alpha[0] * factor_in(call->operands[2], i) * factor_in(call->operands[3], j);
            const double complex term = counts ? factor * term_of(call, i, j) : 0;
            set(call->type, r, i, j,
                call->beta[0] == 0 ? term : term + call->beta[0] * get(call->type, r, i, j));
        }
    return BE_OK;
}

static void normalise(be_type type, be_block v, int64_t j, bool is_pair)
{
    double squares = 0;
    double complex largest = 0;
    int64_t place = 0;
    for (int64_t i = 0; i < v.rows; i++) {
        const double complex x = get(type, v, i, j) + (is_pair ? I * get(type, v, i, j + 1) : 0);
        squares += creal(x * conj(x));
        if (cabs(x) > cabs(largest)) {
            largest = x;
            place = i;
        }
    }
    const double complex turn = cimag(largest) == 0 ? 1 : conj(largest) / cabs(largest);
    for (int64_t i = 0; i < v.rows; i++) {
        double complex x = get(type, v, i, j) + (is_pair ? I * get(type, v, i, j + 1) : 0);
        x *= turn / sqrt(squares);
        set(type, v, i, j, i == place || is_pair ? creal(x) : x);
        if (is_pair)
            set(type, v, i, j + 1, i == place ? 0 : cimag(x));
    }
}

be_status be_cpu_normalise(const be_call *call, be_error *error)
{
    (void)error;
    const be_block v = call->operands[0];
    for (int64_t j = 0; j < v.columns; j++) {
        const double wi =
            be_is_complex(call->type) ? 0 : creal(get(call->type, call->operands[1], j, 0));
        if (wi >= 0)
            normalise(call->type, v, j, wi > 0);
    }
    return BE_OK;
}
