#ifndef BE_TRACE_TIMELINE_H
#define BE_TRACE_TIMELINE_H

#include "trace/summary.h"

/* Fills the summary's parts, gaps, unused seconds and allocations. The records are valid, inside
 * the run, and sorted by their start. False if memory ran out. */
bool be_walk_timeline(const be_trace *trace, be_summary *summary);

#endif
