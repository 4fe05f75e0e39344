#include "report/dqmc_speed.h"

#include "report/figure.h"
#include "report/rows.h"

static const be_field phase_columns[] = {{"operation", "phase", BE_AS_TEXT},
                                         {"count", "count", BE_AS_NUMBER},
                                         {"seconds", "time", BE_AS_SECONDS},
                                         {"#flop_rate", "compute", BE_AS_FLOP_RATE},
                                         {"#byte_rate", "traffic", BE_AS_BYTE_RATE},
                                         {"depth", NULL, BE_AS_NUMBER},
                                         {0}};

static const be_field operation_columns[] = {
    {"operation", "operation", BE_AS_TEXT}, {"seconds", "time", BE_AS_SECONDS}, {0}};

static const be_field trial_columns[] = {{"device", "device", BE_AS_TEXT},
                                         {"walkers", "walkers", BE_AS_NUMBER},
                                         {"sweeps_per_second", "sweeps per second", BE_AS_NUMBER},
                                         {"predicted_seconds", "whole run", BE_AS_SECONDS},
                                         {0}};

be_status be_check_dqmc_speed(const json_t *document, const char *name, be_error *error)
{
    const be_status status = be_fields_check_list(document, "trials", trial_columns, name, error);
    return status == BE_OK ? be_fields_check_list(document, "profile", phase_columns, name, error)
                           : status;
}

static void derive_phase(json_t *row)
{
    const double seconds = be_field_number(row, "seconds");
    if (be_field_number(row, "flops") > 0)
        be_field_set_number(row, "#flop_rate", be_field_number(row, "flops") / seconds);
    if (be_field_number(row, "bytes") > 0)
        be_field_set_number(row, "#byte_rate", be_field_number(row, "bytes") / seconds);
    be_field_set_text(row, "#level",
                      be_textf(be_field_number(row, "depth") > 0 ? "part" : "phase"));
}

/* An operation is a region with none inside it. It may serve several phases. */
static json_t *sum_operations(const json_t *regions)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(regions); i++) {
        json_t *row = json_array_get(regions, i);
        if (!(be_field_number(json_array_get(regions, i + 1), "depth") >
              be_field_number(row, "depth")))
            be_rows_file(groups,
                         be_textf("%s%s", be_field_text(row, BE_ROW_FILE),
                                  be_text_cut(be_field_text(row, "operation"), 64).text)
                             .text,
                         row);
    }
    json_t *sums = json_array();
    const char *name = NULL;
    json_t *rows = NULL;
    json_object_foreach(groups, name, rows)
    {
        json_t *sum = json_copy(json_array_get(rows, 0));
        be_field_set_number(sum, "seconds", be_rows_sum(rows, "seconds"));
        json_array_append_new(sums, sum);
    }
    json_decref(groups);
    return sums;
}

static be_text conclude_longest(const be_evidence *evidence)
{
    const json_t *top = json_array_get(evidence->rows, 0);
    return be_textf("Most time, %s, went to “%s”.",
                    be_field_show(top, "seconds", BE_AS_SECONDS).text,
                    be_text_cut(be_field_text(top, "operation"), 40).text);
}

static be_text conclude_choice(const be_evidence *evidence)
{
    return be_textf("After these trials, the run took %s walkers on the %s, and swept for %s.",
                    be_field_show(evidence->document, "walkers", BE_AS_NUMBER).text,
                    be_text_cut(be_field_text(evidence->document, "device"), 8).text,
                    be_field_show(evidence->document, "sweep_seconds", BE_AS_SECONDS).text);
}

static void write_profile(const be_page *page)
{
    static const be_bar_part whole[] = {{"seconds", "time", BE_BLUE}, {0}};
    const be_figure operations = {.title = "Time by operation",
                                  .label = "operation",
                                  .y = {"seconds", "other", BE_AS_SECONDS},
                                  .bars = {.parts = whole, .ranked = true},
                                  .secondary = true,
                                  .columns = operation_columns,
                                  .conclude = conclude_longest};
    be_figure phases = operations;
    phases.title = "Time by phase";
    phases.only[0].key = "#level";
    phases.only[0].words = "phase";
    phases.columns = phase_columns;
    json_t *regions = be_page_rows(page, "profile", derive_phase);
    json_t *sums = sum_operations(regions);
    be_figure_write(page, &phases, regions);
    be_figure_write(page, &operations, sums);
    json_decref(sums);
    json_decref(regions);
}

void be_write_dqmc_speed(const be_page *page)
{
    static const be_figure trials = {.title = "The choice of device and walkers",
                                     .label = "device",
                                     .x = {"walkers", "walkers", BE_AS_NUMBER},
                                     .y = {"predicted_seconds", "predicted time", BE_AS_SECONDS},
                                     .secondary = true,
                                     .columns = trial_columns,
                                     .conclude = conclude_choice};
    write_profile(page);
    json_t *rows = be_page_rows(page, "trials", NULL);
    be_figure_write(page, &trials, rows);
    json_decref(rows);
}
