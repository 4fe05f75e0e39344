/* The check of a solver's result, in O(n^2), while that is still on the GPU. A vendor's solver can
 * be wrong and yet return info = 0.
 *
 * A check multiplies the input and the result by random probes (probe.h), and compares. This is its
 * tool kit. It reads no clock and holds no state, and reaches the GPU through be_check_link alone.
 * Once a step has failed, the rest do nothing, so a check has no errors to handle. */
#ifndef BE_ROUTINES_CHECK_H
#define BE_ROUTINES_CHECK_H

#include "routines/call.h"
#include "routines/probe.h"

#include <breakeven/status.h>

typedef struct {
    void *context;
    /* Queues a kernel, or a method's step. */
    be_status (*run)(void *context, const be_call *call);
    /* Copies a column-major block to or from host memory without gaps, after all that is queued. */
    be_status (*copy)(void *context, bool is_upload, void *host, be_block block,
                      int64_t element_bytes);
    /* For methods: the back end's `workspace`, or BE_ERROR_INPUT if it does not support the call.
     */
    be_status (*workspace)(void *context, const be_call *call, int64_t *bytes);
} be_check_link;

typedef be_block be_probe;

typedef struct {
    be_check_link link;
    const be_call *call; /* on the GPU */
    /* The same on the host. Its matrices are the input, and too slow to read whole. Its arrays,
     * such as pivots, have integers of 32 bits, and hold the result once there is one. */
    const be_call *on_host;
    double *device; /* be_check_device_bytes of room */
    double *host;   /* be_check_host_bytes of room, which need not last between the halves */

    be_status status; /* BE_ERROR_INPUT if the check has declined the problem */
    /* The largest ratio of an error to what rounding explains. The result passes up to 1. */
    double excess;
    /* What a check keeps of the input. */
    be_probe kept[3];
    double _Complex trace;
    double squares, norm;
    int64_t used;                   /* doubles of `device` */
    bool is_step;                   /* of a method, so that the program will not see this result */
    struct be_method_state *method; /* NULL in a check */
} be_checker;

/* The solver overwrites its input, so a check comes in two halves, and needs no copy of a matrix.
 */
typedef struct {
    void (*before)(be_checker *checker); /* sees the input; may fill checker->kept */
    void (*after)(be_checker *checker);  /* sees the result, and states what it expects */
} be_check;

int64_t be_check_device_bytes(const be_call *call);
int64_t be_check_host_bytes(const be_call *call);

/* Some parts of a matrix, as a factor of a product. */
typedef struct {
    be_block block;
    int parts;
} be_factor;

enum { BE_PART_ALL = BE_PART_BELOW | BE_PART_DIAGONAL | BE_PART_ABOVE };

static inline be_factor be_whole(be_block block)
{
    return (be_factor){block, BE_PART_ALL};
}

/* The first rows and columns. */
be_factor be_corner(be_factor factor, int64_t rows, int64_t columns);
be_factor be_adjoint(be_factor factor);
be_factor be_conjugated(be_factor factor);

/* Room for that many doubles on the GPU, with columns that begin at multiples of 256 bytes. It is
 * given back by setting checker->used to what it was. */
be_block be_take_doubles(be_checker *checker, int64_t rows, int64_t columns);

/* The same elements each time. */
be_probe be_random_probe(be_checker *checker, int64_t length);
/* The first elements, in place. */
be_probe be_head(be_probe x, int64_t length);

be_probe be_times(be_checker *checker, be_factor a, be_probe x);
/* For the Hermitian matrix of which A holds the triangle that uplo names. */
be_probe be_hermitian_times(be_checker *checker, be_probe x);
/* y = y - A x */
void be_subtract(be_checker *checker, be_probe y, be_factor a, be_probe x);
/* x = Q' x, for the reflectors below the diagonal of `v`, and the call's tau. At most once. */
void be_reflect(be_checker *checker, be_factor v, be_probe x);

/* Elements on the host. They last until the next fetch. After a failure there are none. */
typedef struct {
    int64_t count;
    double *real, *imaginary, *sizes;
} be_elements;

be_elements be_fetch(be_checker *checker, be_probe x);
/* Puts back what was last fetched, which must be x. */
void be_send(be_checker *checker, be_probe x);
/* For each column of A: the sum of its squared moduli in `real`, and the largest in `sizes`. */
be_elements be_fetch_squares(be_checker *checker, be_factor a);

/* Frobenius's. Not finite if an element is not, or if their squares overflow. */
double be_frobenius_norm(be_checker *checker, be_factor a);
/* The largest singular value, by the power method. It is never too large, and hardly ever too small
 * by half. */
double be_estimate_norm(be_checker *checker, be_factor a, double frobenius_norm);

/* A's diagonal, in the call's type, or NULL. It lasts until the next fetch. */
const void *be_fetch_diagonal(be_checker *checker);

/* Leaves the problem to the program's LAPACK if `is_doubtful`. Returns whether the check goes on.
 */
bool be_decline_if(be_checker *checker, bool is_doubtful);

/* NaN meets no expectation. */
void be_expect(be_checker *checker, bool holds);
/* That `error` is what rounding may leave of a number as large as `size`. */
void be_expect_small(be_checker *checker, double error, double size);
/* The same of each element, and its own size. */
void be_expect_zeros(be_checker *checker, be_probe residual);
/* With the wider tolerance of eigenvalues and singular values, where `size` is a norm. */
void be_expect_spectral(be_checker *checker, double error, double size);
/* That of the elements' root mean square. */
void be_expect_small_norm(be_checker *checker, be_probe residual, double size);
/* That Q Q' w = w, for a square Q. Returns Q' w, and spoils w. */
be_probe be_expect_unitary(be_checker *checker, be_factor q, be_probe w);

#endif
