/* One interval, on the host's clock or between two events in a device's stream. */
#ifndef BE_TIMING_LAP_H
#define BE_TIMING_LAP_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A device's events. Each belongs to a context, and serves only that context's streams. */
typedef struct {
    be_status (*locate)(void *stream, void **context, be_error *error);
    be_status (*create)(void *context, void **event, be_error *error);
    be_status (*record)(void *context, void *event, void *stream, be_error *error);
    /* Without `wait`, gives NaN if the stream has not yet reached `stop`. */
    be_status (*elapsed)(void *context, void *start, void *stop, bool wait, double *seconds,
                         be_error *error);
    void (*destroy)(void *context, void *event);
} be_events;

/* The host's clock if `events` is NULL. */
typedef struct {
    const be_events *events;
    void *stream;
} be_clock;

/* Starts out zeroed, and keeps its events from one use to the next. */
typedef struct {
    be_clock clock;
    int64_t start_nanoseconds, stop_nanoseconds;
    const be_events *owner;
    void *context, *start, *stop;
} be_lap;

/* Gets the events that `clock` needs. Starting does so too. */
be_status be_lap_prepare(be_lap *lap, be_clock clock, be_error *error);
be_status be_lap_start(be_lap *lap, be_clock clock, be_error *error);
be_status be_lap_stop(be_lap *lap, be_error *error);

/* The time of a lap that has been stopped. Without `wait`, an unfinished lap gives NaN. */
be_status be_lap_seconds(const be_lap *lap, bool wait, double *seconds, be_error *error);

void be_lap_release(be_lap *lap);

#endif
