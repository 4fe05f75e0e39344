#include "device/stream_clock.h"
#include "matrix/errors.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>

struct be_timer {
    be_clock clock;
    be_lap lap;
    enum { IDLE, RUNNING, STOPPED } state;
};

double be_host_seconds(void)
{
    return be_now_seconds();
}

static be_status create(be_timer **timer, be_clock clock)
{
    *timer = calloc(1, sizeof **timer);
    if (!*timer)
        return BE_FAIL(be_thread_error(), BE_ERROR_MEMORY, "out of host memory");
    (*timer)->clock = clock;
    const be_status status = be_lap_prepare(&(*timer)->lap, clock, be_thread_error());
    if (status != BE_OK) {
        be_timer_destroy(*timer);
        *timer = NULL;
    }
    return status;
}

be_status be_timer_create_host(be_timer **timer)
{
    BE_REQUIRE_POINTER(timer);
    BE_RETURN(create(timer, (be_clock){0}));
}

be_status be_timer_create_stream(be_timer **timer, be_stream stream)
{
    BE_REQUIRE_POINTER(timer);
    BE_RETURN(create(timer, be_clock_of_stream(stream)));
}

be_status be_timer_start(be_timer *timer)
{
    BE_REQUIRE_POINTER(timer);
    const be_status status = be_lap_start(&timer->lap, timer->clock, be_thread_error());
    timer->state = status == BE_OK ? RUNNING : IDLE;
    BE_RETURN(status);
}

be_status be_timer_stop(be_timer *timer)
{
    BE_REQUIRE_POINTER(timer);
    if (timer->state != RUNNING)
        BE_REFUSE("the timer is not running; call be_timer_start first");
    const be_status status = be_lap_stop(&timer->lap, be_thread_error());
    if (status == BE_OK)
        timer->state = STOPPED;
    BE_RETURN(status);
}

be_status be_timer_seconds(be_timer *timer, double *seconds)
{
    BE_REQUIRE_POINTER(seconds);
    *seconds = NAN;
    BE_REQUIRE_POINTER(timer);
    if (timer->state != STOPPED)
        BE_REFUSE("the timer has no interval yet; call be_timer_%s first",
                  timer->state == RUNNING ? "stop" : "start");
    BE_RETURN(be_lap_seconds(&timer->lap, true, seconds, be_thread_error()));
}

void be_timer_destroy(be_timer *timer)
{
    if (timer)
        be_lap_release(&timer->lap);
    free(timer);
}
