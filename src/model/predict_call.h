/* The times of the routines other than GEMM. They are worked out from GEMM's curves, so nothing
 * more is calibrated, and the learner corrects them. */
#ifndef BE_MODEL_PREDICT_CALL_H
#define BE_MODEL_PREDICT_CALL_H

#include "base/routines.h"
#include "model/predict.h"

/* For a valid call that computes. Only BE_ROUTE_CPU and BE_ROUTE_GPU can be finite. */
be_prediction be_predict_call(const be_profile *profile, const be_call *call,
                              const be_resources *resources);

/* What its matrices take on the card, without any workspace. */
double be_call_card_bytes(const be_call *call);

#endif
