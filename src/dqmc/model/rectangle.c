/* The lattice of QUEST's square driver. */
#include "dqmc/model/geometry.h"

#include "base/numbers.h"
#include "dqmc/model/text.h"

#include <stdlib.h>
#include <string.h>

enum { BONDS = 9 };

/* The bonds are a site's block of 3 x 3, column by column from the upper right. The names and the
 * weights are QUEST's, although its PX lies along y, and its p waves have a length of 0.71. */
static const struct {
    be_label label;
    double weights[BONDS];
} waves[] = {
    {{"S-Wave"}, {0, 0, 0, 0, 1, 0, 0, 0, 0}},
    {{"SX-Wave"}, {0, 0.5, 0, 0.5, 0, 0.5, 0, 0.5, 0}},
    {{"D-Wave"}, {0, -0.5, 0, 0.5, 0, 0.5, 0, -0.5, 0}},
    {{"SXX-Wave"}, {0.5, 0, 0.5, 0, 0, 0, 0.5, 0, 0.5}},
    {{"DXX-Wave"}, {-0.5, 0, 0.5, 0, 0, 0, 0.5, 0, -0.5}},
    {{"PX-Wave"}, {0, 0, 0, -0.5, 0, 0.5, 0, 0, 0}},
    {{"PY-Wave"}, {0, -0.5, 0, 0, 0, 0, 0, 0.5, 0}},
    {{"PXY-Wave"}, {-0.5, 0, 0, 0, 0, 0, 0, 0, 0.5}},
    {{"PYX-Wave"}, {0, 0, -0.5, 0, 0, 0, 0.5, 0, 0}},
};

static void add_waves(be_geometry *geometry)
{
    geometry->bond_count = BONDS;
    for (int i = 0; i < BONDS; i++)
        geometry->bonds[i] = (be_listed_bond){{.steps = {{1 - i / 3, 1 - i % 3}}}, i + 1};
    geometry->wave_count = BE_COUNT(waves);
    for (int64_t i = 0; i < geometry->wave_count; i++) {
        geometry->wave_labels[i] = waves[i].label;
        memcpy(geometry->wave_weights + BONDS * i, waves[i].weights, sizeof waves[i].weights);
    }
}

/* Along a length of 2, the hops in both senses join the same sites, and share one amplitude. */
static void add_hop(be_geometry *geometry, int x, int y, double up, double down)
{
    const int64_t nx = geometry->super.rows[0].at[0], ny = geometry->super.rows[1].at[1];
    if ((x && nx == 1) || (y && ny == 1) || (up == 0 && down == 0))
        return;
    const double share = (x && nx == 2 ? 0.5 : 1) * (y && ny == 2 ? 0.5 : 1);
    geometry->hops[geometry->hop_count++] =
        (be_hop){{.steps = {{x, y}}}, {share * up, share * down}};
}

static bool add_phases(be_geometry *geometry, int nx, int ny)
{
    if ((nx > 1 && nx % 2) || (ny > 1 && ny % 2))
        return true;
    static const be_steps_matrix chequer = {{{{1, 1, 0}}, {{-1, 1, 0}}, {{0, 0, 1}}}};
    geometry->phase_cell = be_supercell_create(&chequer, NULL);
    geometry->phases = calloc(2, sizeof *geometry->phases);
    if (!geometry->phase_cell || !geometry->phases)
        return false;
    geometry->phases[0] = 1;
    geometry->phases[1] = -1;
    return true;
}

be_status be_geometry_rectangle(int nx, int ny, const double *t, double tp, double u,
                                be_geometry *geometry, be_error *error)
{
    static const be_vector origin = {{0}}, axes[] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};
    *geometry = (be_geometry){.super = {{{{nx, 0, 0}}, {{0, ny, 0}}, {{0, 0, 1}}}}};
    if (nx < 1 || ny < 1 || (int64_t)nx * ny > BE_MOST_SITES)
        return BE_FAIL(error, BE_ERROR_INPUT, "nx = %d and ny = %d must give from 1 to %d sites",
                       nx, ny, BE_MOST_SITES);
    be_frame_make(&geometry->frame, 2, axes);
    geometry->orbitals = calloc(1, sizeof *geometry->orbitals);
    geometry->hops = calloc(4, sizeof *geometry->hops);
    geometry->wave_weights = calloc(BE_COUNT(waves), sizeof waves[0].weights);
    if (!geometry->orbitals || !geometry->hops || !geometry->wave_weights ||
        !add_phases(geometry, nx, ny))
        return BE_NO_MEMORY(error);
    geometry->orbitals[geometry->orbital_count++] = (be_orbital){.label = {"s0"}, .u = u};
    add_hop(geometry, 1, 0, t[BE_SPIN_UP], t[BE_SPIN_DOWN]);
    add_hop(geometry, 0, 1, t[BE_SPIN_UP], t[BE_SPIN_DOWN]);
    add_hop(geometry, 1, 1, tp, tp);
    add_hop(geometry, -1, 1, tp, tp);
    for (int i = 0; i < 3; i++) /* two mirrors and a quarter turn */
        geometry->operations[geometry->operation_count++] =
            be_operation_make(i < 2 ? 1 : 4, i < 2, origin, axes[i]);
    add_waves(geometry);
    return BE_OK;
}

static be_status build(const be_rectangle *rectangle, be_hubbard *model, be_lattice *lattice,
                       be_error *error)
{
    const double t[] = {rectangle->t, rectangle->t}, mu[] = {rectangle->mu, rectangle->mu};
    *model = (be_hubbard){0};
    *lattice = (be_lattice){0};
    be_geometry geometry;
    be_status status = be_geometry_rectangle(rectangle->nx, rectangle->ny, t, rectangle->tp,
                                             rectangle->u, &geometry, error);
    if (status == BE_OK)
        status = be_geometry_build(&geometry, mu, model, lattice, NULL, error);
    be_geometry_free(&geometry);
    return status;
}

be_status be_hubbard_rectangle(const be_rectangle *rectangle, be_hubbard *model, be_error *error)
{
    be_lattice lattice;
    const be_status status = build(rectangle, model, &lattice, error);
    be_lattice_free(&lattice);
    model->slices = rectangle->slices;
    model->dtau = rectangle->dtau;
    model->symmetric = rectangle->symmetric;
    return status;
}

be_status be_lattice_rectangle(const be_rectangle *rectangle, be_lattice *lattice, be_error *error)
{
    be_hubbard model;
    const be_status status = build(rectangle, &model, lattice, error);
    be_hubbard_free(&model);
    return status;
}
