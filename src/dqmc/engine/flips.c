/* The Metropolis moves.
 *
 * The decisions for some sites need only their square of G. That square changes just as G does, so
 * it is itself cut into smaller ones, down to a size that one kernel decides site by site. What a
 * square has become then says how its flips change the matrix around it, in one product.
 *
 * Now and then G is nearly singular, and huge. A square's errors then reach the next level times
 * the square of that. So whatever is known without cancellation is not made by a sum: a flipped
 * site's row and column are scaled, and a finished square is copied into its place. */
#include "base/numbers.h"
#include "dqmc/engine/batch.h"

typedef struct {
    const be_walkers *walkers;
    int slice;
    be_block accepted;
} slice_job;

static be_draw draw_at(const be_walkers *walkers, int slice, int64_t site)
{
    return (be_draw){walkers->settings.seed, walkers->state.sweeps, (int32_t)walkers->first, slice,
                     (int32_t)site};
}

static be_block square_of(const be_walkers *walkers, be_block matrix, int64_t first, int64_t size)
{
    return be_part(matrix, walkers->number_bytes, first, first, size, size);
}

static void decide(const slice_job *job, be_block to, be_block from, int64_t site)
{
    const be_walkers *walkers = job->walkers;
    const be_draw draw = draw_at(walkers, job->slice, site);
    const be_block blocks[] = {
        be_spin_of(walkers, to, 0),
        be_spin_of(walkers, to, 1),
        be_spin_of(walkers, from, 0),
        be_spin_of(walkers, from, 1),
        be_by_walker(walkers, be_rows_of(walkers, walkers->changes, site, to.rows)),
        be_rows_of(walkers, walkers->growth, site, to.rows),
        be_part(walkers->fields, 1, site, job->slice, to.rows, 1),
        job->accepted};
    be_run(walkers, be_kernel_sweep_decide, walkers->options, walkers->count, blocks, &draw);
}

/* Flips the sites of `g`, which start at `site`, and returns the one of `targets` that holds the
 * result. The GPU cannot update a matrix in place, so it takes the two in turn. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are levels */
static be_block flip_square(const slice_job *job, int level, be_block g, const be_block targets[2],
                            int64_t site)
{
    const be_walkers *walkers = job->walkers;
    const int64_t size = g.rows;
    while (level < BE_LEVELS && walkers->widths[level] >= size)
        level++;
    if (level == BE_LEVELS) {
        decide(job, square_of(walkers, targets[0], 0, size), g, site);
        return square_of(walkers, targets[0], 0, size);
    }
    const int64_t count = be_divide_up(size, walkers->widths[level]);
    const int64_t width = be_round_up(be_divide_up(size, count), 2);
    for (int64_t first = 0; first < size; first += width) {
        const int64_t sites = be_min(width, size - first);
        const be_block square = flip_square(job, level + 1, square_of(walkers, g, first, sites),
                                            walkers->squares[level], site + first);
        const be_block next =
            square_of(walkers, targets[walkers->on_gpu ? first / width % 2 : 0], 0, size);
        const be_block changes = be_rows_of(walkers, walkers->changes, site + first, sites);
        be_run(walkers, be_kernel_sweep_update, 0, be_matrices(walkers),
               (const be_block[]){next, g, square, changes}, &first);
        g = next;
    }
    return g;
}

static be_block tally(const be_walkers *walkers, be_block tallies, int row)
{
    return be_spin_of(walkers, be_tally(tallies, row), 0);
}

void be_flip_slice(be_walkers *walkers, int slice, be_block tallies)
{
    const slice_job job = {walkers, slice, tally(walkers, tallies, BE_TALLY_FLIPS)};
    const be_block g = walkers->g;
    const be_block targets[2] = {walkers->on_gpu ? walkers->other_g : g, g};
    be_begin(walkers, "local moves", 2 * walkers->acceptance,
             2 * (double)be_divide_up(walkers->sites, walkers->widths[0]));
    walkers->g = flip_square(&job, 0, g, targets, 0);
    if (walkers->g.elements != g.elements)
        walkers->other_g = g;
    be_processor_end(walkers->processor, "local moves");
}

/* The GPU is not asked, since the host would have to wait for it. */
static bool may_have_accepted(const be_walkers *walkers, be_block accepted)
{
    const double *counts = walkers->on_gpu ? NULL : accepted.elements;
    for (int64_t i = 0; counts && i < walkers->count; i++)
        if (counts[i * accepted.member_step] > 0)
            return true;
    return walkers->on_gpu;
}

void be_flip_globally(be_walkers *walkers, be_block tallies)
{
    const be_block blocks[] = {walkers->fields, be_by_walker(walkers, walkers->determinant),
                               tally(walkers, tallies, BE_TALLY_GLOBAL_FLIPS),
                               be_by_walker(walkers, walkers->proposed_determinant),
                               walkers->growth};
    be_processor_begin(walkers->processor, "global moves", 0, 0);
    for (int move = 0; move < walkers->settings.global_moves; move++) {
        const be_draw draw = draw_at(walkers, move, 0);
        be_run(walkers, be_kernel_sweep_global, walkers->options, walkers->count, blocks, &draw);
        be_weigh(walkers);
        be_run(walkers, be_kernel_sweep_global, walkers->options | BE_SETTLE, walkers->count,
               blocks, &draw);
    }
    walkers->is_valid = !may_have_accepted(walkers, blocks[2]);
    be_make_current(walkers);
    be_processor_end(walkers->processor, "global moves");
}
