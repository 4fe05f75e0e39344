/* GEMM's entry points. Each gathers its arguments as they came, and all go on through `enter`. */
#include "interpose/binding.h"

#include "runtime/card/shared_gpu.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* Fortran's integers come by address, and CBLAS's in a register whose high half may be junk. */
typedef union {
    const void *address;
    int64_t value;
} integer;

typedef struct {
    int layout;
    integer transa, transb;
    integer m, n, k;
    const void *alpha, *a;
    integer lda;
    const void *b;
    integer ldb;
    const void *beta;
    void *c;
    integer ldc;
} arguments;

BE_ALWAYS_INLINE int64_t read_integer(bool cblas, bool wide, integer given)
{
    if (cblas)
        return wide ? given.value : (int32_t)given.value;
    return wide ? *(const int64_t *)given.address : *(const int32_t *)given.address;
}

BE_ALWAYS_INLINE be_op read_op(bool cblas, integer given)
{
    if (cblas) {
        const unsigned op = (unsigned)given.value - BE_CBLAS_NO_TRANSPOSE;
        return op < BE_OP_INVALID ? (be_op)op : BE_OP_INVALID;
    }
    /* One more than each op, so that every other byte wraps round to BE_OP_INVALID. */
    static const uint8_t ops[UINT8_MAX + 1] = {
        ['N'] = 1 + BE_OP_NONE,      ['n'] = 1 + BE_OP_NONE,    ['T'] = 1 + BE_OP_TRANSPOSE,
        ['t'] = 1 + BE_OP_TRANSPOSE, ['C'] = 1 + BE_OP_ADJOINT, ['c'] = 1 + BE_OP_ADJOINT};
    return (be_op)((ops[*(const uint8_t *)given.address] - 1U) % (BE_OP_INVALID + 1));
}

/* A row-major C = A B is the column-major C' = B' A'. */
BE_ALWAYS_INLINE be_gemm_call read_call(const be_symbol *symbol, bool wide, const arguments *given)
{
    const bool cblas = symbol->cblas;
    const bool swaps = cblas && given->layout == BE_CBLAS_ROW_MAJOR;
    const bool has_layout = !cblas || swaps || given->layout == BE_CBLAS_COLUMN_MAJOR;
    return (be_gemm_call){.type = symbol->type,
                          .op_a = has_layout ? read_op(cblas, swaps ? given->transb : given->transa)
                                             : BE_OP_INVALID,
                          .op_b = read_op(cblas, swaps ? given->transa : given->transb),
                          .m = read_integer(cblas, wide, swaps ? given->n : given->m),
                          .n = read_integer(cblas, wide, swaps ? given->m : given->n),
                          .k = read_integer(cblas, wide, given->k),
                          .lda = read_integer(cblas, wide, swaps ? given->ldb : given->lda),
                          .ldb = read_integer(cblas, wide, swaps ? given->lda : given->ldb),
                          .ldc = read_integer(cblas, wide, given->ldc),
                          .alpha = given->alpha,
                          .beta = given->beta,
                          .a = swaps ? given->b : given->a,
                          .b = swaps ? given->a : given->b,
                          .c = given->c};
}

BE_ALWAYS_INLINE void forward(const be_symbol *symbol, be_routine *routine, const arguments *given)
{
#define CBLAS(alpha, beta)                                                                         \
    given->layout, (int)given->transa.value, (int)given->transb.value, given->m.value,             \
        given->n.value, given->k.value, alpha, given->a, given->lda.value, given->b,               \
        given->ldb.value, beta, given->c, given->ldc.value
    be_forwarded = (uintptr_t)given->c + 1;
    if (!symbol->cblas)
        ((be_fortran_gemm *)routine)(given->transa.address, given->transb.address, given->m.address,
                                     given->n.address, given->k.address, given->alpha, given->a,
                                     given->lda.address, given->b, given->ldb.address, given->beta,
                                     given->c, given->ldc.address, 1, 1);
    else if (symbol->type == BE_FLOAT)
        ((be_cblas_float_gemm *)routine)(
            CBLAS(*(const float *)given->alpha, *(const float *)given->beta));
    else if (symbol->type == BE_DOUBLE)
        ((be_cblas_double_gemm *)routine)(
            CBLAS(*(const double *)given->alpha, *(const double *)given->beta));
    else
        ((be_cblas_complex_gemm *)routine)(CBLAS(given->alpha, given->beta));
    be_forwarded = 0;
#undef CBLAS
}

BE_ALWAYS_INLINE bool has_high_halves(const be_gemm_call *call)
{
    return (uint64_t)(call->m | call->n | call->k | call->lda | call->ldb | call->ldc) > INT32_MAX;
}

static bool ends_in_memory(be_type type, const void *matrix, int64_t leading, int64_t columns)
{
    int64_t bytes = 0;
    if (__builtin_mul_overflow(leading, be_max(0, columns - 1), &bytes) ||
        __builtin_mul_overflow(bytes, be_element_bytes(type), &bytes))
        return false;
    const uintptr_t last = (uintptr_t)matrix + (uintptr_t)bytes;
    const int program_errno = errno;
    unsigned char resident = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie in no object at all
    void *page = (void *)(last - last % (uintptr_t)sysconf(_SC_PAGESIZE));
    const bool is_mapped = mincore(page, 1, &resident) == 0;
    errno = program_errno;
    return is_mapped;
}

static bool is_believable(const be_gemm_call *call)
{
    return be_gemm_is_valid(call) && ends_in_memory(call->type, call->c, call->ldc, call->n) &&
           ends_in_memory(call->type, call->c, 1, call->m) &&
           ends_in_memory(call->type, call->a, call->lda, be_stored_columns_a(call)) &&
           ends_in_memory(call->type, call->a, 1, be_stored_rows_a(call)) &&
           ends_in_memory(call->type, call->b, call->ldb, be_stored_columns_b(call));
}

/* A tail call can make a caller with 32-bit integers look like one with 64. Then the high halves
 * are junk, and describe matrices that are not there. */
static const be_binding *check_width(const be_symbol *symbol, const be_binding *binding,
                                     const arguments *given)
{
    if (!binding->wide || symbol->suffixed || symbol->state->fixed)
        return binding;
    const be_gemm_call as_wide = read_call(symbol, true, given);
    if (!has_high_halves(&as_wide) || is_believable(&as_wide))
        return binding;
    const be_gemm_call as_narrow = read_call(symbol, false, given);
    const be_binding *narrow =
        be_gemm_is_valid(&as_narrow) ? be_bind_by_width(symbol, false) : NULL;
    return narrow ? narrow : binding;
}

__attribute__((noinline)) static void enter_slowly(const be_symbol *symbol, const void *caller,
                                                   const arguments *given)
{
    const be_binding *binding = check_width(symbol, be_bind(symbol, caller), given);
    const be_gemm_call call = read_call(symbol, binding->wide, given);
    const bool is_nested = be_forwarded == (uintptr_t)given->c + 1 || be_shared_gpu_is_mine();
    const bool is_valid = be_gemm_is_valid(&call);
    if (is_valid && !is_nested && binding->router) {
        be_forwarded = (uintptr_t)given->c + 1;
        be_route_gemm(binding->router, &binding->gemm, &call);
        be_forwarded = 0;
        return;
    }
    /* An xerbla_ may never return. */
    be_forwarded = 0;
    if (!is_valid && !is_nested)
        be_count_bad_call(&call);
    if (binding->gemm.routine)
        forward(symbol, binding->gemm.routine, given);
    else if (is_valid)
        be_small_kernel(be_best_simd(), call.type)(&call);
}

/* For sizes that are positive. */
BE_ALWAYS_INLINE bool has_room(const be_gemm_call *call)
{
    return call->lda >= be_stored_rows_a(call) && call->ldb >= be_stored_rows_b(call) &&
           call->ldc >= call->m;
}

/* The BLAS checks the leading dimensions of a call that is forwarded, so those are read only for
 * the small kernels. */
BE_ALWAYS_INLINE bool enter_quickly(const be_symbol *symbol, const be_binding *binding, bool wide,
                                    const arguments *given)
{
    const be_gemm_call shape = read_call(symbol, wide, given);
    if (wide && !symbol->suffixed && has_high_halves(&shape))
        return false;
    const unsigned row = be_settled_row(binding->router, &shape);
    if (row % BE_OUTCOME_COUNT == BE_WENT_CPU) {
        if (BE_UNLIKELY(be_is_zero(symbol->type, given->alpha) ||
                        !be_count_quickly(BE_GEMM, symbol->type, row)))
            return false;
        forward(symbol, binding->gemm.routine, given);
        return true;
    }
    if (BE_UNLIKELY(row == 0))
        return false;
    const be_gemm_call call = read_call(symbol, wide, given);
    if (BE_UNLIKELY(!has_room(&call) || !be_count_quickly(BE_GEMM, symbol->type, row)))
        return false;
    binding->router->kernels[symbol->type](&call);
    return true;
}

/* `given` is copied for the slow way, so that on the quick way it stays in registers. */
BE_ALWAYS_INLINE void enter(const be_symbol *symbol, const void *caller, const arguments given)
{
    const be_binding *binding = be_known_binding(symbol, caller);
    if (!BE_UNLIKELY(!binding || be_forwarded) &&
        (symbol->suffixed || BE_UNLIKELY(binding->wide)
             ? enter_quickly(symbol, binding, true, &given)
             : enter_quickly(symbol, binding, false, &given)))
        return;
    const arguments copy = given;
    enter_slowly(symbol, caller, &copy);
}

#define FORTRAN(name, family, type, suffixed, unused)                                              \
    BE_DEFINE_SYMBOL(name, family, type, false, suffixed)                                          \
    BE_EXPORT void name(const char *transa, const char *transb, const void *m, const void *n,      \
                        const void *k, const void *alpha, const void *a, const void *lda,          \
                        const void *b, const void *ldb, const void *beta, void *c,                 \
                        const void *ldc)                                                           \
    {                                                                                              \
        enter(                                                                                     \
            &symbol_##name, __builtin_return_address(0),                                           \
            (arguments){                                                                           \
                0, {transa}, {transb}, {m}, {n}, {k}, alpha, a, {lda}, b, {ldb}, beta, c, {ldc}}); \
    }

/* Real factors come by value, and complex ones by address. */
#define CBLAS(name, family, type, suffixed, SCALAR, ADDRESS_OF)                                    \
    BE_DEFINE_SYMBOL(name, family, type, true, suffixed)                                           \
    BE_EXPORT void name(BE_CBLAS_GEMM_PARAMETERS(SCALAR))                                          \
    {                                                                                              \
        enter(&symbol_##name, __builtin_return_address(0),                                         \
              (arguments){layout,                                                                  \
                          {.value = transa},                                                       \
                          {.value = transb},                                                       \
                          {.value = m},                                                            \
                          {.value = n},                                                            \
                          {.value = k},                                                            \
                          ADDRESS_OF(alpha),                                                       \
                          a,                                                                       \
                          {.value = lda},                                                          \
                          b,                                                                       \
                          {.value = ldb},                                                          \
                          ADDRESS_OF(beta),                                                        \
                          c,                                                                       \
                          {.value = ldc}});                                                        \
    }
#define BY_VALUE(factor) &(factor)
#define BY_ADDRESS(factor) (factor)

#define EVERY_NAME(routine, type, SCALAR, ADDRESS_OF)                                              \
    BE_FORTRAN_NAMES(FORTRAN, routine, BE_GEMM, type, 0)                                           \
    BE_CBLAS_NAMES(CBLAS, routine, BE_GEMM, type, SCALAR, ADDRESS_OF)

EVERY_NAME(sgemm, BE_FLOAT, float, BY_VALUE)
EVERY_NAME(dgemm, BE_DOUBLE, double, BY_VALUE)
EVERY_NAME(cgemm, BE_COMPLEX_FLOAT, const void *, BY_ADDRESS)
EVERY_NAME(zgemm, BE_COMPLEX_DOUBLE, const void *, BY_ADDRESS)
