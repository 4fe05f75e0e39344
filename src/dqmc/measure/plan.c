#include "dqmc/measure/layout.h"

#include <stdlib.h>

_Static_assert(BE_MOST_SITES <= 1 << BE_PAIR_SITE_BITS, "a packed pair must hold two sites");

enum { MOST_LANES = 32 };

static void weigh(be_measurement_plan *plan, int i, int j, be_pair pair)
{
    const be_lattice *lattice = plan->lattice;
    const double sites = lattice->sites;
    const double share = (i == j ? 1 : 2) / (sites * lattice->classes[pair.index].size);
    double *weights = plan->class_weights[pair.index];
    weights[BE_CLASS_ON_SITE] = i == j ? 1 / sites : 0;
    /* <c+_i c_j> = -G_ji, and the hopping is the same throughout a class, but for its sign. */
    for (int spin = 0; spin < BE_SPINS; spin++)
        weights[BE_CLASS_HOPPING_UP + spin] =
            -pair.sign * plan->model->hopping[spin][i + (int64_t)lattice->sites * j] / sites;
    const double *u = plan->model->u;
    weights[BE_CLASS_U_SQUARES] = (u[i] * u[i] + u[j] * u[j]) / 4;
    weights[BE_CLASS_U_PRODUCT] = 2 * u[i] * u[j];
    if (lattice->phases)
        weights[BE_CLASS_STAGGERED] += share * lattice->phases[i] * lattice->phases[j];
}

/* By class, and within a class in the order of memory. */
static void sort_pairs(be_measurement_plan *plan)
{
    const be_lattice *lattice = plan->lattice;
    /* Until it is filled, class c has its next free place in starts[c + 1]. */
    int32_t *next = plan->starts + 1;
    for (int index = 1; index < lattice->class_count; index++) {
        const be_pair_class *before = &lattice->classes[index - 1];
        const bool is_on_site = be_class_on_site(lattice, before->from) == index - 1;
        next[index] = next[index - 1] + (is_on_site ? before->size : before->size / 2);
    }
    for (int j = 0; j < lattice->sites; j++)
        for (int i = 0; i <= j; i++) {
            const be_pair pair = be_lattice_pair(lattice, i, j);
            plan->pairs[next[pair.index]++] = be_packed_pair(i, j, pair.sign);
            weigh(plan, i, j, pair);
        }
}

be_status be_measurement_plan_create(const be_hubbard *model, const be_lattice *lattice,
                                     bool at_unequal_times, be_measurement_plan **plan,
                                     be_error *error)
{
    be_measurement_plan *made = calloc(1, sizeof *made);
    *plan = NULL;
    if (made) {
        made->model = model;
        made->lattice = lattice;
        made->at_unequal_times = at_unequal_times;
        made->pair_count = (int64_t)lattice->sites * (lattice->sites + 1) / 2;
        made->starts = calloc((size_t)lattice->class_count + 1, sizeof *made->starts);
        made->class_weights = calloc((size_t)lattice->class_count, sizeof *made->class_weights);
    }
    if (!made || !made->starts || !made->class_weights || !be_plan_operators(made)) {
        be_measurement_plan_destroy(made);
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for measuring %d sites",
                       lattice->sites);
    }
    made->lanes = 1;
    while (made->lanes < MOST_LANES && made->lanes < made->pair_count / lattice->class_count)
        made->lanes *= 2;
    *plan = made;
    return BE_OK;
}

be_status be_measurement_plan_complete(be_measurement_plan *plan, be_error *error)
{
    if (plan->pairs)
        return BE_OK;
    plan->pairs = malloc((size_t)plan->pair_count * sizeof *plan->pairs);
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
    return be_slice_start(plan, plan->at_unequal_times ? plan->model->slices + 1 : 0);
}
