/* Corrects the model's predictions by observed times, and chooses the route of a large call.
 * Starts as all zeros. Not thread-safe.
 *
 * It remembers, for each kind of call and each route, the last few ratios of observed to predicted
 * time. A kind that has not taken a route borrows the running ratio of all calls of its routine.
 * Looking at losing routes is paid from a credit of 2% of the time observed. */
#ifndef BE_POLICY_LEARNER_H
#define BE_POLICY_LEARNER_H

#include "policy/history.h"
#include "policy/predict.h"
#include "policy/saving.h"
#include "routines/call.h"

enum { BE_KIND_COUNT = 2048 };

typedef struct {
    be_recent ratios;
    float hint;      /* from a probe or the history, or 0 */
    float lowest;    /* the least ratio that it has held for a while, or 0 */
    int trials;      /* lost in a row */
    int calls_since; /* of this kind, since this route was last looked at */
    be_unmeasured unmeasured;
} be_route_memory;

typedef struct {
    uint64_t key;
    be_route_memory routes[BE_ROUTE_COUNT];
    be_baseline baseline;
    be_past_call first; /* of its calls, for the history */
    be_route trial;
    int trial_calls_left;
    float odds_ratio; /* from the predicted split to the one that has proved even, or 0 */
} be_kind;

typedef struct {
    be_kind kinds[BE_KIND_COUNT];
    be_history history; /* of earlier runs; only read */
    double log_bias[BE_ROUTINE_COUNT][BE_TYPE_COUNT][BE_ROUTE_COUNT];
    double forgone_by_routine[BE_ROUTINE_COUNT][BE_TYPE_COUNT];
    bool has_paid[BE_ROUTINE_COUNT][BE_TYPE_COUNT]; /* for its first call on the GPU */
    bool is_spot_checked[BE_TYPE_COUNT];
    double credit_seconds;
    double blas_credit_seconds; /* the same, were the BLAS the only route that is looked at */
    double forgone_seconds;     /* what a started GPU would have saved */
    double slice_seconds;       /* what all slices have taken */
} be_learner;

typedef struct {
    uint64_t key;
    be_routine routine;
    be_type type;
    double work; /* m n k */
    double predicted[BE_ROUTE_COUNT];
    double predicted_share;
    double composed_seconds; /* of the hybrid route, from what is expected of its two sides */
    double expected[BE_ROUTE_COUNT]; /* as corrected */
    be_route best;                   /* of the routes on offer */
    be_route best_on_host;
    be_route route; /* to take now; not `best` during a trial */
    bool is_steady; /* whether that is the best, and has been timed enough */
    be_split split; /* as corrected, for the hybrid route */
    /* If probe_seconds > 0, time a smaller product on route `probe`, on scratch memory, twice, and
     * hand the second time to be_learn_probe. It may be predicted to take up to probe_seconds. */
    be_route probe;
    double probe_seconds;
} be_choice;

/* Sets of routes. */
enum {
    BE_HOST_ROUTES = 1 << BE_ROUTE_CPU | 1 << BE_ROUTE_SMALL | 1 << BE_ROUTE_SUBSTITUTE,
    BE_ALL_ROUTES = (1 << BE_ROUTE_COUNT) - 1
};

/* A call's routine, type and options in one word. */
uint64_t be_options_key(const be_call *call);

/* Chooses among `routes`. The BLAS's threads, and which matrices are pinned, are part of a call's
 * kind. */
be_choice be_choose(be_learner *learner, const be_call *call, const be_resources *resources,
                    const be_prediction *prediction, unsigned routes);

/* The call took `seconds` on `route`, which need not be the one chosen. */
void be_learn(be_learner *learner, const be_choice *choice, be_route route, double seconds);

/* What a call took, for the account. */
typedef struct {
    be_route route;
    double seconds;      /* in all, with our own work */
    double blas_seconds; /* of that, if the BLAS was given the whole call at once; else 0 */
    bool is_disturbed;   /* by the GPU's start */
} be_call_times;

/* What the call has saved, which on the BLAS's own route is nothing or less. */
be_saving be_learn_saving(be_learner *learner, const be_choice *choice, be_call_times times);

/* After a call on the GPU, of a kind on which the BLAS has hardly been timed. A few slices may cost
 * 5% of what such calls save. That may be more than the calls themselves take, so slices also wait
 * while the earlier ones exceed 2% of the time since the program's first call. */
bool be_slice_is_due(be_learner *learner, const be_choice *choice, double gpu_seconds,
                     double slice_seconds, double elapsed_seconds);

/* The BLAS took `seconds` for a slice that has that share of the call's time. */
void be_learn_slice(be_learner *learner, const be_choice *choice, double share, double seconds);

/* Adds the kinds whose time on the BLAS is worth remembering. */
void be_list_blas_times(const be_learner *learner, int64_t date, be_history *history);

/* True once for each type: when a prediction first favours another route than the BLAS. Then time
 * one product on the BLAS, and hand over the ratio of that to its predicted time. */
bool be_claim_spot_check(be_learner *learner, be_type type, const be_prediction *prediction);
void be_learn_spot_check(be_learner *learner, be_type type, double ratio);

/* For a call that is shared whatever the times say: fills in the choice's split, and what
 * be_learn_split needs. */
void be_recall_split(be_learner *learner, const be_call *call, const be_resources *resources,
                     const be_split *predicted, be_choice *choice);

/* On the hybrid route the two sides would have finished together at `even_share`. */
void be_learn_split(be_learner *learner, const be_choice *choice, double even_share);

/* `ratio` is observed over predicted time, and `spent_seconds` all that the probe cost. */
void be_learn_probe(be_learner *learner, const be_choice *choice, double ratio,
                    double spent_seconds);

/* Shrinks the sizes of `probe` until it is predicted to meet the choice's probe_seconds, and
 * returns that prediction; or returns 0 if so small a product would tell nothing. */
double be_shrink_probe(const be_profile *profile, const be_resources *resources,
                       const be_choice *choice, be_gemm_args *probe);

/* Rent or buy: counts what has been lost for want of a started GPU, and says whether the losses
 * have now reached the price of a start, which the caller then makes. */
bool be_forgo(be_learner *learner, double seconds, double start_seconds);

/* The same for the GPU's first call of the choice's routine and type, with what this call loses.
 * `reuse_seconds` is what it would save if its unchanged operands were on the GPU. */
bool be_first_use_is_due(be_learner *learner, const be_choice *choice, double reuse_seconds,
                         double price_seconds);

#endif
