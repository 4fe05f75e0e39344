/* What an operation costs on either side. The profile gives the first estimates. The host's are
 * then corrected by observed times; work on the card is queued, and so is not timed. */
#ifndef BE_RUNTIME_LIBRARY_ESTIMATE_H
#define BE_RUNTIME_LIBRARY_ESTIMATE_H

#include "backend/kernels/call.h"
#include "model/precision.h"

/* `m` x `n` is the first block. */
typedef struct {
    int64_t m, n, k, batch;
    int64_t kind; /* stands for the kernel, its options, the type and the transposes */
} be_work_key;

typedef struct {
    be_work_key key;
    double flops, bytes;
    double card_seconds;    /* infinite if the card cannot do it */
    be_precision precision; /* on the card */
    /* Of one product that the host shares with the card. Its time is infinite for other work. */
    be_split split;
    /* On data in host memory. Only a product has more than BE_ROUTE_CPU, and BE_ROUTE_HYBRID only
     * while that is on offer. */
    double seconds[BE_ROUTE_COUNT];
    uint32_t trials[BE_ROUTE_COUNT];
    be_route best;
    uint32_t runs;
} be_estimate;

/* Fills in all but the key. `product` is NULL for any other kernel. */
void be_estimate_work(be_estimate *estimate, const be_profile *profile,
                      const be_resources *resources, be_allowance allowance, be_kernel kernel,
                      int options, be_type type, const be_gemm_call *product);

/* Puts the hybrid route on offer, or takes it off. What has been learnt of it is kept. */
void be_offer_sharing(be_estimate *estimate, bool is_offered);

/* The route to take now, which may be a trial, and whether to time it. */
be_route be_next_route(be_estimate *estimate, bool *is_timed);

/* Whether the trials are over. */
bool be_is_decided(const be_estimate *estimate);

void be_observe_route(be_estimate *estimate, be_route route, double seconds);

#endif
