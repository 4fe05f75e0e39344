/* What walkers promise beyond a right sweep, on one DEVICE: chains that repeat, stability at low
 * temperature, an interval that adapts, and failures that are reported. */
#include "support/test.h"

#include "dqmc/engine/walkers.h"
#include "support/locate.h"
#include "support/sim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SITES = 16, SLICES = 40, FIELDS = SITES * SLICES, WALKERS = 3 };

static const be_rectangle doped = {4, 4, 1, 0, 6, -0.7, SLICES, 0.125, false};
static const be_walker_settings usual = {.seed = 9,
                                         .global_moves = 1,
                                         .longest_product = 6,
                                         .interval = 8,
                                         .error_limit = 1e-3,
                                         .failure_rate = 1e-3,
                                         .unequal_times = true};

static be_processor *cpu;
static be_processor *device;
static be_sim *sim;
static be_error error;

#define assert_ok(call) assert_string_equal((call) == BE_OK ? "" : error.message, "")

static be_walkers *start(be_processor *processor, be_rectangle shape, be_walker_settings settings,
                         int64_t count)
{
    be_hubbard model;
    be_walkers *walkers = NULL;
    assert_ok(be_hubbard_rectangle(&shape, &model, &error));
    assert_ok(be_walkers_create(&walkers, processor, &model, &settings, count, &error));
    assert_ok(be_walkers_start(walkers, 0, count, NULL, NULL, &error));
    be_hubbard_free(&model);
    return walkers;
}

static be_chain_counters sweep(be_walkers *walkers, int count, bool is_warming_up)
{
    be_chain_counters counters = {0};
    for (int i = 0; i < count; i++)
        assert_ok(be_walkers_sweep(walkers, is_warming_up, &error));
    be_walkers_drain(walkers, &counters);
    return counters;
}

typedef struct {
    int8_t fields[WALKERS][FIELDS];
    be_walker_summary summaries[WALKERS];
} outcome;

static outcome outcome_of(be_walkers *walkers)
{
    outcome result = {0};
    assert_ok(be_walkers_fields(walkers, result.fields[0], &error));
    assert_ok(be_walkers_summarise(walkers, result.summaries, &error));
    return result;
}

static void assert_same_walker(const outcome *one, int i, const outcome *other, int j)
{
    assert_memory_equal(one->fields[i], other->fields[j], FIELDS);
    assert_true(fabs(one->summaries[i].density - other->summaries[j].density) < 1e-10);
    for (int spin = 0; spin < BE_SPINS; spin++) {
        assert_true(one->summaries[i].sign[spin] == other->summaries[j].sign[spin]);
        assert_true(fabs(one->summaries[i].log_determinant[spin] -
                         other->summaries[j].log_determinant[spin]) < 1e-9);
    }
}

static void a_chain_depends_on_neither_device_nor_batch(void **state)
{
    (void)state;
    be_walkers *together = start(device, doped, usual, WALKERS);
    be_walkers *alone = start(cpu, doped, usual, 1);
    const be_chain_counters all = sweep(together, 9, false);
    const outcome wanted = outcome_of(together);
    int64_t accepted = 0;
    for (int i = 0; i < WALKERS; i++) {
        assert_ok(be_walkers_start(alone, i, 1, NULL, NULL, &error));
        const be_chain_counters own = sweep(alone, 9, false);
        accepted += own.accepted + 1000000 * own.global_accepted;
        const outcome found = outcome_of(alone);
        assert_same_walker(&found, 0, &wanted, i);
    }
    assert_int_equal(accepted, all.accepted + 1000000 * all.global_accepted);
    assert_memory_not_equal(wanted.fields[0], wanted.fields[1], FIELDS);
    be_walkers_destroy(together);
    be_walkers_destroy(alone);
}

static void see_nothing(void *context, const be_greens *greens)
{
    *(int *)context += greens->slice;
}

static void a_resumed_chain_repeats_an_unbroken_one(void **state)
{
    (void)state;
    be_walker_settings settings = usual;
    settings.mu_moves = true;
    be_walkers *unbroken = start(device, doped, settings, WALKERS);
    be_walkers *resumed = start(device, doped, settings, WALKERS);
    be_walkers_shift_mu(unbroken, 0.2);
    for (int turn = 0; turn < 4; turn++) {
        const outcome before = outcome_of(unbroken);
        const be_chain_state saved = be_walkers_state(unbroken);
        assert_ok(be_walkers_start(resumed, 0, WALKERS, before.fields[0], &saved, &error));
        int slice_sum = 0;
        const be_observer observer = {see_nothing, &slice_sum};
        assert_ok(be_walkers_unequal_time(resumed, &observer, &error));
        assert_int_equal(slice_sum, SLICES * (SLICES - 1) / 2);
        sweep(resumed, 1, false);
        sweep(unbroken, 1, false);
        const outcome wanted = outcome_of(unbroken);
        const outcome found = outcome_of(resumed);
        assert_memory_equal(&found, &wanted, sizeof found);
    }
    be_walkers_destroy(unbroken);
    be_walkers_destroy(resumed);
}

static void a_shift_of_mu_equals_another_mu(void **state)
{
    (void)state;
    be_rectangle half_filled = doped;
    half_filled.mu = 0;
    be_walker_settings settings = usual;
    settings.mu_moves = true;
    be_walkers *shifted = start(device, half_filled, settings, 1);
    be_walkers *plain = start(device, doped, usual, 1);
    assert_true(fabs(outcome_of(shifted).summaries[0].density - 1) < 1e-10);
    be_walkers_shift_mu(shifted, doped.mu);
    sweep(shifted, 3, false);
    sweep(plain, 3, false);
    const outcome found = outcome_of(shifted);
    const outcome wanted = outcome_of(plain);
    assert_same_walker(&found, 0, &wanted, 0);
    be_walkers_destroy(shifted);
    be_walkers_destroy(plain);
}

/* At U = 0 a ring's G is a sum over momenta, at any temperature. */
enum { RING = 10, COLD_SLICES = 400 };
static const be_rectangle cold_ring = {RING, 1, 1, 0, 0, -0.4, COLD_SLICES, 0.125, false};

static void assert_free_green(be_block block, double time, bool is_backward)
{
    double column[RING] = {0};
    be_processor_get(device, column, block.elements, sizeof column);
    const double beta = cold_ring.slices * cold_ring.dtau;
    for (int i = 0; i < RING; i++) {
        double wanted = 0;
        for (int k = 0; k < RING; k++) {
            const double energy = -2 * cos(2 * M_PI * k / RING) - cold_ring.mu;
            const double tau = is_backward ? beta - time : time;
            wanted += cos(2 * M_PI * k * i / RING) / RING /
                      (exp(tau * energy) + exp((tau - beta) * energy));
        }
        assert_true(fabs(column[i] - (is_backward ? -wanted : wanted)) < 1e-11);
    }
}

static void see_free_greens(void *context, const be_greens *greens)
{
    ++*(int *)context;
    const double time = greens->slice * cold_ring.dtau;
    assert_free_green(greens->equal[BE_SPIN_DOWN], 0, false);
    assert_free_green(greens->forward[BE_SPIN_DOWN], time, false);
    assert_free_green(greens->backward[BE_SPIN_DOWN], time, true);
}

static void unequal_times_are_stable_at_beta_50(void **state)
{
    (void)state;
    be_walkers *walkers = start(device, cold_ring, usual, 1);
    int seen = 0;
    assert_ok(be_walkers_unequal_time(walkers, &(be_observer){see_free_greens, &seen}, &error));
    assert_int_equal(seen, COLD_SLICES);
    be_walkers_destroy(walkers);
}

static void the_interval_adapts_only_in_warm_up(void **state)
{
    (void)state;
    be_walker_settings settings = usual;
    settings.global_moves = 0;
    settings.adapts = true;
    settings.interval = SLICES;
    be_walkers *walkers = start(device, doped, settings, 1);
    assert_true(sweep(walkers, 2, false).failures > 0);
    assert_int_equal(be_walkers_state(walkers).interval, SLICES);
    sweep(walkers, 20, true);
    assert_in_range(be_walkers_state(walkers).interval, 5, 20);
    const be_chain_counters adapted = sweep(walkers, 20, false);
    assert_in_range(adapted.failures, 0, adapted.checks / 10);

    const be_chain_state timid = {.interval = 1, .ceiling = SLICES};
    assert_ok(be_walkers_start(walkers, 0, 1, NULL, &timid, &error));
    sweep(walkers, 30, true);
    assert_in_range(be_walkers_state(walkers).interval, 4, 14);
    be_walkers_destroy(walkers);

    settings.adapts = false;
    walkers = start(device, doped, settings, 1);
    sweep(walkers, 2, true);
    assert_int_equal(be_walkers_state(walkers).interval, SLICES);
    be_walkers_destroy(walkers);
}

/* Flips whose errors the next wraps amplify would fail ten times as often. Only a real GPU is fast
 * enough to count events so rare. */
static void large_wrap_errors_are_rare_in_both_directions(void **state)
{
    (void)state;
    if (sim)
        skip();
    const be_rectangle frustrated = {16, 16, 1, -0.25, 4, -0.1, 80, 0.1, false};
    const be_walker_settings settings = {
        .seed = 2, .longest_product = 10, .interval = 10, .error_limit = 1e-3};
    be_walkers *walkers = start(device, frustrated, settings, 132);
    sweep(walkers, 2, false);
    const be_chain_counters counters = sweep(walkers, 6, false);
    print_message("%d of %d\n", (int)counters.failures, (int)counters.checks);
    assert_in_range(counters.failures, 0, counters.checks / 1500);
    be_walkers_destroy(walkers);
}

static void a_nan_is_reported_with_advice(void **state)
{
    (void)state;
    be_rectangle absurd = doped;
    absurd.dtau = 400;
    be_walker_settings settings = usual;
    for (int adapts = 0; adapts < 2; adapts++) {
        settings.adapts = adapts;
        be_walkers *walkers = start(device, absurd, settings, 2);
        be_status status = BE_OK;
        for (int i = 0; status == BE_OK && i < 1 + 3 * adapts; i++)
            status = be_walkers_sweep(walkers, true, &error);
        assert_int_equal(status, BE_ERROR_INPUT);
        assert_non_null(strstr(error.message, "NaN"));
        assert_non_null(strstr(error.message, adapts ? "lower dtau" : "lower nwrap"));
        be_walkers_destroy(walkers);
    }
}

static void bad_starts_are_refused(void **state)
{
    (void)state;
    be_walkers *walkers = start(device, doped, usual, 1);
    const int8_t zeros[FIELDS] = {0};
    assert_int_equal(be_walkers_start(walkers, 0, 2, NULL, NULL, &error), BE_ERROR_INPUT);
    assert_int_equal(be_walkers_start(walkers, 0, 1, zeros, NULL, &error), BE_ERROR_INPUT);
    assert_int_equal(be_walkers_start(walkers, 0, 1, NULL, &(be_chain_state){0}, &error),
                     BE_ERROR_INPUT);
    sweep(walkers, 1, false);
    be_walkers_destroy(walkers);
}

static void memory_is_as_promised_and_failures_are_reported(void **state)
{
    (void)state;
    if (!sim) {
        skip();
        return;
    }
    be_hubbard model;
    assert_ok(be_hubbard_rectangle(&doped, &model, &error));
    const int64_t bytes = be_walkers_bytes(&model, &usual, true, WALKERS);
    int ignored = 0;
    const be_observer observer = {see_nothing, &ignored};
    be_walkers *walkers = start(device, doped, usual, WALKERS);
    assert_ok(be_walkers_unequal_time(walkers, &observer, &error));
    assert_in_range(sim->counters.device_bytes, bytes - bytes / 50, bytes);
    be_walkers_destroy(walkers);

    sim->settings.free_bytes = bytes / 2;
    assert_int_equal(be_walkers_create(&walkers, device, &model, &usual, 2L * WALKERS, &error),
                     BE_ERROR_MEMORY);
    assert_int_equal(sim->counters.device_bytes, 0);
    be_processor_recover(device);
    walkers = start(device, doped, usual, 1);
    sim->settings.fail_at = sim->counters.operations + 50;
    assert_int_equal(be_walkers_sweep(walkers, false, &error), BE_ERROR_DEVICE);
    assert_int_equal(be_walkers_unequal_time(walkers, &observer, &error), BE_ERROR_DEVICE);
    be_walkers_destroy(walkers);
    be_hubbard_free(&model);
}

int main(void)
{
    const bool is_gpu = strcmp(DEVICE, "cuda") == 0;
    if (is_gpu)
        be_choose_gpu();
    else
        sim = be_sim_load();
    if (be_processor_open_gpu(&device, &error) != BE_OK ||
        be_processor_open_cpu(&cpu, &error) != BE_OK)
        return be_skip_without_gpu(is_gpu, error.message);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_depends_on_neither_device_nor_batch),
        cmocka_unit_test(a_resumed_chain_repeats_an_unbroken_one),
        cmocka_unit_test(a_shift_of_mu_equals_another_mu),
        cmocka_unit_test(unequal_times_are_stable_at_beta_50),
        cmocka_unit_test(the_interval_adapts_only_in_warm_up),
        cmocka_unit_test(large_wrap_errors_are_rare_in_both_directions),
        cmocka_unit_test(a_nan_is_reported_with_advice),
        cmocka_unit_test(bad_starts_are_refused),
        cmocka_unit_test(memory_is_as_promised_and_failures_are_reported)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    be_processor_close(device);
    be_processor_close(cpu);
    return failures != 0;
}
