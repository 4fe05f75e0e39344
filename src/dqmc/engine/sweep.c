/* One sweep. Sweeps go up and down in imaginary time in turn, so that each leaves the stack that
 * the next one needs. */
#include "dqmc/engine/batch.h"
#include "dqmc/engine/interval.h"

#include <math.h>

/* A flip leaves rounding errors of the form G X (I - G), which wraps amplify unless they lead away
 * from the slice. So a downward sweep is done as an upward sweep of the transpose of G. The
 * transpose meets a slice's fields before its hopping. */
static void cross_stretch(be_walkers *walkers, be_range slices, bool goes_up, be_block tallies)
{
    for (int64_t i = 0; i < slices.count; i++) {
        const int slice = (int)(slices.first + (goes_up ? i : slices.count - 1 - i));
        be_wrap(walkers,
                goes_up ? BE_HOPPING
                : i > 0 ? BE_TRANSPOSED_HOPPING
                        : BE_NO_HOPPING,
                (be_range){slice, 1});
        be_flip_slice(walkers, slice, tallies);
    }
    if (!goes_up)
        be_wrap(walkers, BE_TRANSPOSED_HOPPING, (be_range){0, 0});
}

/* The weight of G at that slice in the measurement of a sweep. */
static double share_of(const be_walkers *walkers, int slice)
{
    const int theta = walkers->projection;
    const int window = walkers->slices - 2 * theta;
    const int64_t stretches = be_divide_up(window, walkers->state.interval);
    if (be_is_halfway(walkers, slice))
        return 0.5;
    if (theta > 0 && (walkers->settings.unequal_times || slice < theta || slice > theta + window))
        return 0;
    return 1 / (double)(stretches + (theta > 0));
}

static void walk(be_walkers *walkers, be_block tallies, const be_observer *observer)
{
    const bool goes_up = walkers->state.sweeps % 2 == 0;
    const int interval = walkers->state.interval;
    const int count = be_stretch_count(walkers, interval);
    if (!goes_up)
        be_transpose_g(walkers);
    for (int i = 0; i < count; i++) {
        const int stretch = goes_up ? i : count - 1 - i;
        const be_range slices = be_stretch(walkers, interval, stretch);
        cross_stretch(walkers, slices, goes_up, tallies);
        be_recompute(walkers, interval, stretch, goes_up, be_tally(tallies, BE_TALLY_ERRORS + i));
        const int slice = (int)(slices.first + (goes_up ? slices.count : 0)) % walkers->slices;
        if (!observer || share_of(walkers, slice) == 0)
            continue;
        be_greens greens =
            be_show_equal_time(walkers, goes_up ? walkers->g : be_transposed(walkers->g), slice);
        greens.share = share_of(walkers, slice);
        greens.is_halfway = be_is_halfway(walkers, slice);
        observer->see(observer->context, &greens);
    }
    if (!goes_up)
        be_transpose_g(walkers);
}

static void take_traces(const be_walkers *walkers, be_block tallies, int row)
{
    be_run(walkers, be_kernel_sweep_trace, 0, be_matrices(walkers),
           (const be_block[]){be_tally(tallies, row), walkers->g}, NULL);
}

static be_chain_counters read_tallies(const be_walkers *walkers, int64_t rows)
{
    be_chain_counters sweep = {.proposed = walkers->count * walkers->sites * walkers->slices,
                               .global_proposed = walkers->count * walkers->settings.global_moves};
    for (int64_t member = 0; member < be_matrices(walkers); member++) {
        const double *tallies = walkers->host_tallies + member * rows;
        if (member % walkers->spins == 0)
            be_count_sectors(walkers, tallies, rows, &sweep);
        sweep.accepted += (int64_t)tallies[BE_TALLY_FLIPS];
        sweep.global_accepted += (int64_t)tallies[BE_TALLY_GLOBAL_FLIPS];
        for (int64_t i = BE_TALLY_ERRORS; i < rows; i++) {
            sweep.checks++;
            sweep.failures += !(tallies[i] <= walkers->settings.error_limit);
            sweep.error_sum += tallies[i];
            sweep.largest_error = fmax(sweep.largest_error, tallies[i]);
        }
    }
    if (!isfinite(sweep.error_sum))
        sweep.largest_error = NAN;
    return sweep;
}

void be_add_counters(be_chain_counters *total, const be_chain_counters *more)
{
    total->sweeps += more->sweeps;
    for (be_conserved which = 0; which < BE_CONSERVED_COUNT; which++) {
        be_sector_counts *sectors = &total->sectors[which];
        sectors->changes += more->sectors[which].changes;
        sectors->squared_jumps += more->sectors[which].squared_jumps;
        sectors->sum += more->sectors[which].sum;
        sectors->squares += more->sectors[which].squares;
    }
    total->proposed += more->proposed;
    total->accepted += more->accepted;
    total->global_proposed += more->global_proposed;
    total->global_accepted += more->global_accepted;
    total->checks += more->checks;
    total->failures += more->failures;
    total->error_sum += more->error_sum;
    total->largest_error = fmax(total->largest_error, more->largest_error);
}

void be_walkers_drain(be_walkers *walkers, be_chain_counters *counters)
{
    be_add_counters(counters, &walkers->counters);
    walkers->counters = (be_chain_counters){0};
}

static be_status run_sweep(be_walkers *walkers, bool is_warming_up, const be_observer *observer,
                           be_error *error)
{
    be_processor *processor = walkers->processor;
    const int interval = walkers->state.interval;
    const be_block tallies = be_packed(walkers->tallies.elements,
                                       BE_TALLY_ERRORS + be_stretch_count(walkers, interval), 1);
    be_make_current(walkers);
    if (!walkers->is_valid)
        return be_processor_status(processor, error);
    be_processor_map(processor, be_matrices(walkers), BE_FILL, 0, 0, &tallies);
    take_traces(walkers, tallies, BE_TALLY_FIRST_TRACE);
    if (walkers->settings.global_moves > 0)
        be_flip_globally(walkers, tallies);
    walk(walkers, tallies, observer);
    take_traces(walkers, tallies, BE_TALLY_LAST_TRACE);
    be_processor_get(processor, walkers->host_tallies, tallies.elements,
                     be_matrices(walkers) * tallies.rows * (int64_t)sizeof(double));
    const be_status status = be_processor_status(processor, error);
    if (status != BE_OK)
        return status;

    const be_chain_counters sweep = read_tallies(walkers, tallies.rows);
    walkers->state.sweeps++;
    walkers->acceptance = (double)sweep.accepted / (double)sweep.proposed;
    if (is_warming_up && walkers->settings.adapts)
        walkers->state =
            be_adapt_interval(walkers->state, &walkers->settings, walkers->slices, &sweep);
    walkers->is_valid = walkers->state.interval == interval;
    /* Warm-up may start from any fields, so a shorter interval mends a NaN there. */
    if (isfinite(sweep.largest_error))
        be_add_counters(&walkers->counters, &sweep);
    else if (walkers->is_valid)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "the Green's function became NaN in sweep %lld, with dtau = %g and %d "
                       "slice%s between recomputations; lower %sdtau",
                       (long long)walkers->state.sweeps, walkers->dtau, interval,
                       interval > 1 ? "s" : "", interval > 1 ? "nwrap and north, or " : "");
    return BE_OK;
}

be_status be_walkers_sweep(be_walkers *walkers, bool is_warming_up, be_error *error)
{
    return run_sweep(walkers, is_warming_up, NULL, error);
}

be_status be_walkers_sweep_and_show(be_walkers *walkers, const be_observer *observer,
                                    be_error *error)
{
    return run_sweep(walkers, false, observer, error);
}
