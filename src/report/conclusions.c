#include "report/conclusions.h"

#include "base/numbers.h"
#include "report/plot.h"
#include "report/rows.h"

#include <string.h>

static const json_t *last_row(const json_t *rows)
{
    return json_array_get(rows, json_array_size(rows) - 1);
}

static const json_t *variant_of(const be_evidence *evidence, const char *variant)
{
    return be_rows_last(evidence->rows, "variant", variant);
}

/* How many times as large `key` is in `row` as in `other`. */
static be_text times(const json_t *row, const json_t *other, const char *key)
{
    return be_quantity(be_field_number(row, key) / be_field_number(other, key), BE_AS_RATIO);
}

typedef struct {
    const json_t *last, *last_rival; /* At the largest x where both were measured. */
    const json_t *from;              /* From here on, the variant always wins. */
    bool lost;                       /* It does not win at some x. */
} race;

static race run_race(const be_evidence *evidence, const char *variant, const char *rival)
{
    const char *key = evidence->plot->figure->x.key;
    const json_t *own = NULL;
    const json_t *other = NULL;
    race result = {0};
    for (size_t i = 0; i < json_array_size(evidence->rows); i++) {
        const json_t *row = json_array_get(evidence->rows, i);
        own = be_field_is(row, "variant", variant) ? row : own;
        other = be_field_is(row, "variant", rival) ? row : other;
        if (be_field_number(own, key) != be_field_number(other, key))
            continue;
        const bool wins = be_field_number(own, "seconds") < be_field_number(other, "seconds");
        const json_t *since = result.from ? result.from : own;
        result = (race){own, other, wins ? since : NULL, result.lost || !wins};
    }
    return result;
}

typedef struct {
    const char *variant, *subject; /* "With copies, the GPU" */
    const char *rival, *object;    /* "the CPU" */
    const char *mark;              /* "break-even at" */
} contest;

/* Says where a variant starts to win for good, and marks that point. "" if the two never met. */
static be_text break_even(const be_evidence *evidence, contest match)
{
    const race result = run_race(evidence, match.variant, match.rival);
    const char *key = evidence->plot->figure->x.key;
    const char *place = be_field_text(result.from ? result.from : result.last,
                                      strcmp(key, "n") == 0 ? "#size" : "#operations");
    if (!result.last)
        return (be_text){""};
    if (!result.from)
        return be_textf("%s does not beat %s at %s, the largest measured. ", match.subject,
                        match.object, place);
    be_plot_mark(
        evidence->plot, result.from,
        be_textf("%s %s", match.mark, be_field_show(result.from, key, BE_AS_NUMBER).text).text);
    return be_textf("%s beats %s from %s%s. ", match.subject, match.object, place,
                    result.lost ? "" : ", the least measured");
}

/* For when the variants that a conclusion compares are missing. */
be_text be_conclude_peak(const be_evidence *evidence)
{
    const be_figure *figure = evidence->plot->figure;
    const json_t *best = be_rows_best(evidence->rows, figure->y.key, "");
    return be_textf("The highest rate is %s (%s).",
                    be_field_show(best, figure->y.key, figure->y.format).text,
                    be_field_text(best, "#label"));
}

be_text be_conclude_sweep(const be_evidence *evidence)
{
    const be_text copies =
        break_even(evidence, (contest){"cublas_copies", "With copies at each call, the GPU", "cpu",
                                       "the CPU", "break-even at"});
    const be_text resident =
        break_even(evidence, (contest){"cublas_resident", "On resident data, the GPU", "cpu",
                                       "the CPU", "resident at"});
    const race ours = run_race(evidence, "breakeven", "cpu");
    const be_text last =
        ours.last ? be_textf("At n\u00A0=\u00A0%s, breakeven runs at %s the CPU's speed.",
                             be_field_show(ours.last, "n", BE_AS_NUMBER).text,
                             times(ours.last_rival, ours.last, "seconds").text)
                  : be_conclude_peak(evidence);
    return be_textf("%s%s%s%s", copies.text, resident.text,
                    copies.text[0] || resident.text[0]
                        ? ""
                        : "No GPU was measured against the CPU, so there is no break-even. ",
                    last.text);
}

be_text be_conclude_copies(const be_evidence *evidence)
{
    const char *label = evidence->plot->figure->label;
    const json_t *first = json_array_get(evidence->rows, 0);
    const json_t *last = last_row(evidence->rows);
    if (!be_plottable(be_field_number(first, "#copy_share")) ||
        !be_plottable(be_field_number(last, "#copy_share")))
        return be_textf("The copies were not timed apart at every size.");
    const be_text start =
        be_textf("%s of the time at %s", be_field_show(first, "#copy_share", BE_AS_SHARE).text,
                 be_field_text(first, label));
    if (first == last)
        return be_textf("Copies take %s.", start.text);
    return be_textf("Copies take %s, and %s at %s.", start.text,
                    be_field_show(last, "#copy_share", BE_AS_SHARE).text,
                    be_field_text(last, label));
}

static be_text timed(const json_t *row)
{
    return be_textf("%s (%s%s%s)", be_field_text(row, "#label"),
                    be_field_show(row, "seconds", BE_AS_SECONDS).text,
                    be_row_mark(row)[0] ? ", " : "", be_row_mark(row));
}

/* The quickest and the slowest variant in the case that `row` belongs to. */
static be_text extremes(const json_t *cases, const json_t *row)
{
    json_t *ranked =
        be_rows_sort(json_object_get(cases, be_field_text(row, "#case")), "seconds", false);
    const json_t *quickest = json_array_get(ranked, 0);
    const be_text size = be_field_show(row, "n", BE_AS_NUMBER);
    const be_text sentence =
        json_array_size(ranked) > 1
            ? be_textf("At n\u00A0=\u00A0%s the quickest is %s, and the slowest %s. ", size.text,
                       timed(quickest).text, timed(last_row(ranked)).text)
            : be_textf("At n\u00A0=\u00A0%s only %s was timed. ", size.text, timed(quickest).text);
    json_decref(ranked);
    return sentence;
}

be_text be_conclude_classic(const be_evidence *evidence)
{
    json_t *cases = be_rows_group(evidence->rows, "#case");
    const be_text sentence =
        be_textf("%s%s", extremes(cases, json_array_get(evidence->rows, 0)).text,
                 json_object_size(cases) > 1 ? extremes(cases, last_row(evidence->rows)).text : "");
    json_decref(cases);
    return sentence;
}

be_text be_conclude_precision(const be_evidence *evidence)
{
    const json_t *fp64 = variant_of(evidence, "gpu_fp64");
    const json_t *fp32 = variant_of(evidence, "gpu_fp32");
    const json_t *tf32 = variant_of(evidence, "gpu_tf32");
    const bool gpu = fp64 && fp32;
    fp64 = gpu ? fp64 : variant_of(evidence, "cpu_fp64");
    const json_t *single = gpu ? fp32 : variant_of(evidence, "cpu_fp32");
    if (!fp64 || !single)
        return be_conclude_peak(evidence);
    const be_text reduced =
        be_textf(" TF32 runs at %s the speed of FP32, with %s its error.",
                 times(tf32, fp32, "#flop_rate").text, times(tf32, fp32, "error").text);
    return be_textf(
        "On the %s, FP32 runs at %s the speed of FP64, with an error of %s against %s.%s",
        gpu ? "GPU" : "CPU", times(single, fp64, "#flop_rate").text,
        be_field_show(single, "error", BE_AS_NUMBER).text,
        be_field_show(fp64, "error", BE_AS_NUMBER).text, gpu && tf32 ? reduced.text : "");
}

be_text be_conclude_vector(const be_evidence *evidence)
{
    const race kernel = run_race(evidence, "gpu_kernel", "gpu_copies");
    if (!kernel.last)
        return be_conclude_peak(evidence);
    const be_text copies =
        break_even(evidence, (contest){"gpu_copies", "With copies, the GPU", "cpu_all_cores",
                                       "the CPU", "break-even at"});
    return be_textf("At n\u00A0=\u00A0%s the kernel alone moves %s, and with its copies %s. %s",
                    be_field_show(kernel.last, "n", BE_AS_NUMBER).text,
                    be_field_show(kernel.last, "#byte_rate", BE_AS_BYTE_RATE).text,
                    be_field_show(kernel.last_rival, "#byte_rate", BE_AS_BYTE_RATE).text,
                    copies.text);
}

be_text be_conclude_transfer(const be_evidence *evidence)
{
    static const char *const memories[] = {"pageable", "staged", "pinned"};
    be_text rates = {""};
    for (int i = 0; i < BE_COUNT(memories); i++) {
        const json_t *best = be_rows_best(evidence->rows, "#byte_rate", memories[i]);
        if (best)
            rates = be_textf("%s%s%s %s", rates.text, rates.text[0] ? ", " : "",
                             be_field_show(best, "#byte_rate", BE_AS_BYTE_RATE).text, memories[i]);
    }
    const json_t *smallest = be_rows_first(evidence->rows, "variant", "pinned");
    if (!smallest)
        return be_conclude_peak(evidence);
    return be_textf("At best the link reaches %s; even a pinned copy of %s takes %s.", rates.text,
                    be_field_show(smallest, "bytes", BE_AS_BYTES).text,
                    be_field_show(smallest, "seconds", BE_AS_SECONDS).text);
}

/* The roof of the variants that begin with `prefix`: their best bandwidth and their best rate. */
static be_text roof(const be_evidence *evidence, const char *prefix, const char *name)
{
    const json_t *widest = be_rows_best(evidence->rows, "#kernel_byte_rate", prefix);
    const json_t *fastest = be_rows_best(evidence->rows, "#kernel_flop_rate", prefix);
    const double slope = be_field_number(widest, "#kernel_byte_rate");
    const double ceiling = be_field_number(fastest, "#kernel_flop_rate");
    if (!widest || !fastest)
        return (be_text){""};
    be_plot_roof(evidence->plot, slope, ceiling);
    return be_textf(
        "Memory limits the %s (%s) below %s operations per byte, and arithmetic (%s) above. ", name,
        be_quantity(slope, BE_AS_BYTE_RATE).text, be_quantity(ceiling / slope, BE_AS_NUMBER).text,
        be_quantity(ceiling, BE_AS_OPERATION_RATE).text);
}

be_text be_conclude_roofline(const be_evidence *evidence)
{
    const be_text gpu = roof(evidence, "gpu", "GPU");
    const be_text host = roof(evidence, "cpu", "CPU");
    return gpu.text[0] || host.text[0] ? be_textf("%s%s", gpu.text, host.text)
                                       : be_conclude_peak(evidence);
}

be_text be_conclude_intensity(const be_evidence *evidence)
{
    const be_text all =
        break_even(evidence, (contest){"gpu_register", "With its copies, the GPU", "cpu_all_cores",
                                       "all cores", "break-even at"});
    const be_text one = break_even(
        evidence, (contest){"gpu_register", "The GPU", "cpu_one_core", "one core", "one core at"});
    return all.text[0] || one.text[0] ? be_textf("%s%s", all.text, one.text)
                                      : be_conclude_peak(evidence);
}

be_text be_conclude_scale(const be_evidence *evidence)
{
    const char *variant = variant_of(evidence, "gpu") ? "gpu" : "cpu";
    const json_t *best = be_rows_best(evidence->rows, "#flop_rate", variant);
    for (size_t i = 0; i < json_array_size(evidence->rows); i++) {
        const json_t *row = json_array_get(evidence->rows, i);
        if (be_field_is(row, "variant", variant) &&
            be_field_number(row, "#flop_rate") >= 0.9 * be_field_number(best, "#flop_rate")) {
            const be_text threads = be_field_show(row, "threads", BE_AS_NUMBER);
            be_plot_mark(evidence->plot, row, be_textf("90%% at %s", threads.text).text);
            return be_textf("The %s needs %s %s to reach 90%% of its best rate, %s.",
                            strcmp(variant, "gpu") == 0 ? "GPU" : "CPU", threads.text,
                            be_field_number(row, "threads") == 1 ? "thread" : "threads",
                            be_field_show(best, "#flop_rate", BE_AS_OPERATION_RATE).text);
        }
    }
    return be_conclude_peak(evidence);
}

be_text be_conclude_sweeps(const be_evidence *evidence)
{
    json_t *lattices = be_rows_group(evidence->rows, "lattice");
    const json_t *core = variant_of(evidence, "cpu_one_core");
    const char *lattice = be_field_text(core ? core : last_row(evidence->rows), "lattice");
    const json_t *best = be_rows_best(json_object_get(lattices, lattice), "sweeps_per_second", "");
    const be_text gain =
        be_textf(", %s the rate of one core", times(best, core, "sweeps_per_second").text);
    const be_text sentence =
        be_textf("At %s the most sweeps a second are %s (%s)%s.", be_text_cut(lattice, 64).text,
                 be_field_show(best, "sweeps_per_second", BE_AS_NUMBER).text,
                 be_field_text(best, "#label"), core && best != core ? gain.text : "");
    json_decref(lattices);
    return sentence;
}

be_text be_conclude_phases(const be_evidence *evidence)
{
    const json_t *worst = be_rows_best(evidence->rows, "#over_bound", "");
    if (!worst)
        return be_textf("No phase has a bound.");
    return be_textf("Furthest from its bound is “%s” (%s), at %s.",
                    be_text_cut(be_field_text(worst, "phase"), 64).text,
                    be_field_text(worst, "#label"),
                    be_field_show(worst, "#over_bound", BE_AS_RATIO).text);
}
