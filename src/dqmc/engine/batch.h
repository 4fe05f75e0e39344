/* The inside of be_walkers, and the steps that a sweep is made of.
 *
 * Unless it says otherwise, a block here has a member for each computed spin of each walker, and
 * the spin varies fastest. No single matrix could hold the scales of a long product B of slices, so
 * B is kept as a basis of its graph: a 2N x N matrix [W1; W2] with B = W2 inverse(W1). A projector
 * keeps the N x N_particles orbitals of its state in W2 instead. There W1 only pads the spin with
 * fewer particles with extra columns, so that all members have one shape. docs/dqmc-method.md
 * describes the method. */
#ifndef BE_DQMC_ENGINE_BATCH_H
#define BE_DQMC_ENGINE_BATCH_H

#include "base/numbers.h"
#include "dqmc/engine/hopping.h"
#include "dqmc/engine/walkers.h"

typedef struct {
    be_block basis;
    be_block determinant; /* of the inverse of W1 */
} be_graph;

/* The Green's functions that an observer sees. */
enum { BE_EQUAL, BE_FORWARD, BE_BACKWARD, BE_AT_ORIGIN, BE_GREEN_KINDS };

/* The rows of `tallies`. The wrap errors follow, one for each recomputation. */
enum {
    BE_TALLY_FLIPS,
    BE_TALLY_GLOBAL_FLIPS,
    BE_TALLY_FIRST_TRACE,
    BE_TALLY_LAST_TRACE,
    BE_TALLY_ERRORS
};

enum { BE_LEVELS = 2 };

struct be_walkers {
    be_processor *processor;
    be_walker_settings settings;
    be_type type; /* of the numbers: BE_DOUBLE or BE_COMPLEX_DOUBLE */
    int64_t number_bytes;
    int64_t sites;
    int slices, projection, spins;
    int64_t columns, upper_rows; /* of a graph, and of its W1 */
    double dtau;
    bool on_gpu, is_symmetric;
    bool eliminates;    /* whether the GPU does all of an LU's work on a graph in one kernel */
    bool is_mirrored;   /* spin down is the particle-hole image of spin up */
    bool is_spin_blind; /* H is the same for both spins */
    int options;        /* BE_OPPOSITE_SPINS and BE_HEAT_BATH */
    be_exponentials hopping;
    double mirror_log_determinant; /* log det(B_L ... B_1) without the fields */
    double *lambda;                /* by site, on the host: its real part */

    int64_t capacity, first, count;
    be_chain_state state;
    be_chain_counters counters;
    double acceptance; /* of the last sweep */
    bool is_valid;     /* whether `g`, `determinant` and `stack` are as the next sweep needs them */

    /* The size of the submatrices at each level of a slice's updates; see flips.c. */
    int64_t widths[BE_LEVELS];
    int64_t delay; /* the squares whose flips one pass brings into G */

    void *memory; /* holds every block but those of the stack */
    be_block factors, growth;
    be_block units;   /* 1 and -1, each for any shape */
    be_block mirror;  /* -P_i P_j, in doubles */
    be_block fields;  /* by walker */
    be_block weights; /* by walker */
    be_block tallies; /* doubles, with room for a recomputation at each slice */
    be_block g, other_g, dense_spare;
    be_block determinant, proposed_determinant;
    be_block squares[BE_LEVELS], panels, changes;
    be_block pivots, rows, info;
    be_block unequal[BE_GREEN_KINDS]; /* but for BE_EQUAL, which is `g` */
    be_block symmetrised[BE_GREEN_KINDS];
    be_block mirrored[BE_GREEN_KINDS]; /* by walker */
    be_graph ends[2]; /* below the first slice, and above the last: I, or the trial state */
    be_block tall;    /* like a graph, for LU */

    /* The stored partial products. Graph 0 is spare, and each other graph belongs to the boundary
     * between two stretches. Before a sweep goes up, it holds the transposed slices above that
     * boundary. Before a sweep goes down, it holds the slices below. */
    be_graph *stack;
    int stack_size;
    double *host_tallies;
};

static inline int64_t be_matrices(const be_walkers *walkers)
{
    return walkers->count * walkers->spins;
}

/* Whether spin down has Green's functions that are made from those of spin up, and differ. */
static inline bool be_derives_spin_down(const be_walkers *walkers)
{
    return walkers->is_mirrored || (walkers->spins == 1 && walkers->type == BE_COMPLEX_DOUBLE);
}

/* One spin's members, or a block without rows if that spin is not computed. */
static inline be_block be_spin_of(const be_walkers *walkers, be_block block, int spin)
{
    if (spin >= walkers->spins)
        return (be_block){0};
    block = be_from_member(block, walkers->number_bytes, spin);
    block.member_step *= walkers->spins;
    return block;
}

/* Columns, one for each spin, side by side in a member for each walker. */
static inline be_block be_by_walker(const be_walkers *walkers, be_block column)
{
    column.columns = walkers->spins;
    column.column_step = column.member_step;
    column.member_step *= walkers->spins;
    return column;
}

static inline be_block be_rows_of(const be_walkers *walkers, be_block block, int64_t first,
                                  int64_t count)
{
    return be_part(block, walkers->number_bytes, first, 0, count, block.columns);
}

static inline be_block be_tally(be_block tallies, int64_t row)
{
    return be_part(tallies, sizeof(double), row, 0, 1, 1);
}

static inline void be_run(const be_walkers *walkers, be_dqmc_kernel kernel, int options,
                          int64_t batch, const be_block *blocks, const void *parameters)
{
    be_processor_run_own(
        walkers->processor, kernel,
        &(be_call){
            .type = walkers->type, .options = options, .batch = batch, .parameters = parameters},
        blocks);
}

/* As be_processor_combine. */
static inline void be_combine(const be_walkers *walkers, int64_t batch, be_formula formula,
                              double for_reals, double for_imaginaries, const be_block *blocks)
{
    be_processor_combine(walkers->processor, walkers->type, batch, formula,
                         (const double[]){for_reals, for_imaginaries}, blocks);
}

static inline void be_copy_matrices(const be_walkers *walkers, be_block to, be_block from)
{
    be_combine(walkers, be_matrices(walkers), BE_SCALE, 1, 1, (const be_block[]){to, from});
}

/* Opens a region of the profile. For each matrix, its work is `cubes` N^3 real or complex flops,
 * and it moves `squares` N^2 numbers. */
static inline void be_begin(const be_walkers *walkers, const char *name, double cubes,
                            double squares)
{
    const double elements = (double)(be_matrices(walkers) * walkers->sites * walkers->sites);
    be_processor_begin(walkers->processor, name,
                       cubes * elements *
                           (double)(walkers->sites * (walkers->type == BE_DOUBLE ? 1 : 4)),
                       squares * elements * (double)walkers->number_bytes);
}

/* propagate.c */

typedef enum {
    BE_TIMES_B,            /* B A */
    BE_TIMES_B_TRANSPOSED, /* B' A */
    BE_OVER_B_TRANSPOSED   /* inverse(B') A */
} be_propagation;

/* B is the product of `slices`, which must be a single slice for an inverse. To multiply from the
 * right, pass both blocks transposed. `to` may be `from`. */
void be_propagate(const be_walkers *walkers, be_propagation how, be_block to, be_block from,
                  be_range slices);
/* The flops of be_propagate for one slice, in units of N^3. */
double be_propagation_cubes(const be_walkers *walkers);

typedef enum { BE_NO_HOPPING, BE_HOPPING, BE_TRANSPOSED_HOPPING } be_wrapping;

/* g = D E g inverse(D E), with D from the fields of one slice or none, and E as `how` says. */
void be_wrap(const be_walkers *walkers, be_wrapping how, be_range slice);
void be_transpose_g(be_walkers *walkers);

/* From the plain Trotter scheme to the symmetric one. */
void be_to_symmetric_scheme(const be_walkers *walkers, be_block to, be_block from);

/* stack.c */

/* A stretch is the slices between two recomputations of G. The slices are cut evenly into the
 * fewest stretches that are no longer than `interval`. A projector's stretches also end wherever it
 * measures. */
int be_stretch_count(const be_walkers *walkers, int interval);
be_range be_stretch(const be_walkers *walkers, int interval, int number);

static inline bool be_is_halfway(const be_walkers *walkers, int64_t slice)
{
    const int64_t halfway = walkers->projection / 2;
    return halfway > 0 && (slice == halfway || slice == walkers->slices - halfway);
}

bool be_can_eliminate(const be_walkers *walkers);

/* At unequal times, wrapped matrices are measured and not just used to decide flips. They must be
 * more accurate, and so are recomputed twice as often. */
static inline int be_unequal_interval(const be_walkers *walkers, int interval)
{
    return (int)be_min(interval, be_divide_up(walkers->settings.longest_product, 2));
}

int64_t be_stack_bytes(const be_walkers *walkers, int interval);
void be_release_stack(be_walkers *walkers);
/* Makes room for that interval. */
void be_reserve_stack(be_walkers *walkers, int interval);

/* Extends the stack over one stretch, whose fields are final, and recomputes `g` and `determinant`
 * at the stretch's far end. Going down, `g` is the transpose of G. If `error` has rows, it is
 * raised to the largest change in `g`. */
void be_recompute(be_walkers *walkers, int interval, int stretch, bool goes_up, be_block error);
/* Going up: the first only extends the stack, and the second only recomputes. */
void be_pass_stretch(be_walkers *walkers, int interval, int stretch);
void be_preview(be_walkers *walkers, int interval, int stretch);
/* As be_recompute going up, but also computes G(l, 0) and G(0, l). Not for the last stretch. */
void be_recompute_unequal(be_walkers *walkers, int interval, int stretch);

/* Leaves the stack, `g` and `determinant` as a sweep in that direction would have. */
void be_rebuild(be_walkers *walkers, int interval, bool goes_up);
/* Rebuilds those three for the next sweep, unless they are current. */
void be_make_current(be_walkers *walkers);

/* Computes `proposed_determinant` from the current fields. Leaves the stack and `g` alone. */
void be_weigh(be_walkers *walkers);

/* greens.c */

/* The Green's functions to measure, from `g` or its transpose, which has just been recomputed at
 * that slice. Overwrites `other_g`. */
be_greens be_show_equal_time(const be_walkers *walkers, be_block g, int slice);

/* sectors.c */

/* Counts one sweep of one walker, from the tallies of its spins, which are `rows` apart. */
void be_count_sectors(const be_walkers *walkers, const double *tallies, int64_t rows,
                      be_chain_counters *counters);

/* flips.c */

/* Whether the GPU has the shared memory for an update of `delay` squares. */
bool be_can_delay(const be_walkers *walkers);

/* Proposes to flip each field of the slice, over which `g` has just been wrapped. */
void be_flip_slice(be_walkers *walkers, int slice, be_block tallies);
void be_flip_globally(be_walkers *walkers, be_block tallies);

#endif
