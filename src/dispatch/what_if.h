/* What if this machine had another GPU? `run --profile` puts that GPU's profile into memory that
 * all of the program's processes share, and their twins (twin.h) add up there what it would change.
 */
#ifndef BE_DISPATCH_WHAT_IF_H
#define BE_DISPATCH_WHAT_IF_H

#include "account/account.h"
#include "policy/profile.h"

typedef struct be_what_if be_what_if;

/* For `run`, just before it starts the program. */
be_status be_what_if_publish(const be_gpu_profile *gpu, be_what_if **what_if, be_error *error);

/* Gives an account that is otherwise complete its prediction. */
void be_what_if_close(const be_what_if *what_if, be_account *account);

/* The one that this process takes part in, or NULL. Thread-safe, like all that follows. */
be_what_if *be_this_what_if(void);

const be_gpu_profile *be_what_if_gpu(const be_what_if *what_if);

/* How much longer the GPU's start would last, which begins with the program's. */
double be_what_if_start_left(const be_what_if *what_if);

/* A call would have taken `saved_seconds` less. That may be negative. */
void be_what_if_enter(be_what_if *what_if, double saved_seconds, const be_moved_calls *moved);

#endif
