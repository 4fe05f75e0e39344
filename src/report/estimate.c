#include "report/estimate.h"

#include <math.h>

static const be_field point_columns[] = {{"#label", "quantity", BE_AS_TEXT},
                                         {"#where", "at", BE_AS_TEXT},
                                         {"#value", "mean ± error", BE_AS_TEXT},
                                         {0}};

/* The mean, as far as the error's second digit. */
static be_text with_error(double mean, double error)
{
    if (!be_plottable(1 + fabs(mean)) || !be_plottable(1 + fabs(error)))
        return be_textf("–");
    const int decimals = (int)fmin(fmax(1 - floor(log10(error)), 0), 10);
    return be_textf("%.*f ± %.*f", decimals, mean, decimals, error);
}

json_t *be_estimate_row(const char *letter, const char *label, be_text where, double x, double mean,
                        double error)
{
    json_t *row = json_pack("{ss}", BE_ROW_FILE, letter);
    be_field_set_text(row, "#label", be_textf("%s", label));
    be_field_set_text(row, "#where", where);
    be_field_set_text(row, "#value", with_error(mean, error));
    be_field_set_number(row, "x", x);
    be_field_set_number(row, "mean", mean);
    be_field_set_number(row, "error", error);
    return row;
}

be_figure be_estimate_figure(const char *title, const char *x, const char *y)
{
    return (be_figure){.title = title,
                       .label = "#label",
                       .x = {"x", x, BE_AS_NUMBER},
                       .y = {"mean", y, BE_AS_NUMBER},
                       .linear = true,
                       .error = "error",
                       .secondary = true,
                       .columns = point_columns};
}
