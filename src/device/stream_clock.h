#ifndef BE_DEVICE_STREAM_CLOCK_H
#define BE_DEVICE_STREAM_CLOCK_H

#include "backend/backend.h"
#include "timing/lap.h"

#include <breakeven/timer.h>

/* The clock of a CUDA stream. In a build without CUDA, starting it gives BE_ERROR_UNAVAILABLE. */
be_clock be_clock_of_stream(be_stream stream);

/* That of a device's compute queue, or the host's if that is no stream. */
static inline be_clock be_clock_of_queue(const be_backend *backend, be_device *device)
{
    void *stream = backend->compute_stream(device);
    return stream ? be_clock_of_stream(stream) : (be_clock){0};
}

#endif
