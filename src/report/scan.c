/* The results of `dqmc --scan`: an observable against a key, with a curve for each setting of the
 * other keys. */
#include "base/numbers.h"
#include "report/estimate.h"
#include "report/image.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

/* The members in which be_report_choose_plot leaves its choice. */
#define CHOSEN_OBSERVABLE "#observable"
#define CHOSEN_KEY "#key"

enum { MOST_FIGURES = 120 };

static const be_field facts[] = {{"input", "input", BE_AS_TEXT},
                                 {"side_by_side", "points at once", BE_AS_NUMBER},
                                 {"wall_seconds", "wall time", BE_AS_SECONDS},
                                 {"extrapolations", NULL, BE_AS_LIST},
                                 {"warnings", NULL, BE_AS_LIST},
                                 {0}};

static be_status check(const json_t *document, const char *name, be_error *error)
{
    static const be_field point[] = {{"parameters", NULL, BE_AS_OBJECT},
                                     {"observables", NULL, BE_AS_OBJECT},
                                     {"warnings", NULL, BE_AS_LIST},
                                     {0}};
    return be_fields_check_list(document, "points", point, name, error);
}

/* The `parameters` or the `observables` of the first point. */
static json_t *first_of(const json_t *document, const char *key)
{
    return json_object_get(json_array_get(json_object_get(document, "points"), 0), key);
}

/* Whether two keys were scanned together, as nx and ny often are. */
static bool go_together(const json_t *points, const char *key, const char *other)
{
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *parameters = json_object_get(json_array_get(points, i), "parameters");
        if (!json_equal(json_object_get(parameters, key), json_object_get(parameters, other)))
            return false;
    }
    return true;
}

/* `left_out` may be NULL. */
static be_text words_for(const be_page_file *file, const json_t *entry, const char *left_out)
{
    be_text words = {""};
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(entry, "parameters"), key, value)
    {
        if (!left_out || (strcmp(key, left_out) != 0 &&
                          !go_together(json_object_get(file->document, "points"), key, left_out)))
            words = be_textf("%s%s%s = %s", words.text, words.text[0] ? ", " : "", key,
                             be_value_text(value, BE_AS_NUMBER).text);
    }
    return words;
}

static bool is_step(const char *key)
{
    return strcasecmp(key, "dtau") == 0;
}

/* A value that is no number, such as a geometry file, is drawn at its place in the scan. */
static double x_of(const json_t *value, const char *key, json_t *places)
{
    if (json_is_number(value))
        return pow(json_number_value(value), is_step(key) ? 2 : 1);
    const be_text text = be_value_text(value, BE_AS_TEXT);
    if (!json_object_get(places, text.text))
        json_object_set_new(places, text.text, json_real((double)json_object_size(places) + 1));
    return be_field_number(places, text.text);
}

static void add_rows(json_t *rows, const be_page_file *file, const char *list,
                     const char *observable, const char *key, json_t *places)
{
    const bool is_fit = strcmp(list, "extrapolations") == 0;
    const json_t *entries = json_object_get(file->document, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *estimate = json_object_get(json_object_get(entry, "observables"), observable);
        const json_t *value = json_object_get(json_object_get(entry, "parameters"), key);
        if (!estimate || (!value && !(is_fit && is_step(key))))
            continue;
        be_text label = words_for(file, entry, key);
        if (is_fit && value)
            label = be_textf("%s%sdtau → 0", label.text, label.text[0] ? ", " : "");
        json_t *row = be_estimate_row(
            file->letter, label.text[0] ? be_text_cut(label.text, 64).text : observable,
            be_textf("%s = %s", key, value ? be_value_text(value, BE_AS_NUMBER).text : "0"),
            value ? x_of(value, key, places) : 0, be_field_number(estimate, "mean"),
            be_field_number(estimate, "error"));
        if (is_fit)
            be_field_set_text(row, "status", be_textf("extrapolated"));
        json_array_append_new(rows, row);
    }
}

static be_text conclude(const be_evidence *evidence)
{
    const json_t *first = json_array_get(evidence->rows, 0);
    const char *label = be_field_text(first, "#label");
    const json_t *last = be_rows_last(evidence->rows, "#label", label);
    return be_textf("%s: from %s at %s to %s at %s.", label, be_field_text(first, "#value"),
                    be_field_text(first, "#where"), be_field_text(last, "#value"),
                    be_field_text(last, "#where"));
}

static be_text source(const json_t *document)
{
    (void)document;
    return be_textf("Bars are one standard deviation.");
}

/* False if it has nothing to draw. */
static bool write_plot(const be_page *page, const char *observable, const char *key, bool as_image)
{
    json_t *rows = json_array();
    json_t *places = json_object();
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        add_rows(rows, file, "points", observable, key, places);
        add_rows(rows, file, "extrapolations", observable, key, places);
    }
    const be_text y = be_text_cut(observable, 40);
    const be_text x = be_textf("%s%s", be_text_cut(key, 40).text,
                               json_object_size(places) > 0 ? ", in the scan's order"
                               : is_step(key)               ? "²"
                                                            : "");
    const be_text title = be_textf("%s against %s", y.text, x.text);
    be_figure figure = be_estimate_figure(title.text, x.text, y.text);
    figure.conclude = conclude;
    json_t *drawn = be_figure_drawn(&figure, rows);
    const bool has_points = json_array_size(drawn) > 0;
    if (has_points && as_image)
        be_image_write(&(be_plot){.page = page, .figure = &figure, .rows = rows}, figure.title,
                       source);
    else if (has_points)
        be_figure_write(page, &figure, rows);
    json_decref(drawn);
    json_decref(places);
    json_decref(rows);
    return has_points;
}

static void write_warnings(const be_page *page, const be_page_file *file, const json_t *entry)
{
    const json_t *warnings = json_object_get(entry, "warnings");
    const be_text where = words_for(file, entry, NULL);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        be_emit(page->out, "<p>");
        be_page_letter(page, file->letter);
        be_emit(page->out, "<mark>warning</mark> %s%s%s</p>\n", where.text,
                where.text[0] ? ": " : "",
                be_value_text(json_array_get(warnings, i), BE_AS_TEXT).text);
    }
}

static bool is_chosen(const json_t *document, const char *choice, const char *name)
{
    return !json_object_get(document, choice) || be_field_is(document, choice, name);
}

/* The first file says which keys and observables there are. */
static void write_scans(const be_page *page)
{
    const json_t *first = page->files[0].document;
    be_page_section(
        page, "Scan",
        "Errors are one standard deviation. Hollow points are extrapolated to dtau = 0.");
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        const json_t *points = json_object_get(file->document, "points");
        write_warnings(page, file, file->document);
        for (size_t i = 0; i < json_array_size(points); i++)
            write_warnings(page, file, json_array_get(points, i));
    }
    int figures = 0;
    const char *key = NULL;
    const char *observable = NULL;
    const json_t *unused = NULL;
    json_object_foreach(first_of(first, "parameters"), key, unused)
    {
        json_object_foreach(first_of(first, "observables"), observable, unused)
        {
            if (is_chosen(first, CHOSEN_KEY, key) &&
                is_chosen(first, CHOSEN_OBSERVABLE, observable) && figures++ < MOST_FIGURES)
                write_plot(page, observable, key, false);
        }
    }
    be_emit(page->out, "</section>\n");
}

const be_page_kind be_page_scan = {"scan", facts, check, NULL, write_scans, NULL};

bool be_page_scan_image(const be_page *page)
{
    const json_t *first = page->count > 0 ? page->files[0].document : NULL;
    const char *observable = be_field_text(first, CHOSEN_OBSERVABLE);
    const char *last = NULL;
    const char *key = NULL;
    const json_t *unused = NULL;
    json_object_foreach(first_of(first, "parameters"), key, unused)
    {
        last = is_chosen(first, CHOSEN_KEY, key) ? key : last;
    }
    return last && write_plot(page, observable[0] ? observable : "energy", last, true);
}

static be_status choose(json_t *document, const char *choice, const char *among, be_text name,
                        be_error *error)
{
    json_t *names = first_of(document, among);
    if (json_object_get(names, name.text)) {
        be_field_set_text(document, choice, name);
        return BE_OK;
    }
    be_describe(error, "--plot: '%.40s' is none of the scan's %s:", name.text, among);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        be_append(error, " %.40s", json_object_iter_key(at));
    return BE_ERROR_INPUT;
}

be_status be_report_choose_plot(json_t *const *documents, int count, const char *choice,
                                be_error *error)
{
    const int length = (int)strcspn(choice, ":");
    for (int i = 0; i < count; i++) {
        if (!be_field_is(documents[i], "kind", be_page_scan.name))
            continue;
        const be_status status = choose(documents[i], CHOSEN_OBSERVABLE, "observables",
                                        be_textf("%.*s", length, choice), error);
        return status == BE_OK && choice[length]
                   ? choose(documents[i], CHOSEN_KEY, "parameters",
                            be_textf("%s", choice + length + 1), error)
                   : status;
    }
    return BE_FAIL(error, BE_ERROR_INPUT, "--plot needs the results of 'breakeven dqmc --scan'");
}
