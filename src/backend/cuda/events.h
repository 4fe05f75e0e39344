/* CUDA events in the caller's own streams and contexts. The driver is loaded on first need. These
 * have the shape of the timing layer's be_events. */
#ifndef BE_BACKEND_CUDA_EVENTS_H
#define BE_BACKEND_CUDA_EVENTS_H

#include "base/error.h"

#include <stdbool.h>

/* Comes before the others. */
be_status be_cuda_locate_stream(void *stream, void **context, be_error *error);

be_status be_cuda_create_event(void *context, void **event, be_error *error);
be_status be_cuda_record_event(void *context, void *event, void *stream, be_error *error);
be_status be_cuda_elapsed(void *context, void *start, void *stop, bool wait, double *seconds,
                          be_error *error);
void be_cuda_destroy_event(void *context, void *event);

#endif
