/* The results of `bench`. */
#include "base/numbers.h"
#include "report/image.h"
#include "report/rows.h"
#include "report/suites.h"
#include "report/table.h"

#include <math.h>
#include <string.h>

static const be_field facts[] = {{"machine", NULL, BE_AS_OBJECT},
                                 {"conclusions", NULL, BE_AS_OBJECT},
                                 {"quick", NULL, BE_AS_FLAG},
                                 {"interrupted", NULL, BE_AS_FLAG},
                                 {0}};

static const be_field every_row[] = {{"suite", NULL, BE_AS_TEXT},
                                     {"variant", NULL, BE_AS_TEXT},
                                     {"status", NULL, BE_AS_TEXT},
                                     {"seconds", NULL, BE_AS_SECONDS},
                                     {0}};

/* What is read from the rows of a suite that has plots, beyond its columns. */
static const be_field plotted_row[] = {{"flops", NULL, BE_AS_NUMBER},
                                       {"bytes", NULL, BE_AS_BYTES},
                                       {"type", NULL, BE_AS_TEXT},
                                       {"table", NULL, BE_AS_TEXT},
                                       {0}};

static be_status check_row(const json_t *row, const char *place, be_error *error)
{
    if (be_field_is(row, "suite", ""))
        return BE_FAIL(error, BE_ERROR_INPUT, "%s names no \"suite\"", place);
    const be_suite_view *view = be_suite_view_find(be_field_text(row, "suite"));
    be_status status = view ? be_fields_check(row, plotted_row, place, error) : BE_OK;
    for (int i = 0; view && status == BE_OK && view->figures[i].title; i++)
        status = be_fields_check(row, view->figures[i].columns, place, error);
    return status;
}

static be_status check(const json_t *document, const char *name, be_error *error)
{
    const json_t *rows = json_object_get(document, "results");
    be_status status = be_fields_check_list(document, "results", every_row, name, error);
    for (size_t i = 0; status == BE_OK && i < json_array_size(rows); i++)
        status =
            check_row(json_array_get(rows, i), be_textf("%s: results[%zu]", name, i).text, error);
    return status;
}

static void write_facts(FILE *out, const json_t *document)
{
    be_html_facts(out, json_object_get(document, "machine"), NULL);
    if (json_is_true(json_object_get(document, "quick")))
        be_emit(out, "<div><dt>sizes</dt><dd><mark>quick run</mark></dd></div>\n");
    if (json_is_true(json_object_get(document, "interrupted")))
        be_emit(out, "<div><dt>rows are missing</dt><dd><mark>interrupted</mark></dd></div>\n");
}

/* A variant keeps its hue from plot to plot. One that is not listed goes by its own name. */
static const struct {
    const char *variant, *label;
    be_hue hue;
} variants[] = {{"cpu", "CPU", BE_GREY},
                {"gpu", "GPU", BE_BLUE},
                {"cublas_copies", "cuBLAS with copies", BE_RED},
                {"cublas_resident", "cuBLAS, data resident", BE_BLUE},
                {"nvblas", "NVBLAS", BE_PINK},
                {"breakeven", "breakeven", BE_GREEN},
                {"cpu_fp64", "CPU FP64", BE_GREY},
                {"cpu_fp32", "CPU FP32", BE_ORANGE},
                {"gpu_fp64", "GPU FP64", BE_BLUE},
                {"gpu_fp32", "GPU FP32", BE_RED},
                {"gpu_tf32", "GPU TF32", BE_PINK},
                {"gpu_fp64_emulated", "GPU emulated FP64", BE_GREEN},
                {"cpu_one_core", "CPU, one core", BE_ORANGE},
                {"cpu_all_cores", "CPU, all cores", BE_GREY},
                {"gpu_kernel", "GPU, kernel alone", BE_BLUE},
                {"gpu_copies", "GPU with copies", BE_RED},
                {"gpu_global", "GPU, in global memory", BE_PINK},
                {"gpu_register", "GPU, in a register", BE_BLUE},
                {"gpu_one_walker", "GPU, one walker", BE_RED},
                {"gpu_all_walkers", "GPU, all walkers", BE_BLUE},
                {"cpu_half", "CPU, half its threads", BE_ORANGE},
                {"cublas", "cuBLAS", BE_BLUE},
                {"plain_port", "a port that copies at each call", BE_RED},
                {"by_hand", "on the GPU by hand", BE_BLUE},
                {"memcpy", "memcpy on the host", BE_GREY},
                {"pageable", "pageable", BE_RED},
                {"staged", "staged", BE_GREEN},
                {"pinned", "pinned", BE_BLUE}};

static void name_variant(json_t *row)
{
    be_text label = be_text_cut(be_field_text(row, "variant"), 64);
    for (int i = 0; i < BE_COUNT(variants); i++) {
        if (be_field_is(row, "variant", variants[i].variant)) {
            label = be_textf("%s", variants[i].label);
            be_field_set_number(row, BE_ROW_HUE, variants[i].hue);
        }
    }
    if (be_field_number(row, "block") > 0)
        label = be_textf("%s, blocks of %s", label.text,
                         be_field_show(row, "block", BE_AS_NUMBER).text);
    be_field_set_text(row, "#label", label);
}

static double ratio(const json_t *row, const char *dividend, const char *divisor)
{
    const double above = be_field_number(row, dividend);
    const double below = be_field_number(row, divisor);
    return be_plottable(above) && be_plottable(below) ? above / below : (double)NAN;
}

static be_text count_of(const json_t *row, const char *key)
{
    return be_field_show(row, key, BE_AS_NUMBER);
}

/* A lattice with other settings than the standard ones has a curve of its own. */
static void derive_sweeps(json_t *row)
{
    const be_text lattice = be_text_cut(be_field_text(row, "lattice"), 64);
    const char *label = be_field_text(row, "#label");
    const char *settings = strchr(lattice.text, ' ');
    be_field_set_text(row, "#curve",
                      be_textf("%s%s%s", label, settings ? "," : "", settings ? settings : ""));
    be_field_set_number(row, "#over_bound", ratio(row, "seconds", "bound_seconds"));
}

static void derive(json_t *row)
{
    const bool split = be_plottable(be_field_number(row, "compute_seconds"));
    const char *kernel = split ? "compute_seconds" : "seconds";
    const be_text size = be_textf("n\u00A0=\u00A0%s", count_of(row, "n").text);
    name_variant(row);
    be_field_set_text(row, "#size", size);
    be_field_set_text(row, "#shape",
                      be_field_number(row, "k") > 0 ? be_text_cut(be_field_text(row, "table"), 64)
                                                    : size);
    be_field_set_text(row, "#batch", be_textf("batch %s", count_of(row, "batch").text));
    be_field_set_text(row, "#operations",
                      be_textf("%s operation%s", count_of(row, "operations").text,
                               be_field_number(row, "operations") == 1 ? "" : "s"));
    be_field_set_text(
        row, "#case",
        be_field_number(row, "repeats") > 1
            ? be_textf("%s, repeated %s times", size.text, count_of(row, "repeats").text)
            : be_textf("%s, once", size.text));
    if (be_field_text(row, "lattice")[0])
        derive_sweeps(row);
    be_field_set_number(row, "#flop_rate", ratio(row, "flops", "seconds"));
    be_field_set_number(row, "#byte_rate", ratio(row, "bytes", "seconds"));
    be_field_set_number(row, "#kernel_flop_rate", ratio(row, "flops", kernel));
    be_field_set_number(row, "#kernel_byte_rate", ratio(row, "bytes", kernel));
    be_field_set_number(row, "#intensity", ratio(row, "flops", "bytes"));
    be_field_set_number(row, "#copy_share", ratio(row, "copy_seconds", "seconds"));
}

static bool has_figure(const be_suite_view *view, const json_t *row)
{
    for (int i = 0; view && view->figures[i].title; i++)
        if (be_figure_takes(&view->figures[i], row))
            return true;
    return false;
}

/* A variant that cannot run at all has one skipped row, without a size. */
static const char *place_of(const be_suite_view *view, const json_t *row)
{
    if (view && !be_row_timed(row) && !json_object_get(row, "n") && !json_object_get(row, "bytes"))
        return "absent";
    return has_figure(view, row) ? "figures" : "plain";
}

static void write_plain(const be_page *page, const char *suite, const json_t *rows)
{
    const bool known = be_suite_view_find(suite) != NULL;
    be_emit(page->out, "<article>\n<h3>%s</h3>\n", known ? "Other rows" : "Results");
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        const json_t *conclusions = json_object_get(file->document, "conclusions");
        if (!known && be_field_text(conclusions, suite)[0])
            be_page_conclusion(page, file, be_field_text(conclusions, suite));
    }
    be_page_tables(page, rows, NULL);
    be_emit(page->out, "</article>\n");
}

static void write_suite(const be_page *page, const char *suite, const json_t *rows)
{
    const be_suite_view *view = be_suite_view_find(suite);
    json_t *places = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++)
        be_rows_file(places, place_of(view, json_array_get(rows, i)), json_array_get(rows, i));
    be_page_section(page, view ? view->title : suite, view ? view->introduction : NULL);
    be_page_skipped(page, json_object_get(places, "absent"), "#label");
    for (int i = 0; view && view->figures[i].title; i++)
        be_figure_write(page, &view->figures[i], json_object_get(places, "figures"));
    if (json_object_get(places, "plain"))
        write_plain(page, suite, json_object_get(places, "plain"));
    be_emit(page->out, "</section>\n");
    json_decref(places);
}

static json_t *rows_by_suite(const be_page *page)
{
    json_t *rows = be_page_rows(page, "results", derive);
    json_t *suites = be_rows_group(rows, "suite");
    json_decref(rows);
    return suites;
}

static void write_suites(const be_page *page)
{
    json_t *suites = rows_by_suite(page);
    const char *suite = NULL;
    json_t *rows = NULL;
    if (!json_object_size(suites))
        be_emit(page->out, "<p class='introduction'>The benchmark measured no row.</p>\n");
    json_object_foreach(suites, suite, rows)
    {
        write_suite(page, suite, rows);
    }
    json_decref(suites);
}

const be_page_kind be_page_bench = {"bench", facts, check, write_facts, write_suites, NULL};

static be_text machine_of(const json_t *document)
{
    const json_t *machine = json_object_get(document, "machine");
    const char *gpu = be_field_text(machine, "gpu");
    const double threads = be_field_number(machine, "threads");
    const be_text thread_count =
        be_textf(", %s thread%s", count_of(machine, "threads").text, threads == 1 ? "" : "s");
    return be_textf("%s · %s%s · %s", gpu[0] ? gpu : "no GPU", be_field_text(machine, "cpu"),
                    threads > 0 ? thread_count.text : "", be_field_text(machine, "blas"));
}

bool be_page_break_even_image(const be_page *page)
{
    static const char *const types[] = {"double", "float"};
    const be_figure *figure = be_suite_view_find("gemm")->figures;
    json_t *suites = rows_by_suite(page);
    json_t *panels = be_figure_panels(figure, json_object_get(suites, "gemm"));
    bool written = false;
    for (int i = 0; !written && i < BE_COUNT(types); i++) {
        be_plot plot = {.page = page, .figure = figure, .rows = json_object_get(panels, types[i])};
        json_t *drawn = be_figure_drawn(figure, plot.rows);
        written = json_array_size(drawn) > 0;
        if (written)
            be_image_write(&plot,
                           be_textf("Break-even of n × n matrix products in %s", types[i]).text,
                           machine_of);
        json_decref(drawn);
    }
    json_decref(panels);
    json_decref(suites);
    return written;
}
