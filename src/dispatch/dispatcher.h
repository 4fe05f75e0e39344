/* What is known about one BLAS on this machine: its profile, what has been learnt since, and the
 * routes on which small calls have settled. The drop-in has one for each library, and each context
 * of ours has one. */
#ifndef BE_DISPATCH_DISPATCHER_H
#define BE_DISPATCH_DISPATCHER_H

#include "backend/cpu/blas.h"
#include "backend/cpu/small.h"
#include "backend/cpu/small_lapack.h"
#include "backend/cpu/small_syrk.h"
#include "base/numbers.h"
#include "dispatch/process.h"
#include "policy/learner.h"
#include "policy/race.h"

#include <sys/types.h>

/* A small product finds its cell by the bands of its sizes, in the plane of its transposes. SYRK's
 * planes follow GEMM's. The last ones have a cell for each size of a tiny LAPACK call, in each of
 * four directions. */
enum {
    BE_BAND_COUNT = 20,
    BE_PLANE_CELLS = BE_BAND_COUNT * BE_BAND_COUNT * BE_BAND_COUNT,
    BE_GEMM_PLANES = 16,
    BE_PRODUCT_PLANES = BE_GEMM_PLANES + 2,
    BE_LAPACK_CELLS = BE_SMALL_LAPACK_COUNT * 4 * BE_SMALL_LAPACK_LIMIT * BE_SMALL_LAPACK_LIMIT,
    BE_PLANE_COUNT = BE_PRODUCT_PLANES + BE_LAPACK_CELLS / BE_PLANE_CELLS + 1,
    BE_TABLE_SIZE_LIMIT = 1 << 15,
    BE_LARGE_OCTAVES = 20, /* the sum of a large call's three octaves is at least this */
    BE_MEMO_BITS = 9
};

/* A prediction walks curves that the last call has pushed out of the cache, and programs repeat
 * themselves. */
typedef struct {
    int64_t key[7];
    be_prediction prediction;
    be_precision precision;
    uint32_t uses;
    /* For calls on buffers: the host's best route, its time, and how often to take it unseen. */
    be_route route;
    double host_seconds;
    int untimed_runs;
} be_memo;

typedef struct be_dispatcher {
    /* A band is an octave of sizes, or half of one. Size 0 has band 0, whose cells are never
     * settled, and nor are those of BE_OP_INVALID. */
    uint8_t bands[BE_TABLE_SIZE_LIMIT];
    /* A settled cell holds its calls' row in the ledger, which also says the route. */
    _Atomic uint8_t rows[BE_TYPE_COUNT][BE_PLANE_COUNT * BE_PLANE_CELLS];
    be_small_gemm *kernels[BE_TYPE_COUNT];
    be_small_solver *solvers[BE_TYPE_COUNT];
    be_blas_info blas;
    be_profile profile;
    const be_settings *settings;
    double clock_seconds; /* what reading the clock adds to a time */
    bool is_shared;       /* by threads */
    /* See twin.h. */
    bool is_twin;
    struct be_dispatcher *twin;
    double created_seconds; /* if it is a program's */
    /* For remember.c. */
    pid_t creator;
    struct be_dispatcher *next;
    /* Under be_lock. */
    be_race *races[BE_TYPE_COUNT][BE_PLANE_COUNT]; /* NULL until the plane is used */
    be_learner learner;
    be_memo memos[1 << BE_MEMO_BITS];
} be_dispatcher;

/* Reads the stored profiles. A shared one is a program's, and keeps a history of its BLAS.
 * `settings` must last. NULL if memory is short. */
be_dispatcher *be_dispatcher_create(const be_blas_info *blas, const be_settings *settings,
                                    bool is_shared);
void be_dispatcher_destroy(be_dispatcher *dispatcher);

/* After a change of its settings. */
void be_forget_predictions(be_dispatcher *dispatcher);

/* Hold it briefly, and never across a call out of this library. */
static inline void be_lock(const be_dispatcher *dispatcher)
{
    if (dispatcher->is_shared)
        be_lock_dispatchers();
}

static inline void be_unlock(const be_dispatcher *dispatcher)
{
    if (dispatcher->is_shared)
        be_unlock_dispatchers();
}

int64_t be_middle_of_band(const be_dispatcher *dispatcher, int64_t size);

/* For a product from be_as_gemm. */
BE_ALWAYS_INLINE bool be_has_cell(const be_gemm_args *product, bool is_syrk)
{
    return (uint64_t)(product->m | product->n | product->k) < BE_TABLE_SIZE_LIMIT &&
           (!is_syrk || product->n < BE_SMALL_SYRK_LIMIT);
}

BE_ALWAYS_INLINE unsigned be_cell_of(const be_dispatcher *dispatcher, const be_gemm_args *product,
                                     bool is_syrk)
{
    const uint8_t *bands = dispatcher->bands;
    const unsigned plane = is_syrk ? BE_GEMM_PLANES + (product->op_a != BE_OP_NONE)
                                   : product->op_a + 4 * product->op_b;
    return ((plane * BE_BAND_COUNT + bands[product->k]) * BE_BAND_COUNT + bands[product->n]) *
               BE_BAND_COUNT +
           bands[product->m];
}

/* For a call that be_fits_small_lapack. */
BE_ALWAYS_INLINE unsigned be_lapack_cell_of(const be_lapack_args *call)
{
    const unsigned kind = 4U * call->routine + (call->uplo == 'U' ? 2U : 0U) +
                          (call->trans == 'T' || call->trans == 'C');
    const int64_t other = call->nrhs > 0 ? call->nrhs : call->m;
    return BE_PRODUCT_PLANES * BE_PLANE_CELLS +
           (kind * BE_SMALL_LAPACK_LIMIT + (unsigned)other - 1) * BE_SMALL_LAPACK_LIMIT +
           (unsigned)call->n - 1;
}

/* Reads only the type, sizes and transposes. 0 if the cell has not settled. */
BE_ALWAYS_INLINE unsigned be_settled_row(const be_dispatcher *dispatcher,
                                         const be_gemm_args *product, bool is_syrk)
{
    if (BE_UNLIKELY(!be_has_cell(product, is_syrk)))
        return 0;
    return atomic_load_explicit(
        &dispatcher->rows[product->type][be_cell_of(dispatcher, product, is_syrk)],
        memory_order_relaxed);
}

#endif
