/* What one BLAS's large calls have taken in earlier runs. It holds seconds, not ratios, and so
 * outlasts a new calibration or model. Starts as all zeros. Dates are in seconds since 1970. */
#ifndef BE_POLICY_HISTORY_H
#define BE_POLICY_HISTORY_H

#include "routines/call.h"

enum { BE_HISTORY_LENGTH = 256 };

typedef struct {
    be_name routine;
    char options[16]; /* its letters, like "NT" */
    int threads;
    int64_t sizes[3]; /* from be_call_volume */
    double seconds;
    int64_t date;
} be_past_call;

typedef struct {
    int count;
    be_past_call calls[BE_HISTORY_LENGTH];
} be_history;

/* With no time or date yet. */
be_past_call be_past_call_of(const be_call *call, int threads);

double be_past_work(const be_past_call *call);

/* Scaled from the nearest call with the same routine, options and threads. 0 if none is near. */
double be_recall_seconds(const be_history *history, const be_past_call *call);

/* The call takes the place of one of about its sizes, or else, if there is no room, of the oldest.
 * Returns false, and changes nothing, if it tells nothing new. */
bool be_history_add(be_history *history, const be_past_call *call);

/* A BLAS that is remembered as slow gets no call that could correct that, so old calls must go. */
void be_history_expire(be_history *history, int64_t today);

#endif
