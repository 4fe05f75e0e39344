/* Carries what the learner has seen of a program's BLAS from one run to the next, through the
 * stored history. A failure costs only that. */
#ifndef BE_DISPATCH_REMEMBER_H
#define BE_DISPATCH_REMEMBER_H

#include "dispatch/dispatcher.h"

/* For a shared dispatcher that is not yet in use. Gives its learner the stored history. */
void be_begin_remembering(be_dispatcher *dispatcher);

/* For one that is about to go. Stores what it has learnt. */
void be_end_remembering(be_dispatcher *dispatcher);

/* The same for all of them, at exit. Other threads may still be calling. */
void be_remember_all(void);

#endif
