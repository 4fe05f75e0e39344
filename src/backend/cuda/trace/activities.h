/* Has CUPTI record what the GPU does, and turns its records into ours. */
#ifndef BE_BACKEND_CUDA_TRACE_ACTIVITIES_H
#define BE_BACKEND_CUDA_TRACE_ACTIVITIES_H

#include "backend/cuda/trace/library.h"
#include "trace/journal.h"

/* Comes once, after CUPTI has been given its buffer callbacks. */
be_status be_activities_enable(be_error *error);

/* Not thread-safe. */
void be_activities_file(be_journal *journal, const CUpti_Activity *activity);

#endif
