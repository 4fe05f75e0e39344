#include "base/numbers.h"
#include "dqmc/measure/layout.h"

#include <complex.h>
#include <stdlib.h>

_Static_assert(BE_MOST_SITES <= 1 << BE_PAIR_SITE_BITS, "a packed pair must hold two sites");

enum { MOST_LANES = 32, FACTOR_COLUMNS = BE_SPINS * sizeof(double complex) / sizeof(int32_t) };

static void weigh(be_measurement_plan *plan, be_pass pass, int i, int j, be_pair pair)
{
    const be_lattice *lattice = plan->lattice;
    const double sites = lattice->sites;
    const double share = (i == j ? 1 : 2) / (sites * lattice->classes[pair.index].size);
    double *weights = plan->class_weights[pair.index + (int)pass * lattice->class_count];
    /* <c+_i c_j> = -G_ji, and real hopping is the same throughout a class, but for its sign. */
    for (int spin = 0; spin < BE_SPINS; spin++)
        weights[BE_CLASS_HOPPING_UP + spin] =
            plan->passes > 1 ? -(pass == BE_HOPPING_PASS) / sites
                             : -pair.sign * creal(be_hopping_at(plan->model, spin, i, j)) / sites;
    const double *u = plan->model->u;
    weights[BE_CLASS_U_SQUARES] = (u[i] * u[i] + u[j] * u[j]) / 4;
    weights[BE_CLASS_U_PRODUCT] = 2 * u[i] * u[j];
    if (pass != BE_EVEN_PASS)
        return;
    weights[BE_CLASS_ON_SITE] = i == j ? 1 / sites : 0;
    weights[BE_CLASS_ALL_PAIRS] = 1 / (sites * sites);
    if (lattice->phases)
        weights[BE_CLASS_STAGGERED] += share * lattice->phases[i] * lattice->phases[j];
}

static bool takes_part(const be_measurement_plan *plan, be_pass pass, int i, int j)
{
    return pass != BE_HOPPING_PASS || be_hopping_at(plan->model, BE_SPIN_UP, i, j) != 0 ||
           be_hopping_at(plan->model, BE_SPIN_DOWN, i, j) != 0;
}

static double complex factor_of(const be_measurement_plan *plan, be_pass pass, int spin, int i,
                                int j, be_pair pair)
{
    if (pass == BE_HOPPING_PASS)
        return be_hopping_at(plan->model, spin, j, i);
    return cexp(I * be_shortest_flux_angle(plan->lattice, i, j)) *
           (pass == BE_ODD_PASS ? -I * pair.sign : 1);
}

static void place_pair(be_measurement_plan *plan, be_pass pass, int i, int j, be_pair pair,
                       int64_t at)
{
    plan->pairs[at] = be_packed_pair(i, j, pair.sign);
    weigh(plan, pass, i, j, pair);
    double complex(*factors)[BE_SPINS] = (void *)(plan->pairs + plan->pair_count);
    for (int spin = 0; plan->passes > 1 && spin < BE_SPINS; spin++)
        factors[at][spin] = factor_of(plan, pass, spin, i, j, pair);
}

/* Counts each pair in its entry of `places`, and if it `is_placed` puts it where that points. */
static void list_pairs(be_measurement_plan *plan, int32_t *places, bool is_placed)
{
    const be_lattice *lattice = plan->lattice;
    for (int j = 0; j < lattice->sites; j++)
        for (int i = 0; i <= j; i++) {
            const be_pair pair = be_lattice_pair(lattice, i, j);
            for (be_pass pass = 0; (int)pass < plan->passes && takes_part(plan, pass, i, j);
                 pass++) {
                const int32_t at = places[pair.index + (int)pass * lattice->class_count]++;
                if (is_placed)
                    place_pair(plan, pass, i, j, pair, at);
            }
        }
}

/* By pass and class, and within those in the order of memory. */
static void sort_pairs(be_measurement_plan *plan)
{
    /* Until it is filled, class c has its next free place in starts[c + 1]. */
    list_pairs(plan, plan->starts + 2, false);
    for (int index = 2; index <= plan->passes * plan->lattice->class_count; index++)
        plan->starts[index] += plan->starts[index - 1];
    list_pairs(plan, plan->starts + 1, true);
}

be_status be_measurement_plan_create(const be_hubbard *model, const be_lattice *lattice,
                                     bool at_unequal_times, be_measurement_plan **plan,
                                     be_error *error)
{
    be_measurement_plan *made = calloc(1, sizeof *made);
    const int64_t pairs = (int64_t)lattice->sites * (lattice->sites + 1) / 2;
    *plan = NULL;
    if (made) {
        made->model = model;
        made->lattice = lattice;
        made->at_unequal_times = at_unequal_times;
        made->passes = lattice->gauge.is_present ? BE_PASSES : 1;
        made->pair_count =
            made->passes > 1 ? be_round_up(2 * pairs + lattice->link_count, 4) : pairs;
        made->pair_columns = made->passes > 1 ? 1 + FACTOR_COLUMNS : 1;
        const size_t classes = (size_t)made->passes * (size_t)lattice->class_count;
        made->starts = calloc(classes + 2, sizeof *made->starts);
        made->class_weights = calloc(classes, sizeof *made->class_weights);
    }
    if (!made || !made->starts || !made->class_weights || !be_plan_operators(made)) {
        be_measurement_plan_destroy(made);
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for measuring %d sites",
                       lattice->sites);
    }
    made->lanes = 1;
    while (made->lanes < MOST_LANES && made->lanes < pairs / lattice->class_count)
        made->lanes *= 2;
    *plan = made;
    return BE_OK;
}

be_status be_measurement_plan_complete(be_measurement_plan *plan, be_error *error)
{
    if (plan->pairs)
        return BE_OK;
    plan->pairs = calloc((size_t)(plan->pair_count * plan->pair_columns), sizeof *plan->pairs);
    if (!plan->pairs)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the pairs of %d sites",
                       plan->lattice->sites);
    sort_pairs(plan);
    return BE_OK;
}

void be_measurement_plan_destroy(be_measurement_plan *plan)
{
    if (!plan)
        return;
    free(plan->pairs);
    free(plan->starts);
    free(plan->class_weights);
    free(plan->operators.sites);
    free(plan->operators.weights);
    free(plan->operators.terms);
    free(plan);
}

int64_t be_row_length(const be_measurement_plan *plan)
{
    return be_halfway_start(plan) +
           (plan->model->projection > 0 ? BE_SCALAR_SUMS + be_equal_sums(plan) : 0);
}
