#include "routines/balance.h"

#include <complex.h>
#include <math.h>

void be_begin_balance(be_balance *balance, int64_t n)
{
    balance->first = 0;
    balance->end = n;
    for (int64_t i = 0; i < n; i++) {
        balance->order[i] = (int32_t)i;
        balance->factors[i] = balance->scale[i] = 1;
    }
}

static double complex element_at(const be_balance *balance, be_type type, be_block a, int64_t i,
                                 int64_t j)
{
    return be_value_at(type, a.elements,
                       balance->order[i] * a.row_step + balance->order[j] * a.column_step);
}

/* Adds `change` to the count of each row that has an element in column j, off the diagonal. */
static void count_column(be_balance *balance, be_type type, be_block a, int64_t j, int change)
{
    for (int64_t i = balance->first; i < balance->end; i++)
        if (i != j && element_at(balance, type, a, i, j) != 0)
            balance->counts[balance->order[i]] += change;
}

/* Moves each row that is empty but for its diagonal to the end, or to the start. */
static void isolate_rows(be_balance *balance, be_type type, be_block a, bool to_end)
{
    memset(balance->counts, 0, (size_t)a.rows * sizeof *balance->counts);
    for (int64_t j = balance->first; j < balance->end; j++)
        count_column(balance, type, a, j, 1);
    for (int64_t step = 0;
         balance->end - balance->first > 1 && step < balance->end - balance->first; step++) {
        const int64_t i = to_end ? balance->end - 1 - step : balance->first + step;
        const int32_t row = balance->order[i];
        if (balance->counts[row] > 0)
            continue;
        const int64_t place = to_end ? --balance->end : balance->first++;
        balance->order[i] = balance->order[place];
        balance->order[place] = row;
        balance->scale[place] = (double)(i + 1);
        count_column(balance, type, a, place, -1);
        step = -1;
    }
}

bool be_isolate_eigenvalues(be_balance *balance, be_type type, be_block a)
{
    isolate_rows(balance, type, a, true);
    isolate_rows(balance, type, be_transposed(a), false);
    return balance->end - balance->first < a.rows;
}

double be_balancing_factor(double column_norm, double row_norm)
{
    double factor = 1;
    if (!(column_norm > 0 && row_norm > 0) || isinf(column_norm + row_norm))
        return factor;
    while (column_norm * factor < row_norm / factor / 2)
        factor *= 2;
    while (column_norm * factor / 2 >= row_norm / factor)
        factor /= 2;
    return column_norm * factor + row_norm / factor < 0.95 * (column_norm + row_norm) ? factor : 1;
}

/* Of the balanced matrix; for a row, A comes transposed. */
static double norm_of_line(const be_balance *balance, be_type type, be_block a, int64_t j,
                           bool is_row)
{
    double squares = 0;
    for (int64_t i = balance->first; i < balance->end; i++) {
        const double complex element = element_at(balance, type, a, i, j) *
                                       (is_row ? balance->factors[i] / balance->factors[j]
                                               : balance->factors[j] / balance->factors[i]);
        squares += creal(element) * creal(element) + cimag(element) * cimag(element);
    }
    return sqrt(squares);
}

bool be_equalise_norms(be_balance *balance, be_type type, be_block a)
{
    int sweeps = 0;
    for (bool has_changed = true; has_changed; sweeps++) {
        has_changed = false;
        for (int64_t j = balance->first; j < balance->end; j++) {
            const double factor =
                be_balancing_factor(norm_of_line(balance, type, a, j, false),
                                    norm_of_line(balance, type, be_transposed(a), j, true));
            balance->scale[j] = balance->factors[j] *= factor;
            has_changed |= factor != 1;
        }
    }
    return sweeps > 1;
}
