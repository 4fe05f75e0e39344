/* A = V diag(values) V' for a Hermitian A. */
#include "routines/eigen.h"

#include "routines/family.h"
#include "routines/screen.h"

#include <complex.h>
#include <math.h>

/* In floating point, since n may be absurd. */
bool be_has_syevd_workspace(const be_call *call)
{
    const double n = (double)call->n;
    const bool is_real = !be_is_complex(call->type);
    double least[3] = {1, is_real ? 0 : 1, 1};
    if (n > 1 && call->jobz == 'V') {
        least[0] = is_real ? 1 + 6 * n + 2 * n * n : 2 * n + n * n;
        least[1] = is_real ? 0 : 1 + 5 * n + 2 * n * n;
        least[2] = 3 + 5 * n;
    } else if (n > 1) {
        least[0] = is_real ? 2 * n + 1 : n + 1;
        least[1] = is_real ? 0 : n;
    }
    return (double)call->lwork >= least[0] && (double)call->lrwork >= least[1] &&
           (double)call->liwork >= least[2];
}

static bool describe(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, be_triangle_of(call),
           call->jobz == 'V' ? BE_WHOLE : BE_NO_PART);
    be_use(call, &call->w, call->n, 1, BE_NO_PART, BE_WHOLE);
    return (call->jobz == 'N' || call->jobz == 'V') && be_has_syevd_workspace(call);
}

/* The reduction to tridiagonal form reads what is left of the matrix once for each column. */
be_cost be_syevd_cost(const be_call *call)
{
    const double n = (double)call->n;
    const double cube = n * n * n;
    const double slowness = sqrt(be_scalar_slowness(call->type));
    return (be_cost){(call->jobz == 'V' ? 3.5 : 1) * 4 * cube / 3,
                     call->jobz == 'V' ? 1.7 : 0.7,
                     1,
                     .serial_share = 0.51,
                     .barriers = 0.17 * n,
                     .launches = 0.73 * n,
                     .gpu_bytes = 0.37 * cube * (double)be_element_bytes(call->type),
                     .cpu_seconds = (call->jobz == 'V' ? 0.07e-6 : 0.03e-6) * slowness * n * n,
                     .gpu_seconds = call->n > BE_LARGEST_GPU_EIGENPROBLEM ? INFINITY : 0};
}

/* LAPACK promises errors that are small beside the norm of A, and not beside each row's. */
enum { RANDOM, OF_A };

static double eigenvalue(const be_checker *checker, int64_t i)
{
    return creal(be_value_at(be_real_type(checker->call->type), checker->on_host->w.elements, i));
}

/* A must be of moderate size, so that its squares neither overflow nor vanish. */
static void find_invariants(be_checker *checker)
{
    const int half = checker->call->uplo == 'U' ? BE_PART_ABOVE : BE_PART_BELOW;
    const be_elements elements = be_fetch_squares(checker, (be_factor){checker->call->a, half});
    for (int64_t j = 0; j < elements.count; j++)
        checker->squares += 2 * elements.real[j];
    const void *diagonal = be_fetch_diagonal(checker);
    for (int64_t i = 0; diagonal && i < checker->call->n; i++) {
        const double element = creal(be_value_at(checker->call->type, diagonal, i));
        checker->trace += element;
        checker->squares += element * element;
    }
}

static void probe_input(be_checker *checker)
{
    if (checker->call->jobz == 'N') {
        find_invariants(checker);
        return;
    }
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->n);
    checker->kept[OF_A] = be_hermitian_times(checker, checker->kept[RANDOM]);
}

/* The values have A's trace and Frobenius norm. */
static void expect_invariants(be_checker *checker)
{
    double surplus = -creal(checker->trace);
    double squares = 0;
    for (int64_t i = 0; i < checker->call->n; i++) {
        surplus += eigenvalue(checker, i);
        squares += eigenvalue(checker, i) * eigenvalue(checker, i);
    }
    const double norm = sqrt(checker->squares);
    be_expect_spectral(checker, surplus, 2 * norm);
    be_expect_spectral(checker, sqrt(squares) - norm, norm);
}

/* w = V V' w, and A w = V diag(values) V' w. */
static void expect_vectors(be_checker *checker)
{
    const be_factor v = (be_factor){checker->call->a, BE_PART_ALL};
    const be_probe half = be_expect_unitary(checker, v, checker->kept[RANDOM]);
    const be_elements elements = be_fetch(checker, half);
    double norm = 0;
    for (int64_t i = 0; i < elements.count; i++) {
        elements.real[i] *= eigenvalue(checker, i);
        elements.imaginary[i] *= eigenvalue(checker, i);
        norm = fmax(norm, fabs(eigenvalue(checker, i)));
    }
    be_send(checker, half);
    be_subtract(checker, checker->kept[OF_A], v, half);
    be_expect_small_norm(checker, checker->kept[OF_A], norm);
}

static void check_result(be_checker *checker)
{
    for (int64_t i = 1; i < checker->call->n; i++)
        be_expect(checker, eigenvalue(checker, i - 1) <= eigenvalue(checker, i));
    if (checker->call->jobz == 'N')
        expect_invariants(checker);
    else
        expect_vectors(checker);
}

const be_family be_syevd_family = {describe, be_syevd_cost, .check = {probe_input, check_result},
                                   .needs_solver = true, .suits_gpu = be_has_moderate_triangle};
