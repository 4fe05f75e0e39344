/* In an open shell, the particles fill only some states of their last level. The trial state takes
 * the states that an infinitesimal perturbation lowers most. The perturbation is random, so that no
 * symmetry of the lattice makes the trial state orthogonal to the ground state. In a chiral model
 * the perturbation only joins the two sublattices, which keeps half filling free of a sign
 * problem. */
#include "dqmc/engine/trial.h"

#include "base/numbers.h"
#include "dqmc/engine/walkers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Levels that are closer than this fraction of the band width count as degenerate. */
static const double least_gap = 1e-8;

static be_range shell_of(const be_spectrum *spectrum, int64_t last_filled)
{
    const double *levels = spectrum->levels;
    const int64_t n = spectrum->states.rows;
    const double gap = least_gap * (levels[n - 1] - levels[0]);
    int64_t first = last_filled;
    int64_t end = last_filled + 1;
    while (first > 0 && levels[first] - levels[first - 1] <= gap)
        first--;
    while (end < n && levels[end] - levels[end - 1] <= gap)
        end++;
    return (be_range){first, end - first};
}

/* Checkpoints resume with the same trial state, so these numbers must never change. */
static void fill_perturbation(const be_hubbard *model, int64_t parts, double *matrix)
{
    const int64_t n = model->sites;
    const bool is_chiral = be_is_chiral(model);
    uint64_t state = 1;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= j; i++)
            if (!is_chiral || model->sides[i] != model->sides[j])
                matrix[parts * (i + n * j)] = matrix[parts * (j + n * i)] =
                    2 * be_random(&state) - 1;
}

static be_status split_shell(const be_hubbard *model, const be_spectrum *spectrum, be_range shell,
                             be_error *error)
{
    const be_type type = spectrum->type;
    const int64_t n = model->sites;
    const int64_t parts = spectrum->parts;
    const int64_t size = shell.count;
    double *memory =
        calloc((size_t)(parts * (n * n + n * size + size * size) + size), sizeof *memory);
    if (!memory)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    const be_block states =
        be_part(spectrum->states, be_element_bytes(type), 0, shell.first, n, size);
    const be_block images = be_packed(memory + parts * n * n, n, size);
    const be_block within = be_packed(memory + parts * n * (n + size), size, size);
    fill_perturbation(model, parts, memory);
    be_host_multiply(type, images, be_packed(memory, n, n), states, 0);
    be_host_multiply(type, within, be_transposed(states), images, BE_CONJUGATE_A);
    const be_status status =
        be_diagonalise(type, within, (double *)within.elements + parts * size * size, error);
    be_host_multiply(type, images, states, within, 0);
    memcpy(states.elements, images.elements, (size_t)(parts * n * size) * sizeof *memory);
    free(memory);
    return status;
}

be_status be_choose_trial_state(const be_hubbard *model, int spin, be_spectrum *spectrum,
                                be_error *error)
{
    const int particles = model->particles[spin];
    const be_status status = be_find_spectrum(model, spin, spectrum, error);
    if (status != BE_OK || particles == 0)
        return status;
    const be_range shell = shell_of(spectrum, particles - 1);
    return shell.first + shell.count > particles ? split_shell(model, spectrum, shell, error)
                                                 : BE_OK;
}
