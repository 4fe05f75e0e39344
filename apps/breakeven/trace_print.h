#ifndef BE_APP_TRACE_PRINT_H
#define BE_APP_TRACE_PRINT_H

#include "launch.h"

#include "trace/diagnosis.h"

/* Writes the tables and the findings to standard error. */
void be_print_trace(const be_ending *ending, const be_trace *trace, const be_summary *summary,
                    const be_diagnosis *diagnosis);

#endif
