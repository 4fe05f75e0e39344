#include "dqmc/model/parts.h"

#include <stdlib.h>

static void fill_extent(const be_geometry *geometry, int cells, int *extent)
{
    bool upright = true;
    for (int i = 0; i < 3; i++) {
        extent[i] = (int)geometry->super.rows[i].at[i];
        for (int j = 0; j < 3; j++)
            upright &= i == j ? extent[i] > 0 : geometry->super.rows[i].at[j] == 0;
    }
    for (int i = 0; i < 3 && !upright; i++)
        extent[i] = i == 0 ? cells : 1;
}

static double *make_hopping(const be_lattice *lattice, int spin)
{
    const int64_t n = lattice->sites;
    double *hopping = calloc((size_t)(n * n), sizeof *hopping);
    for (int i = 0; hopping && i < lattice->link_count; i++) {
        const be_link *link = &lattice->links[i];
        hopping[link->from + n * link->to] -= link->t[spin];
        hopping[link->to + n * link->from] -= link->t[spin];
    }
    return hopping;
}

static bool spins_hop_alike(const be_geometry *geometry)
{
    for (int i = 0; i < geometry->hop_count; i++)
        if (geometry->hops[i].t[BE_SPIN_UP] != geometry->hops[i].t[BE_SPIN_DOWN])
            return false;
    return true;
}

bool be_build_hubbard(const be_geometry *geometry, const be_lattice *lattice, const double *mu,
                      be_hubbard *model)
{
    model->sites = lattice->sites;
    fill_extent(geometry, lattice->cells, model->extent);
    model->u = calloc((size_t)model->sites, sizeof *model->u);
    if (!model->u)
        return false;
    for (int site = 0; site < model->sites; site++)
        model->u[site] = geometry->orbitals[site % lattice->orbitals].u;
    for (int spin = 0; spin < BE_SPINS; spin++) {
        const bool shared = spin == BE_SPIN_DOWN && spins_hop_alike(geometry);
        model->hopping[spin] = shared ? model->hopping[BE_SPIN_UP] : make_hopping(lattice, spin);
        model->mu[spin] = calloc((size_t)model->sites, sizeof *model->mu[spin]);
        if (!model->hopping[spin] || !model->mu[spin])
            return false;
        for (int site = 0; site < model->sites; site++)
            model->mu[spin][site] =
                mu[spin] - geometry->orbitals[site % lattice->orbitals].energy[spin];
    }
    return true;
}

void be_hubbard_free(be_hubbard *model)
{
    if (model->hopping[BE_SPIN_DOWN] != model->hopping[BE_SPIN_UP])
        free(model->hopping[BE_SPIN_DOWN]);
    free(model->hopping[BE_SPIN_UP]);
    free(model->mu[BE_SPIN_UP]);
    free(model->mu[BE_SPIN_DOWN]);
    free(model->u);
    *model = (be_hubbard){0};
}

bool be_hubbard_is_bipartite(const be_hubbard *model, int8_t *sides)
{
    enum { WAITING = 2 }; /* times the side, until the site's neighbours have been given theirs */
    const int64_t n = model->sites;
    for (int64_t i = 0; i < n; i++)
        sides[i] = 0;
    for (int64_t done = 0; done < n; done++) {
        int64_t site = -1;
        for (int64_t i = n - 1; i >= 0; i--)
            if (abs(sides[i]) == WAITING || (!sides[i] && (site < 0 || !sides[site])))
                site = i;
        const int side = sides[site] < 0 ? -1 : 1;
        sides[site] = (int8_t)side;
        for (int64_t i = 0; i < n; i++) {
            if (model->hopping[BE_SPIN_UP][i + n * site] == 0 &&
                model->hopping[BE_SPIN_DOWN][i + n * site] == 0)
                continue;
            if (sides[i] * side > 0)
                return false;
            if (!sides[i])
                sides[i] = (int8_t)(-side * WAITING);
        }
    }
    return true;
}
