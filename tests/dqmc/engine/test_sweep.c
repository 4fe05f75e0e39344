/* The production sweep against the plain dense chain, on one DEVICE: the same decisions, and the
 * same Green's functions. BE_COMPLEX picks the complex channel. Only a GPU takes the large
 * lattices, unless `--large` or `--no-large` says otherwise. Any other argument picks the cases by
 * a pattern. */
#include "support/test.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/simd.h"
#include "base/numbers.h"
#include "dense_chain.h"
#include "support/locate.h"
#include "support/sim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_WALKER = 5, SEED = 79, SWEEPS = 2, MOST_BRIDGED_SITES = 35 };

/* Ways to spoil a rectangle. */
enum { U_BY_SITE = 1, MU_BY_SITE = 2, SPINS_HOP_APART = 4, MAGNETIC_FIELD = 8 };

typedef enum { SMALL, REAL, LARGE } size_class;

typedef struct {
    const char *name;
    size_class size;
    int nx, ny;
    double u, mu, tp;
    int spins; /* that must be computed */
    short quirks;
    bool symmetric;
} example;

static const example examples[] = {
    {"one site", SMALL, 1, 1, 4, 0.3, 0, 2, 0, false},
    {"ring, half filled", SMALL, 6, 1, 8, 0, 0, 1, 0, false},
    {"3x3 is not bipartite", SMALL, 3, 3, 6, 0, 0, 2, 0, true},
    {"4x4 in a magnetic field", SMALL, 4, 4, 4, 0, 0, 1, MAGNETIC_FIELD | U_BY_SITE, true},
    {"4x4, U < 0 in a magnetic field", SMALL, 4, 4, -4, -0.3, 0, 2, MAGNETIC_FIELD, false},
    {"5x4, U = 0", SMALL, 5, 4, 0, -0.3, 0, 1, 0, false},
    {"5x7, spins hop apart", SMALL, 5, 7, 4, -0.4, 0, 2, SPINS_HOP_APART | U_BY_SITE, true},
    {"6x6, half filled", SMALL, 6, 6, 4, 0, 0, 1, 0, true},
    {"6x6, tp", SMALL, 6, 6, 4, 0, -0.25, 2, 0, true},
    {"7x5, tp, U < 0", SMALL, 7, 5, -4, 0.5, -0.25, 1, U_BY_SITE, false},
    {"6x6, disordered", SMALL, 6, 6, 4, 0, 0, 2, MU_BY_SITE | SPINS_HOP_APART, true},
    {"ring of 37, U < 0", SMALL, 37, 1, -3, 0, 0, 1, 0, false},
    {"8x8", SMALL, 8, 8, 4, -0.1, 0, 2, 0, false},
    {"9x9", REAL, 9, 9, 4, -0.1, 0, 2, 0, false},
    {"10x10", REAL, 10, 10, 4, -0.1, 0, 2, 0, false},
    {"10x10, tp", REAL, 10, 10, 4, -0.1, -0.25, 2, 0, false},
    {"10x10, U < 0", REAL, 10, 10, -4, -0.1, 0, 1, 0, false},
    {"40x3, tp", REAL, 40, 3, 4, -0.1, -0.25, 2, 0, false},
    {"3x50", REAL, 3, 50, 4, 0, 0, 2, 0, false},
    {"13x13, disordered", REAL, 13, 13, 4, 0, 0, 2, MU_BY_SITE, false},
    {"16x16", REAL, 16, 16, 4, -0.1, 0, 2, 0, false},
    {"16x16, tp, U < 0", REAL, 16, 16, -4, -0.1, -0.25, 1, 0, false},
    {"16x16, tp", LARGE, 16, 16, 4, -0.1, -0.25, 2, 0, false},
    {"16x16, U < 0", LARGE, 16, 16, -4, -0.1, 0, 1, 0, false},
    {"18x18", REAL, 18, 18, 4, -0.1, 0, 2, 0, false},
    {"18x18, tp", LARGE, 18, 18, 4, -0.1, -0.25, 2, 0, false},
    {"18x18, U < 0", LARGE, 18, 18, -4, -0.1, 0, 1, 0, false},
    {"25x27", LARGE, 25, 27, 4, -0.1, 0, 2, 0, false},
    {"32x32", LARGE, 32, 32, 4, -0.1, 0, 2, 0, false},
    {"32x32, tp", LARGE, 32, 32, 4, -0.1, -0.25, 2, 0, false},
    {"32x32, U < 0", LARGE, 32, 32, -4, -0.1, 0, 1, 0, false},
};

static be_processor *processor;
static size_class largest;
static be_error error;

#define assert_ok(call) assert_string_equal((call) == BE_OK ? "" : error.message, "")

static void assert_near(be_number found, be_number wanted)
{
    if (!(be_size(found - wanted) <= 1e-8))
        fail_msg("%.12g%+.12gi should be %.12g%+.12gi", be_real(found), be_imaginary(found),
                 be_real(wanted), be_imaginary(wanted));
}

static be_hubbard model_of(const example *given)
{
    const be_rectangle shape = {
        given->nx, given->ny,       1, given->tp, given->u, given->mu, given->size == SMALL ? 7 : 3,
        0.1,       given->symmetric};
    be_hubbard model;
    assert_ok(be_hubbard_rectangle(&shape, &model, &error));
    const int64_t n = model.sites;
    uint64_t state = 3;
    for (int64_t i = 0; i < n; i++) {
        const double energy = given->quirks & MU_BY_SITE ? be_random(&state) : 0;
        const double field = given->quirks & MAGNETIC_FIELD ? 0.4 : 0;
        model.mu[BE_SPIN_UP][i] += energy + field;
        model.mu[BE_SPIN_DOWN][i] += energy - field;
        model.u[i] *= given->quirks & U_BY_SITE ? (double)(i % 3) / 2 : 1;
    }
    if (given->quirks & SPINS_HOP_APART) {
        model.hopping[BE_SPIN_DOWN] = malloc((size_t)(n * n) * sizeof(double));
        assert_non_null(model.hopping[BE_SPIN_DOWN]);
        for (int64_t i = 0; i < n * n; i++)
            model.hopping[BE_SPIN_DOWN][i] = 0.6 * model.hopping[BE_SPIN_UP][i];
    }
    return model;
}

/* Frees `wanted`. */
static void assert_matrix(be_block block, int64_t member, be_number *wanted)
{
    const int64_t count = block.column_step * (block.columns - 1) + block.rows;
    be_number *found = calloc((size_t)count, sizeof *found);
    assert_non_null(found);
    assert_int_equal(block.row_step, 1);
    be_processor_get(processor, found, be_from_member(block, sizeof *found, member).elements,
                     count * (int64_t)sizeof *found);
    for (int64_t i = 0; i < block.rows * block.columns; i++)
        assert_near(found[i % block.rows + i / block.rows * block.column_step], wanted[i]);
    free(found);
    free(wanted);
}

/* The dense chain follows the batch's last walker. */
typedef struct {
    const dense_chain *chain;
    int seen;
} watch;

static void see_unequal(void *context, const be_greens *greens)
{
    watch *own = context;
    const int64_t last = greens->count - 1;
    const int l = greens->slice;
    assert_int_equal(l, own->seen++);
    for (int spin = 0; spin < BE_SPINS; spin++) {
        assert_matrix(greens->equal[spin], last, dense_green(own->chain, spin, l, l, false));
        assert_matrix(greens->forward[spin], last, dense_green(own->chain, spin, l, 0, false));
        assert_matrix(greens->backward[spin], last, dense_green(own->chain, spin, 0, l, true));
        assert_matrix(greens->at_origin[spin], last, dense_green(own->chain, spin, 0, 0, false));
    }
}

/* Where one spin stands for both, so does its phase. */
static be_walker_summary summary_of(const dense_chain *chain)
{
    be_walker_summary summary = dense_summary(chain);
    if (be_computed_spins(chain->model, &(be_walker_settings){0}) == 1)
        summary.sign[BE_SPIN_DOWN] = summary.sign[BE_SPIN_UP];
    return summary;
}

static void assert_same_state(be_walkers *walkers, const dense_chain *chain, int8_t *fields)
{
    const size_t size = (size_t)chain->model->sites * (size_t)chain->model->slices;
    be_walker_summary found[2];
    assert_ok(be_walkers_fields(walkers, fields, &error));
    assert_memory_equal(fields + size, chain->fields, size);
    assert_ok(be_walkers_summarise(walkers, found, &error));
    const be_walker_summary wanted = summary_of(chain);
    assert_near(found[1].density, wanted.density);
    for (int spin = 0; spin < BE_SPINS; spin++) {
        assert_near(found[1].log_determinant[spin], wanted.log_determinant[spin]);
        assert_near(found[1].sign[spin], wanted.sign[spin]);
    }
}

static void assert_same_measurement(be_walkers *walkers, dense_chain *chain,
                                    const be_walker_settings *settings, bool at_unequal_times)
{
    const int sweeps = (int)be_walkers_state(walkers).sweeps;
    /* With this seed, the first measurement sees a flip, and the second none. */
    if (settings->has_bridge_link)
        assert_int_equal(dense_flip_bridge_link(chain, sweeps), sweeps == 1);
    be_greens greens;
    assert_ok(be_walkers_equal_time(walkers, &greens, &error));
    be_number weights[2][BE_WEIGHT_ROWS] = {0};
    be_processor_get(processor, weights, greens.weights.elements, sizeof weights);
    assert_near(weights[1][BE_WEIGHT], dense_measurement_weight(chain, settings->has_bridge_link));
    const be_walker_summary wanted = summary_of(chain);
    for (int spin = 0; spin < BE_SPINS; spin++) {
        assert_near(be_real(weights[1][BE_WEIGHT_UP + spin] / weights[1][BE_WEIGHT_SIZE]),
                    wanted.sign[spin]);
        assert_matrix(greens.equal[spin], 1, dense_green(chain, spin, 0, 0, false));
    }
    watch own = {chain, 0};
    if (at_unequal_times) {
        assert_ok(be_walkers_unequal_time(walkers, &(be_observer){see_unequal, &own}, &error));
        assert_int_equal(own.seen, chain->model->slices);
    }
    if (settings->has_bridge_link)
        dense_flip_bridge_link(chain, sweeps);
}

static void follow(const example *given)
{
    be_hubbard model = model_of(given);
    const bool is_small = given->size == SMALL;
    const be_walker_settings settings = {.seed = SEED,
                                         .is_complex = BE_PARTS == 2,
                                         .has_bridge_link = model.sites <= MOST_BRIDGED_SITES,
                                         .global_moves = is_small ? 3 : 0,
                                         .longest_product = 3,
                                         .interval = is_small ? 4 : 2,
                                         .error_limit = 1e-8,
                                         .unequal_times = is_small};
    assert_int_equal(be_computed_spins(&model, &settings), given->spins);
    const size_t size = (size_t)model.sites * (size_t)model.slices;
    int8_t *fields = malloc(3 * size);
    assert_non_null(fields);
    /* A GPU delays its updates further in a large batch. */
    const int64_t capacity = given->tp != 0 ? 2 : is_small ? 8 : 2 + 8192 / model.sites;
    be_walkers *walkers = NULL;
    assert_ok(be_walkers_create(&walkers, processor, &model, &settings, capacity, &error));
    assert_ok(be_walkers_start(walkers, FIRST_WALKER, 2, NULL, NULL, &error));
    assert_ok(be_walkers_fields(walkers, fields + size, &error));
    dense_chain chain = dense_create(&model, SEED, FIRST_WALKER + 1, fields + 2 * size);

    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        assert_ok(be_walkers_sweep(walkers, false, &error));
        dense_sweep(&chain, sweep, settings.global_moves);
        assert_same_state(walkers, &chain, fields);
        assert_same_measurement(walkers, &chain, &settings, is_small && sweep == 0);
    }
    /* No failure means that the updated G, and not only the recomputed one, was right. */
    be_chain_counters counters = {0};
    be_walkers_drain(walkers, &counters);
    assert_int_equal(counters.checks, 2 * SWEEPS * 2 * given->spins);
    assert_int_equal(counters.failures, 0);
    assert_int_equal(counters.proposed, 2 * size * SWEEPS);
    assert_in_range(counters.accepted, chain.accepted + 1, chain.accepted + SWEEPS * (int64_t)size);

    dense_destroy(&chain);
    be_walkers_destroy(walkers);
    be_hubbard_free(&model);
    free(fields);
}

static void equals_the_dense_chain(void **state)
{
    const example *given = *state;
    if (given->size > largest)
        skip();
    const bool tries_each_set = given->size == SMALL && !be_processor_gpu(processor);
    for (be_kernel_simd = tries_each_set ? BE_SIMD_PLAIN : be_best_simd();; be_kernel_simd++) {
        follow(given);
        if (be_kernel_simd == be_best_simd())
            break;
    }
}

int main(int count, char **arguments)
{
    const bool is_gpu = strcmp(DEVICE, "cuda") == 0;
    largest = is_gpu ? LARGE : REAL;
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--large") == 0)
            largest = LARGE;
        else if (strcmp(arguments[i], "--no-large") == 0)
            largest = REAL;
        else
            cmocka_set_test_filter(arguments[i]);
    }
    if (strcmp(DEVICE, "sim") == 0)
        be_sim_load();
    else
        be_choose_gpu();
    if (largest < LARGE && be_system_blas()->info.set_threads)
        be_system_blas()->info.set_threads(1);
    const bool is_cpu = strcmp(DEVICE, "cpu") == 0;
    if ((is_cpu ? be_processor_open_cpu : be_processor_open_gpu)(&processor, &error) != BE_OK)
        return be_skip_without_gpu(is_gpu, error.message);

    struct CMUnitTest tests[BE_COUNT(examples)];
    for (int i = 0; i < BE_COUNT(examples); i++)
        tests[i] = (struct CMUnitTest){.name = examples[i].name,
                                       .test_func = equals_the_dense_chain,
                                       .initial_state = (void *)&examples[i]};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    be_processor_close(processor);
    return failures != 0;
}
