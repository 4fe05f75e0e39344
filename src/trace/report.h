#ifndef BE_TRACE_REPORT_H
#define BE_TRACE_REPORT_H

#include "base/json.h"
#include "trace/diagnosis.h"

/* The JSON that docs/trace.md describes. The caller owns it. NULL if memory ran out. */
json_t *be_trace_report(char *const *command, int exit_status, const be_trace *trace,
                        const be_summary *summary, const be_diagnosis *diagnosis);

#endif
