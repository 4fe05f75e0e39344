/* Routes a call of any routine but GEMM, and enters it in the ledger. Thread-safe. */
#ifndef BE_RUNTIME_ROUTE_CALL_H
#define BE_RUNTIME_ROUTE_CALL_H

#include "backend/cpu/arguments.h"
#include "backend/cpu/small_syrk.h"
#include "runtime/route/router.h"

/* A call as it came, and what it would have reached. */
typedef struct {
    be_router *router;
    be_callee callee;
    const be_blas_gemm *gemm; /* of the same library */
    const be_word *words;
    bool knows_width; /* of the library's integers */
} be_arrival;

BE_ALWAYS_INLINE bool be_has_syrk_cell(int64_t n, int64_t k)
{
    return (uint64_t)n < BE_SMALL_SYRK_LIMIT && (uint64_t)k < BE_TABLE_SIZE_LIMIT;
}

BE_ALWAYS_INLINE unsigned be_syrk_cell_of(const be_router *router, bool is_transposed, int64_t n,
                                          int64_t k)
{
    return (is_transposed * (unsigned)BE_BAND_COUNT + router->bands[k]) * BE_BAND_COUNT +
           router->bands[n];
}

/* Of a level-3 routine's result, which is its last matrix, or of LAPACK's first array. */
BE_ALWAYS_INLINE uintptr_t be_mark_in(be_family family, const be_word *words)
{
    const be_description *description = &be_descriptions[family];
    return be_mark_of(family, words[be_is_lapack(family) ? description->letters + description->sizes
                                                         : description->count - 2]
                                  .address);
}

/* Calls the real routine with the call's own arguments. What that calls in turn then counts as
 * nested, or, if it is the same call under another name, not at all. */
BE_ALWAYS_INLINE void be_pass_on(const be_callee *callee, const be_word *words)
{
    const bool is_lapack = be_is_lapack(callee->family);
    const uintptr_t outer = is_lapack && be_is_nested() ? be_outer_frame : 0;
    if (is_lapack)
        be_outer_frame = outer ? outer : (uintptr_t)__builtin_frame_address(0);
    be_forwarded = be_mark_in(callee->family, words);
    /* The compiler folds a constant family only as long as its address stays here. */
    const be_callee copy = *callee;
    if (callee->cblas || !__builtin_constant_p(callee->family))
        be_pass_words(&copy, words);
    else
        be_pass_to_fortran(callee->routine, callee->family, words);
    if (is_lapack)
        be_outer_frame = outer;
    be_forwarded = 0;
}

/* Makes the call, valid or not. Leaves errno and the floating-point state as the routine would. */
void be_route_call(const be_arrival *arrival);

#endif
