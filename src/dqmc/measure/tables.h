/* Every quantity that is estimated, and its place in one flat array of values. */
#ifndef BE_DQMC_MEASURE_TABLES_H
#define BE_DQMC_MEASURE_TABLES_H

#include "dqmc/measure/estimates.h"
#include "dqmc/measure/layout.h"

/* X(constant, name in JSON, QUEST's label, words for the terminal), in QUEST's order. */
#define BE_OBSERVABLES(X)                                                                          \
    X(SIGN, "sign", "Avg sign", "average sign")                                                    \
    X(SIGN_UP, "sign_up", "Avg up sign", NULL)                                                     \
    X(SIGN_DOWN, "sign_down", "Avg dn sign", NULL)                                                 \
    X(DENSITY_UP, "density_up", "Up spin occupancy", NULL)                                         \
    X(DENSITY_DOWN, "density_down", "Down spin occupancy", NULL)                                   \
    X(INTERACTION_ENERGY, "interaction_energy", "<U*N_up*N_dn> ", NULL)                            \
    X(KINETIC_ENERGY, "kinetic_energy", "Kinetic energy", NULL)                                    \
    X(ENERGY_H, "energy_H", "Total energy", "<H> per site")                                        \
    X(DENSITY, "density", "Density", "particles per site")                                         \
    X(XX_FERRO, "spin_xx_structure_zero", "XX Ferro structure factor", NULL)                       \
    X(ZZ_FERRO, "spin_structure_zero", "ZZ Ferro structure factor", "uniform spin, ZZ")            \
    X(POTENTIAL_ENERGY, "potential_energy", "Potential energy", NULL)                              \
    X(HOPPING_ENERGY, "hopping_energy", "Hopping energy", "the t term, per site")                  \
    X(DOUBLE_OCCUPANCY, "double_occupancy", "Double occupancy", "<n_up n_down>")                   \
    X(MOMENT, "magnetization_squared", "Magnetization squared", NULL)                              \
    X(XX_STAGGERED, "spin_xx_structure_pi", "XX AF structure factor", "staggered spin, XX")        \
    X(XX_RMS, "spin_xx_structure_pi_rms", "Root Mean Square of XX AF", NULL)                       \
    X(ZZ_STAGGERED, "spin_structure_pi", "ZZ AF structure factor", "staggered spin, ZZ")           \
    X(ZZ_RMS, "spin_structure_pi_rms", "Root Mean Square of ZZ AF", NULL)                          \
    X(STAGGERED, "spin_average_structure_pi", NULL, "staggered spin, (2 XX + ZZ) / 3")             \
    X(ENERGY, "energy", NULL, "hopping + U <n_up n_down>")                                         \
    X(XX_NEIGHBOURS, "spin_xx_nn", NULL, NULL)                                                     \
    X(ZZ_NEIGHBOURS, "spin_zz_nn", NULL, "nearest neighbours' spins")                              \
    X(COMPRESSIBILITY, "compressibility", NULL, "d density / d mu")                                \
    X(GREEN_HALF_BETA, "g_local_half_beta", NULL, "G(r = 0, beta / 2)")                            \
    X(CHI_UNIFORM, "spin_susceptibility_zero", NULL, "uniform, ZZ")                                \
    X(CHI_STAGGERED, "spin_susceptibility_pi", NULL, "staggered, ZZ")                              \
    X(CHI_PAIR, "pair_susceptibility", NULL, "uniform, on-site pairs")

#define BE_NUMBER_OBSERVABLE(constant, name, label, words) BE_OBSERVED_##constant,
typedef enum { BE_OBSERVABLES(BE_NUMBER_OBSERVABLE) BE_OBSERVABLE_COUNT } be_observable;

typedef struct {
    const char *name, *label, *words;
} be_observable_names;

extern const be_observable_names be_observables[BE_OBSERVABLE_COUNT];

/* Of a pair of sites. QUEST prints those up to BE_FUNCTION_PAIR, in this order. */
typedef enum {
    BE_FUNCTION_GREEN,
    BE_FUNCTION_GREEN_UP,
    BE_FUNCTION_GREEN_DOWN,
    BE_FUNCTION_SAME,
    BE_FUNCTION_OPPOSITE,
    BE_FUNCTION_XX,
    BE_FUNCTION_ZZ,
    BE_FUNCTION_SPIN,
    BE_FUNCTION_PAIR,
    BE_FUNCTION_DENSITY,
    BE_FUNCTION_CHARGE,
    BE_FUNCTION_HOLE, /* <c+_j(tau) c_i>, in a projector: what G(beta - tau) is elsewhere */
    BE_FUNCTION_COUNT
} be_function;

typedef enum { BE_EQUAL_TIME, BE_LAGGED, BE_INTEGRATED, BE_TIMINGS } be_timing;

/* Element (row, column) is value number first + row * row_step + column. A column is a slice, and
 * only a lagged table has several. A table that a run lacks has no rows. */
typedef struct {
    int64_t first, rows, row_step;
    int columns;
} be_table;

static inline int64_t be_spot(be_table table, int64_t row, int column)
{
    return table.first + row * table.row_step + column;
}

/* Orbitals a <= b, with b the faster. */
static inline int64_t be_orbital_pairs(const be_lattice *lattice)
{
    return (int64_t)lattice->orbitals * (lattice->orbitals + 1) / 2;
}

static inline be_grid_kind be_grid_of(be_function function)
{
    return function <= BE_FUNCTION_GREEN_DOWN || function == BE_FUNCTION_HOLE ? BE_GRID_GREEN
                                                                              : BE_GRID_PLAIN;
}

/* The observables come first, each at its own number. */
typedef struct {
    bool has[BE_OBSERVABLE_COUNT];
    /* All functions of one grid lie side by side in a group, so that they share a transform. */
    be_table class_groups[BE_GRIDS], k_groups[BE_GRIDS];
    be_table by_class[BE_TIMINGS][BE_FUNCTION_COUNT];
    /* With complex hopping: the imaginary parts of the functions on BE_GRID_GREEN. */
    be_table odd_group, odd_by_class[BE_TIMINGS][BE_FUNCTION_COUNT];
    be_table by_k[BE_TIMINGS][BE_FUNCTION_COUNT]; /* rows by class of k, then pair of orbitals */
    be_table eigenvalues[BE_FUNCTION_COUNT];      /* rows by class of k, then rising */
    be_table waves[BE_TIMINGS];                   /* or the bond matrix's eigenvalues, falling */
    be_table currents[BE_TIMINGS];
    int64_t count; /* of values */
} be_tables;

void be_tables_arrange(const be_measurement_plan *plan, be_tables *tables);

/* Of a row of the waves. */
be_label be_wave_label(const be_lattice *lattice, int wave);

/* The eigenvectors that go with the eigenvalues, in the same order. */
typedef struct {
    double _Complex *orbitals[BE_FUNCTION_COUNT]; /* by eigenvalue's row, then by orbital */
    double _Complex *bonds;                       /* by eigenvalue, then by bond; real */
} be_modes;

/* Fills the values from a row of sums. `modes` may be NULL. */
be_status be_derive(const be_measurement_plan *plan, const be_tables *tables, const double *row,
                    double mu_shift, double *values, const be_modes *modes, be_error *error);

/* Its last steps, which start from the functions of the class. */
be_status be_derive_transforms(const be_measurement_plan *plan, const be_tables *tables,
                               const double *row, double *values, const be_modes *modes,
                               be_error *error);
void be_derive_observables(const be_measurement_plan *plan, const be_tables *tables,
                           const double *row, double mu_shift, double *values);

struct be_estimates {
    const be_measurement_plan *plan;
    be_tables tables;
    double *means, *errors;
    double *jackknife_errors; /* before any allowance for sectors */
    /* For each bin that holds anything: its measurements, the sum of their weights, and the first
     * `kept` values from that bin alone and from all others. */
    int64_t kept;
    double *bin_sizes, *bin_weights, *bin_values, *left_out_values;
    be_modes modes;
    double mu_shift;
    double trotter_error; /* of the energy, in size */
    /* The observables of a run that was stuck in one sector. */
    bool has_sector_means;
    double sector_means[BE_OBSERVABLE_COUNT], sector_errors[BE_OBSERVABLE_COUNT];
    int64_t measurements;
    int bin_count; /* that hold anything */
    bool bins_are_walkers;
    be_notes warnings;
};

/* With n measurements in all and n_b in bin b, a variance is the mean over the bins of
 * (n / n_b - 1) (value without bin b - value)^2. That is the usual one if the bins are equal. */
static inline double be_jackknife_weight(const be_estimates *estimates, double bin_size)
{
    return bin_size > 0 ? ((double)estimates->measurements / bin_size - 1) / estimates->bin_count
                        : 0;
}

/* How many values are kept for each bin: all, unless they would be too many. */
int64_t be_kept_values(const be_tables *tables, int64_t bins);

/* Visits each table by its path in the results. With a `group`, so many rows make one inner list.
 */
typedef void be_table_visitor(void *context, const char *path, be_table table, int64_t group);
void be_each_table(const be_estimates *estimates, be_table_visitor *visit, void *context);

/* Whether the average sign can be told from 0. */
static inline bool be_has_sign(const be_estimates *estimates)
{
    return estimates->means[BE_OBSERVED_SIGN] > 5 * estimates->errors[BE_OBSERVED_SIGN];
}

/* Each needs the means and errors. The second widens errors, or withholds estimates. */
void be_find_warnings(be_estimates *estimates, const be_samples *samples, const double *total);
void be_allow_for_sectors(be_estimates *estimates, const be_mixing *mixing);

/* From a row of sums. */
double be_trotter_error(const be_hubbard *model, const double *row);

/* Makes a row show those symmetries between the spins that the samples ask for. */
void be_symmetrise(const be_measurement_plan *plan, const be_samples *samples, double *row);

#endif
