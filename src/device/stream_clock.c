#include "device/stream_clock.h"

#ifdef BE_HAVE_CUDA

#include "backend/cuda/events.h"

static const be_events events = {.locate = be_cuda_locate_stream,
                                 .create = be_cuda_create_event,
                                 .record = be_cuda_record_event,
                                 .elapsed = be_cuda_elapsed,
                                 .destroy = be_cuda_destroy_event};

#else

static be_status refuse(void *stream, void **context, be_error *error)
{
    (void)stream;
    (void)context;
    return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                   "breakeven was built without CUDA; install the toolkit, and build it again");
}

static const be_events events = {.locate = refuse};

#endif

be_clock be_clock_of_stream(be_stream stream)
{
    return (be_clock){.events = &events, .stream = stream};
}
