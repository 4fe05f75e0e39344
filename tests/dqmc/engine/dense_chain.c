#include "dense_chain.h"

#include "backend/cpu/kernels/kernels.h"
#include "dqmc/kernels/sweep_rules.h"

#include <err.h>
#include <stdlib.h>

static double *identity(int64_t n)
{
    double *matrix = calloc((size_t)(n * n), sizeof *matrix);
    if (!matrix)
        errx(EXIT_FAILURE, "out of memory");
    for (int64_t i = 0; i < n; i++)
        matrix[i + n * i] = 1;
    return matrix;
}

static void run(be_kernel kernel, int options, double beta, const be_block *blocks)
{
    be_error error;
    const be_kernel_call call = {kernel, BE_DOUBLE, options, 1, {1}, {beta}, blocks, NULL};
    if (be_cpu_run(&call, &error) != BE_OK)
        errx(EXIT_FAILURE, "%s", error.message);
}

static double *product(int64_t n, double *a, double *b)
{
    double *c = identity(n);
    run(be_kernel_product, 0, 0,
        (const be_block[]){be_packed(c, n, n), be_packed(a, n, n), be_packed(b, n, n)});
    return c;
}

static void replace(double **matrix, double *by)
{
    free(*matrix);
    *matrix = by;
}

static void add_identity(int64_t n, double *matrix, double times)
{
    for (int64_t i = 0; i < n; i++)
        matrix[i + n * i] += times;
}

/* Destroys `matrix`, and leaves the logarithm of its determinant's size, and the sign. */
static double *inverse(int64_t n, double *matrix, double determinant[2])
{
    int32_t pivots[BE_MOST_SITES];
    int32_t info = 0;
    double *result = identity(n);
    const be_block lu = be_packed(matrix, n, n);
    const be_block b = be_packed(result, n, n);
    run(be_kernel_lu, 0, 0,
        (const be_block[]){lu, be_packed(pivots, n, 1), be_packed(&info, 1, 1)});
    run(be_kernel_swap_rows, 0, 0, (const be_block[]){b, be_packed(pivots, n, 1)});
    run(be_kernel_solve_triangle, BE_UNIT_DIAGONAL, 0, (const be_block[]){b, lu});
    run(be_kernel_solve_triangle, BE_UPPER, 0, (const be_block[]){b, lu});
    determinant[0] = 0;
    determinant[1] = 1;
    for (int64_t i = 0; i < n; i++) {
        determinant[0] += log(fabs(matrix[i + n * i]));
        determinant[1] *= copysign(1, matrix[i + n * i]) * (pivots[i] == i + 1 ? 1 : -1);
    }
    return result;
}

/* exp(-time K), by its series, which is short for the tests' steps. */
static double *exponential(const be_hubbard *model, int spin, double time)
{
    const int64_t n = model->sites;
    double *sum = identity(n);
    double *k = identity(n);
    for (int order = 14; order > 0; order--) {
        for (int64_t i = 0; i < n * n; i++)
            k[i] =
                -time / order * (i % (n + 1) ? model->hopping[spin][i] : -model->mu[spin][i / n]);
        replace(&sum, product(n, k, sum));
        add_identity(n, sum, 1);
    }
    free(k);
    return sum;
}

dense_chain dense_create(const be_hubbard *model, uint64_t seed, int walker, int8_t *fields)
{
    dense_chain chain = {.model = model, .seed = seed, .walker = walker, .fields = fields};
    for (int spin = 0; spin < BE_SPINS; spin++) {
        chain.half_step[spin] = exponential(model, spin, model->dtau / 2);
        chain.step[spin] = product(model->sites, chain.half_step[spin], chain.half_step[spin]);
    }
    return chain;
}

void dense_destroy(dense_chain *chain)
{
    for (int spin = 0; spin < BE_SPINS; spin++) {
        free(chain->half_step[spin]);
        free(chain->step[spin]);
    }
}

/* sigma lambda s */
static double exponent(const dense_chain *chain, int spin, int slice, int64_t site)
{
    const be_hubbard *model = chain->model;
    const double lambda = acosh(exp(model->dtau * fabs(model->u[site]) / 2));
    return (spin == BE_SPIN_DOWN && model->u[site] > 0 ? -lambda : lambda) *
           chain->fields[site + (int64_t)model->sites * slice];
}

/* The logarithm of the factor that a field brings to the weight by itself. */
static double own_exponent(const dense_chain *chain, int slice, int64_t site)
{
    return chain->model->u[site] < 0 ? -exponent(chain, BE_SPIN_UP, slice, site) : 0;
}

/* `count` slices from `first` on, around the ring of time. */
static double *slices_from(const dense_chain *chain, int spin, int first, int count)
{
    const int64_t n = chain->model->sites;
    double *result = identity(n);
    for (int l = first; l < first + count; l++) {
        replace(&result, product(n, chain->step[spin], result));
        for (int64_t i = 0; i < n; i++) {
            const double factor = exp(exponent(chain, spin, l % chain->model->slices, i));
            for (int64_t j = 0; j < n; j++)
                result[i + n * j] *= factor;
        }
    }
    return result;
}

static double *green_at(const dense_chain *chain, int spin, int slice, double determinant[2])
{
    double *matrix = slices_from(chain, spin, slice, chain->model->slices);
    add_identity(chain->model->sites, matrix, 1);
    replace(&matrix, inverse(chain->model->sites, matrix, determinant));
    return matrix;
}

be_walker_summary dense_summary(const dense_chain *chain)
{
    const int64_t n = chain->model->sites;
    be_walker_summary summary = {0};
    for (int spin = 0; spin < BE_SPINS; spin++) {
        double determinant[2];
        double *g = green_at(chain, spin, 0, determinant);
        summary.log_determinant[spin] = determinant[0];
        summary.sign[spin] = determinant[1];
        for (int64_t i = 0; i < n; i++)
            summary.density += (1 - g[i + n * i]) / (double)n;
        free(g);
    }
    return summary;
}

static double log_weight(const dense_chain *chain)
{
    const be_walker_summary summary = dense_summary(chain);
    double sum = summary.log_determinant[BE_SPIN_UP] + summary.log_determinant[BE_SPIN_DOWN];
    for (int slice = 0; slice < chain->model->slices; slice++)
        for (int site = 0; site < chain->model->sites; site++)
            sum += own_exponent(chain, slice, site);
    return sum;
}

static void flip_everywhere(dense_chain *chain, int64_t site)
{
    for (int64_t slice = 0; slice < chain->model->slices; slice++)
        chain->fields[site + chain->model->sites * slice] *= -1;
}

static void move_globally(dense_chain *chain, be_draw draw)
{
    const int64_t site =
        (int64_t)(be_uniform(draw, BE_FOR_GLOBAL_SITE, 0, 0) * chain->model->sites);
    const double before = log_weight(chain);
    flip_everywhere(chain, site);
    if (be_uniform(draw, BE_FOR_GLOBAL_FLIP, 0, 0) < exp(log_weight(chain) - before))
        chain->global_accepted++;
    else
        flip_everywhere(chain, site);
}

static void add_rank_one(int64_t n, double *g, int64_t site, double factor)
{
    static double column[BE_MOST_SITES];
    static double row[BE_MOST_SITES];
    for (int64_t i = 0; i < n; i++) {
        column[i] = factor * g[i + n * site];
        row[i] = g[site + n * i] - (i == site);
    }
    run(be_kernel_product, 0, 1,
        (const be_block[]){be_packed(g, n, n), be_packed(column, n, 1), be_packed(row, 1, n)});
}

static void move_locally(dense_chain *chain, be_draw draw)
{
    const int64_t n = chain->model->sites;
    double determinant[2];
    double *g[BE_SPINS];
    for (int spin = 0; spin < BE_SPINS; spin++)
        g[spin] = green_at(chain, spin, draw.slice + 1, determinant);
    for (int64_t site = 0; site < n; site++) {
        double factors[BE_SPINS];
        double weight = exp(-2 * own_exponent(chain, draw.slice, site));
        for (int spin = 0; spin < BE_SPINS; spin++) {
            const double change = expm1(-2 * exponent(chain, spin, draw.slice, site));
            const double ratio = 1 + change * (1 - g[spin][site + n * site]);
            factors[spin] = change / ratio;
            weight *= ratio;
        }
        if (!(be_uniform(draw, BE_FOR_FLIP, 0, site) < fabs(weight)))
            continue;
        chain->accepted++;
        chain->fields[site + n * draw.slice] *= -1;
        for (int spin = 0; spin < BE_SPINS; spin++)
            add_rank_one(n, g[spin], site, factors[spin]);
    }
    for (int spin = 0; spin < BE_SPINS; spin++)
        free(g[spin]);
}

void dense_sweep(dense_chain *chain, int sweep, int global_moves)
{
    const int slices = chain->model->slices;
    for (int move = 0; move < global_moves; move++)
        move_globally(chain, (be_draw){chain->seed, sweep, chain->walker, move, 0});
    for (int i = 0; i < slices; i++)
        move_locally(
            chain, (be_draw){chain->seed, sweep, chain->walker, sweep % 2 ? slices - 1 - i : i, 0});
}

double *dense_green(const dense_chain *chain, int spin, int to, int from, bool is_backward)
{
    const int64_t n = chain->model->sites;
    double determinant[2];
    double *g = green_at(chain, spin, to == from ? to : 0, determinant);
    double *other = NULL;
    if (is_backward) {
        add_identity(n, g, -1);
        other = slices_from(chain, spin, 0, from);
        replace(&other, inverse(n, other, determinant));
        replace(&g, product(n, g, other));
    } else if (to != from) {
        other = slices_from(chain, spin, 0, to);
        replace(&g, product(n, other, g));
    }
    if (chain->model->symmetric) {
        replace(&other, exponential(chain->model, spin, -chain->model->dtau / 2));
        replace(&g, product(n, chain->half_step[spin], g));
        replace(&g, product(n, g, other));
    }
    free(other);
    return g;
}
