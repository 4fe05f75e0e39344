/* What a prediction means for someone who is deciding whether to use a GPU. Each call here is a
 * typical one (routines/typical.h). */
#ifndef BE_POLICY_ADVICE_H
#define BE_POLICY_ADVICE_H

#include "policy/predict.h"

/* The threads that the profile was measured with, and no GPU if it has none. */
be_resources be_measured_resources(const be_profile *profile);

/* The smallest call with this one's proportions from which on the GPU beats every route on the
 * host. Its n is 0 if there is none with up to BE_LARGEST_SIDE^2 elements in a matrix. */
enum { BE_LARGEST_SIDE = 65536 };
be_call be_break_even(const be_profile *profile, const be_call *call, const be_resources *resources,
                      bool resident);

typedef enum {
    BE_LIMIT_LATENCY,    /* too small: fixed costs take most of the time */
    BE_LIMIT_COPIES,     /* too little work for each byte that crosses the link */
    BE_LIMIT_UNDERFILL,  /* too small or too thin to keep the GPU busy */
    BE_LIMIT_CUT_FP64,   /* the GPU is far slower in double than in float */
    BE_LIMIT_ARITHMETIC, /* the GPU works near its best rate */
    BE_LIMIT_MEMORY,     /* the matrices do not fit on the GPU */
    BE_LIMIT_SIZE,       /* the problem is larger than the vendor's routine allows */
    BE_LIMIT_COUNT
} be_limit;

typedef struct {
    be_call call;
    int64_t calls;
    bool resident; /* whether the matrices go up once, and stay there for all the calls */
    be_resources resources;
} be_question;

/* Times are for all the calls, with the GPU already started. A count that is never reached is
 * infinite. */
typedef struct {
    double seconds[BE_ROUTE_COUNT];
    double upload_seconds, compute_seconds, download_seconds;
    double latency_seconds; /* of one call's launches */
    double gpu_share;       /* on the hybrid route */
    be_route fastest;
    /* The fastest, unless that needs the GPU and saves too little for `run` to use one. */
    be_route route;
    be_limit limit; /* of the GPU */
    be_call break_even;
    double reuses;         /* calls on resident data after which its copies have paid off */
    double calls_to_start; /* calls after which the GPU's start has paid off */
} be_advice;

be_advice be_advise(const be_profile *profile, const be_question *question);

/* The same question in single precision. */
be_question be_in_float(const be_question *question);

/* The GPU's best rate in float over its best in double. */
double be_fp64_ratio(const be_gpu_profile *gpu);

#endif
