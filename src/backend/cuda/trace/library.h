/* CUPTI, loaded by hand: a program such as PyTorch brings its own, perhaps of another release, and
 * two of them cannot share a process. */
#ifndef BE_BACKEND_CUDA_TRACE_LIBRARY_H
#define BE_BACKEND_CUDA_TRACE_LIBRARY_H

#include "base/error.h"

#include <cupti.h>

#define BE_CUPTI_FUNCTIONS(X)                                                                      \
    X(cuptiGetVersion)                                                                             \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetTimestamp)                                                                           \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiSubscribe)                                                                              \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityFlushAll)

typedef struct {
#define BE_CUPTI_MEMBER(name) __typeof__(name) *(name);
    BE_CUPTI_FUNCTIONS(BE_CUPTI_MEMBER)
} be_cupti_functions;

extern be_cupti_functions be_cupti;

/* Fills be_cupti, and refuses a release whose records we cannot read. */
be_status be_cupti_load(be_error *error);

/* Turns a failure of `step` into a message. */
be_status be_cupti_check(CUptiResult result, const char *step, be_error *error);

#endif
