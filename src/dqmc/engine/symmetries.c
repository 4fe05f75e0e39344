/* What ties one spin to the other. */
#include "dqmc/engine/walkers.h"

#include <math.h>

bool be_is_repulsive(const be_hubbard *model)
{
    for (int i = 0; i < model->sites; i++)
        if (model->u[i] > 0)
            return true;
    return false;
}

bool be_is_interacting(const be_hubbard *model)
{
    return be_hubbard_strongest_u(model) > 0;
}

static bool have_one_mu(const be_hubbard *model)
{
    for (int64_t i = 0; i < model->sites; i++)
        if (model->mu[BE_SPIN_UP][i] != model->mu[BE_SPIN_DOWN][i])
            return false;
    return true;
}

bool be_spins_are_alike(const be_hubbard *model)
{
    return have_one_mu(model) && model->hopping[BE_SPIN_UP] == model->hopping[BE_SPIN_DOWN];
}

/* Whether K down is the conjugate of K up, so that time reversal exchanges the spins. */
static bool are_conjugate(const be_hubbard *model)
{
    return be_has_complex_hopping(model) ? model->hops_in_reverse && have_one_mu(model)
                                         : be_spins_are_alike(model);
}

/* Whether K down = -P (K up) P at that shift, for a diagonal P of +1 and -1. */
static bool are_mirrored(const be_hubbard *model, double mu_shift)
{
    int8_t sides[BE_MOST_SITES];
    for (int64_t i = 0; i < model->sites; i++)
        if (fabs(model->mu[BE_SPIN_UP][i] + model->mu[BE_SPIN_DOWN][i] + 2 * mu_shift) > 1e-14)
            return false;
    return model->hopping[BE_SPIN_UP] == model->hopping[BE_SPIN_DOWN] &&
           be_hubbard_is_bipartite(model, sides);
}

bool be_find_half_filling(const be_hubbard *model, double *mu_shift)
{
    *mu_shift = 0 - (model->mu[BE_SPIN_UP][0] + model->mu[BE_SPIN_DOWN][0]) / 2;
    return are_mirrored(model, *mu_shift);
}

static bool are_particles_mirrored(const be_hubbard *model)
{
    return model->projection == 0 ||
           model->particles[BE_SPIN_UP] + model->particles[BE_SPIN_DOWN] == model->sites;
}

static bool are_particles_equal(const be_hubbard *model)
{
    return model->particles[BE_SPIN_UP] == model->particles[BE_SPIN_DOWN];
}

int be_computed_spins(const be_hubbard *model, const be_walker_settings *settings)
{
    const bool are_tied = be_is_repulsive(model)
                              ? !settings->mu_moves && are_mirrored(model, settings->mu_shift) &&
                                    are_particles_mirrored(model)
                              : are_conjugate(model) && are_particles_equal(model);
    return are_tied ? 1 : 2;
}

bool be_is_chiral(const be_hubbard *model)
{
    int balance = 0;
    for (int i = 0; model->sides && i < model->sites; i++) {
        balance += model->sides[i];
        for (int spin = 0; spin < BE_SPINS; spin++)
            if (model->mu[spin][i] != model->mu[spin][0])
                return false;
    }
    return model->sides && balance == 0;
}

/* A trial state is a singlet if both spins fill the same orbitals. The particle-hole image of spin
 * up's does that only if the model is chiral. */
bool be_is_isotropic(const be_hubbard *model)
{
    const bool is_image =
        model->projection > 0 && are_mirrored(model, 0) && are_particles_mirrored(model);
    return be_spins_are_alike(model) && are_particles_equal(model) &&
           (!is_image || be_is_chiral(model));
}

bool be_sector_moves(const be_hubbard *model, const be_walker_settings *settings,
                     be_conserved which)
{
    return model->projection == 0 && be_is_interacting(model) &&
           (be_computed_spins(model, settings) == 2 ||
            be_is_repulsive(model) == (which == BE_MAGNETISATION));
}
