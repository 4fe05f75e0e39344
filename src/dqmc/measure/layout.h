/* The inside of a plan. */
#ifndef BE_DQMC_MEASURE_LAYOUT_H
#define BE_DQMC_MEASURE_LAYOUT_H

#include "dqmc/measure/plan.h"

/* Sparse matrices, as measure_waves takes them. */
typedef struct {
    int columns; /* of `sites` and `weights`, which have a row for each site */
    int32_t *sites;
    double *weights;
    int term_count;
    int32_t (*terms)[BE_TERM_INTEGERS];
} be_operators;

/* Three directions at q = 0, and the x direction at two small q. */
enum { BE_MOST_CURRENTS = 5 };

/* The sum of its terms: one at q = 0, or else a cosine and a sine. */
typedef struct {
    const char *label;
    int direction;
    double q[3];
    int first_term, term_count;
} be_current;

/* With complex hopping, the kernels go through the classes several times, with other factors for
 * the Green's functions: for their real parts, their imaginary parts, and the hopping energy. */
typedef enum { BE_EVEN_PASS, BE_ODD_PASS, BE_HOPPING_PASS, BE_PASSES } be_pass;

/* A row holds the BE_SCALAR_SUMS, the BE_PAIR_SUMS of each pass and class, and the pair terms. With
 * unequal times there follow, for each slice from 0 to L, the BE_PAIR_SUMS before the
 * BE_HOPPING_PASS, the waves and the current terms. A projector has those for each slice of its
 * window, and then for the other order of the times, backwards. It ends with a second set of the
 * BE_SCALAR_SUMS and BE_PAIR_SUMS, from halfway to the window. */
struct be_measurement_plan {
    const be_hubbard *model;
    const be_lattice *lattice;
    bool at_unequal_times;

    int passes;
    int64_t pair_count; /* that there is room for */
    int pair_columns;
    int32_t *pairs, *starts;
    double (*class_weights)[BE_CLASS_WEIGHTS];
    int lanes;

    /* The pair terms come first: one for each wave, or without waves one for each two bonds. Then
     * come the current terms of spin up, and those of spin down. */
    be_operators operators;
    int pair_terms, current_terms;
    int current_count;
    be_current currents[BE_MOST_CURRENTS];
};

/* Fills the plan's operators and currents. False if memory ran out. */
bool be_plan_operators(be_measurement_plan *plan);

/* The class of a site of that orbital with itself. */
static inline int be_class_on_site(const be_lattice *lattice, int orbital)
{
    return lattice->first_pairs[orbital * (int64_t)(lattice->sites + 1)].index;
}

/* Of one pass. */
static inline int64_t be_class_sums(const be_measurement_plan *plan)
{
    return (int64_t)BE_PAIR_SUMS * plan->lattice->class_count;
}

/* Of all passes: at equal times, and in one slice. */
static inline int64_t be_equal_sums(const be_measurement_plan *plan)
{
    return plan->passes * be_class_sums(plan);
}

static inline int64_t be_lagged_sums(const be_measurement_plan *plan)
{
    return (plan->passes > 1 ? BE_HOPPING_PASS : 1) * be_class_sums(plan);
}

static inline int64_t be_slice_length(const be_measurement_plan *plan)
{
    return be_lagged_sums(plan) + plan->lattice->wave_count + plan->current_terms;
}

/* Where that slice starts in a row. */
static inline int64_t be_slice_start(const be_measurement_plan *plan, int slice)
{
    return BE_SCALAR_SUMS + be_equal_sums(plan) + plan->pair_terms + slice * be_slice_length(plan);
}

static inline int be_slices_in_row(const be_measurement_plan *plan)
{
    const int orders = plan->model->projection > 0 ? 2 : 1;
    return plan->at_unequal_times ? orders * (be_window(plan->model) + 1) : 0;
}

static inline int64_t be_halfway_start(const be_measurement_plan *plan)
{
    return be_slice_start(plan, be_slices_in_row(plan));
}

#endif
