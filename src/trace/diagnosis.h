/* Names what holds a program back. Pure: it reads no clock, file or environment. */
#ifndef BE_TRACE_DIAGNOSIS_H
#define BE_TRACE_DIAGNOSIS_H

#include "trace/summary.h"

enum { BE_MOST_FINDINGS = 8, BE_MOST_NOTES = 6 };

typedef struct {
    const char *cause; /* a key that never changes */
    double seconds;    /* lost to it; for "healthy", spent well */
    bool once;         /* paid once in a run, however long the work is */
    char text[512];
    const char *remedy;
} be_finding;

typedef struct {
    be_finding findings[BE_MOST_FINDINGS]; /* ranked, and at least one */
    int finding_count;
    be_error notes[BE_MOST_NOTES]; /* what the trace is missing */
    int note_count;
} be_diagnosis;

/* `obstacle` says why this machine cannot trace at all, or is NULL. */
be_diagnosis be_diagnose(const be_trace *trace, const be_summary *summary, const char *obstacle);

#endif
