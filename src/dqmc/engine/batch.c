/* A batch's memory, and the tables in it. */
#include "dqmc/engine/batch.h"
#include "base/numbers.h"
#include "dqmc/engine/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Hands out the pieces of one allocation. Without `memory` it only adds up their sizes. */
typedef struct {
    char *memory;
    int64_t bytes;
    bool on_gpu;
    int64_t number_bytes;
} arena;

static be_block take(arena *from, int64_t element_bytes, int64_t members, be_block block)
{
    block.elements = from->memory ? from->memory + from->bytes : NULL;
    from->bytes += be_round_up(members * block.member_step * element_bytes, 256);
    return block;
}

/* The leading dimension is padded. The GPU loads two doubles at a time. On the CPU, columns that
 * are a multiple of 256 bytes apart would crowd a row into a few of the cache's sets. */
static be_block take_matrices(arena *from, int64_t members, int64_t rows, int64_t columns)
{
    const int64_t leading = from->on_gpu ? be_round_up(rows, rows > 32 ? 4 : 2)
                            : rows < 8
                                ? rows
                                : be_round_up(rows, 8) + (rows >= 64 && rows % 32 == 0 ? 8 : 0);
    return take(from, from->number_bytes, members,
                (be_block){NULL, rows, columns, 1, leading, leading * columns});
}

static be_block take_packed(arena *from, int64_t element_bytes, int64_t members, int64_t rows,
                            int64_t columns)
{
    return take(from, element_bytes, members, be_packed(NULL, rows, columns));
}

static be_block for_all(be_block block)
{
    block.member_step = 0;
    return block;
}

/* A dense exponential goes into a product with G, and so has G's type. */
static int64_t factor_parts(const be_walkers *walkers)
{
    return walkers->hopping.shape.nx == 0 && walkers->type == BE_COMPLEX_DOUBLE ? 2 : 1;
}

/* Places every block in `memory`, which may be NULL, and returns the bytes that they take. */
static int64_t lay_out(be_walkers *walkers, void *memory)
{
    arena from = {memory, 0, walkers->on_gpu, walkers->number_bytes};
    const int64_t n = walkers->sites;
    const int64_t batch = walkers->capacity * walkers->spins;
    const int64_t size = walkers->number_bytes;
    const be_exponentials *hopping = &walkers->hopping;
    walkers->factors = take_packed(&from, sizeof(double), hopping->steps,
                                   hopping->length * factor_parts(walkers), hopping->spins);
    walkers->factors.column_step *= hopping->spins - 1;
    walkers->growth = for_all(take_packed(&from, size, 1, n, 2));
    walkers->units = for_all(take_packed(&from, size, 1, 1, 2));
    walkers->units.row_step = 0;
    walkers->mirror = for_all(take_packed(&from, sizeof(double), walkers->is_mirrored, n, n));
    const int64_t graph_rows = walkers->upper_rows + n;
    const be_block unit = for_all(take_packed(&from, size, 1, 2, 1));
    const bool ends_differ_by_spin = walkers->projection > 0 && walkers->spins > 1;
    for (int end = 0; end < (walkers->projection > 0 ? 2 : 1); end++) {
        const be_block basis =
            take_matrices(&from, ends_differ_by_spin ? batch : 1, graph_rows, walkers->columns);
        walkers->ends[1] = walkers->ends[end] =
            (be_graph){ends_differ_by_spin ? basis : for_all(basis), unit};
    }

    walkers->fields = take_packed(&from, 1, walkers->capacity, n, walkers->slices);
    walkers->weights = take_packed(&from, size, walkers->capacity, BE_WEIGHT_ROWS, 1);
    walkers->tallies =
        take_packed(&from, sizeof(double), batch, BE_TALLY_ERRORS + walkers->slices, 1);
    walkers->determinant = take_packed(&from, size, batch, 2, 1);
    walkers->proposed_determinant = take_packed(&from, size, batch, 2, 1);
    walkers->changes = take_packed(&from, size, batch, n, 1);
    walkers->pivots = take_packed(&from, sizeof(int32_t), batch, walkers->columns, 1);
    walkers->rows = take_packed(&from, sizeof(int32_t), batch, graph_rows, 2);
    walkers->info = take_packed(&from, sizeof(int32_t), batch, 1, 1);

    walkers->g = take_matrices(&from, batch, n, n);
    walkers->other_g = take_matrices(&from, batch, n, n);
    walkers->dense_spare = take_matrices(&from, hopping->shape.nx ? 0 : batch, n, n);
    /* Without a projector, its memory also serves for a matrix like `g`. */
    walkers->tall = take_matrices(&from, batch, graph_rows, walkers->columns);
    for (int level = 0; level < BE_LEVELS; level++) {
        const int64_t width = walkers->widths[level];
        walkers->squares[level] =
            take_matrices(&from, width < n ? batch : 0, width, walkers->delay * width);
    }
    walkers->panels = take_matrices(&from, batch, n, (walkers->delay - 1) * walkers->widths[0]);
    for (int kind = 0; kind < (walkers->settings.unequal_times ? BE_GREEN_KINDS : 1); kind++) {
        walkers->unequal[kind] = take_matrices(&from, kind == BE_EQUAL ? 0 : batch, n, n);
        walkers->symmetrised[kind] = take_matrices(&from, walkers->is_symmetric ? batch : 0, n, n);
        walkers->mirrored[kind] =
            take_matrices(&from, be_derives_spin_down(walkers) ? batch : 0, n, n);
    }
    return from.bytes;
}

/* A longer delay saves passes over G, but each block of threads then takes longer to prepare. So a
 * delay pays only if the columns of all matrices fill the GPU, and the longest delay only on a
 * large lattice. */
static int64_t delay_for(int64_t sites, int64_t matrices)
{
    const int64_t squares = be_divide_up(sites, BE_MOST_DECIDED);
    const int64_t most = matrices * sites < 8192 ? 1 : sites <= 512 ? 2 : BE_MOST_DELAYED;
    return be_divide_up(squares, be_divide_up(squares, most));
}

static be_walkers describe(const be_hubbard *model, const be_walker_settings *settings, bool on_gpu,
                           int64_t capacity)
{
    const int spins = be_computed_spins(model, settings);
    const be_type type =
        settings->is_complex || be_has_complex_hopping(model) ? BE_COMPLEX_DOUBLE : BE_DOUBLE;
    const bool are_opposite = spins == 2 && be_is_repulsive(model) != settings->is_complex;
    be_walkers walkers = {.settings = *settings,
                          .type = type,
                          .number_bytes = be_element_bytes(type),
                          .sites = model->sites,
                          .slices = model->slices,
                          .projection = model->projection,
                          .spins = spins,
                          .columns = model->sites,
                          .upper_rows = model->sites,
                          .dtau = model->dtau,
                          .on_gpu = on_gpu,
                          .is_symmetric = model->symmetric,
                          .is_mirrored = spins == 1 && be_is_repulsive(model),
                          .is_spin_blind = be_spins_are_alike(model),
                          .options = (are_opposite ? BE_OPPOSITE_SPINS : 0) |
                                     (settings->is_complex ? BE_HEAT_BATH : 0),
                          .hopping = be_plan_exponentials(model, spins),
                          .capacity = capacity,
                          .delay = 1,
                          .acceptance = 0.5};
    if (model->projection > 0) {
        const int up = model->particles[BE_SPIN_UP];
        const int last = model->particles[spins - 1];
        walkers.columns = be_max(be_max(up, last), 1);
        /* `sweep_pivots` tells a graph from Z by its shape, so a graph must not be square. */
        walkers.upper_rows = be_round_up(
            be_max(walkers.columns - be_min(up, last), walkers.columns == model->sites), 2);
    }
    if (on_gpu) {
        walkers.widths[0] = walkers.widths[1] = BE_MOST_DECIDED;
        walkers.delay = delay_for(model->sites, capacity * spins);
    } else {
        walkers.widths[0] = model->sites > 512 ? 128 : model->sites > 160 ? 48 : 16;
        walkers.widths[1] = 16;
    }
    walkers.settings.interval = (int)be_min(settings->interval, model->slices);
    return walkers;
}

int64_t be_walkers_bytes(const be_hubbard *model, const be_walker_settings *settings, bool on_gpu,
                         int64_t capacity)
{
    be_walkers walkers = describe(model, settings, on_gpu, capacity);
    int64_t interval = be_divide_up(walkers.settings.interval, settings->adapts ? 2 : 1);
    if (settings->unequal_times)
        interval = be_unequal_interval(&walkers, (int)interval);
    /* In floating point first, since an absurd request must come out large, and not overflow. */
    const double squares = 32.0 * model->sites * model->sites * (model->slices + 32.0);
    if (2 * squares * (double)capacity > 0x1p61)
        return INT64_MAX / 2;
    const int64_t fixed = lay_out(&walkers, NULL);
    return fixed + be_stack_bytes(&walkers, (int)interval);
}

static void put(const be_walkers *walkers, be_block to, const double *values, int64_t count)
{
    be_processor_put(walkers->processor, to.elements, values, count * (int64_t)sizeof *values);
}

static void put_two(const be_walkers *walkers, be_block to, double first, double second)
{
    if (walkers->type == BE_DOUBLE)
        put(walkers, to, (const double[]){first, second}, 2);
    else
        put(walkers, to, (const double[]){first, 0, second, 0}, 4);
}

/* Copies the host's packed real or complex `values` into each of `members`. `staged` is memory of
 * the processor for the values on their way. */
static void put_numbers(const be_walkers *walkers, int64_t members, be_block to,
                        const double *values, bool are_complex, void *staged)
{
    const int64_t count = to.rows * to.columns;
    const int64_t parts = walkers->number_bytes / (int64_t)sizeof(double);
    const be_block from = for_all(be_packed(staged, to.rows, to.columns));
    put(walkers, from, values, count * (1 + are_complex));
    if (are_complex || parts == 1) {
        be_combine(walkers, members, BE_SCALE, 1, 1, (const be_block[]){to, from});
        return;
    }
    const be_block reals = {to.elements,        to.rows,           to.columns, 2,
                            2 * to.column_step, 2 * to.member_step};
    be_combine(walkers, members, BE_FILL, 0, 0, &to);
    be_processor_map(walkers->processor, members, BE_SCALE, 1, 0, (const be_block[]){reals, from});
}

static void put_factors(const be_walkers *walkers)
{
    const be_exponentials *hopping = &walkers->hopping;
    const int64_t count = (int64_t)hopping->steps * hopping->spins;
    const int64_t length = hopping->length;
    if (factor_parts(walkers) == 1 + hopping->is_complex) {
        put(walkers, walkers->factors, hopping->factors, count * length * factor_parts(walkers));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        put_numbers(walkers, 1,
                    be_packed((double *)walkers->factors.elements + 2 * i * length, length, 1),
                    hopping->factors + i * length, false, walkers->g.elements);
}

/* cosh(lambda) = exp(dtau |U| / 2) in the real channel, and its inverse in the complex one. */
static void put_growth(be_walkers *walkers, const be_hubbard *model, double *table)
{
    const int64_t n = walkers->sites;
    const int64_t parts = walkers->number_bytes / (int64_t)sizeof(double);
    bool is_uniform = true;
    for (int64_t i = 0; i < n; i++) {
        const double exponent = model->dtau * fabs(model->u[i]) / 2;
        if (!walkers->settings.is_complex) {
            walkers->lambda[i] = acosh(exp(exponent));
            table[parts * i] = exp(walkers->lambda[i]);
            table[parts * (n + i)] = exp(-walkers->lambda[i]);
        } else {
            table[2 * i] = table[2 * (n + i)] = exp(-exponent);
            table[2 * i + 1] = sqrt(-expm1(-2 * exponent));
            table[2 * (n + i) + 1] = -table[2 * i + 1];
        }
        is_uniform = is_uniform && model->u[i] == model->u[0];
    }
    be_processor_put(walkers->processor, walkers->growth.elements, table,
                     2 * n * walkers->number_bytes);
    walkers->growth.row_step = !is_uniform;
}

static void put_mirror(be_walkers *walkers, const be_hubbard *model, double *table)
{
    const int64_t n = walkers->sites;
    int8_t sides[BE_MOST_SITES];
    be_hubbard_is_bipartite(model, sides);
    for (int64_t j = 0; j < n; j++) {
        walkers->mirror_log_determinant +=
            model->slices * model->dtau * (model->mu[BE_SPIN_UP][j] + walkers->settings.mu_shift);
        for (int64_t i = 0; i < n; i++)
            table[i + n * j] = -sides[i] * sides[j];
    }
    put(walkers, walkers->mirror, table, n * n);
}

static void put_identity(const be_walkers *walkers)
{
    const int64_t n = walkers->sites;
    const be_block basis = walkers->ends[0].basis;
    be_combine(walkers, 1, BE_FILL, 0, 0, &basis);
    for (int64_t half = 0; half < 2; half++) {
        const be_block diagonal = be_diagonal_of(be_rows_of(walkers, basis, half * n, n));
        be_combine(walkers, 1, BE_FILL, 1, 0, &diagonal);
    }
}

/* The graph above the last slice is stored transposed, so it takes the conjugate of the trial
 * state. */
static be_status put_trial_state(const be_walkers *walkers, const be_hubbard *model, int spin,
                                 be_spectrum *spectrum, be_error *error)
{
    const be_status status = be_choose_trial_state(model, spin, spectrum, error);
    if (status != BE_OK)
        return status;
    const int64_t n = walkers->sites;
    const int64_t rows = walkers->tall.rows;
    const int64_t parts = spectrum->parts;
    const int64_t particles = model->particles[spin];
    double *basis = calloc((size_t)(parts * rows * walkers->columns), sizeof *basis);
    if (!basis)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (int64_t j = 0; j < particles; j++)
        memcpy(basis + parts * (walkers->upper_rows + rows * j),
               (const double *)spectrum->states.elements + parts * n * j,
               (size_t)(parts * n) * sizeof *basis);
    for (int64_t j = particles; j < walkers->columns; j++)
        basis[parts * (j - particles + rows * j)] = 1;
    const int64_t members = walkers->spins > 1 ? walkers->capacity : 1;
    const be_block lower = be_spin_of(walkers, walkers->ends[0].basis, spin);
    put_numbers(walkers, members, lower, basis, parts == 2, walkers->tall.elements);
    be_combine(walkers, members, BE_SCALE, 1, -1,
               (const be_block[]){be_spin_of(walkers, walkers->ends[1].basis, spin), lower});
    free(basis);
    return BE_OK;
}

/* Sets up everything that depends on K: its exponentials, and a projector's trial state. */
static be_status put_hopping_and_ends(be_walkers *walkers, const be_hubbard *model, be_error *error)
{
    be_exponentials *hopping = &walkers->hopping;
    be_processor *gpu =
        walkers->on_gpu && walkers->sites >= BE_MANY_SITES ? walkers->processor : NULL;
    be_spectrum spectra[BE_SPINS] = {{.gpu = gpu}, {.gpu = gpu}};
    be_status status = be_fill_exponentials(model, spectra, hopping, error);
    if (status == BE_OK)
        put_factors(walkers);
    free(hopping->factors);
    hopping->factors = NULL;
    if (walkers->projection == 0)
        put_identity(walkers);
    for (int spin = 0; status == BE_OK && walkers->projection > 0 && spin < walkers->spins; spin++)
        status = put_trial_state(walkers, model, spin, &spectra[spin % hopping->spins], error);
    for (int spin = 0; spin < BE_SPINS; spin++)
        be_spectrum_free(&spectra[spin]);
    return status;
}

static be_status initialise(be_walkers *walkers, const be_hubbard *model, be_error *error)
{
    const int64_t n = walkers->sites;
    be_processor *processor = walkers->processor;
    walkers->memory = be_processor_allocate(processor, lay_out(walkers, NULL));
    if (!walkers->memory)
        return be_processor_status(processor, error);
    lay_out(walkers, walkers->memory);
    walkers->lambda = calloc((size_t)n, sizeof(double));
    walkers->stack = calloc((size_t)walkers->slices, sizeof *walkers->stack);
    walkers->host_tallies = calloc(
        (size_t)(walkers->capacity * walkers->spins * walkers->tallies.rows), sizeof(double));
    double *table = calloc((size_t)(n * (walkers->is_mirrored ? n + 4 : 4)), sizeof *table);
    const be_status status = walkers->lambda && walkers->stack && walkers->host_tallies && table
                                 ? put_hopping_and_ends(walkers, model, error)
                                 : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    if (status == BE_OK) {
        put_growth(walkers, model, table);
        if (walkers->is_mirrored)
            put_mirror(walkers, model, table);
        put_two(walkers, walkers->ends[0].determinant, 0, 1);
        put_two(walkers, walkers->units, 1, -1);
        while (walkers->delay > 1 && !be_can_delay(walkers))
            walkers->delay--;
        walkers->eliminates = be_can_eliminate(walkers);
        const int interval = walkers->settings.interval;
        be_reserve_stack(walkers, walkers->settings.unequal_times
                                      ? be_unequal_interval(walkers, interval)
                                      : interval);
    }
    free(table);
    return status == BE_OK ? be_processor_status(processor, error) : status;
}

be_status be_walkers_create(be_walkers **walkers, be_processor *processor, const be_hubbard *model,
                            const be_walker_settings *settings, int64_t capacity, be_error *error)
{
    *walkers = NULL;
    if (capacity < 1 || capacity > INT32_MAX / BE_SPINS || settings->interval < 1 ||
        settings->longest_product < 1)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%lld walkers, nwrap = %d and north = %d: each must be positive, and the "
                       "walkers under 2^30",
                       (long long)capacity, settings->interval, settings->longest_product);
    be_walkers *made = malloc(sizeof *made);
    if (!made)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    *made = describe(model, settings, be_processor_gpu(processor) != NULL, capacity);
    made->processor = processor;
    const be_status status = initialise(made, model, error);
    if (status == BE_OK)
        *walkers = made;
    else
        be_walkers_destroy(made);
    return status;
}

void be_walkers_destroy(be_walkers *walkers)
{
    if (!walkers)
        return;
    be_release_stack(walkers);
    be_processor_release(walkers->processor, walkers->memory);
    free(walkers->lambda);
    free(walkers->stack);
    free(walkers->host_tallies);
    free(walkers);
}
