/* Under `run --profile`, each of a program's dispatchers has a twin, whose GPU is that profile's
 * and exists only in the model. The twin chooses a route for every large call, by the same learner
 * and the same rules of reuse as a real dispatcher, but makes no call. On the host it takes the
 * time that the real call took, and on the GPU the predicted time. */
#ifndef BE_DISPATCH_TWIN_H
#define BE_DISPATCH_TWIN_H

#include "dispatch/decision.h"

/* NULL if no prediction is asked for, or if memory is short. Release it with free. */
be_dispatcher *be_create_twin(const be_dispatcher *original);

/* What be_shared_gpu_state and be_shared_gpu_await are for a real GPU. The second does not wait,
 * but counts the time. */
be_gpu_state be_twin_gpu_state(void);
void be_twin_await_gpu(double seconds);

/* Does what be_run_large_call does, and enters what the twin would have done in its place. */
void be_run_large_call_with_twin(be_decision *decision);

#endif
