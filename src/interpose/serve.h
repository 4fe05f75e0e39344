/* Where the entry points lead. */
#ifndef BE_INTERPOSE_SERVE_H
#define BE_INTERPOSE_SERVE_H

#include "interpose/binding.h"

/* A Fortran entry point leaves its binding here, so that it can jump on with its arguments where
 * they are. */
extern _Thread_local be_binding *be_entered
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* The fast paths: one for each routine and interface, since general code would cost a tiny call 30
 * ns more. OpenBLAS's routines return an int that is 0, and some callers look at it. */
#define NETLIB(interface, NAME, family, names, volume, ...)                                        \
    __attribute__((visibility("hidden"))) int be_serve_fortran_##NAME(                             \
        BE_LIST(BE_EACH_ARGUMENT(BE_FORTRAN_PARAMETER, , __VA_ARGS__)));                           \
    void be_serve_cblas_##NAME(be_binding *binding, be_type type, const be_##NAME##_words *words);
#include "routines/routines.def"

/* For any call. */
void be_serve_slowly(be_binding *binding, const be_word *words);

/* Reads a letter as BLAS's `trans` would be. */
BE_ALWAYS_INLINE be_op be_op_in(bool cblas, be_word word)
{
    if (cblas) {
        const unsigned op = (unsigned)word.value - BE_CBLAS_NO_TRANSPOSE;
        return op < BE_OP_INVALID ? (be_op)op : BE_OP_INVALID;
    }
    /* One more than each op, so that every other byte wraps round to BE_OP_INVALID. */
    static const uint8_t ops[UINT8_MAX + 1] = {
        ['N'] = 1 + BE_OP_NONE,      ['n'] = 1 + BE_OP_NONE,    ['T'] = 1 + BE_OP_TRANSPOSE,
        ['t'] = 1 + BE_OP_TRANSPOSE, ['C'] = 1 + BE_OP_ADJOINT, ['c'] = 1 + BE_OP_ADJOINT};
    return (be_op)((ops[*(const uint8_t *)word.address] - 1U) % (BE_OP_INVALID + 1));
}

/* Whether the leading dimensions are long enough, for sizes that are positive. */
BE_ALWAYS_INLINE bool be_has_room(const be_gemm_args *product)
{
    return product->lda >= be_stored_rows_a(product) && product->ldb >= be_stored_rows_b(product) &&
           product->ldc >= product->m;
}

#endif
