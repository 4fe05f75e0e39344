/* The tool kit of the checks: products of a call's matrices with probes (backend/kernels/probe.h),
 * which stay on the GPU, and the judging of what is left. It reads no clock and holds no state, and
 * reaches the GPU through be_check_link alone.
 *
 * Once a step has failed, the rest do nothing, so a check has no errors to handle. */
#ifndef BE_CHECK_PROBE_H
#define BE_CHECK_PROBE_H

#include "backend/kernels/call.h"
#include "base/routines.h"

#include <breakeven/status.h>

typedef struct {
    void *context;
    /* Queues a kernel. */
    be_status (*run)(void *context, const be_kernel_call *call);
    /* Each copies between a block of doubles and host memory without gaps, after all that is
     * queued, and blocks. */
    be_status (*download)(void *context, double *host, be_block block);
    be_status (*upload)(void *context, double *host, be_block block);
} be_check_link;

typedef be_block be_probe;

typedef struct {
    be_check_link link;
    const be_call *call;  /* on the GPU */
    const be_call *input; /* the same on the host, untouched; too slow to read whole */
    /* On the host: the call's vector, with pivots of 32 bits; and after a factorisation, the
     * diagonal of A. */
    const void *vector, *diagonal;
    double *device; /* be_check_device_bytes of room */
    double *host;   /* be_check_host_bytes of room, which need not last between the halves */

    be_status status;
    /* The largest ratio of an error to what rounding explains. The result passes up to 1. */
    double excess;
    /* What a check keeps of the input. */
    be_probe kept[3];
    double squares;
    int64_t used; /* doubles of `device` */
} be_checker;

int64_t be_check_device_bytes(const be_call *call);
int64_t be_check_host_bytes(const be_call *call);

/* Some parts of a matrix, as a factor of a product. */
typedef struct {
    be_block block;
    int parts;
} be_factor;

enum { BE_PART_ALL = BE_PART_BELOW | BE_PART_DIAGONAL | BE_PART_ABOVE };

/* Of A (0) or B (1). */
be_factor be_factor_of(const be_checker *checker, int matrix, int parts);
/* The first rows and columns. */
be_factor be_corner(be_factor factor, int64_t rows, int64_t columns);
be_factor be_adjoint(be_factor factor);
be_factor be_conjugated(be_factor factor);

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

/* NaN meets no expectation. */
void be_expect(be_checker *checker, bool holds);
/* That `error` is what rounding may leave of a number as large as `size`. */
void be_expect_small(be_checker *checker, double error, double size);
/* The same of each element, and its own size. */
void be_expect_zeros(be_checker *checker, be_probe residual);
/* The same of the elements' root mean square. */
void be_expect_small_norm(be_checker *checker, be_probe residual, double size);

#endif
