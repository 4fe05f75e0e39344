#include "dqmc/measure/sampler.h"

#include "base/numbers.h"
#include "dqmc/measure/layout.h"

#include <stdlib.h>

enum { PAIRS, STARTS, CLASS_WEIGHTS, SITES, WEIGHTS, TERMS, TABLE_COUNT };

/* Unequal times pass through every slice's G, and so many of those serve at equal times too. */
enum { EQUAL_TIME_SLICES = 8 };

static const int64_t DOUBLE_BYTES = sizeof(double);
static const int64_t INTEGER_BYTES = sizeof(int32_t);
static const int64_t STAGED_BYTES = 4 * BE_MIB;

struct be_sampler {
    be_processor *processor;
    const be_measurement_plan *plan;
    be_block rows;       /* a column for each walker */
    be_block transposed; /* a transposed G(0, l) for each walker, if there are currents */
    be_block tables[TABLE_COUNT];
    double *staged; /* on the host */
    int64_t staged_rows;
    be_status status; /* of the walkers */
    be_error error;
};

typedef struct {
    const void *content;
    int64_t rows, columns, element_bytes;
} host_table;

static host_table table_of(const be_measurement_plan *plan, int which)
{
    const be_operators *operators = &plan->operators;
    const int classes = plan->passes * plan->lattice->class_count;
    const int sites = plan->lattice->sites;
    const host_table tables[TABLE_COUNT] = {
        [PAIRS] = {plan->pairs, plan->pair_count, plan->pair_columns, INTEGER_BYTES},
        [STARTS] = {plan->starts, classes + 1, 1, INTEGER_BYTES},
        [CLASS_WEIGHTS] = {plan->class_weights, BE_CLASS_WEIGHTS, classes, DOUBLE_BYTES},
        [SITES] = {operators->sites, sites, operators->columns, INTEGER_BYTES},
        [WEIGHTS] = {operators->weights, sites, operators->columns, DOUBLE_BYTES},
        [TERMS] = {operators->terms, BE_TERM_INTEGERS, operators->term_count, INTEGER_BYTES}};
    return tables[which];
}

static int64_t bytes_of(host_table table)
{
    return table.rows * table.columns * table.element_bytes;
}

static int64_t transposed_elements(const be_measurement_plan *plan)
{
    return plan->current_terms > 0 ? (int64_t)plan->lattice->sites * plan->lattice->sites : 0;
}

int64_t be_sampler_bytes(const be_measurement_plan *plan, bool is_complex, int64_t most_walkers)
{
    is_complex |= be_has_complex_hopping(plan->model);
    /* A GPU's kernels leave partial sums by class, or by term and site. */
    const int64_t parts =
        be_max((int64_t)(BE_SUM_COMMUTATOR - BE_SUM_DENSITY + 1) * plan->passes *
                   plan->lattice->class_count,
               be_max(plan->pair_terms, plan->current_terms) * plan->lattice->sites);
    int64_t bytes = (be_row_length(plan) + (1 + is_complex) * (parts + transposed_elements(plan))) *
                    most_walkers * DOUBLE_BYTES;
    for (int which = 0; which < TABLE_COUNT; which++)
        bytes += bytes_of(table_of(plan, which));
    return bytes;
}

static void clear(be_sampler *sampler)
{
    const be_block blocks[4] = {sampler->rows};
    be_processor_map(sampler->processor, 1, BE_FILL, 0, 0, blocks);
}

be_status be_sampler_create(be_processor *processor, const be_measurement_plan *plan,
                            bool is_complex, int64_t most_walkers, be_sampler **sampler,
                            be_error *error)
{
    const int64_t length = be_row_length(plan);
    const int64_t staged_rows = be_clamp(STAGED_BYTES / (length * DOUBLE_BYTES), 1, most_walkers);
    be_sampler *made = calloc(1, sizeof *made);
    double *staged = malloc((size_t)(staged_rows * length * DOUBLE_BYTES));
    *sampler = NULL;
    if (!made || !staged) {
        free(made);
        free(staged);
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the measurements");
    }
    *made = (be_sampler){processor, plan, .staged = staged, .staged_rows = staged_rows};
    made->rows = be_packed(be_processor_allocate(processor, length * most_walkers * DOUBLE_BYTES),
                           length, most_walkers);
    if (transposed_elements(plan) > 0)
        made->transposed = be_packed(
            be_processor_allocate(processor, (1 + is_complex) * transposed_elements(plan) *
                                                 most_walkers * DOUBLE_BYTES),
            plan->lattice->sites, plan->lattice->sites);
    for (int which = 0; which < TABLE_COUNT; which++) {
        const host_table table = table_of(plan, which);
        if (bytes_of(table) == 0)
            continue;
        void *memory = be_processor_allocate(processor, bytes_of(table));
        be_processor_put(processor, memory, table.content, bytes_of(table));
        made->tables[which] = be_packed(memory, table.rows, table.columns);
        made->tables[which].member_step = 0;
    }
    clear(made);
    const be_status status = be_processor_status(processor, error);
    if (status == BE_OK)
        *sampler = made;
    else
        be_sampler_destroy(made);
    return status;
}

void be_sampler_destroy(be_sampler *sampler)
{
    if (!sampler)
        return;
    be_processor_release(sampler->processor, sampler->rows.elements);
    be_processor_release(sampler->processor, sampler->transposed.elements);
    for (int which = 0; which < TABLE_COUNT; which++)
        be_processor_release(sampler->processor, sampler->tables[which].elements);
    free(sampler->staged);
    free(sampler);
}

/* That stretch of each walker's row. */
static be_block sums_at(const be_sampler *sampler, int64_t first, int64_t count)
{
    be_block sums = be_part(sampler->rows, DOUBLE_BYTES, first, 0, count, 1);
    sums.member_step = sampler->rows.rows;
    return sums;
}

static be_block terms_at(const be_sampler *sampler, int64_t first, int64_t count)
{
    return be_part(sampler->tables[TERMS], INTEGER_BYTES, 0, first, BE_TERM_INTEGERS, count);
}

static void run(be_sampler *sampler, be_dqmc_kernel kernel, const be_greens *greens, double alpha,
                const be_block *blocks, const be_pair_parameters *parameters)
{
    be_call call = {
        .type = greens->type, .batch = greens->count, .alpha = {alpha}, .parameters = parameters};
    be_processor_run_own(sampler->processor, kernel, &call, blocks);
}

static void add_terms(be_sampler *sampler, const be_greens *greens, be_block sums, int first_term,
                      double alpha, be_block x, be_block y)
{
    if (sums.rows == 0 || sampler->plan->operators.columns == 0)
        return;
    const be_block blocks[] = {sums,
                               greens->weights,
                               x,
                               y,
                               sampler->tables[SITES],
                               sampler->tables[WEIGHTS],
                               terms_at(sampler, first_term, sums.rows)};
    run(sampler, be_kernel_measure_waves, greens, alpha, blocks, NULL);
}

static void add_waves(be_sampler *sampler, const be_greens *greens, int64_t first, int count,
                      double share, const be_block *spins)
{
    add_terms(sampler, greens, sums_at(sampler, first, count), 0,
              share / sampler->plan->lattice->cells, spins[BE_SPIN_UP], spins[BE_SPIN_DOWN]);
}

static void begin(be_sampler *sampler, const char *name, const be_greens *greens, int matrices)
{
    const double sites = sampler->plan->lattice->sites;
    be_processor_begin(sampler->processor, name, 0,
                       matrices * sites * sites *
                           (double)(greens->count * be_element_bytes(greens->type)));
}

/* `share` is of one measurement. */
static void add_equal_time(be_sampler *sampler, const be_greens *greens, double share)
{
    const be_measurement_plan *plan = sampler->plan;
    const int64_t count = BE_SCALAR_SUMS + be_equal_sums(plan);
    const be_pair_parameters parameters = {.lanes = plan->lanes};
    const be_block blocks[] = {
        sums_at(sampler, greens->is_halfway ? be_halfway_start(plan) : 0, count),
        greens->weights,
        greens->equal[BE_SPIN_UP],
        greens->equal[BE_SPIN_DOWN],
        sampler->tables[PAIRS],
        sampler->tables[STARTS],
        sampler->tables[CLASS_WEIGHTS]};
    begin(sampler, "equal-time sums", greens, BE_SPINS);
    run(sampler, be_kernel_measure_equal, greens, share, blocks, &parameters);
    if (!greens->is_halfway)
        add_waves(sampler, greens, count, plan->pair_terms, share, greens->equal);
    be_processor_end(sampler->processor, "equal-time sums");
}

static void see_equal_time(void *sampler, const be_greens *greens)
{
    add_equal_time(sampler, greens, greens->share);
}

be_observer be_sampler_observer(be_sampler *sampler)
{
    return (be_observer){see_equal_time, sampler};
}

/* With J = i sum A_ij c+_i c_j, -<J(l) J(0)> = tr(A G(l, l)) tr(A G(0, 0)) plus, for each spin, the
 * sum of A_ik A_jl G_ji(0, l) G_kl(l, 0). */
static void add_currents(be_sampler *sampler, const be_greens *greens, int64_t first)
{
    const be_measurement_plan *plan = sampler->plan;
    if (plan->current_terms == 0 || plan->operators.columns == 0)
        return;
    const double alpha = -1.0 / plan->lattice->sites;
    const be_block sums = sums_at(sampler, first, plan->current_terms);
    for (int spin = 0; spin < BE_SPINS; spin++) {
        const be_block copy[4] = {sampler->transposed, be_transposed(greens->backward[spin])};
        be_processor_combine(sampler->processor, greens->type, greens->count, BE_SCALE,
                             (const double[]){1, 1}, copy);
        add_terms(sampler, greens, sums, plan->pair_terms + spin * plan->current_terms, alpha,
                  sampler->transposed, greens->forward[spin]);
    }
    const be_block blocks[] = {sums,
                               greens->weights,
                               greens->equal[BE_SPIN_UP],
                               greens->equal[BE_SPIN_DOWN],
                               greens->at_origin[BE_SPIN_UP],
                               greens->at_origin[BE_SPIN_DOWN],
                               sampler->tables[SITES],
                               sampler->tables[WEIGHTS],
                               terms_at(sampler, plan->pair_terms, BE_SPINS * sums.rows)};
    run(sampler, be_kernel_measure_traces, greens, alpha, blocks, NULL);
}

static void see_slice(void *context, const be_greens *greens)
{
    be_sampler *sampler = context;
    const be_measurement_plan *plan = sampler->plan;
    const bool projects = plan->model->projection > 0;
    const int slices = be_window(plan->model) + projects; /* that are shown */
    const int waves = plan->lattice->wave_count;
    const be_pair_parameters parameters = {.lanes = plan->lanes, .slice = greens->slice};
    be_block sums = sums_at(sampler, be_slice_start(plan, 0), be_lagged_sums(plan));
    sums.columns = be_slices_in_row(plan);
    sums.column_step = be_slice_length(plan);
    const be_block blocks[] = {sums,
                               greens->weights,
                               greens->forward[BE_SPIN_UP],
                               greens->forward[BE_SPIN_DOWN],
                               greens->backward[BE_SPIN_UP],
                               greens->backward[BE_SPIN_DOWN],
                               greens->equal[BE_SPIN_UP],
                               greens->equal[BE_SPIN_DOWN],
                               greens->at_origin[BE_SPIN_UP],
                               greens->at_origin[BE_SPIN_DOWN],
                               sampler->tables[PAIRS],
                               sampler->tables[STARTS]};
    const int chosen = (int)be_min(EQUAL_TIME_SLICES, slices);
    if (greens->slice * chosen % slices < chosen) /* evenly spread, from slice 0 */
        add_equal_time(sampler, greens, 1.0 / chosen);
    begin(sampler, "unequal-time sums", greens, 2 * BE_SPINS);
    run(sampler, be_kernel_measure_lagged, greens, 1, blocks, &parameters);
    const int64_t after_classes = be_slice_start(plan, greens->slice) + sums.rows;
    add_waves(sampler, greens, after_classes, waves, 1, greens->forward);
    if (greens->slice == 0 && !projects) /* G(beta, 0) = -G(0, 0+) */
        add_waves(sampler, greens, be_slice_start(plan, slices) + sums.rows, waves, 1,
                  greens->backward);
    add_currents(sampler, greens, after_classes + waves);
    be_processor_end(sampler->processor, "unequal-time sums");
}

void be_sampler_measure(be_sampler *sampler, be_walkers *walkers, bool equal_time_only)
{
    if (sampler->status != BE_OK)
        return;
    if (sampler->plan->at_unequal_times && !equal_time_only) {
        sampler->status =
            be_walkers_unequal_time(walkers, &(be_observer){see_slice, sampler}, &sampler->error);
        return;
    }
    be_greens greens;
    sampler->status = be_walkers_equal_time(walkers, &greens, &sampler->error);
    if (sampler->status == BE_OK)
        see_equal_time(sampler, &greens);
}

be_status be_sampler_drain(be_sampler *sampler, int64_t count, int64_t length, double *const *rows,
                           be_error *error)
{
    if (sampler->status != BE_OK)
        return BE_FAIL(error, sampler->status, "%s", sampler->error.message);
    const int64_t step = sampler->rows.rows;
    for (int64_t first = 0; first < count; first += sampler->staged_rows) {
        const int64_t some = be_min(sampler->staged_rows, count - first);
        be_processor_get(sampler->processor, sampler->staged,
                         &BE_AT(double, sampler->rows, 0, 0, first),
                         ((some - 1) * step + length) * DOUBLE_BYTES);
        if (be_processor_status(sampler->processor, NULL) != BE_OK)
            break;
        for (int64_t walker = 0; walker < some; walker++)
            for (int64_t k = 0; k < length; k++)
                rows[first + walker][k] += sampler->staged[walker * step + k];
    }
    clear(sampler);
    return be_processor_status(sampler->processor, error);
}
