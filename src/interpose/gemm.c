/* GEMM's entry points. Each gathers its arguments as they came, and all go on through `enter`. */
#include "interpose/binding.h"

#include "base/overlap.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/route/rehearsal.h"

/* Fortran's integers come by address, and CBLAS's in a register whose high half may be junk. */
typedef union {
    const void *address;
    int64_t value;
} integer;

typedef struct {
    be_type type;
    bool cblas;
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
BE_ALWAYS_INLINE be_gemm_call read_call(bool wide, const arguments *given)
{
    const bool cblas = given->cblas;
    const bool swaps = cblas && given->layout == BE_CBLAS_ROW_MAJOR;
    const bool has_layout = !cblas || swaps || given->layout == BE_CBLAS_COLUMN_MAJOR;
    return (be_gemm_call){.type = given->type,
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

BE_ALWAYS_INLINE void forward(const be_binding *binding, const arguments *given)
{
    be_routine *routine = binding->callee.routine;
#define CBLAS(alpha, beta)                                                                         \
    given->layout, (int)given->transa.value, (int)given->transb.value, given->m.value,             \
        given->n.value, given->k.value, alpha, given->a, given->lda.value, given->b,               \
        given->ldb.value, beta, given->c, given->ldc.value
    be_forwarded = be_mark_of(BE_GEMM, given->c);
    if (!given->cblas)
        ((be_fortran_gemm *)routine)(given->transa.address, given->transb.address, given->m.address,
                                     given->n.address, given->k.address, given->alpha, given->a,
                                     given->lda.address, given->b, given->ldb.address, given->beta,
                                     given->c, given->ldc.address, 1, 1);
    else if (given->type == BE_FLOAT)
        ((be_cblas_float_gemm *)routine)(
            CBLAS(*(const float *)given->alpha, *(const float *)given->beta));
    else if (given->type == BE_DOUBLE)
        ((be_cblas_double_gemm *)routine)(
            CBLAS(*(const double *)given->alpha, *(const double *)given->beta));
    else
        ((be_cblas_complex_gemm *)routine)(CBLAS(given->alpha, given->beta));
    be_forwarded = 0;
#undef CBLAS
}

__attribute__((noinline)) static void enter_slowly(be_binding *binding, const arguments *given)
{
    const bool is_again = be_forwarded == be_mark_of(BE_GEMM, given->c) ||
                          be_shared_gpu_is_mine() || be_is_rehearsing;
    be_router *router = is_again ? NULL : be_complete_binding(binding);
    if (router) {
        const be_gemm_call call = read_call(binding->callee.wide, given);
        if (be_gemm_is_valid(&call)) {
            be_route_gemm(router, &binding->gemm, &call);
            return;
        }
        /* First, since an xerbla_ may never return. */
        be_count_bad_call(&call);
    }
    forward(binding, given);
}

/* For sizes that are positive. */
BE_ALWAYS_INLINE bool has_room(const be_gemm_call *call)
{
    return call->lda >= be_stored_rows_a(call) && call->ldb >= be_stored_rows_b(call) &&
           call->ldc >= call->m;
}

/* The BLAS checks the leading dimensions of a call that is forwarded, so those are read only for
 * the small kernels. */
BE_ALWAYS_INLINE bool enter_quickly(const be_binding *binding, const be_router *router, bool wide,
                                    const arguments *given)
{
    const be_type type = given->type;
    const be_gemm_call shape = read_call(wide, given);
    unsigned row = be_settled_row(router, &shape);
    if (row % BE_OUTCOME_COUNT != BE_WENT_CPU) {
        /* The small kernels flush to zero if the program does. */
        if (!BE_UNLIKELY(row == 0 || !be_rounds_to_nearest())) {
            be_gemm_call call = read_call(wide, given);
            /* The compiler would read and decode these again. */
            call.op_a = shape.op_a;
            call.op_b = shape.op_b;
            call.m = shape.m;
            call.n = shape.n;
            call.k = shape.k;
            if (BE_UNLIKELY(!has_room(&call) || be_gemm_overlaps_quickly(&call) ||
                            !be_count_quickly(BE_GEMM, type, row)))
                return false;
            router->kernels[type](&call);
            return true;
        }
        const be_outcome mode = be_mode_of(router, be_floats_get());
        row = be_small_row_for((const int64_t[]){shape.m, shape.n, shape.k}, mode);
        if (mode == BE_WENT_CPU || row == 0)
            return false;
    }
    if (BE_UNLIKELY(be_is_zero(type, given->alpha) || !be_count_quickly(BE_GEMM, type, row)))
        return false;
    forward(binding, given);
    return true;
}

/* `given` is copied for the slow way, so that on the quick way it stays in registers. */
BE_ALWAYS_INLINE void enter(be_binding *binding, const arguments given)
{
    const be_router *router = be_router_of(binding);
    if (!BE_UNLIKELY(!router || be_forwarded == be_mark_of(BE_GEMM, given.c)) &&
        (BE_UNLIKELY(binding->callee.wide) ? enter_quickly(binding, router, true, &given)
                                           : enter_quickly(binding, router, false, &given)))
        return;
    const arguments copy = given;
    enter_slowly(binding, &copy);
}

#define FORTRAN(slot, routine, type)                                                               \
    static int fortran_##routine##_##slot(                                                         \
        const char *transa, const char *transb, const void *m, const void *n, const void *k,       \
        const void *alpha, const void *a, const void *lda, const void *b, const void *ldb,         \
        const void *beta, void *c, const void *ldc)                                                \
    {                                                                                              \
        enter(&be_bindings[slot][BE_GEMM][type][false], (arguments){type,                          \
                                                                    false,                         \
                                                                    0,                             \
                                                                    {transa},                      \
                                                                    {transb},                      \
                                                                    {m},                           \
                                                                    {n},                           \
                                                                    {k},                           \
                                                                    alpha,                         \
                                                                    a,                             \
                                                                    {lda},                         \
                                                                    b,                             \
                                                                    {ldb},                         \
                                                                    beta,                          \
                                                                    c,                             \
                                                                    {ldc}});                       \
        return 0;                                                                                  \
    }

/* Real factors come by value, and complex ones by address. */
#define CBLAS(slot, routine, type, SCALAR, ADDRESS_OF)                                             \
    static void cblas_##routine##_##slot(BE_CBLAS_GEMM_PARAMETERS(SCALAR))                         \
    {                                                                                              \
        enter(&be_bindings[slot][BE_GEMM][type][true], (arguments){type,                           \
                                                                   true,                           \
                                                                   layout,                         \
                                                                   {.value = transa},              \
                                                                   {.value = transb},              \
                                                                   {.value = m},                   \
                                                                   {.value = n},                   \
                                                                   {.value = k},                   \
                                                                   ADDRESS_OF(alpha),              \
                                                                   a,                              \
                                                                   {.value = lda},                 \
                                                                   b,                              \
                                                                   {.value = ldb},                 \
                                                                   ADDRESS_OF(beta),               \
                                                                   c,                              \
                                                                   {.value = ldc}});               \
    }
#define BY_VALUE(factor) &(factor)
#define BY_ADDRESS(factor) (factor)

#define EACH_TYPE(X)                                                                               \
    X(sgemm, BE_FLOAT, float, BY_VALUE)                                                            \
    X(dgemm, BE_DOUBLE, double, BY_VALUE)                                                          \
    X(cgemm, BE_COMPLEX_FLOAT, const void *, BY_ADDRESS)                                           \
    X(zgemm, BE_COMPLEX_DOUBLE, const void *, BY_ADDRESS)
#define DEFINE(routine, type, SCALAR, ADDRESS_OF)                                                  \
    BE_EACH_SLOT(FORTRAN, routine, type) BE_EACH_SLOT(CBLAS, routine, type, SCALAR, ADDRESS_OF)
#define LIST(routine, type, ...)                                                                   \
    [type] = {{BE_EACH_SLOT(BE_LIST_ENTRY, fortran_##routine)},                                    \
              {BE_EACH_SLOT(BE_LIST_ENTRY, cblas_##routine)}},

EACH_TYPE(DEFINE)
be_routine *const be_gemm_entries[BE_TYPE_COUNT][2][BE_ENTRY_SLOTS] = {EACH_TYPE(LIST)};
