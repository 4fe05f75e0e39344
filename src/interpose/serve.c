#include "interpose/serve.h"

#include "runtime/card/shared_gpu.h"
#include "runtime/route/call.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    if (row == 0 || (call.uplo != 'U' && call.uplo != 'L') ||
        (call.trans != 'N' && call.trans != 'T') || call.leading[0] < (call.trans == 'N' ? n : k) ||
        call.leading[2] < n || be_is_zero(callee->type, &call.alpha) ||
        !be_count_quickly(BE_SYRK, callee->type, row))
        return false;
    if (row % BE_OUTCOME_COUNT == BE_WENT_SMALL)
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
    if (BE_UNLIKELY(first <= 0 || second <= 0))
        return false;
    int64_t volume[3];
    be_volume_of(callee->family, description->arguments[0] == 's' && be_is_from_left(callee, words),
                 first, second, volume);
    const unsigned octaves = be_octaves_of(volume);
    if (octaves >= BE_LARGE_OCTAVES || is_query(callee, words))
        return false;
    if (callee->family == BE_SYRK && be_has_syrk_cell(first, second))
        return serve_small_syrk(binding, words, first, second);
    if (!be_count_quickly(callee->family, callee->type,
                          octaves / 3 * BE_OUTCOME_COUNT + BE_WENT_CPU))
        return false;
    be_pass_on(callee, words);
    return true;
}

/* A tail call can make a caller with 32-bit integers look like one with 64. Then the high halves of
 * some are junk. No real size or leading dimension of these routines is so long. */
static const be_binding *check_width(const be_symbol *symbol, const be_binding *binding,
                                     const be_word *words)
{
    if (!binding->wide || symbol->suffixed || symbol->state->fixed)
        return binding;
    const char *arguments = be_descriptions[symbol->family].arguments;
    for (int i = 0; arguments[i]; i++) {
        if (!strchr("mnkabc", arguments[i]))
            continue;
        const int64_t value = be_integer_in(&binding->callee, words[i]);
        const be_binding *narrow = value != (int32_t)value ? be_bind_by_width(symbol, false) : NULL;
        if (narrow)
            return narrow;
    }
    return binding;
}

__attribute__((noinline)) static void serve_slowly(const be_symbol *symbol, const void *caller,
                                                   const be_word *words)
{
    const be_binding *binding = check_width(symbol, be_bind(symbol, caller), words);
    const be_callee *callee = &binding->callee;
    if (!callee->routine) {
        /* As the dynamic loader would have, without us. */
        dprintf(STDERR_FILENO,
                "breakeven: the program calls %s, but has loaded no library that defines it\n",
                symbol->name);
        _exit(127);
    }
    const uintptr_t outer = be_forwarded;
    const bool is_again = !be_is_lapack(callee->family) && outer == be_result_mark(callee, words);
    be_forwarded = 0;
    if (is_again || !binding->router || is_query(callee, words) || be_shared_gpu_is_mine())
        be_pass_words(callee, words);
    else
        be_route_call(&(be_arrival){binding->router, *callee, &binding->gemm, words,
                                    symbol->suffixed || binding->router->blas.knows_width});
}

/* `family` and `cblas` repeat the symbol's, as constants. */
BE_ALWAYS_INLINE void serve(be_family family, bool cblas, const be_symbol *symbol,
                            const void *caller, const be_word *words)
{
    const be_binding *binding = be_known_binding(symbol, caller);
    if (BE_UNLIKELY(!binding || !binding->passes_small_calls || be_forwarded) ||
        !serve_quickly(
            binding,
            &(be_callee){binding->callee.routine, family, symbol->type, cblas, binding->wide},
            words))
        serve_slowly(symbol, caller, words);
}

#define DEFINE(name, family, cblas)                                                                \
    void name(const be_symbol *symbol, const void *caller, const be_word *words)                   \
    {                                                                                              \
        serve(family, cblas, symbol, caller, words);                                               \
    }
#define DEFINE_FORTRAN(family, ...) DEFINE(be_serve_BE_##family, BE_##family, false)
#define DEFINE_CBLAS(family, ...) DEFINE(be_serve_cblas_BE_##family, BE_##family, true)
BE_LEVEL_3(DEFINE_CBLAS)
BE_LEVEL_3(DEFINE_FORTRAN)
BE_LAPACK(DEFINE_FORTRAN)
BE_LAPACK_WATCHED(DEFINE_FORTRAN)
