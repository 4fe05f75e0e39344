#include "interpose/serve.h"

#include "base/overlap.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/route/call.h"

#include <string.h>

BE_ALWAYS_INLINE bool is_query(const be_callee *callee, const be_word *words)
{
    const char *arguments = be_descriptions[callee->family].arguments;
    const char *length = strchr(arguments, 'w');
    return length && be_integer_in(callee, words[length - arguments]) == -1;
}

/* What be_read_words does, in a tenth of the time. Anything unusual gives letters that are unknown.
 */
BE_ALWAYS_INLINE be_call read_syrk(const be_callee *callee, const be_word *words, int64_t n,
                                   int64_t k)
{
    char uplo = 0;
    char trans = 0;
    if (callee->cblas) {
        const int layout = (int)words[10].value;
        const unsigned is_turned = layout == BE_CBLAS_ROW_MAJOR;
        const unsigned half = (unsigned)words[0].value - BE_CBLAS_UPPER;
        const unsigned op = (unsigned)words[1].value - BE_CBLAS_NO_TRANSPOSE;
        if ((half | op) < 2 && (is_turned || layout == BE_CBLAS_COLUMN_MAJOR)) {
            uplo = "UL"[half ^ is_turned];
            trans = "NT"[op ^ is_turned];
        }
    } else {
        uplo = (char)(*(const char *)words[0].address & ~' ');
        trans = (char)(*(const char *)words[1].address & ~' ');
    }
    return (be_call){
        BE_SYRK,
        callee->type,
        .uplo = uplo,
        .trans = trans,
        .n = n,
        .k = k,
        .alpha = be_read_scalar(callee->type, words[4].address),
        .beta = be_read_scalar(callee->type, words[7].address),
        .matrices = {words[5].address, NULL, words[8].address},
        .leading = {be_integer_in(callee, words[6]), 0, be_integer_in(callee, words[9])}};
}

static bool serve_small_syrk(const be_binding *binding, const be_word *words, int64_t n, int64_t k)
{
    const be_callee *callee = &binding->callee;
    const be_router *router = binding->router;
    const be_call call = read_syrk(callee, words, n, k);
    const unsigned row = atomic_load_explicit(
        &router->syrk_rows[callee->type][be_syrk_cell_of(router, call.trans != 'N', n, k)],
        memory_order_relaxed);
    const bool is_small = row % BE_OUTCOME_COUNT == BE_WENT_SMALL;
    if (row == 0 || (call.uplo != 'U' && call.uplo != 'L') ||
        (call.trans != 'N' && call.trans != 'T') || call.leading[0] < (call.trans == 'N' ? n : k) ||
        call.leading[2] < n || be_is_zero(callee->type, &call.alpha) ||
        (is_small && be_syrk_overlaps_quickly(&call)) ||
        !be_count_quickly(BE_SYRK, callee->type, row))
        return false;
    if (is_small)
        be_small_syrk(router->kernels[callee->type], &call);
    else
        be_pass_on(callee, words);
    return true;
}

/* A small call is passed on with no lock, clock or floating-point work, and the real routine checks
 * it. */
BE_ALWAYS_INLINE bool serve_quickly(const be_binding *binding, const be_callee *callee,
                                    const be_word *words)
{
    const be_description *description = &be_descriptions[callee->family];
    const int64_t first = be_integer_in(callee, words[description->letters]);
    const int64_t second =
        be_integer_in(callee, words[description->letters + (description->sizes > 1)]);
    int64_t volume[3];
    be_volume_of(callee->family, description->arguments[0] == 's' && be_is_from_left(callee, words),
                 first, second, volume);
    /* Only SYRK has a small route to be kept from. */
    const be_outcome outcome =
        callee->family == BE_SYRK ? be_mode_of(binding->router, be_floats_get()) : BE_WENT_CPU;
    const unsigned row = be_small_row_for(volume, outcome);
    if (BE_UNLIKELY(second <= 0 || row == 0 || is_query(callee, words)))
        return false;
    if (callee->family == BE_SYRK && outcome == BE_WENT_CPU && be_has_syrk_cell(first, second))
        return serve_small_syrk(binding, words, first, second);
    if (!be_count_quickly(callee->family, callee->type, row))
        return false;
    be_pass_on(callee, words);
    return true;
}

__attribute__((noinline)) static void serve_slowly(be_binding *binding, const be_word *words)
{
    const be_callee *callee = &binding->callee;
    const bool is_again = be_forwarded == be_mark_in(callee->family, words);
    be_router *router = is_again || be_shared_gpu_is_mine() ? NULL : be_complete_binding(binding);
    if (!router || is_query(callee, words))
        be_pass_on(callee, words);
    else
        be_route_call(&(be_arrival){router, *callee, &binding->gemm, words, binding->knows_width});
}

/* `family` and `cblas` repeat the binding's, as constants. */
BE_ALWAYS_INLINE void serve(be_family family, bool cblas, be_binding *binding, const be_word *words)
{
    const be_callee *callee = &binding->callee;
    if (BE_UNLIKELY(!be_router_of(binding) || !binding->passes_small_calls ||
                    be_forwarded == be_mark_in(family, words)) ||
        !serve_quickly(binding,
                       &(be_callee){callee->routine, family, callee->type, cblas, callee->wide},
                       words))
        serve_slowly(binding, words);
}

#define DEFINE(name, family, cblas)                                                                \
    void name(be_binding *binding, const be_word *words)                                           \
    {                                                                                              \
        serve(family, cblas, binding, words);                                                      \
    }
#define DEFINE_FORTRAN(family, ...) DEFINE(be_serve_BE_##family, BE_##family, false)
#define DEFINE_CBLAS(family, ...) DEFINE(be_serve_cblas_BE_##family, BE_##family, true)
BE_LEVEL_3(DEFINE_CBLAS)
BE_LEVEL_3(DEFINE_FORTRAN)
BE_LAPACK(DEFINE_FORTRAN)
BE_LAPACK_WATCHED(DEFINE_FORTRAN)
