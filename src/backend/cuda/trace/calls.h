/* Times the driver's calls that keep the GPU waiting. The runtime's calls come down to these. */
#ifndef BE_BACKEND_CUDA_TRACE_CALLS_H
#define BE_BACKEND_CUDA_TRACE_CALLS_H

#include "trace/journal.h"

/* CUPTI has one subscriber at a time. So this fails if another profiler is at work, and one that
 * comes later can tell that we are. */
be_status be_calls_watch(be_journal *journal, be_error *error);

/* Records a call that ends now. */
void be_calls_file(be_journal *journal, be_record_kind kind, int64_t start_nanoseconds);

#endif
