#include "dqmc/engine/hopping.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Up to MOST_UNSPLIT_SITES, one small matrix is faster than a Kronecker product of two. */
enum { MOST_UNSPLIT_SITES = 16, MOST_SPLIT_SITES = BE_LONGEST_SIDE * BE_LONGEST_SIDE };

static double k_at(const be_hubbard *model, int spin, int64_t i, int64_t j)
{
    return i == j ? -model->mu[spin][i] : model->hopping[spin][i + j * model->sites];
}

/* K's parts along x and along y: its partial traces, with the mean diagonal left to the first. */
typedef struct {
    int64_t nx, ny;
    double x[MOST_SPLIT_SITES], y[MOST_SPLIT_SITES];
    double x_values[BE_LONGEST_SIDE], y_values[BE_LONGEST_SIDE];
    double spectrum[MOST_SPLIT_SITES];
    double probe[MOST_SPLIT_SITES], image[MOST_SPLIT_SITES], spare[MOST_SPLIT_SITES];
    double size; /* of K's largest entry */
} axis_parts;

static void take_parts(const be_hubbard *model, int spin, be_kronecker shape, axis_parts *k)
{
    const int64_t nx = shape.nx;
    const int64_t ny = shape.ny;
    *k = (axis_parts){.nx = nx, .ny = ny};
    double mean = 0;
    for (int64_t i = 0; i < model->sites; i++)
        mean += k_at(model, spin, i, i) / model->sites;
    for (int64_t y = 0; y < ny; y++)
        for (int64_t x = 0; x < nx; x++) {
            for (int64_t other = 0; other < nx; other++)
                k->x[other + nx * x] += k_at(model, spin, other + nx * y, x + nx * y);
            for (int64_t other = 0; other < ny; other++)
                k->y[other + ny * y] +=
                    k_at(model, spin, x + nx * other, x + nx * y) - (other == y ? mean : 0);
        }
    for (int64_t i = 0; i < MOST_SPLIT_SITES; i++) {
        k->x[i] /= (double)ny;
        k->y[i] /= (double)nx;
        k->size = fmax(k->size, fmax(fabs(k->x[i]), fabs(k->y[i])));
    }
}

/* Whether K is the sum of its parts, which then commute. */
static bool is_sum(const be_hubbard *model, int spin, const axis_parts *k)
{
    for (int64_t j = 0; j < model->sites; j++)
        for (int64_t y = 0; y < k->ny; y++)
            for (int64_t x = 0; x < k->nx; x++) {
                const double sum = (y == j / k->nx ? k->x[x + k->nx * (j % k->nx)] : 0) +
                                   (x == j % k->nx ? k->y[y + k->ny * (j / k->nx)] : 0);
                if (!(fabs(k_at(model, spin, x + k->nx * y, j) - sum) <= 1e-14 * k->size))
                    return false;
            }
    return true;
}

static void multiply(be_block c, be_block a, be_block b)
{
    be_host_multiply(BE_DOUBLE, c, a, b, 0);
}

/* result = Q' K Q probe, with Q the Kronecker product of the parts' eigenvectors. */
static void apply_in_eigenbasis(const be_hubbard *model, int spin, axis_parts *k, double *result)
{
    const be_block x = be_packed(k->x, k->nx, k->nx);
    const be_block y = be_packed(k->y, k->ny, k->ny);
    const be_block spare = be_packed(k->spare, k->nx, k->ny);
    const be_block vector = be_packed(result, k->nx, k->ny);
    multiply(spare, x, be_packed(k->probe, k->nx, k->ny));
    multiply(vector, spare, be_transposed(y));
    for (int64_t j = 0; j < model->sites; j++) {
        k->spare[j] = 0;
        for (int64_t i = 0; i < model->sites; i++)
            k->spare[j] += k_at(model, spin, i, j) * result[i];
    }
    multiply(vector, be_transposed(x), spare);
    multiply(spare, vector, y);
    memcpy(result, k->spare, (size_t)model->sites * sizeof *result);
}

static be_status diagonalise_parts(axis_parts *k, be_error *error)
{
    const be_status status =
        be_diagonalise(BE_DOUBLE, be_packed(k->x, k->nx, k->nx), k->x_values, error);
    return status == BE_OK
               ? be_diagonalise(BE_DOUBLE, be_packed(k->y, k->ny, k->ny), k->y_values, error)
               : status;
}

/* Whether Q diagonalises K. If it does, a vector of ones yields the spectrum, and a random vector
 * is only scaled by it. */
static bool find_spectrum(const be_hubbard *model, int spin, axis_parts *k)
{
    for (int64_t i = 0; i < model->sites; i++)
        k->probe[i] = 1;
    apply_in_eigenbasis(model, spin, k, k->spectrum);
    uint64_t state = 1;
    for (int64_t i = 0; i < model->sites; i++)
        k->probe[i] = 2 * be_random(&state) - 1;
    apply_in_eigenbasis(model, spin, k, k->image);
    for (int64_t i = 0; i < model->sites; i++)
        if (!(fabs(k->image[i] - k->spectrum[i] * k->probe[i]) <= 1e-13 * k->size))
            return false;
    return true;
}

static bool has_shape(const be_hubbard *model, int spins, be_kronecker shape, axis_parts *k)
{
    for (int spin = 0; spin < spins; spin++) {
        take_parts(model, spin, shape, k);
        if (shape.has_spectrum
                ? diagonalise_parts(k, NULL) != BE_OK || !find_spectrum(model, spin, k)
                : !is_sum(model, spin, k))
            return false;
    }
    return true;
}

/* Finds the cheapest Kronecker product that gives the exponential of K. With nx = 0 there is
 * none. */
static be_kronecker find_shape(const be_hubbard *model, int spins)
{
    const int sites = model->sites;
    be_kronecker best = {sites <= BE_LONGEST_SIDE / 2 ? sites : 0, 1, false};
    int least_work = best.nx ? sites : sites / 2;
    axis_parts *k = sites > MOST_UNSPLIT_SITES ? malloc(sizeof *k) : NULL;
    for (int has_spectrum = 0; k && has_spectrum < 2; has_spectrum++)
        for (int nx = 2; nx <= BE_LONGEST_SIDE; nx++) {
            const be_kronecker shape = {nx, sites / nx, has_spectrum};
            const int work = (shape.nx + shape.ny) * (1 + has_spectrum);
            if (sites % nx == 0 && shape.ny <= BE_LONGEST_SIDE && work < least_work &&
                has_shape(model, spins, shape, k)) {
                best = shape;
                least_work = work;
            }
        }
    free(k);
    return best;
}

be_exponentials be_plan_exponentials(const be_hubbard *model, int spins)
{
    spins = be_spins_are_alike(model) ? 1 : spins;
    const be_kronecker shape =
        be_has_complex_hopping(model) ? (be_kronecker){0, 1, false} : find_shape(model, spins);
    const int64_t sites = model->sites;
    const int64_t split = shape.nx * shape.nx + shape.ny * shape.ny + shape.has_spectrum * sites;
    return (be_exponentials){.shape = shape,
                             .length = shape.nx ? split : sites * sites,
                             .is_complex = be_has_complex_hopping(model),
                             .steps = model->symmetric ? BE_STEP_COUNT : BE_HALF_STEP,
                             .spins = spins};
}

static double time_of(const be_hubbard *model, int step)
{
    static const double shares[BE_STEP_COUNT] = {-1, 1, -0.5, 0.5};
    return shares[step] * model->dtau;
}

static double *factors_of(const be_exponentials *all, int step, int spin)
{
    return all->factors + ((int64_t)step * all->spins + spin) * all->length * (1 + all->is_complex);
}

/* As I + V (exp - 1) V*, which keeps the rounding in proportion to the step. */
static void exponentiate(const be_spectrum *k, double time, double *spare, double *result)
{
    const int64_t n = k->states.rows;
    const int64_t parts = k->parts;
    const double *vectors = k->states.elements;
    for (int64_t j = 0; j < n; j++) {
        const double factor = expm1(time * k->levels[j]);
        for (int64_t i = parts * n * j; i < parts * n * (j + 1); i++)
            spare[i] = vectors[i] * factor;
    }
    be_times_states_adjoint(k, result, spare);
    for (int64_t j = 0; j < n; j++) {
        result[parts * (j + n * j)] += 1;
        for (int64_t i = 0; parts == 1 && i < j; i++)
            result[i + n * j] = result[j + n * i];
    }
}

static be_status fill_dense(const be_hubbard *model, int spin, be_spectrum *k,
                            const be_exponentials *all, be_error *error)
{
    const be_status status = be_find_spectrum(model, spin, k, error);
    if (status != BE_OK)
        return status;
    double *spare = malloc((size_t)(k->parts * all->length) * sizeof *spare);
    if (!spare)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (int step = 0; step < all->steps; step++)
        exponentiate(k, time_of(model, step), spare, factors_of(all, step, spin));
    free(spare);
    return BE_OK;
}

static void transpose(int64_t n, const double *matrix, double *result)
{
    for (int64_t i = 0; i < n * n; i++)
        result[i] = matrix[i / n + n * (i % n)];
}

static be_status fill_split(const be_hubbard *model, int spin, const be_exponentials *all,
                            be_error *error)
{
    axis_parts *k = malloc(sizeof *k);
    if (!k)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    take_parts(model, spin, all->shape, k);
    const be_status status = diagonalise_parts(k, error);
    if (status == BE_OK && all->shape.has_spectrum)
        find_spectrum(model, spin, k);
    for (int step = 0; status == BE_OK && step < all->steps; step++) {
        const double time = time_of(model, step);
        double *x = factors_of(all, step, spin);
        double *y = x + k->nx * k->nx;
        if (all->shape.has_spectrum) {
            transpose(k->nx, k->x, x);
            transpose(k->ny, k->y, y);
            for (int64_t i = 0; i < model->sites; i++)
                y[k->ny * k->ny + i] = exp(time * k->spectrum[i]);
        } else {
            exponentiate(
                &(be_spectrum){BE_DOUBLE, 1, be_packed(k->x, k->nx, k->nx), k->x_values, NULL},
                time, k->spare, x);
            exponentiate(
                &(be_spectrum){BE_DOUBLE, 1, be_packed(k->y, k->ny, k->ny), k->y_values, NULL},
                time, k->spare, y);
        }
    }
    free(k);
    return status;
}

be_status be_fill_exponentials(const be_hubbard *model, be_spectrum spectra[BE_SPINS],
                               be_exponentials *exponentials, be_error *error)
{
    const int64_t count = exponentials->length * exponentials->steps * exponentials->spins *
                          (1 + exponentials->is_complex);
    exponentials->factors = malloc((size_t)count * sizeof(double));
    if (!exponentials->factors)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    be_status status = BE_OK;
    for (int spin = 0; status == BE_OK && spin < exponentials->spins; spin++)
        status = exponentials->shape.nx
                     ? fill_split(model, spin, exponentials, error)
                     : fill_dense(model, spin, &spectra[spin], exponentials, error);
    return status;
}
