/* The one description of a call of any routine, from a program, the library or the simulator. */
#ifndef BE_ROUTINES_CALL_H
#define BE_ROUTINES_CALL_H

#include "routines/block.h"
#include "routines/kernel_options.h"
#include "routines/table.h"

#include <float.h>
#include <stddef.h>

/* X(netlib's name, CBLAS's number for its first value, its values in CBLAS's order) */
#define BE_OPTIONS(X)                                                                              \
    X(trans, 111, "NTC")                                                                           \
    X(transb, 111, "NTC")                                                                          \
    X(uplo, 121, "UL")                                                                             \
    X(diag, 131, "NU")                                                                             \
    X(side, 141, "LR")                                                                             \
    X(jobz, 0, "NVASO")                                                                            \
    X(jobu, 0, "NASO")                                                                             \
    X(jobvt, 0, "NASO")                                                                            \
    X(jobvl, 0, "NV")                                                                              \
    X(jobvr, 0, "NV") X(range, 0, "AVI") X(balanc, 0, "NPSB") X(sense, 0, "NEVB") X(norm, 0, "OI")

#define BE_OPTION_FIELD(name, ...) char name;
#define BE_NUMBER_OPTION(name, ...) be_option_##name,
enum { BE_OPTIONS(BE_NUMBER_OPTION) BE_OPTION_COUNT };

/* The gap between 1 and the next number. */
static inline double be_epsilon(be_type type)
{
    return be_is_double(type) ? DBL_EPSILON : FLT_EPSILON;
}

enum { BE_MOST_OPERANDS = 12 };

typedef enum { BE_NO_PART, BE_WHOLE, BE_UPPER_PART, BE_LOWER_PART } be_matrix_part;

/* BLAS's and LAPACK's are in column-major terms, under netlib's names. What a routine lacks is 0.
 */
typedef struct {
    be_routine routine;
    be_type type;
    union {
        char letters[BE_OPTION_COUNT]; /* capitals */
        struct {
            BE_OPTIONS(BE_OPTION_FIELD)
        };
        char transa;
    };
    bool is_ilp64; /* whether its arrays of integers have 64 bits */
    int options;   /* of a kernel */
    int64_t m, n;
    union {
        int64_t k, nrhs, kl, kd;
    };
    int64_t batch;
    double alpha[2], beta[2]; /* real and imaginary */
    union {
        be_block operands[BE_MOST_OPERANDS];
        struct {
            union {
                be_block a, ab;
            };
            union {
                be_block b, x, u, vl;
            };
            union {
                be_block c, y, vt, vr, z;
            };
            union {
                be_block ipiv, tau, w, wr, s, rcond;
            };
            be_block info;
            union {
                be_block wi, rank, found;
            };
            union {
                be_block isuppz, ifail, scale;
            };
            be_block ilo, ihi, abnrm;
        };
    };
    /* The be_matrix_part of each operand. One that has neither is not used. */
    uint8_t read[BE_MOST_OPERANDS], written[BE_MOST_OPERANDS];
    void *work, *rwork, *iwork;
    int64_t lwork, lrwork, liwork;
    /* Numbers in host memory, which only `describe` and methods read. Where the options make no use
     * of one, a program may pass any address. */
    struct {
        const void *itype, *vl, *vu, *il, *iu;
        union {
            const void *abstol, *rcond, *anorm;
        };
    } given;
    const void *parameters;      /* of an external kernel, in host memory */
    const struct be_view *views; /* NULL, or one for each operand (views.h) */
} be_call;

/* For a call of BLAS or LAPACK that has its arguments: fills in the operands' shapes and parts.
 * False if netlib's routine would refuse it, or if it is a workspace query. */
bool be_describe_call(be_call *call);

static inline double be_given_real(const be_call *call, const void *number)
{
    return be_is_double(call->type) ? *(const double *)number : *(const float *)number;
}

/* Once a call is described, each fits 32 bits, and so reads alike in either width. */
static inline int64_t be_given_integer(const be_call *call, const void *number)
{
    return call->is_ilp64 ? *(const int64_t *)number : *(const int32_t *)number;
}

/* Zeros but for these. For an initialiser of this size GCC uses `rep stos`, which takes 40 ns. */
static inline void be_begin_call(be_call *call, be_routine routine, be_type type, int64_t batch)
{
    explicit_bzero(call, sizeof *call);
    call->routine = routine;
    call->type = type;
    call->batch = batch;
}

/* Gives a kernel's call as many operands as `kinds` has letters. */
static inline void be_set_operands(be_call *call, const char *kinds, const be_block *operands)
{
    for (int i = 0; kinds[i]; i++)
        call->operands[i] = operands[i];
}

/* For GETRF_BATCHED, GEQRF_BATCHED and ORGQR_BATCHED: the same work in LAPACK's terms, but for its
 * workspace. `info` serves the two that have none, whose code tells only of bad arguments. */
be_call be_netlib_call_of(const be_call *batched, int32_t *info);

/* False if a size is zero, or alpha is. */
bool be_call_computes(const be_call *call);

/* The sizes of a product that is about as much work as one member. */
void be_call_volume(const be_call *call, int64_t volume[3]);

/* Of all members. */
double be_call_flops(const be_call *call);

/* The place in `operands` to which an argument goes, or -1. */
static inline int be_operand_index(be_argument argument)
{
    const size_t index = (argument.place - offsetof(be_call, operands)) / sizeof(be_block);
    return index < BE_MOST_OPERANDS ? (int)index : -1;
}

/* An operand's letter for be_kind_bytes. */
char be_operand_kind(const be_call *call, int index);

static inline bool be_is_used(const be_call *call, int index)
{
    return call->read[index] || call->written[index];
}

/* The bytes of that part of an operand, in all members, with 32 bits for an integer. A triangle
 * counts a little over half, since it crosses the link as a staircase. */
double be_operand_bytes(const be_call *call, int index, be_matrix_part part);

/* Of all operands, whole; and of all that is read or written. */
double be_call_bytes(const be_call *call);
double be_call_traffic(const be_call *call);

#endif
