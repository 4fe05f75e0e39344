#include "account/wall_prediction.h"

#include "base/words.h"

#include <math.h>

/* The range allows for a call on the GPU that takes this many times more or less than predicted,
 * and for the rest of the program to vary by this share from one run to the next. */
static const double gpu_factor = 2;
static const double variation = 0.1;

void be_predict_wall(be_wall_prediction *prediction, double wall_seconds, double saved_seconds,
                     double concurrency)
{
    const double all_gpu = prediction->moved.gpu_seconds;
    const double gpu = all_gpu / concurrency;
    const double rest = fmax(wall_seconds - saved_seconds / concurrency - gpu, 0);
    /* Threads take turns on the one GPU, but would not wait for it longer than the CPU takes. */
    const double in_turn = fmin(all_gpu, wall_seconds);
    const double seconds = prediction->seconds = fmax(rest + gpu, in_turn);
    if (prediction->is_bound) {
        prediction->least_seconds = seconds;
        prediction->most_seconds = fmax(seconds, wall_seconds);
        return;
    }
    prediction->least_seconds = (1 - variation) * rest + gpu / gpu_factor;
    prediction->most_seconds = (1 + variation) * rest + fmax(gpu_factor * gpu, in_turn);
}

be_error be_say_wall_prediction(const be_wall_prediction *prediction, double wall_seconds)
{
    const be_moved_calls *moved = &prediction->moved;
    be_error text;
    if (prediction->is_bound)
        be_describe(&text,
                    "A bound from a data sheet, not a measurement: with %s, this program would "
                    "take at least %s",
                    prediction->gpu, be_say_seconds(prediction->seconds).text);
    else
        be_describe(&text,
                    "A prediction, not a measurement: with %s beside this CPU, this program would "
                    "take about %s (%s to %s)",
                    prediction->gpu, be_say_seconds(prediction->seconds).text,
                    be_say_seconds(prediction->least_seconds).text,
                    be_say_seconds(prediction->most_seconds).text);
    be_append(&text, ", where it took %s here. ", be_say_seconds(wall_seconds).text);
    if (moved->calls == 0) {
        be_append(&text, "None of its calls would go to that GPU.");
        return text;
    }
    be_append(&text, "%lld of its calls would go to that GPU, and take %s in place of %s.",
              (long long)moved->calls, be_say_seconds(moved->gpu_seconds).text,
              be_say_seconds(moved->seconds_here).text);
    if (moved->reused_bytes > 0)
        be_append(&text, " That counts on reusing %s of unchanged matrices there.",
                  be_say_bytes(moved->reused_bytes).text);
    return text;
}
