#include "report/axis.h"

#include <math.h>
#include <stdlib.h>

static void add_tick(be_axis *axis, double value, int most_ticks)
{
    if (log10(value) >= axis->from && log10(value) <= axis->to && axis->tick_count < most_ticks)
        axis->ticks[axis->tick_count++] = value;
}

be_axis be_axis_fit(double least, double most, be_format format, int most_ticks)
{
    const double data = log10(most / least);
    const double margin = fmax(0.05 * data, (0.9 - data) / 2);
    be_axis axis = {log10(least) - margin, log10(most) + margin, .format = format};
    const double base = format == BE_AS_BYTES ? 2 : 10;
    const double first = axis.from / log10(base);
    const double last = axis.to / log10(base);
    const bool with_steps = base == 10 && (last - first) * 3 < most_ticks;
    int stride = 1;
    while (floor(last / stride) - ceil(first / stride) >= most_ticks)
        stride = base == 2 ? (stride / 5 + 1) * 5 : stride + 1;
    for (int power = (int)floor(first / stride) * stride; power <= last; power += stride) {
        add_tick(&axis, pow(base, power), most_ticks);
        if (with_steps) {
            add_tick(&axis, 2 * pow(base, power), most_ticks);
            add_tick(&axis, 5 * pow(base, power), most_ticks);
        }
    }
    return axis;
}

/* Values that agree to four digits look equal, so that a tick's label stays short. */
be_axis be_axis_fit_linear(double least, double most, int most_ticks)
{
    const double span = fmax(most - least, fmax(1e-3 * fmax(-least, most), 1e-9));
    const double middle = (least + most) / 2;
    be_axis axis = {middle - 0.55 * span, middle + 0.55 * span, .format = BE_AS_NUMBER,
                    .linear = true};
    const double least_step = (axis.to - axis.from) / (most_ticks - 1);
    const double decade = pow(10, floor(log10(least_step)));
    const double step = decade * (least_step > 5 * decade ? 10 : least_step > 2 * decade ? 5 : 2);
    for (int i = (int)ceil(axis.from / step); i * step <= axis.to && axis.tick_count < most_ticks;
         i++)
        axis.ticks[axis.tick_count++] = i * step;
    return axis;
}

double be_axis_percent(const be_axis *axis, double value)
{
    const double place = axis->linear ? value : log10(value);
    return fmin(fmax(100 * (place - axis->from) / (axis->to - axis->from), 0), 100);
}

static be_text power_of_ten(double tick)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    const be_text plain = be_textf("%.0e", tick);
    be_text label = plain.text[0] == '1' ? be_textf("10") : be_textf("%c×10", plain.text[0]);
    const be_text exponent = be_textf("%ld", strtol(plain.text + 2, NULL, 10));
    for (const char *at = exponent.text; *at; at++)
        label = be_textf("%s%s", label.text, *at == '-' ? "⁻" : raised[*at - '0']);
    return label;
}

be_text be_axis_label(const be_axis *axis, double tick)
{
    const double smallest = axis->ticks[0];
    const double largest = axis->ticks[axis->tick_count - 1];
    if (axis->linear)
        return be_textf("%.5g", tick);
    if (axis->format == BE_AS_SECONDS && largest > 1e5)
        return be_textf("%s\u00A0s", power_of_ten(tick).text);
    if (axis->format == BE_AS_SECONDS || axis->format == BE_AS_BYTES)
        return be_quantity(tick, axis->format);
    if (smallest < 1e-3 || largest > (axis->format == BE_AS_NUMBER ? 1e5 : 1e17))
        return power_of_ten(tick);
    return be_quantity(tick, axis->format == BE_AS_NUMBER ? BE_AS_NUMBER : BE_AS_PREFIXED);
}
