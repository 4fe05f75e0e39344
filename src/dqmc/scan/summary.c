#include "dqmc/scan/summary.h"

#include "base/json.h"
#include "dqmc/measure/estimates.h"
#include "dqmc/scan/extrapolation.h"
#include "dqmc/scan/grid.h"
#include "timing/clock.h"

#include <string.h>

enum { FORMAT = 1, ESTIMATE_WIDTH = 24 };

/* A fit that chance would make so bad less often than this gets a warning. */
static const double least_p_value = 1e-3;

static const char *const shown[] = {"sign", "density", "double_occupancy", "energy",
                                    "spin_structure_pi"};

json_t *be_summarise_point(const json_t *point, const be_input *input, const json_t *results)
{
    static const char *const kept[] = {"observables", "warnings", "sites",           "beta",
                                       "theta",       "seed",     "channel",         "device",
                                       "walkers",     "npass",    "resumed_at_sweep"};
    json_t *entry = json_pack("{so so sf}", "parameters", be_point_parameters(point), "ofile",
                              be_json_text(input->ofile.text), "dtau", input->model.dtau);
    for (int i = 0; i < BE_COUNT(kept); i++)
        if (json_object_get(results, kept[i]))
            json_object_set(entry, kept[i], json_object_get(results, kept[i]));
    return entry;
}

/* An extrapolation lacks the value of dtau. */
static be_error parameter_text(const json_t *entry, const char *key)
{
    const json_t *value = json_object_get(json_object_get(entry, "parameters"), key);
    be_error text;
    if (json_is_number(value))
        be_describe(&text, "%.10g", json_number_value(value));
    else
        be_describe(&text, "%s", value ? json_string_value(value) : "-> 0");
    return text;
}

static const json_t *estimate_of(const json_t *entry, const char *name)
{
    return json_object_get(json_object_get(entry, "observables"), name);
}

static be_error estimate_text(const json_t *estimate)
{
    const json_t *mean = json_object_get(estimate, "mean");
    const double error = json_number_value(json_object_get(estimate, "error"));
    const int decimals = error < 1e-9 ? 6 : be_decimals_for(error);
    be_error text = {"-"};
    if (json_is_number(mean))
        be_describe(&text, "%.*f +- %.*f", decimals, json_number_value(mean), decimals, error);
    return text;
}

static int width_of(const json_t *points, const char *key)
{
    size_t width = strlen(key);
    for (size_t i = 0; i < json_array_size(points); i++)
        width =
            (size_t)be_max((int64_t)width,
                           (int64_t)strlen(parameter_text(json_array_get(points, i), key).message));
    return (int)width + 2;
}

/* The heading, without an entry. `widths` is by key. */
static void print_row(FILE *out, json_t *widths, const json_t *entry)
{
    const char *key = NULL;
    const json_t *width = NULL;
    json_object_foreach(widths, key, width)
    {
        const be_error text = entry ? parameter_text(entry, key) : (be_error){""};
        fprintf(out, "%-*s", (int)json_integer_value(width), entry ? text.message : key);
    }
    for (int i = 0; i < BE_COUNT(shown); i++) {
        const be_error text = estimate_text(estimate_of(entry, shown[i]));
        fprintf(out, " %*s", ESTIMATE_WIDTH - 1, entry ? text.message : shown[i]);
    }
    fputc('\n', out);
}

static void print_quality(FILE *out, json_t *widths, const json_t *fit)
{
    const int freedom = (int)json_integer_value(json_object_get(fit, "degrees_of_freedom"));
    int indent = 0;
    const char *key = NULL;
    const json_t *width = NULL;
    json_object_foreach(widths, key, width)
    {
        indent += (int)json_integer_value(width);
    }
    if (freedom == 0) {
        fputs("  two steps cannot test the fit\n", out);
        return;
    }
    fprintf(out, "%*s", indent, "");
    for (int i = 0; i < BE_COUNT(shown); i++) {
        const json_t *chi_squared = json_object_get(estimate_of(fit, shown[i]), "chi_squared");
        be_error text = {"-"};
        if (json_is_number(chi_squared))
            be_describe(&text, "chi^2/dof = %.1f/%d", json_number_value(chi_squared), freedom);
        fprintf(out, " %*s", ESTIMATE_WIDTH - 1, text.message);
    }
    fputc('\n', out);
}

static void print(FILE *out, const json_t *points, const json_t *fits)
{
    json_t *widths = json_object();
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(json_array_get(points, 0), "parameters"), key, value)
    {
        json_object_set_new(widths, key, json_integer(width_of(points, key)));
    }
    print_row(out, widths, NULL);
    for (size_t i = 0; i < json_array_size(points); i++)
        print_row(out, widths, json_array_get(points, i));
    if (json_array_size(fits) > 0)
        fputs("\nExtrapolated along a straight line in dtau^2:\n", out);
    for (size_t i = 0; i < json_array_size(fits); i++) {
        print_row(out, widths, json_array_get(fits, i));
        print_quality(out, widths, json_array_get(fits, i));
    }
    fflush(out);
    json_decref(widths);
}

static void warn_of_fit(const json_t *fit, json_t *warnings, const be_run_options *options)
{
    be_error line = {"warning: "};
    const size_t lead = strlen(line.message);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(fit, "parameters"), key, value)
    {
        be_append(&line, "%s=%s: ", key, parameter_text(fit, key).message);
    }
    for (int i = 0; i < BE_COUNT(shown); i++) {
        const json_t *chance = json_object_get(estimate_of(fit, shown[i]), "p_value");
        if (!json_is_number(chance) || json_number_value(chance) >= least_p_value)
            continue;
        be_append(&line,
                  "%s does not follow a straight line in dtau^2, so its extrapolation is not to be "
                  "trusted; take shorter steps",
                  shown[i]);
        options->reporter.warn(line.message);
        json_array_append_new(warnings, be_json_text(line.message + lead));
        return;
    }
}

be_status be_publish_scan(json_t *points, int side_by_side, const be_run_options *options,
                          be_error *error)
{
    const char *step =
        be_point_key(json_object_get(json_array_get(points, 0), "parameters"), "dtau");
    json_t *fits = step ? be_extrapolate(points, step) : json_array();
    json_t *warnings = json_array();
    print(options->reporter.table, points, fits);
    for (size_t i = 0; i < json_array_size(fits); i++)
        warn_of_fit(json_array_get(fits, i), warnings, options);
    json_t *root =
        json_pack("{si ss ss so si sf so sO so}", "format", FORMAT, "kind", "scan", "version",
                  BE_VERSION, "input", be_json_text(options->input_path), "side_by_side",
                  side_by_side, "wall_seconds", be_now_seconds() - options->started, "warnings",
                  warnings, "points", points, "extrapolations", fits);
    const be_status status =
        options->json_path ? be_write_results_json(options->json_path, root, error) : BE_OK;
    json_decref(root);
    return status;
}
