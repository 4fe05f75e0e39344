#include "policy/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DAY_SECONDS = 24 * 3600, LIFE_SECONDS = 7 * DAY_SECONDS };

/* In octaves. Further off than `near`, the caches and the threads may give quite another rate. */
static const double alike = 0.25;
static const double near = 1;
/* The same call varies by less than this from run to run. */
static const double noise = 1.3;

be_past_call be_past_call_of(const be_call *call, int threads)
{
    be_past_call past = {be_routine_name(call->routine, call->type), .threads = threads};
    _Static_assert(BE_OPTION_COUNT < sizeof past.options, "every letter fits");
    for (int i = 0, count = 0; i < BE_OPTION_COUNT; i++)
        if (call->letters[i])
            past.options[count++] = call->letters[i];
    be_call_volume(call, past.sizes);
    return past;
}

double be_past_work(const be_past_call *call)
{
    return (double)call->sizes[0] * (double)call->sizes[1] * (double)call->sizes[2];
}

/* By the size that differs most. */
static double octaves_between(const be_past_call *one, const be_past_call *other)
{
    if (one->threads != other->threads || strcmp(one->routine.text, other->routine.text) != 0 ||
        strcmp(one->options, other->options) != 0)
        return INFINITY;
    double most = 0;
    for (int i = 0; i < 3; i++)
        most = fmax(most, fabs(log2((double)one->sizes[i] / (double)other->sizes[i])));
    return most;
}

/* -1 if there is none within `octaves`. */
static int find_nearest(const be_history *history, const be_past_call *call, double octaves)
{
    int nearest = -1;
    for (int i = 0; i < history->count; i++) {
        const double distance = octaves_between(&history->calls[i], call);
        if (distance < octaves) {
            octaves = distance;
            nearest = i;
        }
    }
    return nearest;
}

static double scale(const be_past_call *known, const be_past_call *call)
{
    return known->seconds * be_past_work(call) / be_past_work(known);
}

double be_recall_seconds(const be_history *history, const be_past_call *call)
{
    const int nearest = find_nearest(history, call, near);
    return nearest < 0 ? 0 : scale(&history->calls[nearest], call);
}

/* Of those from one run, the shortest. */
static int find_oldest(const be_history *history)
{
    const be_past_call *oldest = history->calls;
    for (const be_past_call *call = oldest; call < history->calls + history->count; call++)
        if (call->date < oldest->date ||
            (call->date == oldest->date && call->seconds < oldest->seconds))
            oldest = call;
    return (int)(oldest - history->calls);
}

bool be_history_add(be_history *history, const be_past_call *call)
{
    int place = find_nearest(history, call, alike);
    if (place < 0) {
        place = history->count < BE_HISTORY_LENGTH ? history->count++ : find_oldest(history);
    } else {
        const be_past_call *known = &history->calls[place];
        if (fabs(log(call->seconds / scale(known, call))) < log(noise) &&
            llabs(call->date - known->date) < DAY_SECONDS)
            return false;
    }
    history->calls[place] = *call;
    return true;
}

void be_history_expire(be_history *history, int64_t today)
{
    int kept = 0;
    for (int i = 0; i < history->count; i++)
        if (llabs(today - history->calls[i].date) < LIFE_SECONDS)
            history->calls[kept++] = history->calls[i];
    history->count = kept;
}
