#include "report/library_suites.h"

#include "report/conclusions.h"
#include "report/plot.h"
#include "report/rows.h"

#include <math.h>

static const be_field columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"#shape", "shape", BE_AS_TEXT},
    {"batch", "batch", BE_AS_NUMBER},
    {"gpu_share", "the GPU's share", BE_AS_SHARE},
    {"route", "route", BE_AS_TEXT},
    {"seconds", "time", BE_AS_SECONDS},
    {"#flop_rate", "rate", BE_AS_FLOP_RATE},
    {"#byte_rate", "bandwidth", BE_AS_BYTE_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {"memory", NULL, BE_AS_TEXT},
    {"n", NULL, BE_AS_NUMBER},
    {0},
};

/* A variant's speed over that of the fastest of its rivals, at the shapes where that is least and
 * greatest. */
typedef struct {
    double least, greatest;
    const char *worst, *best; /* NULL if they never met */
} standing;

static standing compare(const be_evidence *evidence, const char *variant, const char *const *rivals)
{
    standing found = {INFINITY, 0, NULL, NULL};
    json_t *shapes = be_rows_group(evidence->rows, "#shape");
    const char *name = NULL;
    json_t *rows = NULL;
    json_object_foreach(shapes, name, rows)
    {
        double fastest = NAN;
        for (const char *const *rival = rivals; *rival; rival++)
            fastest =
                fmin(fastest, be_field_number(be_rows_last(rows, "variant", *rival), "seconds"));
        const json_t *own = be_rows_last(rows, "variant", variant);
        const double gain = fastest / be_field_number(own, "seconds");
        if (!be_plottable(gain))
            continue;
        found.worst = gain < found.least ? be_field_text(own, "#shape") : found.worst;
        found.best = gain > found.greatest ? be_field_text(own, "#shape") : found.best;
        found.least = fmin(found.least, gain);
        found.greatest = fmax(found.greatest, gain);
    }
    json_decref(shapes);
    return found;
}

static be_text say_standing(const be_evidence *evidence, standing found, const char *subject,
                            const char *object)
{
    if (!found.best)
        return be_conclude_peak(evidence);
    return be_textf("%s has from %s (%s) to %s (%s) the speed of %s.", subject,
                    be_quantity(found.least, BE_AS_RATIO).text, found.worst,
                    be_quantity(found.greatest, BE_AS_RATIO).text, found.best, object);
}

static be_text conclude_routes(const be_evidence *evidence)
{
    static const char *const alone[] = {"cpu", "cpu_half", "gpu", "cublas_copies", NULL};
    return say_standing(evidence, compare(evidence, "hybrid", alone), "The hybrid route",
                        "the better device alone");
}

static be_text conclude_splits(const be_evidence *evidence)
{
    const json_t *best = be_rows_best(evidence->rows, "#flop_rate", "");
    return be_textf("The highest rate is %s, at %s with %s on the GPU.",
                    be_field_show(best, "#flop_rate", BE_AS_FLOP_RATE).text,
                    be_field_text(best, "#shape"),
                    be_field_show(best, "gpu_share", BE_AS_SHARE).text);
}

static be_text conclude_resident(const be_evidence *evidence)
{
    return say_standing(evidence, compare(evidence, "breakeven", (const char *[]){"cublas", NULL}),
                        "The library", "bare cuBLAS");
}

static be_text conclude_network(const be_evidence *evidence)
{
    static const char *const placed[] = {"cpu", "by_hand", NULL};
    return say_standing(evidence, compare(evidence, "breakeven", placed), "breakeven",
                        be_rows_first(evidence->rows, "variant", "by_hand")
                            ? "the better of the CPU and placement by hand"
                            : "the CPU");
}

static const be_bar_part undivided[] = {{0}};

const be_figure be_hybrid_figures[] = {
    {.title = "Each device alone, and both together",
     .only = {{"variant", "cpu cpu_half gpu cublas_copies hybrid auto"}},
     .panel = "memory",
     .label = "#label",
     .y = {"seconds", "time", BE_AS_SECONDS},
     .bars = {.parts = undivided, .group = "#shape"},
     .columns = columns,
     .conclude = conclude_routes},
    {.title = "Speed against the split",
     .only = {{"variant", "split split_predicted split_corrected"}},
     .label = "#shape",
     .x = {"gpu_share", "the GPU's share", BE_AS_NUMBER},
     .y = {"#flop_rate", "FLOP/s", BE_AS_FLOP_RATE},
     .columns = columns,
     .conclude = conclude_splits},
    {0},
};

const be_figure be_kernels_figures[] = {
    {.title = "Products on resident data",
     .only = {{"table", "gemm"}},
     .panel = "type",
     .label = "#label",
     .x = {"n", "matrix size n", BE_AS_NUMBER},
     .y = {"#flop_rate", "FLOP/s", BE_AS_FLOP_RATE},
     .columns = columns,
     .conclude = conclude_resident},
    {.title = "Kernels that memory bounds",
     .only = {{"table", "memory"}},
     .label = "#label",
     .x = {"n", "matrix size n", BE_AS_NUMBER},
     .y = {"#byte_rate", "bytes per second", BE_AS_BYTE_RATE},
     .columns = columns,
     .conclude = be_conclude_peak},
    {.title = "Batched factorisations",
     .only = {{"table", "factor"}},
     .label = "#label",
     .x = {"n", "matrix size n", BE_AS_NUMBER},
     .y = {"#flop_rate", "FLOP/s", BE_AS_FLOP_RATE},
     .columns = columns,
     .conclude = be_conclude_peak},
    {0},
};

const be_figure be_rnn_figures[] = {
    {.title = "One step of training",
     .panel = "#batch",
     .label = "#label",
     .x = {"n", "hidden units", BE_AS_NUMBER},
     .y = {"#flop_rate", "FLOP/s", BE_AS_FLOP_RATE},
     .columns = columns,
     .conclude = conclude_network},
    {0},
};
