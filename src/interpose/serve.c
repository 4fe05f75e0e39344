#include "interpose/serve.h"

#include "dispatch/forward.h"
#include "dispatch/rehearsal.h"
#include "routines/overlap.h"

__attribute__((noinline)) void be_serve_slowly(be_binding *binding, const be_word *words)
{
    const uintptr_t mark = be_mark_in(binding->callee.routine, words);
    const bool is_ours = be_forwarded == mark || be_shared_gpu_is_mine() || be_is_rehearsing;
    be_dispatcher *dispatcher = is_ours ? NULL : be_complete_binding(binding);
    if (dispatcher)
        be_dispatch_program_call(dispatcher, (be_origin){binding->callee, words, &binding->gemm,
                                                         .knows_width = binding->knows_width});
    else
        be_forward(&binding->callee, words, mark);
}

/* What the fast path needs to know of a call. */
typedef struct {
    bool cblas, is_ilp64;
    bool is_plain;    /* no size is 0, and it is no workspace query */
    const void *last; /* of its matrices and vectors */
} glance;

/* Returns a size or an option, for the volume. */
BE_ALWAYS_INLINE int64_t glance_at(glance *seen, be_argument_kind kind, be_word word)
{
    if (kind == BE_MATRIX_ARGUMENT || kind == BE_VECTOR_ARGUMENT)
        seen->last = word.address;
    if (kind == BE_OPTION_ARGUMENT)
        return seen->cblas ? be_cblas_letter(word) : *(const char *)word.address & ~' ';
    const int64_t value = kind == BE_SIZE_ARGUMENT || kind == BE_LENGTH_ARGUMENT
                              ? be_integer_in(seen->cblas, seen->is_ilp64, word)
                              : 1;
    seen->is_plain &= value > 0;
    return value;
}

/* The row of a settled small SYRK, which is made here if that is the small route's. Else 0. */
static unsigned serve_syrk(const be_binding *binding, glance seen, const be_SYRK_words *words,
                           bool *is_done)
{
    const be_dispatcher *dispatcher = binding->dispatcher;
    const be_type type = binding->callee.type;
    const bool by_rows = seen.cblas && (int)words->layout.value == BE_CBLAS_ROW_MAJOR;
    const int64_t uplo = glance_at(&seen, BE_OPTION_ARGUMENT, words->uplo);
    const be_op op = be_op_in(seen.cblas, words->trans);
    const bool is_plain = (op == BE_OP_NONE) != by_rows;
    const int64_t n = be_integer_in(seen.cblas, seen.is_ilp64, words->n);
    const int64_t lda = be_integer_in(seen.cblas, seen.is_ilp64, words->lda);
    const be_gemm_args product = {type,
                                  is_plain ? BE_OP_NONE : BE_OP_TRANSPOSE,
                                  is_plain ? BE_OP_TRANSPOSE : BE_OP_NONE,
                                  n,
                                  n,
                                  be_integer_in(seen.cblas, seen.is_ilp64, words->k),
                                  lda,
                                  lda,
                                  be_integer_in(seen.cblas, seen.is_ilp64, words->ldc),
                                  words->alpha.address,
                                  words->beta.address,
                                  words->a.address,
                                  words->a.address,
                                  words->c.address};
    if (!be_has_cell(&product, true))
        return be_small_row_for((const int64_t[]){n, n, product.k}, BE_WENT_CPU);
    const unsigned row = be_settled_row(dispatcher, &product, true);
    if (row % BE_OUTCOME_COUNT != BE_WENT_SMALL)
        return row;
    const bool is_usual =
        op <= BE_OP_TRANSPOSE &&
        (seen.cblas ? (unsigned)words->uplo.value - BE_CBLAS_UPPER < 2 &&
                          (by_rows || (int)words->layout.value == BE_CBLAS_COLUMN_MAJOR)
                    : uplo == 'U' || uplo == 'L');
    *is_done = is_usual && be_has_room(&product) && !be_is_zero(type, product.alpha) &&
               !be_gemm_overlaps_quickly(&product) && be_count_quickly(BE_SYRK, type, row);
    if (*is_done)
        be_small_syrk(dispatcher->kernels[type], &product, (uplo == 'U') != by_rows);
    return 0;
}

/* The row in which a small call is to be counted and passed on, unchecked. Else 0. */
BE_ALWAYS_INLINE unsigned row_for(const be_binding *binding, be_routine routine, glance seen,
                                  const int64_t volume[3], const void *words, bool *is_done)
{
    /* Of these routines, only SYRK has a small route, to take or to be kept from. */
    const be_outcome outcome =
        routine == BE_SYRK ? be_mode_of(binding->dispatcher, be_floats_get()) : BE_WENT_CPU;
    const unsigned row = seen.is_plain ? be_small_row_for(volume, outcome) : 0;
    return routine == BE_SYRK && outcome == BE_WENT_CPU && row
               ? serve_syrk(binding, seen, words, is_done)
               : row;
}

#define GLANCE(unused, KIND, name)                                                                 \
    __attribute__((__unused__)) const int64_t name =                                               \
        glance_at(&seen, BE_##KIND##_ARGUMENT, words->name);

#define SERVE(INTERFACE, is_cblas, is_lapack, NAME, volume, ...)                                   \
    void be_serve_##INTERFACE##_##NAME(be_binding *binding, be_type type,                          \
                                       const be_##NAME##_words *words)                             \
    {                                                                                              \
        if (!BE_UNLIKELY(!be_dispatcher_of(binding) || !binding->passes_small_calls)) {            \
            glance seen = {is_cblas, binding->callee.is_ilp64, .is_plain = true};                  \
            BE_EACH_ARGUMENT(GLANCE, , __VA_ARGS__)                                                \
            const uintptr_t mark = be_mark_of(BE_##NAME, is_lapack, seen.last);                    \
            bool is_done = false;                                                                  \
            const unsigned row =                                                                   \
                be_forwarded == mark                                                               \
                    ? 0                                                                            \
                    : row_for(binding, BE_##NAME, seen, (const int64_t[]){BE_UNWRAP volume},       \
                              words, &is_done);                                                    \
            if (is_done)                                                                           \
                return;                                                                            \
            if (row && be_count_quickly(BE_##NAME, type, row)) {                                   \
                const uintptr_t outer = be_begin_forwarding(is_lapack, mark);                      \
                be_pass_##INTERFACE##_##NAME(binding->callee.function, type, words);               \
                be_end_forwarding(is_lapack, outer);                                               \
                return;                                                                            \
            }                                                                                      \
        }                                                                                          \
        be_serve_slowly(binding, (const be_word *)words);                                          \
    }

#define NETLIB(interface, NAME, family, names, ...)                                                \
    SERVE(fortran, false, (interface) != BE_BLAS, NAME, __VA_ARGS__)
#include "routines/routines.def"
#define BLAS(NAME, family, names, ...) SERVE(cblas, true, false, NAME, __VA_ARGS__)
#include "routines/routines.def"
