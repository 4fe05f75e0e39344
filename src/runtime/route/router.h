/* Sends each product that was meant for one BLAS down the fastest route, and enters it in the
 * ledger. Thread-safe.
 *
 * A small call finds its cell in a table by the bands of its sizes. Once the cell is settled it
 * holds the call's row in the ledger, which also says the route. Every other call is timed. */
#ifndef BE_RUNTIME_ROUTE_ROUTER_H
#define BE_RUNTIME_ROUTE_ROUTER_H

#include "backend/cpu/blas.h"
#include "backend/cpu/small.h"
#include "base/floats.h"
#include "base/numbers.h"
#include "model/learner.h"
#include "model/race.h"
#include "runtime/process.h"

enum {
    BE_BAND_COUNT = 20,
    BE_CELL_COUNT = 16 * BE_BAND_COUNT * BE_BAND_COUNT * BE_BAND_COUNT,
    BE_SYRK_CELL_COUNT = 2 * BE_BAND_COUNT * BE_BAND_COUNT,
    BE_TABLE_SIZE_LIMIT = 1 << 15,
    BE_LARGE_OCTAVES = 20 /* the sum of a large call's three octaves is at least this */
};

typedef struct {
    /* A band is an octave of sizes, or half of one. Size 0 has band 0, whose cells are never
     * settled, and nor are those of BE_OP_INVALID. */
    uint8_t bands[BE_TABLE_SIZE_LIMIT];
    _Atomic uint8_t rows[BE_TYPE_COUNT][BE_CELL_COUNT];
    _Atomic uint8_t syrk_rows[BE_TYPE_COUNT][BE_SYRK_CELL_COUNT];
    be_small_gemm *kernels[BE_TYPE_COUNT];
    be_blas_info blas;
    be_profile profile;
    /* Under be_lock_routers. */
    be_race races[BE_TYPE_COUNT][BE_CELL_COUNT];
    be_race syrk_races[BE_TYPE_COUNT][BE_SYRK_CELL_COUNT];
    be_learner learner;
} be_router;

/* The mark of the call that this thread is handing to a library, or 0. Reference CBLAS passes that
 * call on to dgemm_, and MKL to another of its libraries. It must not be routed or counted again.
 */
extern _Thread_local uintptr_t be_forwarded
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* LAPACK's routines hand their own matrix to other routines, which do count. */
BE_ALWAYS_INLINE uintptr_t be_mark_of(be_family family, const void *matrix)
{
    return (uintptr_t)matrix + 1 + (be_is_lapack(family) ? (uintptr_t)family << 56 : 0);
}

/* Reads the stored profiles. NULL if memory is short. Release it with free(). */
be_router *be_router_create(const be_blas_info *blas);

int64_t be_middle_of_band(const be_router *router, int64_t size);

BE_ALWAYS_INLINE bool be_has_cell(const be_gemm_call *call)
{
    return (uint64_t)(call->m | call->n | call->k) < BE_TABLE_SIZE_LIMIT;
}

BE_ALWAYS_INLINE unsigned be_cell_of(const be_router *router, const be_gemm_call *call)
{
    const uint8_t *bands = router->bands;
    const unsigned ops = call->op_a + 4 * call->op_b;
    return ((ops * BE_BAND_COUNT + bands[call->k]) * BE_BAND_COUNT + bands[call->n]) *
               BE_BAND_COUNT +
           bands[call->m];
}

/* One call in 1024 is timed. The golden ratio keeps the samples out of step with a program's loops.
 */
BE_ALWAYS_INLINE bool be_is_sample(uint64_t count)
{
    return (uint32_t)count * UINT32_C(0x9e3779b9) < UINT32_C(1) << 22;
}

/* The first few are timed too, or a row's time would be that of one cold call. GEMM has its races
 * for that. */
BE_ALWAYS_INLINE bool be_is_timed(be_family family, uint64_t count)
{
    return (family != BE_GEMM && count <= 8) || be_is_sample(count);
}

/* The quick way, with no lock, clock or floating-point work. Reads only the call's type, sizes and
 * transposes. Returns its row, or 0 to ask for be_route_gemm. */
BE_ALWAYS_INLINE unsigned be_settled_row(const be_router *router, const be_gemm_call *call)
{
    if (BE_UNLIKELY(!be_has_cell(call)))
        return 0;
    return atomic_load_explicit(&router->rows[call->type][be_cell_of(router, call)],
                                memory_order_relaxed);
}

/* Why no call of this thread may leave the program's own BLAS; BE_WENT_CPU if they may. */
BE_ALWAYS_INLINE be_outcome be_mode_of(const be_router *router, be_float_state floats)
{
    return router->blas.is_reproducible    ? BE_STAYED_REPRODUCIBLE
           : be_floats_are_default(floats) ? BE_WENT_CPU
                                           : BE_STAYED_FLOAT_MODE;
}

/* The row of a call of that volume, or 0 if it is empty or large. */
BE_ALWAYS_INLINE unsigned be_small_row_for(const int64_t volume[3], be_outcome outcome)
{
    const unsigned octaves = be_octaves_of(volume);
    return volume[0] > 0 && volume[1] > 0 && volume[2] > 0 && octaves < BE_LARGE_OCTAVES
               ? octaves / 3 * BE_OUTCOME_COUNT + outcome
               : 0;
}

/* False, without counting, if the call should be routed after all. */
BE_ALWAYS_INLINE bool be_count_quickly(be_family family, be_type type, unsigned row)
{
    be_counts *counts = be_my_counts;
    if (BE_UNLIKELY(!counts))
        return false;
    _Atomic uint64_t *counter = be_counter_of(counts, (be_account_place){family, type, row});
    const uint64_t count = atomic_load_explicit(counter, memory_order_relaxed) + 1;
    if (BE_UNLIKELY(be_is_timed(family, count)))
        return false;
    atomic_store_explicit(counter, count, memory_order_relaxed);
    return true;
}

/* Computes a valid call. Leaves errno and the floating-point state as the product itself would. */
void be_route_gemm(be_router *router, const be_blas_gemm *blas, const be_gemm_call *call);

/* Enters a call with bad arguments, which the caller forwards itself. */
void be_count_bad_call(const be_gemm_call *call);

#endif
