/* The scalars, each for one site. */
#include "dqmc/measure/tables.h"

#include <math.h>

#define OBSERVED(constant) values[BE_OBSERVED_##constant]

/* Geometry files give lengths to a few digits. */
static const double SAME_LENGTH = 1 + 1e-4;

/* The mean over the sites i of the sum over j. */
static double sum_over_sites(const be_measurement_plan *plan, const double *values, be_table table,
                             bool is_staggered)
{
    double sum = 0;
    for (int64_t index = 0; index < table.rows; index++)
        sum += values[be_spot(table, index, 0)] * plan->lattice->classes[index].size *
               (is_staggered ? plan->class_weights[index][BE_CLASS_STAGGERED]
                             : 1.0 / plan->lattice->sites);
    return sum;
}

static double length_of(const be_link *link)
{
    return hypot(hypot(link->offset[0], link->offset[1]), link->offset[2]);
}

static double mean_over_shortest_links(const be_lattice *lattice, const double *values,
                                       be_table table)
{
    const be_link *end = lattice->links + lattice->link_count;
    double shortest = INFINITY;
    for (const be_link *link = lattice->links; link < end; link++)
        shortest = fmin(shortest, length_of(link));
    double sum = 0;
    int count = 0;
    for (const be_link *link = lattice->links; link < end; link++)
        if (length_of(link) <= SAME_LENGTH * shortest) {
            sum += values[be_spot(table, be_lattice_pair(lattice, link->from, link->to).index, 0)];
            count++;
        }
    return count > 0 ? sum / count : 0;
}

/* Those that weigh the orbitals by their own U and mu. */
static void derive_local(const be_measurement_plan *plan, const be_tables *tables, double mu_shift,
                         double *values)
{
    const be_hubbard *model = plan->model;
    const be_table *equal = tables->by_class[BE_EQUAL_TIME];
    const int orbitals = plan->lattice->orbitals;
    double chemical = 0;
    double hartree = 0;
    for (int orbital = 0; orbital < orbitals; orbital++) {
        const int index = be_class_on_site(plan->lattice, orbital);
        const double u = model->u[orbital] / orbitals;
        const double both = values[be_spot(equal[BE_FUNCTION_OPPOSITE], index, 0)];
        for (int spin = 0; spin < BE_SPINS; spin++) {
            const double n = 1 - values[be_spot(equal[BE_FUNCTION_GREEN_UP + spin], index, 0)];
            values[BE_OBSERVED_DENSITY_UP + spin] += n / orbitals;
            chemical += (model->mu[spin][orbital] + mu_shift) * n / orbitals;
            hartree += u * n / 2;
        }
        OBSERVED(INTERACTION_ENERGY) += u * both;
        OBSERVED(POTENTIAL_ENERGY) += u * (both + 0.25);
        if (tables->has[BE_OBSERVED_GREEN_HALF_BETA])
            OBSERVED(GREEN_HALF_BETA) +=
                values[be_spot(tables->by_class[BE_LAGGED][BE_FUNCTION_GREEN], index,
                               model->slices / 2)] /
                orbitals;
    }
    OBSERVED(POTENTIAL_ENERGY) -= hartree;
    OBSERVED(KINETIC_ENERGY) = OBSERVED(HOPPING_ENERGY) - chemical - hartree;
    OBSERVED(ENERGY_H) = OBSERVED(HOPPING_ENERGY) - chemical + OBSERVED(POTENTIAL_ENERGY);
    OBSERVED(ENERGY) = OBSERVED(HOPPING_ENERGY) + OBSERVED(INTERACTION_ENERGY);
}

/* QUEST's scheme measures exp(dtau K / 2) H exp(-dtau K / 2) in the states of the symmetric one.
 * That adds dtau^2 / 8 times <[K, [K, V]]>, which equals <[V, [V, K]]>. The levels themselves move
 * by a third as much, which changes their thermal weights. A ground state has none. */
double be_trotter_error(const be_hubbard *model, const double *row)
{
    if (model->symmetric && model->projection > 0)
        return 0;
    return fabs(row[BE_SUM_COMMUTATOR] / row[BE_SUM_SIGN]) * model->dtau * model->dtau /
           (model->symmetric ? 24 : 8);
}

void be_derive_observables(const be_measurement_plan *plan, const be_tables *tables,
                           const double *row, double mu_shift, double *values)
{
    const be_table *equal = tables->by_class[BE_EQUAL_TIME];
    const be_table *integrated = tables->by_class[BE_INTEGRATED];
    const double sign = row[BE_SUM_SIGN];
    for (be_observable which = 0; which < BE_OBSERVABLE_COUNT; which++)
        values[which] = 0;
    OBSERVED(SIGN) = sign / row[BE_SUM_COUNT];
    OBSERVED(SIGN_UP) = row[BE_SUM_SIGN_UP] / row[BE_SUM_COUNT];
    OBSERVED(SIGN_DOWN) = row[BE_SUM_SIGN_DOWN] / row[BE_SUM_COUNT];
    OBSERVED(DENSITY) = row[BE_SUM_DENSITY] / sign;
    OBSERVED(HOPPING_ENERGY) = row[BE_SUM_HOPPING] / sign;
    OBSERVED(DOUBLE_OCCUPANCY) = row[BE_SUM_DOUBLE_OCCUPANCY] / sign;
    OBSERVED(XX_STAGGERED) = row[BE_SUM_XX_STAGGERED] / sign;
    OBSERVED(ZZ_STAGGERED) = row[BE_SUM_ZZ_STAGGERED] / sign;
    OBSERVED(STAGGERED) = (2 * OBSERVED(XX_STAGGERED) + OBSERVED(ZZ_STAGGERED)) / 3;
    OBSERVED(XX_RMS) = sqrt(row[BE_SUM_XX_STAGGERED_SQUARED] / sign);
    OBSERVED(ZZ_RMS) = sqrt(row[BE_SUM_ZZ_STAGGERED_SQUARED] / sign);
    OBSERVED(MOMENT) = (OBSERVED(DENSITY) - 2 * OBSERVED(DOUBLE_OCCUPANCY)) / 4;
    derive_local(plan, tables, mu_shift, values);

    OBSERVED(XX_FERRO) = sum_over_sites(plan, values, equal[BE_FUNCTION_XX], false);
    OBSERVED(ZZ_FERRO) = sum_over_sites(plan, values, equal[BE_FUNCTION_ZZ], false);
    OBSERVED(XX_NEIGHBOURS) =
        mean_over_shortest_links(plan->lattice, values, equal[BE_FUNCTION_XX]);
    OBSERVED(ZZ_NEIGHBOURS) =
        mean_over_shortest_links(plan->lattice, values, equal[BE_FUNCTION_ZZ]);
    OBSERVED(COMPRESSIBILITY) = plan->model->slices * plan->model->dtau *
                                sum_over_sites(plan, values, equal[BE_FUNCTION_CHARGE], false);
    OBSERVED(CHI_UNIFORM) = sum_over_sites(plan, values, integrated[BE_FUNCTION_ZZ], false);
    OBSERVED(CHI_STAGGERED) = sum_over_sites(plan, values, integrated[BE_FUNCTION_ZZ], true);
    OBSERVED(CHI_PAIR) = sum_over_sites(plan, values, integrated[BE_FUNCTION_PAIR], false);
}
