/* A batch's memory, and the tables in it. */
#include "dqmc/engine/batch.h"
#include "base/numbers.h"
#include "dqmc/kernels/sweep_rules.h"

#include <stdlib.h>

static bool is_repulsive(const be_hubbard *model)
{
    for (int i = 0; i < model->sites; i++)
        if (model->u[i] > 0)
            return true;
    return false;
}

static bool is_mirrored(const be_hubbard *model, const be_walker_settings *settings, int8_t *sides)
{
    return is_repulsive(model) && !settings->mu_moves && be_spins_are_mirrored(model, sides);
}

int be_computed_spins(const be_hubbard *model, const be_walker_settings *settings)
{
    int8_t sides[BE_MOST_SITES];
    return (is_repulsive(model) ? is_mirrored(model, settings, sides) : be_spins_are_alike(model))
               ? 1
               : 2;
}

/* Hands out the pieces of one allocation. Without `memory` it only adds up their sizes. */
typedef struct {
    char *memory;
    int64_t bytes;
    bool on_card;
} carver;

static be_block carve(carver *from, int64_t element_bytes, int64_t members, be_block block)
{
    block.elements = from->memory ? from->memory + from->bytes : NULL;
    from->bytes += be_round_up(members * block.member_step * element_bytes, 256);
    return block;
}

/* The card loads two doubles at a time. On the CPU, columns that are a multiple of 256 bytes apart
 * would crowd a row into a few of the cache's sets. */
static be_block carve_matrices(carver *from, int64_t members, int64_t rows, int64_t columns)
{
    const int64_t leading = from->on_card ? be_round_up(rows, rows > 32 ? 4 : 2)
                            : rows < 8
                                ? rows
                                : be_round_up(rows, 8) + (rows >= 64 && rows % 32 == 0 ? 8 : 0);
    return carve(from, sizeof(double), members,
                 (be_block){NULL, rows, columns, 1, leading, leading * columns});
}

static be_block carve_packed(carver *from, int64_t element_bytes, int64_t members, int64_t rows,
                             int64_t columns)
{
    return carve(from, element_bytes, members, be_packed(NULL, rows, columns));
}

static be_block for_all(be_block block)
{
    block.member_step = 0;
    return block;
}

/* Returns the bytes. */
static int64_t lay_out(be_walkers *walkers, void *memory)
{
    carver from = {memory, 0, walkers->on_card};
    const int64_t n = walkers->sites;
    const int64_t batch = walkers->capacity * walkers->spins;
    const int64_t size = sizeof(double);
    const be_exponentials *hopping = &walkers->hopping;
    walkers->factors = carve_packed(&from, size, hopping->steps, hopping->length, hopping->spins);
    walkers->factors.column_step *= hopping->spins - 1;
    walkers->growth = for_all(carve_packed(&from, size, 1, n, 2));
    walkers->one = for_all(carve_packed(&from, size, 1, 1, 1));
    walkers->one.row_step = walkers->one.column_step = 0;
    walkers->mirror = for_all(carve_packed(&from, size, walkers->is_mirrored, n, n));
    walkers->identity = (be_graph){for_all(carve_matrices(&from, 1, 2 * n, n)),
                                   for_all(carve_packed(&from, size, 1, 2, 1))};

    walkers->fields = carve_packed(&from, 1, walkers->capacity, n, walkers->slices);
    walkers->signs = carve_packed(&from, size, walkers->capacity, BE_SPINS, 1);
    walkers->tallies = carve_packed(&from, size, batch, BE_TALLY_ERRORS + walkers->slices, 1);
    walkers->determinant = carve_packed(&from, size, batch, 2, 1);
    walkers->proposed_determinant = carve_packed(&from, size, batch, 2, 1);
    walkers->changes = carve_packed(&from, size, batch, n, 1);
    walkers->pivots = carve_packed(&from, sizeof(int32_t), batch, n, 1);
    walkers->rows = carve_packed(&from, sizeof(int32_t), batch, 2 * n, 2);
    walkers->info = carve_packed(&from, sizeof(int32_t), batch, 1, 1);

    walkers->g = carve_matrices(&from, batch, n, n);
    walkers->other_g = carve_matrices(&from, batch, n, n);
    walkers->dense_spare = carve_matrices(&from, hopping->shape.nx ? 0 : batch, n, n);
    /* Its memory also serves for a matrix like `g`. */
    walkers->tall = carve_matrices(&from, batch, 2 * n, n);
    for (int level = 0; level < BE_LEVELS; level++) {
        const int64_t width = walkers->widths[level];
        for (int i = 0; i < 2; i++)
            walkers->squares[level][i] = carve_matrices(&from, width < n ? batch : 0, width, width);
    }
    for (int kind = 0; kind < (walkers->settings.unequal_times ? BE_GREEN_KINDS : 1); kind++) {
        walkers->unequal[kind] = carve_matrices(&from, kind == BE_EQUAL ? 0 : batch, n, n);
        walkers->turned[kind] = carve_matrices(&from, walkers->is_symmetric ? batch : 0, n, n);
        walkers->mirrored[kind] = carve_matrices(&from, walkers->is_mirrored ? batch : 0, n, n);
    }
    return from.bytes;
}

static be_walkers describe(const be_hubbard *model, const be_walker_settings *settings,
                           bool on_card, int64_t capacity)
{
    const int spins = be_computed_spins(model, settings);
    be_walkers walkers = {.settings = *settings,
                          .sites = model->sites,
                          .slices = model->slices,
                          .spins = spins,
                          .dtau = model->dtau,
                          .on_card = on_card,
                          .is_symmetric = model->symmetric,
                          .is_mirrored = spins == 1 && is_repulsive(model),
                          .options = spins == 2 && is_repulsive(model) ? BE_OPPOSITE_SPINS : 0,
                          .hopping = be_plan_exponentials(model, spins),
                          .capacity = capacity,
                          .acceptance = 0.5};
    /* A wider square saves passes over G, and costs work and launches of its own. */
    if (on_card) {
        walkers.widths[0] = model->sites > 4 * BE_MOST_DECIDED && capacity * spins >= 8
                                ? BE_MOST_UPDATED
                                : BE_MOST_DECIDED;
        walkers.widths[1] = BE_MOST_DECIDED;
    } else {
        walkers.widths[0] = model->sites > 512 ? 128 : model->sites > 160 ? 48 : 16;
        walkers.widths[1] = 16;
    }
    walkers.settings.interval = (int)be_min(settings->interval, model->slices);
    return walkers;
}

int64_t be_walkers_bytes(const be_hubbard *model, const be_walker_settings *settings, bool on_card,
                         int64_t capacity)
{
    be_walkers walkers = describe(model, settings, on_card, capacity);
    int64_t interval = be_divide_up(walkers.settings.interval, settings->adapts ? 2 : 1);
    if (settings->unequal_times)
        interval = be_min(interval, be_divide_up(settings->longest_product, 2));
    /* In floating point first, since an absurd request must come out large, and not overflow. */
    const double squares = 16.0 * model->sites * model->sites * (model->slices + 32.0);
    if (2 * squares * (double)capacity > 0x1p61)
        return INT64_MAX / 2;
    const int64_t fixed = lay_out(&walkers, NULL);
    return fixed + be_stretch_count(model->slices, (int)interval) * be_graph_bytes(&walkers);
}

static void put(const be_walkers *walkers, be_block to, const double *values, int64_t count)
{
    be_processor_put(walkers->processor, to.elements, values, count * (int64_t)sizeof *values);
}

static void put_growth(be_walkers *walkers, const be_hubbard *model, double *table)
{
    const int64_t n = walkers->sites;
    bool is_uniform = true;
    for (int64_t i = 0; i < n; i++) {
        walkers->lambda[i] = acosh(exp(model->dtau * fabs(model->u[i]) / 2));
        table[i] = exp(walkers->lambda[i]);
        table[n + i] = exp(-walkers->lambda[i]);
        is_uniform = is_uniform && model->u[i] == model->u[0];
    }
    put(walkers, walkers->growth, table, 2 * n);
    walkers->growth.row_step = !is_uniform;
}

static void put_mirror(be_walkers *walkers, const be_hubbard *model, double *table)
{
    const int64_t n = walkers->sites;
    int8_t sides[BE_MOST_SITES];
    be_hubbard_is_bipartite(model, sides);
    for (int64_t j = 0; j < n; j++) {
        walkers->mirror_log_determinant += model->slices * model->dtau * model->mu[BE_SPIN_UP][j];
        for (int64_t i = 0; i < n; i++)
            table[i + n * j] = -sides[i] * sides[j];
    }
    put(walkers, walkers->mirror, table, n * n);
}

static void put_identity(const be_walkers *walkers)
{
    const int64_t n = walkers->sites;
    const be_block basis = walkers->identity.basis;
    be_processor_map(walkers->processor, 1, BE_FILL, 0, 0, &basis);
    for (int64_t half = 0; half < 2; half++) {
        const be_block diagonal = be_diagonal_of(be_rows_of(basis, half * n, n));
        be_processor_map(walkers->processor, 1, BE_FILL, 1, 0, &diagonal);
    }
    put(walkers, walkers->identity.determinant, (const double[]){0, 1}, 2);
    put(walkers, walkers->one, (const double[]){1}, 1);
}

static be_status furnish(be_walkers *walkers, const be_hubbard *model, be_error *error)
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
    double *table = calloc((size_t)(n * (walkers->is_mirrored ? n + 2 : 2)), sizeof *table);
    be_exponentials *hopping = &walkers->hopping;
    const be_status status = walkers->lambda && walkers->stack && walkers->host_tallies && table
                                 ? be_fill_exponentials(model, hopping, error)
                                 : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    if (status == BE_OK) {
        put(walkers, walkers->factors, hopping->factors,
            hopping->steps * walkers->factors.member_step);
        put_growth(walkers, model, table);
        if (walkers->is_mirrored)
            put_mirror(walkers, model, table);
        put_identity(walkers);
        walkers->eliminates = be_can_eliminate(walkers);
        be_reserve_stack(walkers, walkers->settings.interval);
    }
    free(table);
    free(hopping->factors);
    hopping->factors = NULL;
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
    *made = describe(model, settings, be_processor_card(processor) != NULL, capacity);
    made->processor = processor;
    const be_status status = furnish(made, model, error);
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
