/* A batch of Markov chains on one processor.
 *
 * One slice is B_l = diag(exp(sigma lambda s_l)) exp(-dtau K), with mu inside K. In the real
 * channel, sigma = 1 for both spins if U < 0. In the complex one, lambda is imaginary, and that
 * holds if U > 0. A chain is a function of the model, the settings, its walker's number and its
 * state: neither the processor nor the rest of the batch enters, except through rounding and an
 * interval that adapts. Between sweeps, the fields and a be_chain_state are all that it holds. */
#ifndef BE_DQMC_ENGINE_WALKERS_H
#define BE_DQMC_ENGINE_WALKERS_H

#include "dqmc/engine/processor.h"
#include "dqmc/model/hubbard.h"

/* From this size on, one thread would take seconds to diagonalise the hopping. */
enum { BE_MANY_SITES = 2000 };

typedef struct be_walkers be_walkers;

typedef struct {
    uint64_t seed;
    bool is_complex;         /* the channel */
    bool has_bridge_link;    /* in measurements: see kernels/bridge.h */
    int global_moves;        /* in each sweep: QUEST's ntry */
    int longest_product;     /* the most slices between two factorisations: north */
    int interval;            /* slices between recomputations of G, at first: nwrap */
    bool adapts;             /* whether that interval may move: not fixwrap */
    double error_limit;      /* a wrap error above this is a failure: difflim */
    double failure_rate;     /* the share of failures that is tolerated: errrate */
    double mu_shift;         /* of a new run */
    bool mu_moves;           /* be_walkers_shift_mu will be called */
    bool unequal_times;      /* be_walkers_unequal_time will be called */
    bool keeps_few_products; /* to save memory; the others are made again, with the same bits */
} be_walker_settings;

/* The same for all walkers of a batch. To merge two, take the shorter interval's. */
typedef struct {
    int64_t sweeps; /* done so far, warm-up included */
    int interval;
    int ceiling;     /* the interval grows no further: one more has failed, or would not pay */
    int calm_sweeps; /* in a row, with wrap errors far below the limit */
    int64_t checks, failures; /* of the wrap error, since the interval last moved */
    double mu_shift;          /* added to every mu of the model */
} be_chain_state;

/* At low temperature, each configuration of the fields has whole numbers of particles of each spin:
 * it lies in one sector of N = N up + N down, and of M = N up - N down. Where H is the same for
 * both spins, M is taken without its sign. */
typedef enum { BE_PARTICLES, BE_MAGNETISATION, BE_CONSERVED_COUNT } be_conserved;

typedef struct {
    int64_t changes;       /* sweeps that end in another sector, or between two */
    int64_t squared_jumps; /* of those, at least 1 each */
    int64_t sum, squares;  /* of the number, after each sweep */
} be_sector_counts;

/* Sums over walkers and sweeps, but for the largest error. The wrap error is the largest difference
 * between an element of one spin's updated G and of the G recomputed in its place. */
typedef struct {
    int64_t proposed, accepted, global_proposed, global_accepted;
    int64_t checks, failures;
    double error_sum, largest_error;
    int64_t sweeps; /* that `sectors` are of */
    be_sector_counts sectors[BE_CONSERVED_COUNT];
} be_chain_counters;

void be_add_counters(be_chain_counters *total, const be_chain_counters *more);

/* One member for each walker, in the processor's memory, with a row step of 1. They are in the
 * model's Trotter scheme, and may be read by kernels queued before the next call on the walkers.
 * The two spins may be the same memory. They are after the flip of a bridge link, which the chain
 * does not keep. */
typedef struct {
    be_type type;                 /* BE_DOUBLE or BE_COMPLEX_DOUBLE */
    int64_t count;                /* of walkers */
    int slice;                    /* l; at unequal times, from the start of the window */
    bool is_halfway;              /* between a projector's trial state and its window */
    double share;                 /* of one measurement */
    be_block equal[BE_SPINS];     /* G(l, l): <c_i(l) c+_j(l)> */
    be_block weights;             /* as in kernels/sweep.h */
    be_block forward[BE_SPINS];   /* From here on, only at unequal times. G(l, 0): <c_i(l) c+_j> */
    be_block backward[BE_SPINS];  /* G(0, l): -<c+_j(l) c_i>, which is G - I at l = 0 */
    be_block at_origin[BE_SPINS]; /* G(0, 0) */
} be_greens;

typedef struct {
    void (*see)(void *context, const be_greens *greens);
    void *context;
} be_observer;

/* The spins that are computed: 1 where a symmetry of the matrices gives the other, or else 2. With
 * 1, neither channel has a sign problem. */
int be_computed_spins(const be_hubbard *model, const be_walker_settings *settings);

/* Whether particles and holes are alike at some shift of mu, which then gives half filling. */
bool be_find_half_filling(const be_hubbard *model, double *mu_shift);

/* Whether H is the same for both spins. */
bool be_spins_are_alike(const be_hubbard *model);

/* Whether the averages do not depend on the axis of the spin. */
bool be_is_isotropic(const be_hubbard *model);

/* Whether the hopping joins two sublattices of one size, and each spin has one mu. */
bool be_is_chiral(const be_hubbard *model);

bool be_is_repulsive(const be_hubbard *model);
bool be_is_interacting(const be_hubbard *model);

/* Whether a chain has to change that number. If not, a symmetry fixes it in every configuration, or
 * the fields do not matter. */
bool be_sector_moves(const be_hubbard *model, const be_walker_settings *settings,
                     be_conserved which);

/* The processor's memory for that many walkers. An interval that adapts to under half of what it
 * was takes more. */
int64_t be_walkers_bytes(const be_hubbard *model, const be_walker_settings *settings, bool on_gpu,
                         int64_t capacity);

/* Keeps the processor, and nothing of the model or the settings. be_walkers_start comes next. */
be_status be_walkers_create(be_walkers **walkers, be_processor *processor, const be_hubbard *model,
                            const be_walker_settings *settings, int64_t capacity, be_error *error);
/* Accepts NULL. */
void be_walkers_destroy(be_walkers *walkers);

/* Makes the batch walkers `first` to `first + count - 1` of the run; count <= capacity. `fields`
 * holds +1 or -1 by walker, slice and site, with the site fastest. If it is NULL they are drawn
 * from the seed and the walker's number. A NULL `state` is that of a new run. */
be_status be_walkers_start(be_walkers *walkers, int64_t first, int64_t count, const int8_t *fields,
                           const be_chain_state *state, be_error *error);

be_status be_walkers_fields(be_walkers *walkers, int8_t *fields, be_error *error);
be_chain_state be_walkers_state(const be_walkers *walkers);

/* Adds the counts since the last call to `counters`. */
void be_walkers_drain(be_walkers *walkers, be_chain_counters *counters);

/* Sets mu_shift. The next use of the walkers costs about a third of a sweep more. */
void be_walkers_shift_mu(be_walkers *walkers, double mu_shift);

/* The global moves, and then a proposal for each field. The interval adapts only while
 * `is_warming_up`. Waits once, at its end.
 * BE_ERROR_INPUT means that G holds a NaN or an infinity, and the message gives advice. */
be_status be_walkers_sweep(be_walkers *walkers, bool is_warming_up, be_error *error);

/* Likewise, after the warm-up. Shows `observer` G at equal times whenever it has been recomputed.
 * A projector shows it halfway to its window, and without unequal times in the window. */
be_status be_walkers_sweep_and_show(be_walkers *walkers, const be_observer *observer,
                                    be_error *error);

/* G at slice 0, which a sweep leaves freshly computed. Does not wait. */
be_status be_walkers_equal_time(be_walkers *walkers, be_greens *greens, be_error *error);

/* Shows `observer` each slice in turn, from 0. A projector shows both ends of its window. Does not
 * wait. */
be_status be_walkers_unequal_time(be_walkers *walkers, const be_observer *observer,
                                  be_error *error);

/* What the host can ask about one walker, at slice 0. */
typedef struct {
    double log_determinant[BE_SPINS]; /* log |det(I + B_L ... B_1)| */
    double sign[BE_SPINS]; /* the real part of the phase; spin up's, if only that is computed */
    double density;        /* both spins, by site */
} be_walker_summary;

/* One for each walker. Waits. */
be_status be_walkers_summarise(be_walkers *walkers, be_walker_summary *summaries, be_error *error);

#endif
