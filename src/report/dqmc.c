/* The results of `dqmc`. Its arrays are read as far as they make sense: what is missing or of
 * another shape is not drawn. */
#include "base/numbers.h"
#include "report/dqmc_speed.h"
#include "report/estimate.h"
#include "report/image.h"
#include "report/rows.h"
#include "report/table.h"

#include <math.h>
#include <string.h>

enum { MOST_POINTS = 400 };

static const be_field facts[] = {{"input", "input", BE_AS_TEXT},
                                 {"sites", "sites", BE_AS_NUMBER},
                                 {"beta", "β", BE_AS_NUMBER},
                                 {"theta", "θ", BE_AS_NUMBER},
                                 {"n_up", "particles ↑", BE_AS_NUMBER},
                                 {"n_dn", "particles ↓", BE_AS_NUMBER},
                                 {"slices", "slices", BE_AS_NUMBER},
                                 {"mu_up", "μ", BE_AS_NUMBER},
                                 {"walkers", "walkers", BE_AS_NUMBER},
                                 {"nwarm", "nwarm", BE_AS_NUMBER},
                                 {"npass", "npass", BE_AS_NUMBER},
                                 {"device", "device", BE_AS_TEXT},
                                 {"card", "GPU", BE_AS_TEXT},
                                 {"sweeps_per_second", "sweeps per second", BE_AS_NUMBER},
                                 {"acceptance", "accepted", BE_AS_SHARE},
                                 {"wrap_error", "wrap error", BE_AS_NUMBER},
                                 {"observables", NULL, BE_AS_OBJECT},
                                 {"warnings", NULL, BE_AS_LIST},
                                 {0}};

static be_status check(const json_t *document, const char *name, be_error *error)
{
    if (!json_is_object(json_object_get(document, "observables")))
        return BE_FAIL(error, BE_ERROR_INPUT, "%s: \"observables\" must be an object", name);
    return be_check_dqmc_speed(document, name, error);
}

static void write_interaction(FILE *out, const json_t *document)
{
    static const be_field fields[] = {{"U", "U", BE_AS_TEXT}, {0}};
    be_html_facts(out, json_object_get(document, "settings"), fields);
}

static const json_t *member(const json_t *object, const char *outer, const char *inner)
{
    return json_object_get(json_object_get(object, outer), inner);
}

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

/* Where a value lies in nested lists. Indices from the first negative one on are not used. */
typedef struct {
    int64_t index[2];
    double x;
    be_text words;
} place;

static double number_at(const json_t *list, const place *where)
{
    for (int i = 0; i < BE_COUNT(where->index) && where->index[i] >= 0; i++)
        list = json_array_get(list, (size_t)where->index[i]);
    return number_of(list);
}

static void add_point(json_t *rows, const char *letter, const char *label, const json_t *estimate,
                      const place *where)
{
    if (!estimate)
        return;
    const double mean = number_at(json_object_get(estimate, "mean"), where);
    const double error = number_at(json_object_get(estimate, "error"), where);
    json_array_append_new(rows,
                          be_estimate_row(letter, label, where->words, where->x, mean, error));
}

static be_text vector_words(const char *name, const json_t *vector)
{
    return be_textf("%s = (%s, %s, %s)", name,
                    be_value_text(json_array_get(vector, 0), BE_AS_NUMBER).text,
                    be_value_text(json_array_get(vector, 1), BE_AS_NUMBER).text,
                    be_value_text(json_array_get(vector, 2), BE_AS_NUMBER).text);
}

/* A longer list is thinned evenly. */
static size_t stride_for(const json_t *list)
{
    return json_array_size(list) / MOST_POINTS + 1;
}

typedef struct {
    const char *key, *label;
} function;

static void add_by_distance(json_t *rows, const be_page_file *file, const function *shown)
{
    const json_t *distances = member(file->document, "classes", "distance");
    const json_t *offsets = member(file->document, "classes", "offset");
    for (size_t i = 0; i < json_array_size(distances); i += stride_for(distances))
        add_point(rows, file->letter, shown->label,
                  member(file->document, "correlations", shown->key),
                  &(place){{(int64_t)i, -1},
                           number_of(json_array_get(distances, i)),
                           vector_words("r", json_array_get(offsets, i))});
}

/* Within the first orbital. */
static void add_by_momentum(json_t *rows, const be_page_file *file, const function *shown,
                            const char *grid)
{
    const json_t *points = json_object_get(member(file->document, "k_classes", grid), "k");
    for (size_t i = 0; i < json_array_size(points); i += stride_for(points)) {
        const json_t *k = json_array_get(points, i);
        const double length =
            hypot(hypot(number_of(json_array_get(k, 0)), number_of(json_array_get(k, 1))),
                  number_of(json_array_get(k, 2)));
        add_point(rows, file->letter, shown->label,
                  member(file->document, "transforms", shown->key),
                  &(place){{(int64_t)i, 0}, length, vector_words("k", k)});
    }
}

static void add_by_plain_momentum(json_t *rows, const be_page_file *file, const function *shown)
{
    add_by_momentum(rows, file, shown, "plain");
}

static void add_by_twisted_momentum(json_t *rows, const be_page_file *file, const function *shown)
{
    add_by_momentum(rows, file, shown, "green");
}

/* Class 0 is on-site. */
static void add_by_time(json_t *rows, const be_page_file *file, const function *shown)
{
    const json_t *times = json_object_get(file->document, "tau");
    for (size_t i = 0; i < json_array_size(times); i += stride_for(times)) {
        const double tau = number_of(json_array_get(times, i));
        add_point(rows, file->letter, shown->label,
                  member(file->document, "tau_correlations", shown->key),
                  &(place){{0, (int64_t)i},
                           tau,
                           be_textf("τ = %s", be_quantity(tau, BE_AS_NUMBER).text)});
    }
}

static be_text name_point(const char *lead, const json_t *row)
{
    return be_textf("%s %s is %s, at %s.", lead, be_field_text(row, "#label"),
                    be_field_text(row, "#value"), be_field_text(row, "#where"));
}

static be_text conclude_farthest(const be_evidence *evidence)
{
    const char *label = be_field_text(json_array_get(evidence->rows, 0), "#label");
    return name_point("At the largest distance,", be_rows_last(evidence->rows, "#label", label));
}

static const json_t *peak_of(const json_t *rows)
{
    const json_t *peak = json_array_get(rows, 0);
    for (size_t i = 1; i < json_array_size(rows); i++)
        if (be_field_number(json_array_get(rows, i), "mean") > be_field_number(peak, "mean"))
            peak = json_array_get(rows, i);
    return peak;
}

static be_text conclude_peak(const be_evidence *evidence)
{
    return name_point("The largest value of", peak_of(evidence->rows));
}

static be_text conclude_midway(const be_evidence *evidence)
{
    json_t *curves = be_rows_group(evidence->rows, "#label");
    const json_t *first = json_object_iter_value(json_object_iter(curves));
    const be_text sentence =
        name_point("Midway,", json_array_get(first, json_array_size(first) / 2));
    json_decref(curves);
    return sentence;
}

static const struct view {
    const char *title, *x;
    void (*add)(json_t *rows, const be_page_file *file, const function *shown);
    be_text (*conclude)(const be_evidence *evidence);
    function functions[5];
} views[] = {
    {"Spin correlations",
     "distance",
     add_by_distance,
     conclude_farthest,
     {{"spin_zz", "spin zz"}, {"spin_xx", "spin xx"}}},
    {"Green's function, density and pair correlations",
     "distance",
     add_by_distance,
     conclude_farthest,
     {{"pair", "pair"},
      {"green", "G"},
      {"density_same", "density ↑↑"},
      {"density_opposite", "density ↑↓"}}},
    {"Structure factors",
     "|k|",
     add_by_plain_momentum,
     conclude_peak,
     {{"spin_zz", "spin zz"}, {"spin_xx", "spin xx"}, {"pair", "pair"}}},
    {"G(k), which is 1 − n(k)", "|k|", add_by_twisted_momentum, conclude_peak, {{"green", "G"}}},
    {"On-site correlations in imaginary time",
     "τ",
     add_by_time,
     conclude_midway,
     {{"green", "G"}, {"spin_zz", "spin zz"}, {"density", "density"}, {"pair", "pair"}}}};

static be_figure figure_of(const struct view *view, const char *y)
{
    be_figure figure = be_estimate_figure(view->title, view->x, y);
    figure.unjoined = view->add && view->add != add_by_time;
    figure.conclude = view->conclude;
    return figure;
}

static void write_view(const be_page *page, const struct view *view)
{
    const be_figure figure = figure_of(view, "mean");
    json_t *rows = json_array();
    for (const be_page_file *file = page->files; file < page->files + page->count; file++)
        for (const function *shown = view->functions; shown->key; shown++)
            view->add(rows, file, shown);
    be_figure_write(page, &figure, rows);
    json_decref(rows);
}

/* Files of one name lie on one curve, so it has all that tells models apart, but for beta. */
static be_text model_words(const json_t *document)
{
    const json_t *settings = json_object_get(document, "settings");
    const char *geometry = be_field_text(settings, "gfile");
    const bool is_tuned = json_object_get(settings, "density");
    const function keys[] = {
        {"U", "U"}, {"tp", "t′"}, is_tuned ? (function){"density", "n"} : (function){"mu_up", "μ"}};
    be_text words = geometry[0] ? be_textf("%s, %s sites", basename(geometry),
                                           be_field_show(document, "sites", BE_AS_NUMBER).text)
                                : be_textf("%s × %s", be_field_text(settings, "nx"),
                                           be_field_text(settings, "ny"));
    for (const function *shown = keys; shown < keys + BE_COUNT(keys); shown++) {
        const char *value = be_field_text(settings, shown->key);
        if (value[0] && strcmp(value, "0") != 0)
            words = be_textf("%s, %s = %s", words.text, shown->label, value);
    }
    return be_text_cut(words.text, 64);
}

static be_text conclude_cooling(const be_evidence *evidence)
{
    const json_t *peak = peak_of(evidence->rows);
    return be_textf("The largest is %s, for %s at %s.", be_field_text(peak, "#value"),
                    be_field_text(peak, "#label"), be_field_text(peak, "#where"));
}

static be_text cooling_source(const json_t *document)
{
    (void)document;
    return be_textf("Of the spins' z components. Bars are one standard deviation.");
}

/* Each file gives one point, so the plot is made as if they all came from the first. False if they
 * have fewer than two temperatures. */
static bool write_cooling(const be_page *page, bool as_image)
{
    const be_figure figure = figure_of(
        &(struct view){"Antiferromagnetic structure factor", "β", .conclude = conclude_cooling},
        "S(π, π)");
    const be_page as_one = {page->out, page->contents, {page->files[0]}, 1};
    json_t *rows = json_array();
    for (const be_page_file *file = page->files; file < page->files + page->count; file++)
        if (!json_object_get(file->document, "theta"))
            add_point(rows, as_one.files[0].letter, model_words(file->document).text,
                      member(file->document, "observables", "spin_structure_pi"),
                      &(place){{-1, -1},
                               be_field_number(file->document, "beta"),
                               be_textf("β = %s",
                                        be_field_show(file->document, "beta", BE_AS_NUMBER).text)});
    json_t *drawn = be_figure_drawn(&figure, rows);
    json_t *temperatures = be_rows_group(drawn, "x");
    const bool is_curve = json_object_size(temperatures) > 1;
    if (is_curve && as_image)
        be_image_write(&(be_plot){.page = &as_one, .figure = &figure, .rows = rows}, figure.title,
                       cooling_source);
    else if (is_curve)
        be_figure_write(&as_one, &figure, rows);
    json_decref(temperatures);
    json_decref(drawn);
    json_decref(rows);
    return is_curve;
}

bool be_page_cooling_image(const be_page *page)
{
    return write_cooling(page, true);
}

static void write_observables(const be_page *page, const be_page_file *file)
{
    const json_t *warnings = json_object_get(file->document, "warnings");
    json_t *rows = json_array();
    const char *name = NULL;
    json_t *estimate = NULL;
    json_object_foreach(json_object_get(file->document, "observables"), name, estimate)
    {
        if (json_array_size(rows) < MOST_POINTS)
            add_point(rows, file->letter, name, estimate, &(place){.index = {-1, -1}});
    }
    be_emit(page->out, "<article>\n<h3>");
    be_page_letter(page, file->letter);
    be_emit(page->out, "Observables</h3>\n");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        be_emit(page->out, "<p><mark>warning</mark> %s</p>\n",
                be_value_text(json_array_get(warnings, i), BE_AS_TEXT).text);
    be_emit(page->out, "<dl>\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        be_emit(page->out, "<div><dt>%s</dt><dd>%s</dd></div>\n",
                be_field_text(json_array_get(rows, i), "#label"),
                be_field_text(json_array_get(rows, i), "#value"));
    const double trotter_error = number_of(json_object_get(file->document, "trotter_error"));
    if (trotter_error > 0)
        be_emit(page->out, "<div><dt>Trotter error of the energy</dt><dd>about %s</dd></div>\n",
                be_textf("%.2g", trotter_error).text);
    be_emit(page->out, "</dl>\n</article>\n");
    json_decref(rows);
}

static void write_simulations(const be_page *page)
{
    be_page_section(page, "Hubbard model",
                    "Errors are one standard deviation. With several orbitals, plots against k and "
                    "τ show the first. A curve of over 400 points is thinned.");
    for (const be_page_file *file = page->files; file < page->files + page->count; file++)
        write_observables(page, file);
    write_cooling(page, false);
    for (int i = 0; i < BE_COUNT(views); i++)
        write_view(page, &views[i]);
    be_write_dqmc_speed(page);
    be_emit(page->out, "</section>\n");
}

const be_page_kind be_page_dqmc = {"dqmc", facts, check, write_interaction, write_simulations,
                                   NULL};
