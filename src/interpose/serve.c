#include "interpose/serve.h"

#include "dispatch/forward.h"
#include "dispatch/rehearsal.h"
#include "interpose/serve_lapack.h"

_Thread_local be_binding *be_entered __attribute__((tls_model("initial-exec")));

__attribute__((noinline)) void be_serve_slowly(be_binding *binding, const be_word *words)
{
    const uintptr_t mark = be_mark_in(binding->callee.routine, words);
    const bool is_ours = be_forwarded == mark || be_shared_gpu_is_mine() || be_is_rehearsing;
    be_dispatcher *dispatcher = is_ours ? NULL : be_complete_binding(binding);
    if (dispatcher)
        be_dispatch_program_call(dispatcher, (be_origin){binding->callee, words, &binding->gemm,
                                                         binding->substitute,
                                                         .knows_width = binding->knows_width});
    else
        be_forward(&binding->callee, words, mark, false);
}

/* What the fast path needs to know of a call. */
typedef struct {
    bool cblas, is_ilp64;
    bool is_plain; /* no size is 0, and it is no workspace query */
    bool is_query;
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
    seen->is_query |= kind == BE_LENGTH_ARGUMENT && value == -1;
    return value;
}

/* The row of a settled small SYRK, which is made here if that is the small route's. Else 0. */
BE_ALWAYS_INLINE unsigned serve_syrk(const be_binding *binding, glance seen,
                                     const be_SYRK_words *words, bool *is_done)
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
    if (be_small_routine_of(routine) < BE_SMALL_LAPACK_COUNT) {
        be_lapack_args args = be_read_lapack(be_small_routine_of(routine), seen.is_ilp64, words);
        if (be_fits_small_lapack(&args) && binding->knows_width)
            return be_serve_lapack(binding, routine, &args, volume, is_done);
    }
    /* Of the rest, only SYRK has a small route, to take or to be kept from. */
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

/* False if the call is yet to be made. A workspace query is not counted. */
#define SERVE_QUICKLY(INTERFACE, is_cblas, is_lapack, NAME, volume, ...)                           \
    BE_ALWAYS_INLINE bool serve_##INTERFACE##_##NAME(const be_binding *binding, be_type type,      \
                                                     const be_##NAME##_words *words)               \
    {                                                                                              \
        glance seen = {is_cblas, binding->callee.is_ilp64, .is_plain = true};                      \
        BE_EACH_ARGUMENT(GLANCE, , __VA_ARGS__)                                                    \
        const uintptr_t mark = be_mark_of(BE_##NAME, is_lapack, seen.last);                        \
        if (BE_UNLIKELY(be_forwarded == mark))                                                     \
            return false;                                                                          \
        if (BE_UNLIKELY(seen.is_query)) {                                                          \
            be_pass_##INTERFACE##_##NAME(binding->callee.function, type, words);                   \
            return true;                                                                           \
        }                                                                                          \
        bool is_done = false;                                                                      \
        const unsigned row = row_for(binding, BE_##NAME, seen,                                     \
                                     (const int64_t[]){BE_UNWRAP volume}, words, &is_done);        \
        if (is_done || BE_UNLIKELY(!row || !be_count_quickly(BE_##NAME, type, row)))               \
            return is_done;                                                                        \
        const uintptr_t outer = be_begin_forwarding(is_lapack, be_is_tiny_row(row), mark);         \
        be_pass_##INTERFACE##_##NAME(binding->callee.function, type, words);                       \
        be_end_forwarding(is_lapack, outer);                                                       \
        return true;                                                                               \
    }

BE_ALWAYS_INLINE bool has_fast_path(const be_binding *binding)
{
    return !BE_UNLIKELY(!atomic_load_explicit(&binding->passes_small_calls, memory_order_acquire));
}

/* The slow path gets a copy, so that on the fast one the words need not lie in memory. */
#define LISTED_WORD(unused, KIND, name) {name},
#define NETLIB(interface, NAME, family, names, volume, ...)                                        \
    SERVE_QUICKLY(fortran, false, (interface) != BE_BLAS, NAME, volume, __VA_ARGS__)               \
    int be_serve_fortran_##NAME(BE_LIST(BE_EACH_ARGUMENT(BE_FORTRAN_PARAMETER, , __VA_ARGS__)))    \
    {                                                                                              \
        be_binding *binding = be_entered;                                                          \
        const be_##NAME##_words words = {BE_EACH_ARGUMENT(LISTED_WORD, , __VA_ARGS__){NULL}};      \
        if (!has_fast_path(binding) ||                                                             \
            !serve_fortran_##NAME(binding, binding->callee.type, &words))                          \
            be_serve_slowly(                                                                       \
                binding, (const be_word[]){BE_EACH_ARGUMENT(LISTED_WORD, , __VA_ARGS__){NULL}});   \
        return 0;                                                                                  \
    }
#include "routines/routines.def"

#define BLAS(NAME, family, names, ...)                                                             \
    SERVE_QUICKLY(cblas, true, false, NAME, __VA_ARGS__)                                           \
    void be_serve_cblas_##NAME(be_binding *binding, be_type type, const be_##NAME##_words *words)  \
    {                                                                                              \
        if (!has_fast_path(binding) || !serve_cblas_##NAME(binding, type, words))                  \
            be_serve_slowly(binding, (const be_word *)words);                                      \
    }
#include "routines/routines.def"
