#ifndef BE_RUNTIME_LIBRARY_STREAMS_H
#define BE_RUNTIME_LIBRARY_STREAMS_H

#include "timing/lap.h"

#include <breakeven/timer.h>

/* The clock of a CUDA stream. In a build without CUDA, starting it gives BE_ERROR_UNAVAILABLE. */
be_clock be_clock_of_stream(be_stream stream);

#endif
