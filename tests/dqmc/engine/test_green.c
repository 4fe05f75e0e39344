/* test_green FILE...: checks the simulator's G, log|det| and sign against references like those in
 * greens/, on the CPU, and on the GPU if there is one. */
#include "dqmc/engine/walkers.h"
#include "support/locate.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double green_tolerance = 1e-8;
static const double log_tolerance = 1e-7;
static const char *const spin_names[BE_SPINS] = {"up", "dn"};

typedef struct {
    json_t *root;
    be_hubbard model;
    int8_t *fields;
} reference;

typedef struct {
    double green, log_determinant;
    bool signs_agree;
} misses;

static json_t *entry(const reference *given, const char *name, int spin)
{
    char key[32];
    snprintf(key, sizeof key, "%s_%s", name, spin_names[spin]);
    return json_object_get(given->root, key);
}

/* NaN, which never passes, for anything but a number. */
static double number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static be_status read_reference(const char *path, reference *given, be_error *error)
{
    json_error_t trouble;
    be_rectangle shape = {0};
    json_t *rows = NULL;
    given->root = json_load_file(path, 0, &trouble);
    if (!given->root ||
        json_unpack_ex(given->root, &trouble, 0, "{s:i s:i s:F s:F s:F s:F s:i s:o}", "nx",
                       &shape.nx, "ny", &shape.ny, "t", &shape.t, "U", &shape.u, "mu", &shape.mu,
                       "dtau", &shape.dtau, "L", &shape.slices, "field", &rows) != 0)
        return BE_FAIL(error, BE_ERROR_INPUT, "%s", trouble.text);
    const be_status status = be_hubbard_rectangle(&shape, &given->model, error);
    if (status != BE_OK)
        return status;
    const size_t sites = (size_t)given->model.sites;
    given->fields = malloc(sites * (size_t)shape.slices);
    if (!given->fields)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (size_t slice = 0; slice < (size_t)shape.slices; slice++) {
        const char *row = json_string_value(json_array_get(rows, slice));
        if (!row || strlen(row) != sites || strspn(row, "+-") != sites)
            return BE_FAIL(error, BE_ERROR_INPUT, "field[%zu] must be %zu of + and -", slice,
                           sites);
        for (size_t i = 0; i < sites; i++)
            given->fields[slice * sites + i] = row[i] == '+' ? 1 : -1;
    }
    return BE_OK;
}

static void raise_miss(double *miss, double found, double wanted)
{
    if (!isnan(*miss) && !(fabs(found - wanted) <= *miss))
        *miss = fabs(found - wanted);
}

static be_status compare(be_processor *processor, be_walkers *walkers, const reference *given,
                         misses *worst, be_error *error)
{
    be_walker_summary summary;
    be_greens greens;
    be_status status = be_walkers_summarise(walkers, &summary, error);
    if (status == BE_OK)
        status = be_walkers_equal_time(walkers, &greens, error);
    for (int spin = 0; status == BE_OK && spin < BE_SPINS; spin++) {
        be_block g = greens.equal[spin];
        const int64_t count = g.column_step * (g.columns - 1) + g.rows;
        double *values = calloc((size_t)count, sizeof *values);
        if (!values)
            return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
        be_processor_get(processor, values, g.elements, count * (int64_t)sizeof *values);
        const json_t *wanted = entry(given, "G", spin);
        for (int64_t i = 0; i < g.rows * g.rows; i++)
            raise_miss(&worst->green, values[i / g.rows + i % g.rows * g.column_step],
                       number(json_array_get(wanted, (size_t)i)));
        free(values);
        raise_miss(&worst->log_determinant, summary.log_determinant[spin],
                   number(entry(given, "log_abs_det", spin)));
        worst->signs_agree &= summary.sign[spin] == number(entry(given, "sign", spin));
        status = be_processor_status(processor, error);
    }
    return status;
}

/* As a sweep down and a sweep up leave it, with both spins computed and with any symmetry used. */
static be_status examine(be_processor *processor, const reference *given, misses *worst,
                         be_error *error)
{
    be_status status = BE_OK;
    for (int variant = 0; status == BE_OK && variant < 4; variant++) {
        const be_walker_settings settings = {
            .longest_product = 10, .interval = 10, .mu_moves = variant / 2};
        const be_chain_state state = {.sweeps = variant % 2, .interval = settings.interval};
        be_walkers *walkers = NULL;
        status = be_walkers_create(&walkers, processor, &given->model, &settings, 1, error);
        if (status == BE_OK)
            status = be_walkers_start(walkers, 0, 1, given->fields, &state, error);
        if (status == BE_OK)
            status = compare(processor, walkers, given, worst, error);
        be_walkers_destroy(walkers);
    }
    return status;
}

static bool passes(const char *path, be_processor *const processors[2])
{
    reference given = {0};
    be_error error;
    be_status status = read_reference(path, &given, &error);
    bool is_good = true;
    for (int i = 0; status == BE_OK && i < 2 && processors[i]; i++) {
        misses worst = {.signs_agree = true};
        status = examine(processors[i], &given, &worst, &error);
        const bool agrees = worst.green <= green_tolerance &&
                            worst.log_determinant <= log_tolerance && worst.signs_agree;
        if (status == BE_OK)
            printf("%s  %s  G off by %.1e, log|det| by %.1e, sign %s  %s\n",
                   agrees ? "pass" : "FAIL", i ? "gpu" : "cpu", worst.green, worst.log_determinant,
                   worst.signs_agree ? "right" : "wrong", path);
        is_good &= agrees;
    }
    if (status != BE_OK)
        fprintf(stderr, "%s: %s\n", path, error.message);
    json_decref(given.root);
    be_hubbard_free(&given.model);
    free(given.fields);
    return is_good && status == BE_OK;
}

int main(int count, char **arguments)
{
    if (count < 2) {
        fputs("usage: test_green FILE...\n", stderr);
        return 2;
    }
    be_processor *processors[2] = {0};
    be_error error;
    if (be_processor_open_cpu(&processors[0], &error) != BE_OK) {
        fprintf(stderr, "test_green: %s\n", error.message);
        return EXIT_FAILURE;
    }
    bool is_good = true;
    if (be_processor_open_gpu(&processors[1], &error) != BE_OK) {
        be_describe(&error, "the GPU's half: %s", error.message);
        is_good = be_skip_without_gpu(true, error.message) != EXIT_FAILURE;
    }
    for (int i = 1; i < count; i++)
        is_good &= passes(arguments[i], processors);
    be_processor_close(processors[0]);
    be_processor_close(processors[1]);
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}
