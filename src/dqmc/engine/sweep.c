/* One sweep. They go up and down in turn, so that each leaves the stack that the next one needs. */
#include "dqmc/engine/batch.h"
#include "dqmc/engine/interval.h"

#include <math.h>

static void walk(be_walkers *walkers, be_block tallies, const be_observer *observer)
{
    const bool goes_up = walkers->state.sweeps % 2 == 0;
    const int interval = walkers->state.interval;
    const int count = be_stretch_count(walkers->slices, interval);
    for (int i = 0; i < count; i++) {
        const int stretch = goes_up ? i : count - 1 - i;
        const be_range slices = be_stretch(walkers->slices, interval, stretch);
        const int first = (int)slices.first;
        const int end = (int)(slices.first + slices.count);
        for (int slice = first; goes_up && slice < end; slice++) {
            be_wrap(walkers, slice, true);
            be_flip_slice(walkers, slice, tallies);
        }
        for (int slice = end - 1; !goes_up && slice >= first; slice--) {
            be_flip_slice(walkers, slice, tallies);
            be_wrap(walkers, slice, false);
        }
        be_recompute(walkers, interval, stretch, goes_up,
                     be_rows_of(tallies, BE_TALLY_ERRORS + i, 1));
        if (observer) {
            const be_greens greens =
                be_show_equal_time(walkers, goes_up ? end % walkers->slices : first);
            observer->see(observer->context, &greens);
        }
    }
}

static be_chain_counters read_tallies(const be_walkers *walkers, int64_t rows)
{
    be_chain_counters sweep = {.proposed = walkers->count * walkers->sites * walkers->slices,
                               .global_proposed = walkers->count * walkers->settings.global_moves};
    for (int64_t member = 0; member < be_matrices(walkers); member++) {
        const double *tallies = walkers->host_tallies + member * rows;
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

static void add_counters(be_chain_counters *total, const be_chain_counters *more)
{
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
    add_counters(counters, &walkers->counters);
    walkers->counters = (be_chain_counters){0};
}

be_status be_walkers_sweep(be_walkers *walkers, bool is_warming_up, const be_observer *observer,
                           be_error *error)
{
    be_processor *processor = walkers->processor;
    const int interval = walkers->state.interval;
    const be_block tallies =
        be_packed(walkers->tallies.elements,
                  BE_TALLY_ERRORS + be_stretch_count(walkers->slices, interval), 1);
    be_make_current(walkers);
    if (!walkers->is_current)
        return be_processor_status(processor, error);
    be_processor_map(processor, be_matrices(walkers), BE_FILL, 0, 0, &tallies);
    if (walkers->settings.global_moves > 0)
        be_flip_globally(walkers, tallies);
    walk(walkers, tallies, observer);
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
    walkers->is_current = walkers->state.interval == interval;
    /* Warm-up may start from any fields, so a shorter interval mends a NaN there. */
    if (isfinite(sweep.largest_error))
        add_counters(&walkers->counters, &sweep);
    else if (walkers->is_current)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "the Green's function became NaN in sweep %lld, with dtau = %g and %d "
                       "slice%s between recomputations; lower %sdtau",
                       (long long)walkers->state.sweeps, walkers->dtau, interval,
                       interval > 1 ? "s" : "", interval > 1 ? "nwrap and north, or " : "");
    return BE_OK;
}
