/* The Green's functions as measurements want them. */
#include "base/numbers.h"
#include "dqmc/engine/batch.h"

#include <stdlib.h>

static void add_to_diagonal(const be_walkers *walkers, int64_t batch, be_block matrix, int unit)
{
    const be_block diagonal = be_diagonal_of(matrix);
    const be_block units =
        be_part(walkers->units, walkers->number_bytes, 0, unit < 0, diagonal.rows, 1);
    be_combine(walkers, batch, BE_ADD, 1, 1, (const be_block[]){diagonal, diagonal, units});
}

/* Brings a Green's function into the model's Trotter scheme. A spin that is not computed gets the
 * other spin's matrix. */
static void show(const be_walkers *walkers, int kind, be_block green, be_block spins[BE_SPINS])
{
    if (walkers->is_symmetric) {
        be_to_symmetric_scheme(walkers, walkers->symmetrised[kind], green);
        green = walkers->symmetrised[kind];
    }
    for (int spin = 0; spin < BE_SPINS; spin++)
        spins[spin] = be_spin_of(walkers, green, spin % walkers->spins);
}

/* `reversed` is spin up's matrix for the other order of the times.
 *
 * For U < 0, B down is the conjugate of B up. For U > 0 it is P inverse(B up)* P, with * the
 * adjoint. Then spin down has I - P G* P at equal times, and -P G(0, l)* P for its G(l, 0). */
static void derive_down(const be_walkers *walkers, int kind, be_block reversed,
                        be_block spins[BE_SPINS])
{
    if (!be_derives_spin_down(walkers))
        return;
    const be_block down = spins[BE_SPIN_DOWN] = walkers->mirrored[kind];
    if (!walkers->is_mirrored) {
        be_combine(walkers, walkers->count, BE_SCALE, 1, -1,
                   (const be_block[]){down, spins[BE_SPIN_UP]});
        return;
    }
    be_combine(walkers, walkers->count, BE_TIMES, 1, -1,
               (const be_block[]){down, be_transposed(reversed), walkers->mirror});
    if (kind == BE_EQUAL || kind == BE_AT_ORIGIN)
        add_to_diagonal(walkers, walkers->count, down, 1);
}

static be_greens show_equal_time(const be_walkers *walkers, be_block g, int slice)
{
    be_greens greens = {.type = walkers->type,
                        .count = walkers->count,
                        .slice = slice,
                        .share = 1,
                        .weights = walkers->weights};
    show(walkers, BE_EQUAL, g, greens.equal);
    derive_down(walkers, BE_EQUAL, greens.equal[BE_SPIN_UP], greens.equal);
    return greens;
}

/* The bridge link's random numbers for G at that slice. The negative slice keeps them apart from
 * those of the global moves. */
static be_draw bridge_draw(const be_walkers *walkers, int slice)
{
    return (be_draw){walkers->settings.seed, walkers->state.sweeps, (int32_t)walkers->first,
                     slice > 0 ? slice - 1 - walkers->slices : -1, 0};
}

/* Fills in the weights, and leaves the G that they go with in `other_g`. */
static void bridge(const be_walkers *walkers, be_block g, int slice)
{
    const be_draw draw = bridge_draw(walkers, slice);
    const be_block blocks[] = {be_spin_of(walkers, walkers->other_g, 0),
                               be_spin_of(walkers, walkers->other_g, 1),
                               be_spin_of(walkers, g, 0),
                               be_spin_of(walkers, g, 1),
                               walkers->growth,
                               walkers->fields,
                               be_by_walker(walkers, walkers->determinant),
                               walkers->weights};
    be_run(walkers, be_kernel_sweep_bridge,
           walkers->options | (walkers->settings.has_bridge_link ? BE_BRIDGED : 0), walkers->count,
           blocks, &draw);
}

/* Makes the bridge link's flip for the start of the window in the fields, or undoes it. */
static void flip_bridged_field(const be_walkers *walkers)
{
    const be_draw draw = bridge_draw(walkers, walkers->projection);
    const be_block blocks[be_blocks_of_sweep_global] = {
        be_part(walkers->fields, 1, 0, walkers->slices + draw.slice, walkers->sites, 1)};
    if (walkers->settings.has_bridge_link)
        be_run(walkers, be_kernel_sweep_global, BE_BRIDGED, walkers->count, blocks, &draw);
}

be_greens be_show_equal_time(const be_walkers *walkers, be_block g, int slice)
{
    bridge(walkers, g, slice);
    return show_equal_time(walkers, walkers->other_g, slice);
}

be_status be_walkers_equal_time(be_walkers *walkers, be_greens *greens, be_error *error)
{
    be_make_current(walkers);
    *greens = be_show_equal_time(walkers, walkers->g, 0);
    return be_processor_status(walkers->processor, error);
}

static void step_unequal(const be_walkers *walkers, int slice)
{
    const be_range one = {slice, 1};
    const be_block forward = walkers->unequal[BE_FORWARD];
    const be_block backward = be_transposed(walkers->unequal[BE_BACKWARD]);
    be_wrap(walkers, BE_HOPPING, one);
    be_propagate(walkers, BE_TIMES_B, forward, forward, one);
    be_propagate(walkers, BE_OVER_B_TRANSPOSED, backward, backward, one);
}

static void show_slice(const be_walkers *walkers, int slice, const be_block at_origin[BE_SPINS],
                       const be_observer *observer)
{
    be_greens greens = show_equal_time(walkers, walkers->g, slice);
    show(walkers, BE_FORWARD, walkers->unequal[BE_FORWARD], greens.forward);
    show(walkers, BE_BACKWARD, walkers->unequal[BE_BACKWARD], greens.backward);
    derive_down(walkers, BE_FORWARD, greens.backward[BE_SPIN_UP], greens.forward);
    derive_down(walkers, BE_BACKWARD, greens.forward[BE_SPIN_UP], greens.backward);
    for (int spin = 0; spin < BE_SPINS; spin++)
        greens.at_origin[spin] = at_origin[spin];
    observer->see(observer->context, &greens);
}

/* Both of these functions leave `g` at the start of the window, after the bridge link's flip, and
 * leave the stack ready to go up from there. They return the window's first stretch. */
static int open_whole_circle(be_walkers *walkers, int interval)
{
    be_make_current(walkers);
    bridge(walkers, walkers->g, 0);
    flip_bridged_field(walkers);
    be_rebuild(walkers, interval, false);
    return 0;
}

static int open_window(be_walkers *walkers, int interval)
{
    be_rebuild(walkers, interval, false);
    if (be_processor_status(walkers->processor, NULL) != BE_OK)
        return 0;
    int below = 0;
    while (be_stretch(walkers, interval, below + 1).first < walkers->projection)
        be_pass_stretch(walkers, interval, below++);
    be_preview(walkers, interval, below);
    bridge(walkers, walkers->g, walkers->projection);
    flip_bridged_field(walkers);
    be_recompute(walkers, interval, below, true, (be_block){0});
    return below + 1;
}

/* In a projector G is idempotent. So G(l, 0) = G(l, l) G(l, 0) and G(0, l) = G(0, l) (I - G(l, l)),
 * which removes the rounding that has grown (Feldbacher and Assaad). */
static void project_unequal(be_walkers *walkers, int interval, int stretch)
{
    const be_block forward = walkers->unequal[BE_FORWARD];
    const be_block backward = walkers->unequal[BE_BACKWARD];
    const int64_t batch = be_matrices(walkers);
    const be_range slices = be_stretch(walkers, interval, stretch);
    step_unequal(walkers, (int)(slices.first + slices.count - 1));
    be_recompute(walkers, interval, stretch, true, (be_block){0});
    const be_block product = walkers->other_g;
    be_processor_multiply(walkers->processor, walkers->type, batch, product, 1, walkers->g, forward,
                          0);
    be_copy_matrices(walkers, forward, product);
    be_processor_multiply(walkers->processor, walkers->type, batch, product, -1, backward,
                          walkers->g, 0);
    be_combine(walkers, batch, BE_ADD, 1, 1, (const be_block[]){backward, backward, product});
}

be_status be_walkers_unequal_time(be_walkers *walkers, const be_observer *observer, be_error *error)
{
    if (!walkers->settings.unequal_times)
        return BE_FAIL(error, BE_ERROR_INPUT, "these walkers have no room for unequal times");
    const int interval = be_unequal_interval(walkers, walkers->state.interval);
    be_processor *processor = walkers->processor;
    be_processor_begin(processor, "unequal times", 0, 0);
    const int theta = walkers->projection;
    const int first = (theta > 0 ? open_window : open_whole_circle)(walkers, interval);
    walkers->is_valid = false;
    for (int kind = BE_FORWARD; kind < BE_GREEN_KINDS; kind++)
        be_copy_matrices(walkers, walkers->unequal[kind], walkers->g);
    add_to_diagonal(walkers, be_matrices(walkers), walkers->unequal[BE_BACKWARD], -1);
    be_block at_origin[BE_SPINS];
    show(walkers, BE_AT_ORIGIN, walkers->unequal[BE_AT_ORIGIN], at_origin);
    derive_down(walkers, BE_AT_ORIGIN, at_origin[BE_SPIN_UP], at_origin);

    const int64_t end = walkers->slices - theta + (theta > 0);
    for (int i = first; be_processor_status(processor, NULL) == BE_OK; i++) {
        const be_range slices = be_stretch(walkers, interval, i);
        if (slices.first >= end)
            break;
        if (i > first)
            (theta > 0 ? project_unequal : be_recompute_unequal)(walkers, interval, i - 1);
        for (int slice = (int)slices.first; slice < be_min(slices.first + slices.count, end);
             slice++) {
            if (slice > slices.first)
                step_unequal(walkers, slice - 1);
            show_slice(walkers, slice - theta, at_origin, observer);
        }
    }
    flip_bridged_field(walkers);
    be_processor_end(processor, "unequal times");
    return be_processor_status(processor, error);
}

/* In absolute value, det(I + B) down = det(I + B) up / det B up. */
static void mirror_summary(const be_walkers *walkers, const int8_t *fields,
                           be_walker_summary *summary)
{
    summary->log_determinant[BE_SPIN_DOWN] -= walkers->mirror_log_determinant;
    for (int slice = 0; slice < walkers->slices; slice++)
        for (int64_t i = 0; i < walkers->sites; i++)
            summary->log_determinant[BE_SPIN_DOWN] -= walkers->lambda[i] * *fields++;
    summary->density = 1;
}

be_status be_walkers_summarise(be_walkers *walkers, be_walker_summary *summaries, be_error *error)
{
    const int64_t sites = walkers->sites;
    const int64_t batch = be_matrices(walkers);
    const int64_t size = walkers->number_bytes;
    const int64_t parts = size / (int64_t)sizeof(double);
    const int64_t field_count = walkers->is_mirrored ? sites * walkers->slices : 0;
    double *diagonals =
        calloc(1, (size_t)(batch * (sites + 2) * size + walkers->count * field_count));
    if (!diagonals)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    double *determinants = diagonals + batch * sites * parts;
    int8_t *fields = (int8_t *)(determinants + 2 * batch * parts);

    be_processor *processor = walkers->processor;
    be_make_current(walkers);
    be_copy_matrices(walkers, walkers->changes, be_diagonal_of(walkers->g));
    be_processor_get(processor, diagonals, walkers->changes.elements, batch * sites * size);
    be_processor_get(processor, determinants, walkers->determinant.elements, 2 * batch * size);
    be_processor_get(processor, fields, walkers->fields.elements, walkers->count * field_count);
    for (int64_t walker = 0; walker < walkers->count; walker++) {
        be_walker_summary *summary = &summaries[walker];
        summary->density = 2;
        for (int spin = 0; spin < BE_SPINS; spin++) {
            const int64_t member = walker * walkers->spins + spin % walkers->spins;
            summary->log_determinant[spin] = determinants[2 * member * parts];
            summary->sign[spin] = determinants[(2 * member + 1) * parts];
            for (int64_t i = 0; i < sites; i++)
                summary->density -= diagonals[(member * sites + i) * parts] / (double)sites;
        }
        if (walkers->is_mirrored)
            mirror_summary(walkers, fields + walker * field_count, summary);
    }
    free(diagonals);
    return be_processor_status(processor, error);
}
