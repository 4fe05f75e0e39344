/* A call of a served routine, made from nothing but its name and its sizes. */
#ifndef BE_ROUTINES_TYPICAL_H
#define BE_ROUTINES_TYPICAL_H

#include "routines/call.h"

/* A routine's sizes, under netlib's names and in its order. */
typedef struct {
    int count;
    const char *names[3];
    int64_t values[3];
} be_named_sizes;

be_named_sizes be_named_sizes_of(const be_call *call);

/* With the commonest options: left, lower, not transposed, alpha = 1, beta = 0, and all
 * eigenvectors or the thin SVD's vectors. The call has no sizes yet, and never has elements. */
void be_begin_typical_call(be_call *call, be_routine routine, be_type type);

/* The same. False if no routine that is served has that name, in any letter case. */
bool be_begin_named_call(const char *name, be_call *call);

/* False if the routine has no vectors to leave out. */
bool be_leave_out_vectors(be_call *call);

/* Gives such a call its sizes, in netlib's order, and describes it. False if netlib's routine would
 * refuse them. */
bool be_resize_call(be_call *call, const int64_t *values);

#endif
