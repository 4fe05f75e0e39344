#include "dqmc/model/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static double *make_hopping(const be_lattice *lattice, int spin, bool is_imaginary)
{
    const int64_t n = lattice->sites;
    double *hopping = calloc((size_t)(n * n), sizeof *hopping);
    for (int i = 0; hopping && i < lattice->link_count; i++) {
        const be_link *link = &lattice->links[i];
        const double t = link->t[spin] * (is_imaginary ? sin : cos)(link->angle[spin]);
        hopping[link->from + n * link->to] -= is_imaginary ? -t : t;
        hopping[link->to + n * link->from] -= t;
    }
    return hopping;
}

/* Whether spin down has the amplitudes of spin up, and `sense` times its phases. */
static bool spins_hop_alike(const be_lattice *lattice, int sense)
{
    for (const be_link *link = lattice->links; link < lattice->links + lattice->link_count; link++)
        if (link->t[BE_SPIN_UP] != link->t[BE_SPIN_DOWN] ||
            link->angle[BE_SPIN_UP] != sense * link->angle[BE_SPIN_DOWN])
            return false;
    return true;
}

static bool fill_hopping(const be_lattice *lattice, bool is_imaginary, double **parts)
{
    parts[BE_SPIN_UP] = make_hopping(lattice, BE_SPIN_UP, is_imaginary);
    parts[BE_SPIN_DOWN] = spins_hop_alike(lattice, 1)
                              ? parts[BE_SPIN_UP]
                              : make_hopping(lattice, BE_SPIN_DOWN, is_imaginary);
    return parts[BE_SPIN_UP] && parts[BE_SPIN_DOWN];
}

static void free_hopping(double **parts)
{
    if (parts[BE_SPIN_DOWN] != parts[BE_SPIN_UP])
        free(parts[BE_SPIN_DOWN]);
    free(parts[BE_SPIN_UP]);
}

/* Links may cancel each other, so the hopping decides which of them count. */
static bool find_sides(const be_lattice *lattice, be_hubbard *model)
{
    const int64_t n = model->sites;
    be_pair *sets = calloc((size_t)n, sizeof *sets);
    model->sides = sets ? malloc((size_t)n) : NULL;
    if (!model->sides) {
        free(sets);
        return false;
    }
    for (int site = 0; site < n; site++)
        sets[site] = (be_pair){site, 1};
    for (const be_link *link = lattice->links; link < lattice->links + lattice->link_count; link++)
        if (be_hopping_at(model, BE_SPIN_UP, link->from, link->to) != 0 ||
            be_hopping_at(model, BE_SPIN_DOWN, link->from, link->to) != 0)
            be_set_join(sets, link->from, link->to, -1);
    for (int site = 0; site < n; site++)
        model->sides[site] = be_set_leader(sets, site).sign;
    free(sets);
    if (memchr(model->sides, 0, (size_t)n)) {
        free(model->sides);
        model->sides = NULL;
    }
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
        model->mu[spin] = calloc((size_t)model->sites, sizeof *model->mu[spin]);
        if (!model->mu[spin])
            return false;
        for (int site = 0; site < model->sites; site++)
            model->mu[spin][site] =
                mu[spin] - geometry->orbitals[site % lattice->orbitals].energy[spin];
    }
    model->hops_in_reverse = lattice->gauge.is_present && spins_hop_alike(lattice, -1);
    return fill_hopping(lattice, false, model->hopping) &&
           (!lattice->gauge.is_present || fill_hopping(lattice, true, model->imaginary)) &&
           find_sides(lattice, model);
}

void be_hubbard_free(be_hubbard *model)
{
    free_hopping(model->hopping);
    free_hopping(model->imaginary);
    free(model->mu[BE_SPIN_UP]);
    free(model->mu[BE_SPIN_DOWN]);
    free(model->u);
    free(model->sides);
    *model = (be_hubbard){0};
}

bool be_hubbard_is_bipartite(const be_hubbard *model, int8_t *sides)
{
    if (model->sides)
        memcpy(sides, model->sides, (size_t)model->sites);
    return model->sides;
}

double be_hubbard_strongest_u(const be_hubbard *model)
{
    double strongest = 0;
    for (int site = 0; site < model->sites; site++)
        strongest = fmax(strongest, fabs(model->u[site]));
    return strongest;
}

/* The Trotter error is about (dtau U)^2 / 8 of the hopping energy, and this keeps it under 1%. */
double be_longest_step(const be_hubbard *model)
{
    return 0.25 / be_hubbard_strongest_u(model);
}
