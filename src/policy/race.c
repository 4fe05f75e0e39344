#include "policy/race.h"

#include "base/numbers.h"

#include <math.h>

/* A kind of call that comes only a few times is not worth a race. A turn lasts several calls, so
 * that each side runs with its code in the cache and its branches learnt. */
enum { OPENING_CALLS = 8, TURN_CALLS = 8, LAST_CALL = 72, CLEAR_RUNS = 4, MOST_SLOW_SAMPLES = 3 };
enum { EARLY_REHEARSALS = 3 };

/* Below this, a call timed alone says more about the caches than about the route. */
static const double tiny_seconds = 1e-6;

double be_race_speed_up(const be_race *race)
{
    if (!race->runs[BE_ROUTE_CPU] || !race->runs[BE_ROUTE_SMALL])
        return 0;
    const double refused = race->refusals / (double)(race->refusals + race->runs[BE_ROUTE_SMALL]);
    return race->best[BE_ROUTE_CPU] /
           (race->best[BE_ROUTE_SMALL] + refused * race->best[BE_ROUTE_CPU]);
}

be_route be_race_route(const be_race *race, be_route expected)
{
    if (race->settled)
        return be_race_speed_up(race) > 1 ? BE_ROUTE_SMALL : BE_ROUTE_CPU;
    if (race->calls < OPENING_CALLS || (race->calls - OPENING_CALLS) / TURN_CALLS % 2 == 1)
        return expected;
    return expected == BE_ROUTE_CPU ? BE_ROUTE_SMALL : BE_ROUTE_CPU;
}

static void watch_winner(be_race *race, bool is_slow)
{
    race->slow_samples = is_slow ? race->slow_samples + 1 : 0;
    if (race->slow_samples == MOST_SLOW_SAMPLES)
        *race = (be_race){0};
}

void be_race_record_refusal(be_race *race)
{
    if (race->settled) {
        watch_winner(race, true);
        return;
    }
    race->refusals++;
    race->settled = ++race->calls >= LAST_CALL;
}

void be_race_record(be_race *race, be_route route, double seconds, double flops)
{
    const double cost = seconds / flops;
    if (race->settled) {
        const double rival = race->best[route == BE_ROUTE_CPU ? BE_ROUTE_SMALL : BE_ROUTE_CPU];
        race->samples++;
        watch_winner(race, seconds > tiny_seconds && rival > 0 && cost > 1.2 * rival);
        return;
    }
    if (!race->runs[route] || cost < race->best[route])
        race->best[route] = (float)cost;
    race->runs[route]++;
    race->calls++;
    const double speed_up = be_race_speed_up(race);
    const bool clear = race->runs[BE_ROUTE_CPU] >= CLEAR_RUNS &&
                       race->runs[BE_ROUTE_SMALL] >= CLEAR_RUNS && (speed_up > 3 || speed_up < 0.3);
    race->settled = clear || race->calls >= LAST_CALL;
}

static bool is_tiny(const be_race *race, double work)
{
    return fminf(race->best[BE_ROUTE_CPU], race->best[BE_ROUTE_SMALL]) * work < tiny_seconds;
}

/* The first few samples of a settled race are each followed by one, and then one in 64. */
int be_race_rehearsal_calls(const be_race *race, double work)
{
    const float *best = race->best;
    if (!race->settled || !is_tiny(race, work) ||
        (race->rehearsals >= EARLY_REHEARSALS && race->samples % 64 != 0))
        return 0;
    const double slower = fmaxf(best[BE_ROUTE_CPU], best[BE_ROUTE_SMALL]) * work;
    return (int)be_clamp((int64_t)(2 * tiny_seconds / slower), 2, 32);
}

void be_race_record_rehearsal(be_race *race, double saved_seconds)
{
    if (race->rehearsals < EARLY_REHEARSALS)
        race->rehearsals++;
    race->saved_seconds += ((float)saved_seconds - race->saved_seconds) / (float)race->rehearsals;
}

be_saving be_race_saving(const be_race *race, be_route route, double work, double seconds,
                         double speed_up)
{
    if (race->rehearsals > 0)
        return (be_saving){.measured = race->saved_seconds};
    if (route != BE_ROUTE_SMALL)
        return (be_saving){0};
    if (be_race_speed_up(race) == 0)
        return (be_saving){.predicted = seconds * (speed_up - 1)};
    const double saved = (race->best[BE_ROUTE_CPU] - race->best[BE_ROUTE_SMALL]) * work;
    return is_tiny(race, work) ? (be_saving){.predicted = saved} : (be_saving){.measured = saved};
}
