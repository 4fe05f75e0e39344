/* Products with slices. */
#include "dqmc/engine/batch.h"

#include <math.h>

/* Beside the kernel's options. Only a dense exponential can differ from its transpose. */
enum { TRANSPOSED_HOPPING = 1 << 16 };

/* One call of the kernel: the fields' diagonals, and perhaps a hopping that is not dense. */
static void run_kernel(const be_walkers *walkers, bool hops, be_step step, int options,
                       double alpha, be_block to, be_block from, be_range slices)
{
    be_block factors = be_from_member(walkers->factors, sizeof(double), step);
    factors.member_step = 0;
    const be_block blocks[] = {
        be_spin_of(walkers, to, 0),
        be_spin_of(walkers, to, 1),
        be_spin_of(walkers, from, 0),
        be_spin_of(walkers, from, 1),
        hops ? factors : (be_block){0},
        walkers->growth,
        be_part(walkers->fields, 1, 0, slices.first, walkers->sites, slices.count)};
    be_processor_run_own(walkers->processor, be_kernel_sweep_propagate,
                         &(be_call){.type = walkers->type,
                                    .options = (options & ~TRANSPOSED_HOPPING) | walkers->options,
                                    .batch = walkers->count,
                                    .alpha = {alpha},
                                    .parameters = &walkers->hopping.shape},
                         blocks);
}

static void multiply_dense(const be_walkers *walkers, be_step step, int options, be_block to,
                           be_block from)
{
    const int64_t n = walkers->sites;
    const bool are_alike = walkers->hopping.spins == 1;
    const bool is_transposed = (options & TRANSPOSED_HOPPING) && walkers->hopping.is_complex;
    for (int spin = 0; spin < walkers->hopping.spins; spin++) {
        const be_block hopping = {&BE_AT(double, walkers->factors, step, 0, spin), n, n, 1, n, 0};
        be_processor_multiply(walkers->processor, walkers->type,
                              are_alike ? be_matrices(walkers) : walkers->count,
                              are_alike ? to : be_spin_of(walkers, to, spin), 1,
                              is_transposed ? be_transposed(hopping) : hopping,
                              are_alike ? from : be_spin_of(walkers, from, spin), 0);
    }
}

static void apply(const be_walkers *walkers, be_step step, int options, double alpha, be_block to,
                  be_block from, be_range slices)
{
    if (walkers->hopping.shape.nx) {
        run_kernel(walkers, true, step, options, alpha, to, from, slices);
        return;
    }
    const be_block spare =
        be_part(to.row_step == 1 ? walkers->dense_spare : be_transposed(walkers->dense_spare),
                walkers->number_bytes, 0, 0, to.rows, to.columns);
    for (int64_t i = 0; i == 0 || i < slices.count; i++, from = to) {
        if (options & BE_REVERSED) {
            const be_range slice = {slices.first + slices.count - 1 - i, 1};
            run_kernel(walkers, false, step, options, alpha, spare, from, slice);
            multiply_dense(walkers, step, options, to, spare);
        } else {
            multiply_dense(walkers, step, options, spare, from);
            run_kernel(walkers, false, step, options, alpha, to, spare,
                       (be_range){slices.first + i, slices.count > 0});
        }
    }
}

static void take_steps(const be_walkers *walkers, int options, be_block to, be_block from,
                       be_range slices)
{
    const bool is_inverse = options & BE_INVERSE_FIELDS;
    const double shift = walkers->dtau * walkers->state.mu_shift;
    apply(walkers, is_inverse ? BE_STEP_BACK : BE_STEP, options, exp(is_inverse ? -shift : shift),
          to, from, slices);
}

void be_propagate(const be_walkers *walkers, be_propagation how, be_block to, be_block from,
                  be_range slices)
{
    static const int options[] = {[BE_TIMES_B] = 0,
                                  [BE_TIMES_B_TRANSPOSED] = BE_REVERSED | TRANSPOSED_HOPPING,
                                  [BE_OVER_B_TRANSPOSED] = BE_INVERSE_FIELDS | TRANSPOSED_HOPPING};
    take_steps(walkers, options[how], to, from, slices);
}

double be_propagation_cubes(const be_walkers *walkers)
{
    const be_kronecker shape = walkers->hopping.shape;
    /* These factors are real, which halves the flops on complex numbers. */
    return shape.nx ? (walkers->type == BE_DOUBLE ? 2.0 : 1.0) * (shape.nx + shape.ny) *
                          (1 + shape.has_spectrum) / (double)walkers->sites
                    : 2;
}

void be_wrap(const be_walkers *walkers, be_wrapping how, be_range slice)
{
    const bool hops = how != BE_NO_HOPPING;
    const be_block g = walkers->g;
    const be_block by_rows = be_transposed(g);
    be_begin(walkers, "wrap", hops ? 2 * be_propagation_cubes(walkers) : 0, 4);
    if (hops) {
        const int on_left = how == BE_HOPPING ? 0 : TRANSPOSED_HOPPING;
        take_steps(walkers, on_left, g, g, slice);
        take_steps(walkers, (on_left ^ TRANSPOSED_HOPPING) | BE_INVERSE_FIELDS, by_rows, by_rows,
                   slice);
    } else {
        run_kernel(walkers, false, BE_STEP, 0, 1, g, g, slice);
        run_kernel(walkers, false, BE_STEP, BE_INVERSE_FIELDS, 1, by_rows, by_rows, slice);
    }
    be_processor_end(walkers->processor, "wrap");
}

void be_transpose_g(be_walkers *walkers)
{
    const be_block g = walkers->g;
    be_begin(walkers, "wrap", 0, 2);
    be_copy_matrices(walkers, walkers->other_g, be_transposed(g));
    be_processor_end(walkers->processor, "wrap");
    walkers->g = walkers->other_g;
    walkers->other_g = g;
}

void be_to_symmetric_scheme(const be_walkers *walkers, be_block to, be_block from)
{
    const be_range none = {0, 0};
    apply(walkers, BE_HALF_STEP, 0, 1, to, from, none);
    apply(walkers, BE_HALF_STEP_BACK, TRANSPOSED_HOPPING, 1, be_transposed(to), be_transposed(to),
          none);
}
