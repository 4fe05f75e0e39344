/* The Metropolis moves, with submatrix updates.
 *
 * The decisions for a block of sites need only the square submatrix of G at those sites. That
 * square changes by the same rule as G, so it is itself cut into smaller squares, down to a size
 * that one kernel decides site by site. The accepted flips of a square are then applied to the
 * matrix around it in one product. The GPU delays that update for a few squares, and meanwhile
 * brings only the next square's columns, its panel, up to date.
 *
 * Now and then G is nearly singular, and its entries are huge. The rounding errors of a square then
 * reach the next level multiplied by the square of those entries. So a value that is known without
 * cancellation is never computed as a sum: a flipped site's row and column are scaled, and a
 * finished square is copied into its place. */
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

static be_block columns_of(const be_walkers *walkers, be_block matrix, int64_t first, int64_t count)
{
    return be_part(matrix, walkers->number_bytes, 0, first, matrix.rows, count);
}

/* The squares of `g` that are decided, but whose flips `g` still lacks. */
typedef struct {
    be_block g;
    int64_t site; /* where `g` starts on the lattice */
    be_block squares;
    be_range sites; /* in `g` */
} delayed_flips;

/* `result` becomes the columns of the updated matrix from `first_column` on. */
static void update(const be_walkers *walkers, const delayed_flips *flips, be_block result,
                   int64_t first_column)
{
    const be_range sites = flips->sites;
    const int64_t width = be_min(flips->squares.rows, sites.count);
    const be_block blocks[] = {
        result, flips->g,
        sites.count > width ? columns_of(walkers, walkers->panels, 0, sites.count - width)
                            : (be_block){0},
        be_part(flips->squares, walkers->number_bytes, 0, 0, width, sites.count),
        be_rows_of(walkers, walkers->changes, flips->site + sites.first, sites.count)};
    be_run(walkers, be_kernel_sweep_update, 0, be_matrices(walkers), blocks,
           &(be_update_place){(int32_t)sites.first, (int32_t)first_column});
}

/* The next `count` columns, with the delayed flips. */
static be_block next_panel(const be_walkers *walkers, const delayed_flips *flips, int64_t count)
{
    const be_range sites = flips->sites;
    if (sites.count == 0)
        return columns_of(walkers, flips->g, sites.first, count);
    const be_block panel =
        columns_of(walkers, walkers->panels, sites.count - flips->squares.rows, count);
    update(walkers, flips, panel, sites.first + sites.count);
    return panel;
}

/* Flips the sites of `g`, which start at `site`, and returns the block that holds the result. That
 * is `target`, except on the GPU, which cannot update in place, and takes the two in turn. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are levels */
static be_block flip_square(const slice_job *job, int level, be_block g, be_block target,
                            int64_t site)
{
    const be_walkers *walkers = job->walkers;
    const int64_t size = g.rows;
    while (level < BE_LEVELS && walkers->widths[level] >= size)
        level++;
    if (level == BE_LEVELS) {
        decide(job, target, g, site);
        return target;
    }
    const int64_t count = be_divide_up(size, walkers->widths[level]);
    const int64_t width =
        walkers->on_gpu ? walkers->widths[level] : be_round_up(be_divide_up(size, count), 2);
    const be_block squares = be_rows_of(walkers, walkers->squares[level], 0, width);
    delayed_flips flips = {g, site, squares, {0, 0}};
    for (int64_t first = 0; first < size; first += width) {
        const int64_t sites = be_min(width, size - first);
        const be_block panel = next_panel(walkers, &flips, sites);
        flip_square(job, level + 1, be_rows_of(walkers, panel, first, sites),
                    be_part(squares, walkers->number_bytes, 0, flips.sites.count, sites, sites),
                    site + first);
        flips.sites.count += sites;
        if (flips.sites.count < walkers->delay * width && first + sites < size)
            continue;
        update(walkers, &flips, target, 0);
        const be_block spare = walkers->on_gpu ? flips.g : target;
        flips = (delayed_flips){target, site, squares, {first + sites, 0}};
        target = spare;
    }
    return flips.g;
}

bool be_can_delay(const be_walkers *walkers)
{
    const int64_t width = walkers->widths[0];
    const int64_t sites = walkers->delay * width;
    const be_block g = be_packed(NULL, sites, sites);
    const be_call call = {.type = walkers->type,
                          .operands = {g, g, be_packed(NULL, sites, sites - width),
                                       be_packed(NULL, width, sites), be_packed(NULL, sites, 1)},
                          .parameters = &(be_update_place){0}};
    return be_processor_can_run(walkers->processor, be_kernel_sweep_update, &call);
}

static be_block tally(const be_walkers *walkers, be_block tallies, int row)
{
    return be_spin_of(walkers, be_tally(tallies, row), 0);
}

void be_flip_slice(be_walkers *walkers, int slice, be_block tallies)
{
    const slice_job job = {walkers, slice, tally(walkers, tallies, BE_TALLY_FLIPS)};
    const be_block g = walkers->g;
    be_begin(walkers, "local moves", 2 * walkers->acceptance,
             2 * (double)be_divide_up(walkers->sites, walkers->delay * walkers->widths[0]));
    walkers->g = flip_square(&job, 0, g, walkers->on_gpu ? walkers->other_g : g, 0);
    if (walkers->g.elements != g.elements)
        walkers->other_g = g;
    be_processor_end(walkers->processor, "local moves");
}

/* On the GPU the answer is always yes, since reading the counts would make the host wait. */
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
