/* Pair fields and currents, each a sparse matrix over the sites. */
#include "base/numbers.h"
#include "dqmc/measure/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NEGLIGIBLE_LENGTH = 1e-6;

typedef struct {
    int site[2]; /* row and column */
    double weight;
} entry;

typedef struct {
    be_operators *operators;
    const be_lattice *lattice;
    entry *entries; /* of the matrix being built */
    int64_t count;
    int *filled; /* by site */
} builder;

static void add_entry(builder *build, int row, int column, double weight)
{
    if (weight != 0)
        build->entries[build->count++] = (entry){{row, column}, weight};
}

/* Appends the matrix to the tables, by rows (side 0) or by columns, and says where it went. */
static bool append_side(builder *build, int side, int32_t *range)
{
    be_operators *operators = build->operators;
    const size_t sites = (size_t)build->lattice->sites;
    int width = 0;
    memset(build->filled, 0, sites * sizeof *build->filled);
    for (int64_t k = 0; k < build->count; k++)
        width = (int)be_max(width, ++build->filled[build->entries[k].site[side]]);

    const size_t start = sites * (size_t)operators->columns;
    const size_t end = start + sites * (size_t)width;
    int32_t *others = realloc(operators->sites, (end + 1) * sizeof *others);
    operators->sites = others ? others : operators->sites;
    double *weights = realloc(operators->weights, (end + 1) * sizeof *weights);
    operators->weights = weights ? weights : operators->weights;
    if (!others || !weights)
        return false;
    memset(others + start, 0, (end - start) * sizeof *others);
    memset(weights + start, 0, (end - start) * sizeof *weights);
    for (int64_t k = 0; k < build->count; k++) {
        const entry *one = &build->entries[k];
        const size_t at =
            start + (size_t)one->site[side] + sites * (size_t)--build->filled[one->site[side]];
        others[at] = one->site[1 - side];
        weights[at] = one->weight;
    }
    range[0] = operators->columns;
    range[1] = operators->columns += width;
    return true;
}

/* Makes the matrix both V and W of that term, and starts the next. */
static bool finish_term(builder *build, int term)
{
    int32_t *ranges = build->operators->terms[term];
    const bool is_done = append_side(build, 0, ranges + BE_FIRST_OF_V) &&
                         append_side(build, 1, ranges + BE_FIRST_OF_W);
    build->count = 0;
    return is_done;
}

static void add_bond(builder *build, int kind, double weight)
{
    const be_lattice *lattice = build->lattice;
    const be_bond *bonds = lattice->bonds + (int64_t)lattice->cells * kind;
    for (int cell = 0; cell < lattice->cells; cell++)
        add_entry(build, bonds[cell].from, bonds[cell].to, weight * bonds[cell].sign);
}

static bool add_waves(builder *build)
{
    const be_lattice *lattice = build->lattice;
    for (int wave = 0; wave < lattice->wave_count; wave++) {
        for (int kind = 0; kind < lattice->bond_count; kind++)
            add_bond(build, kind, lattice->wave_weights[kind + lattice->bond_count * wave]);
        if (!finish_term(build, wave))
            return false;
    }
    return true;
}

/* Term a + bonds * b joins bonds a and b. */
static bool add_bond_matrix(builder *build)
{
    const int bonds = build->lattice->bond_count;
    for (int kind = 0; kind < bonds; kind++) {
        add_bond(build, kind, 1);
        if (!finish_term(build, kind * (bonds + 1)))
            return false;
    }
    int32_t(*terms)[BE_TERM_INTEGERS] = build->operators->terms;
    for (int64_t b = 0; b < bonds; b++)
        for (int64_t a = 0; a < bonds; a++)
            for (int k = 0; k < BE_TERM_INTEGERS; k++)
                terms[a + bonds * b][k] = terms[(k < BE_FIRST_OF_W ? a : b) * (bonds + 1)][k];
    return true;
}

/* The current is i sum A_ij c+_i c_j, with A antisymmetric. A link lies at its midpoint. */
static void add_current(builder *build, const be_current *current, int spin, bool is_sine)
{
    const be_lattice *lattice = build->lattice;
    for (const be_link *link = lattice->links; link < lattice->links + lattice->link_count;
         link++) {
        if (fabs(link->offset[current->direction]) < NEGLIGIBLE_LENGTH)
            continue;
        double angle = 0;
        for (int d = 0; d < 3; d++)
            angle += current->q[d] * (lattice->positions[link->from][d] + link->offset[d] / 2);
        const double weight =
            link->t[spin] * link->offset[current->direction] * (is_sine ? sin(angle) : cos(angle));
        add_entry(build, link->to, link->from, weight);
        add_entry(build, link->from, link->to, -weight);
    }
}

static bool add_currents(builder *build, const be_measurement_plan *plan)
{
    for (int spin = 0; spin < BE_SPINS; spin++)
        for (const be_current *current = plan->currents;
             current < plan->currents + plan->current_count; current++)
            for (int part = 0; part < current->term_count; part++) {
                add_current(build, current, spin, part == 1);
                if (!finish_term(build, plan->pair_terms + spin * plan->current_terms +
                                            current->first_term + part))
                    return false;
            }
    return true;
}

static bool hops_along(const be_lattice *lattice, int direction)
{
    for (int k = 0; k < lattice->link_count; k++)
        if (fabs(lattice->links[k].offset[direction]) >= NEGLIGIBLE_LENGTH)
            return true;
    return false;
}

/* The length of the shortest k-point on that axis, or 0 if the origin is the only one. */
static double least_k_along(const be_lattice *lattice, int axis)
{
    double least = 0;
    for (int point = 0; point < lattice->cells; point++) {
        const double *k = lattice->grids[BE_GRID_PLAIN].points[point];
        const double along = fabs(k[axis]);
        if (hypot(k[(axis + 1) % 3], k[(axis + 2) % 3]) < NEGLIGIBLE_LENGTH * along &&
            along >= NEGLIGIBLE_LENGTH && (least == 0 || along < least))
            least = along;
    }
    return least;
}

static void list_current(be_measurement_plan *plan, be_current current)
{
    current.first_term = plan->current_terms;
    plan->current_terms += current.term_count;
    plan->currents[plan->current_count++] = current;
}

static void list_currents(be_measurement_plan *plan)
{
    static const char *const uniform[] = {"xx", "yy", "zz"};
    static const char *const modulated[] = {"xx_longitudinal", "xx_transverse"};
    for (int direction = 0; direction < 3; direction++)
        if (hops_along(plan->lattice, direction))
            list_current(plan, (be_current){uniform[direction], direction, .term_count = 1});
    for (int axis = 0; axis < 2 && hops_along(plan->lattice, 0); axis++) {
        be_current current = {.label = modulated[axis], .term_count = 2};
        current.q[axis] = least_k_along(plan->lattice, axis);
        if (current.q[axis] > 0)
            list_current(plan, current);
    }
}

bool be_plan_operators(be_measurement_plan *plan)
{
    const be_lattice *lattice = plan->lattice;
    be_operators *operators = &plan->operators;
    if (plan->at_unequal_times && !lattice->gauge.is_present)
        list_currents(plan);
    plan->pair_terms =
        lattice->wave_count > 0 ? lattice->wave_count : lattice->bond_count * lattice->bond_count;
    operators->term_count = plan->pair_terms + BE_SPINS * plan->current_terms;
    operators->terms = calloc((size_t)operators->term_count + 1, sizeof *operators->terms);

    const int64_t most_entries =
        be_max((int64_t)lattice->cells * lattice->bond_count, 2 * (int64_t)lattice->link_count);
    builder build = {operators, lattice, malloc((size_t)(most_entries + 1) * sizeof(entry)), 0,
                     malloc((size_t)lattice->sites * sizeof(int))};
    const bool is_done = operators->terms && build.entries && build.filled &&
                         (lattice->wave_count > 0 ? add_waves(&build) : add_bond_matrix(&build)) &&
                         add_currents(&build, plan);
    free(build.entries);
    free(build.filled);
    return is_done;
}
