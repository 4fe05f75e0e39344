/* The Green's functions as measurements want them. */
#include "base/numbers.h"
#include "dqmc/engine/batch.h"

#include <stdlib.h>

static void add_to_diagonal(const be_walkers *walkers, int64_t batch, be_block matrix, double value)
{
    const be_block diagonal = be_diagonal_of(matrix);
    be_block ones = walkers->one;
    ones.rows = diagonal.rows;
    be_processor_map(walkers->processor, batch, BE_ADD, 1, value,
                     (const be_block[]){diagonal, diagonal, ones});
}

/* In the model's Trotter scheme. A spin that is not computed is left a copy of the other. */
static void show(const be_walkers *walkers, int kind, be_block green, be_block spins[BE_SPINS])
{
    if (walkers->is_symmetric) {
        be_turn(walkers, walkers->turned[kind], green);
        green = walkers->turned[kind];
    }
    for (int spin = 0; spin < BE_SPINS; spin++)
        spins[spin] = be_spin_of(walkers, green, spin % walkers->spins);
}

/* With B down = P inverse(B up)' P, spin down has I - P G' P at equal times, and -P G(0, l)' P for
 * its G(l, 0). */
static void mirror(const be_walkers *walkers, int kind, be_block up, be_block spins[BE_SPINS])
{
    if (!walkers->is_mirrored)
        return;
    spins[BE_SPIN_DOWN] = walkers->mirrored[kind];
    be_processor_map(walkers->processor, walkers->count, BE_TIMES, 1, 0,
                     (const be_block[]){spins[BE_SPIN_DOWN], be_transposed(up), walkers->mirror});
    if (kind == BE_EQUAL || kind == BE_AT_ORIGIN)
        add_to_diagonal(walkers, walkers->count, spins[BE_SPIN_DOWN], 1);
}

static be_greens show_equal_time(const be_walkers *walkers, int slice)
{
    be_greens greens = {.count = walkers->count, .slice = slice, .signs = walkers->signs};
    be_block signs = be_transposed(be_by_walker(walkers, be_rows_of(walkers->determinant, 1, 1)));
    signs.rows = BE_SPINS;
    signs.row_step *= walkers->spins - 1;
    be_processor_map(walkers->processor, walkers->count, BE_SCALE, 1, 0,
                     (const be_block[]){walkers->signs, signs});
    show(walkers, BE_EQUAL, walkers->g, greens.equal);
    mirror(walkers, BE_EQUAL, greens.equal[BE_SPIN_UP], greens.equal);
    return greens;
}

be_status be_walkers_equal_time(be_walkers *walkers, be_greens *greens, be_error *error)
{
    be_make_current(walkers);
    *greens = show_equal_time(walkers, 0);
    return be_processor_status(walkers->processor, error);
}

static void step_unequal(const be_walkers *walkers, int slice)
{
    const be_range one = {slice, 1};
    const be_block forward = walkers->unequal[BE_FORWARD];
    const be_block backward = be_transposed(walkers->unequal[BE_BACKWARD]);
    be_wrap(walkers, true, one);
    be_propagate(walkers, BE_TIMES_B, forward, forward, one);
    be_propagate(walkers, BE_OVER_B_TURNED, backward, backward, one);
}

static void show_slice(const be_walkers *walkers, int slice, const be_block at_origin[BE_SPINS],
                       const be_observer *observer)
{
    be_greens greens = show_equal_time(walkers, slice);
    show(walkers, BE_FORWARD, walkers->unequal[BE_FORWARD], greens.forward);
    show(walkers, BE_BACKWARD, walkers->unequal[BE_BACKWARD], greens.backward);
    mirror(walkers, BE_FORWARD, greens.backward[BE_SPIN_UP], greens.forward);
    mirror(walkers, BE_BACKWARD, greens.forward[BE_SPIN_UP], greens.backward);
    for (int spin = 0; spin < BE_SPINS; spin++)
        greens.at_origin[spin] = at_origin[spin];
    observer->see(observer->context, &greens);
}

be_status be_walkers_unequal_time(be_walkers *walkers, const be_observer *observer, be_error *error)
{
    if (!walkers->settings.unequal_times)
        return BE_FAIL(error, BE_ERROR_INPUT, "these walkers have no room for unequal times");
    /* Here wrapped matrices are measured, and not just used to decide, so they get half as far. */
    const int interval =
        (int)be_min(walkers->state.interval, be_divide_up(walkers->settings.longest_product, 2));
    be_processor *processor = walkers->processor;
    be_processor_begin(processor, "unequal times", 0, 0);
    walkers->is_current = false;
    be_rebuild(walkers, interval, false);
    for (int kind = BE_FORWARD; kind < BE_GREEN_KINDS; kind++)
        be_copy_matrices(walkers, walkers->unequal[kind], walkers->g);
    add_to_diagonal(walkers, be_matrices(walkers), walkers->unequal[BE_BACKWARD], -1);
    be_block at_origin[BE_SPINS];
    show(walkers, BE_AT_ORIGIN, walkers->unequal[BE_AT_ORIGIN], at_origin);
    mirror(walkers, BE_AT_ORIGIN, at_origin[BE_SPIN_UP], at_origin);

    const int count = be_stretch_count(walkers->slices, interval);
    for (int i = 0; i < count && be_processor_status(processor, NULL) == BE_OK; i++) {
        const be_range slices = be_stretch(walkers->slices, interval, i);
        if (i > 0)
            be_recompute_unequal(walkers, interval, i - 1);
        for (int slice = (int)slices.first; slice < slices.first + slices.count; slice++) {
            if (slice > slices.first)
                step_unequal(walkers, slice - 1);
            show_slice(walkers, slice, at_origin, observer);
        }
    }
    be_processor_end(processor, "unequal times");
    return be_processor_status(processor, error);
}

/* det(I + B) down = det(I + B) up / det B up. */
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
    const int64_t size = sizeof(double);
    const int64_t field_count = walkers->is_mirrored ? sites * walkers->slices : 0;
    double *diagonals =
        calloc(1, (size_t)(batch * (sites + 2) * size + walkers->count * field_count));
    if (!diagonals)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    double *determinants = diagonals + batch * sites;
    int8_t *fields = (int8_t *)(determinants + 2 * batch);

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
            summary->log_determinant[spin] = determinants[2 * member];
            summary->sign[spin] = determinants[2 * member + 1];
            for (int64_t i = 0; i < sites; i++)
                summary->density -= diagonals[member * sites + i] / (double)sites;
        }
        if (walkers->is_mirrored)
            mirror_summary(walkers, fields + walker * field_count, summary);
    }
    free(diagonals);
    return be_processor_status(processor, error);
}
