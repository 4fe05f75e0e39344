#include "timing/lap.h"

#include "timing/clock.h"

be_status be_lap_prepare(be_lap *lap, be_clock clock, be_error *error)
{
    const be_events *events = clock.events;
    if (!events)
        return BE_OK;
    void *context = NULL;
    be_status status = events->locate(clock.stream, &context, error);
    if (status != BE_OK || (lap->owner == events && lap->context == context))
        return status;
    be_lap_release(lap);
    *lap = (be_lap){.owner = events, .context = context};
    status = events->create(context, &lap->start, error);
    if (status == BE_OK)
        status = events->create(context, &lap->stop, error);
    if (status != BE_OK)
        be_lap_release(lap);
    return status;
}

be_status be_lap_start(be_lap *lap, be_clock clock, be_error *error)
{
    const be_status status = be_lap_prepare(lap, clock, error);
    if (status != BE_OK)
        return status;
    lap->clock = clock;
    if (clock.events)
        return clock.events->record(lap->context, lap->start, clock.stream, error);
    lap->start_nanoseconds = be_now_nanoseconds();
    return BE_OK;
}

be_status be_lap_stop(be_lap *lap, be_error *error)
{
    if (lap->clock.events)
        return lap->clock.events->record(lap->context, lap->stop, lap->clock.stream, error);
    lap->stop_nanoseconds = be_now_nanoseconds();
    return BE_OK;
}

be_status be_lap_seconds(const be_lap *lap, bool wait, double *seconds, be_error *error)
{
    if (lap->clock.events)
        return lap->clock.events->elapsed(lap->context, lap->start, lap->stop, wait, seconds,
                                          error);
    *seconds = (double)(lap->stop_nanoseconds - lap->start_nanoseconds) * 1e-9;
    return BE_OK;
}

void be_lap_release(be_lap *lap)
{
    if (lap->start)
        lap->owner->destroy(lap->context, lap->start);
    if (lap->stop)
        lap->owner->destroy(lap->context, lap->stop);
    *lap = (be_lap){0};
}
