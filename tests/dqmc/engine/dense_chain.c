#include "dense_chain.h"

#include "backend/cpu/kernels/kernels.h"
#include "dqmc/kernels/sweep_rules.h"

#include <err.h>
#include <stdlib.h>

static be_number *identity(int64_t n)
{
    be_number *matrix = calloc((size_t)(n * n), sizeof *matrix);
    if (!matrix)
        errx(EXIT_FAILURE, "out of memory");
    for (int64_t i = 0; i < n; i++)
        matrix[i + n * i] = 1;
    return matrix;
}

static void run(be_routine routine, int options, double beta, const be_block *blocks)
{
    be_error error;
    be_call call = {routine, DENSE_TYPE, .options = options, .batch = 1};
    if (routine == BE_GEMM)
        call = be_product_call(DENSE_TYPE, 1, blocks[0], 1, blocks[1], blocks[2], beta, 0);
    else
        be_set_operands(&call, be_routines[routine].kinds, blocks);
    if (be_cpu_run(&call, &error) != BE_OK)
        errx(EXIT_FAILURE, "%s", error.message);
}

static be_number *product(int64_t n, be_number *a, be_number *b)
{
    be_number *c = identity(n);
    run(BE_GEMM, 0, 0,
        (const be_block[]){be_packed(c, n, n), be_packed(a, n, n), be_packed(b, n, n)});
    return c;
}

static void replace(be_number **matrix, be_number *by)
{
    free(*matrix);
    *matrix = by;
}

static void add_identity(int64_t n, be_number *matrix, double times)
{
    for (int64_t i = 0; i < n; i++)
        matrix[i + n * i] += times;
}

/* Destroys `matrix`, and leaves the logarithm of its determinant's size, and its phase. */
static be_number *inverse(int64_t n, be_number *matrix, be_number determinant[2])
{
    int32_t pivots[BE_MOST_SITES] = {0};
    int32_t info = 0;
    be_number *result = identity(n);
    const be_block lu = be_packed(matrix, n, n);
    const be_block b = be_packed(result, n, n);
    run(BE_GETRF_BATCHED, 0, 0,
        (const be_block[]){lu, be_packed(pivots, n, 1), be_packed(&info, 1, 1)});
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++) {
            const be_number kept = result[i + n * j];
            result[i + n * j] = result[pivots[i] - 1 + n * j];
            result[pivots[i] - 1 + n * j] = kept;
        }
    run(BE_TRSM_BATCHED, BE_UNIT_DIAGONAL, 0, (const be_block[]){b, lu});
    run(BE_TRSM_BATCHED, BE_UPPER, 0, (const be_block[]){b, lu});
    determinant[0] = 0;
    determinant[1] = 1;
    for (int64_t i = 0; i < n; i++) {
        determinant[0] += log(be_size(matrix[i + n * i]));
        determinant[1] *=
            matrix[i + n * i] / be_size(matrix[i + n * i]) * (pivots[i] == i + 1 ? 1 : -1);
    }
    return result;
}

/* exp(-time K), by its series, which is short for the tests' steps. */
static be_number *exponential(const be_hubbard *model, int spin, double time)
{
    const int64_t n = model->sites;
    be_number *sum = identity(n);
    be_number *k = identity(n);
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

static be_number exp_of(be_number value)
{
    return exp(be_real(value)) * be_number_of(cos(be_imaginary(value)), sin(be_imaginary(value)));
}

/* Whether the site's field couples to n up - n down, and not to n up + n down - 1. */
static bool couples_to_spin(const dense_chain *chain, int64_t site)
{
    return (chain->model->u[site] > 0) == (DENSE_TYPE == BE_DOUBLE);
}

/* sigma lambda s */
static be_number exponent(const dense_chain *chain, int spin, int slice, int64_t site)
{
    const be_hubbard *model = chain->model;
    const double strength = model->dtau * fabs(model->u[site]) / 2;
    const be_number lambda =
        DENSE_TYPE == BE_DOUBLE ? acosh(exp(strength)) : be_number_of(0, acos(exp(-strength)));
    return (spin == BE_SPIN_DOWN && couples_to_spin(chain, site) ? -lambda : lambda) *
           chain->fields[site + (int64_t)model->sites * slice];
}

/* The logarithm of the factor that a field brings to the weight by itself. */
static be_number own_exponent(const dense_chain *chain, int slice, int64_t site)
{
    return couples_to_spin(chain, site) ? 0 : -exponent(chain, BE_SPIN_UP, slice, site);
}

/* `count` slices from `first` on, around the ring of time. */
static be_number *slices_from(const dense_chain *chain, int spin, int first, int count)
{
    const int64_t n = chain->model->sites;
    be_number *result = identity(n);
    for (int l = first; l < first + count; l++) {
        replace(&result, product(n, chain->step[spin], result));
        for (int64_t i = 0; i < n; i++) {
            const be_number factor = exp_of(exponent(chain, spin, l % chain->model->slices, i));
            for (int64_t j = 0; j < n; j++)
                result[i + n * j] *= factor;
        }
    }
    return result;
}

static be_number *green_at(const dense_chain *chain, int spin, int slice, be_number determinant[2])
{
    be_number *matrix = slices_from(chain, spin, slice, chain->model->slices);
    add_identity(chain->model->sites, matrix, 1);
    replace(&matrix, inverse(chain->model->sites, matrix, determinant));
    return matrix;
}

be_walker_summary dense_summary(const dense_chain *chain)
{
    const int64_t n = chain->model->sites;
    be_walker_summary summary = {0};
    for (int spin = 0; spin < BE_SPINS; spin++) {
        be_number determinant[2];
        be_number *g = green_at(chain, spin, 0, determinant);
        summary.log_determinant[spin] = be_real(determinant[0]);
        summary.sign[spin] = be_real(determinant[1]);
        for (int64_t i = 0; i < n; i++)
            summary.density += be_real(1 - g[i + n * i]) / (double)n;
        free(g);
    }
    return summary;
}

/* Leaves the weight's phase in `phase`, unless that is NULL. */
static double log_weight(const dense_chain *chain, be_number *phase)
{
    be_number determinants[BE_SPINS][2];
    for (int spin = 0; spin < BE_SPINS; spin++)
        free(green_at(chain, spin, 0, determinants[spin]));
    be_number sum = determinants[BE_SPIN_UP][0] + determinants[BE_SPIN_DOWN][0];
    for (int slice = 0; slice < chain->model->slices; slice++)
        for (int site = 0; site < chain->model->sites; site++)
            sum += own_exponent(chain, slice, site);
    if (phase)
        *phase = determinants[BE_SPIN_UP][1] * determinants[BE_SPIN_DOWN][1] *
                 exp_of(be_number_of(0, be_imaginary(sum)));
    return be_real(sum);
}

static int8_t *last_slice(const dense_chain *chain)
{
    return chain->fields + (int64_t)chain->model->sites * (chain->model->slices - 1);
}

bool dense_flip_bridge_link(dense_chain *chain, int sweeps)
{
    const be_draw draw = {chain->seed, sweeps, chain->walker, -1, 0};
    const int site = (int)(be_uniform(draw, BE_FOR_GLOBAL_SITE, 0, 0) * 2 * chain->model->sites);
    if (site < chain->model->sites)
        last_slice(chain)[site] *= -1;
    return site < chain->model->sites;
}

be_number dense_measurement_weight(dense_chain *chain, bool has_bridge_link)
{
    be_number phase = 0;
    const double own = log_weight(chain, &phase);
    double mean_ratio = has_bridge_link ? 0 : 1;
    for (int site = 0; has_bridge_link && site < chain->model->sites; site++) {
        last_slice(chain)[site] *= -1;
        mean_ratio += exp(log_weight(chain, NULL) - own) / chain->model->sites;
        last_slice(chain)[site] *= -1;
    }
    return 2 * phase / (1 + mean_ratio);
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
    const double before = log_weight(chain, NULL);
    flip_everywhere(chain, site);
    if (be_uniform(draw, BE_FOR_GLOBAL_FLIP, 0, 0) < exp(log_weight(chain, NULL) - before))
        chain->global_accepted++;
    else
        flip_everywhere(chain, site);
}

static void add_rank_one(int64_t n, be_number *g, int64_t site, be_number factor)
{
    static be_number column[BE_MOST_SITES];
    static be_number row[BE_MOST_SITES];
    for (int64_t i = 0; i < n; i++) {
        column[i] = factor * g[i + n * site];
        row[i] = g[site + n * i] - (i == site);
    }
    run(BE_GEMM, 0, 1,
        (const be_block[]){be_packed(g, n, n), be_packed(column, n, 1), be_packed(row, 1, n)});
}

static void move_locally(dense_chain *chain, be_draw draw)
{
    const int64_t n = chain->model->sites;
    be_number determinant[2];
    be_number *g[BE_SPINS];
    for (int spin = 0; spin < BE_SPINS; spin++)
        g[spin] = green_at(chain, spin, draw.slice + 1, determinant);
    for (int64_t site = 0; site < n; site++) {
        be_number factors[BE_SPINS];
        be_number weight = exp_of(-2 * own_exponent(chain, draw.slice, site));
        for (int spin = 0; spin < BE_SPINS; spin++) {
            const be_number change = exp_of(-2 * exponent(chain, spin, draw.slice, site)) - 1;
            const be_number ratio = 1 + change * (1 - g[spin][site + n * site]);
            factors[spin] = change / ratio;
            weight *= ratio;
        }
        const double chance = be_size(weight) / (BE_PARTS == 2 ? 1 + be_size(weight) : 1);
        if (!(be_uniform(draw, BE_FOR_FLIP, 0, site) < chance))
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

be_number *dense_green(const dense_chain *chain, int spin, int to, int from, bool is_backward)
{
    const int64_t n = chain->model->sites;
    be_number determinant[2];
    be_number *g = green_at(chain, spin, to == from ? to : 0, determinant);
    be_number *other = NULL;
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
