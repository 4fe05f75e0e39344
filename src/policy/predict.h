/* From a profile and a call to a time on each route. No element is read, and the sizes must be
 * positive. */
#ifndef BE_POLICY_PREDICT_H
#define BE_POLICY_PREDICT_H

#include "policy/plan.h"
#include "policy/profile.h"
#include "policy/split.h"
#include "routines/family.h"

typedef enum {
    BE_ROUTE_CPU,
    BE_ROUTE_SMALL,
    BE_ROUTE_GPU,
    BE_ROUTE_HYBRID,
    BE_ROUTE_SUBSTITUTE, /* another driver of the program's LAPACK */
    BE_ROUTE_COUNT
} be_route;

/* "cpu", "small", "gpu", "hybrid" and "substitute". */
extern const char *const be_route_names[BE_ROUTE_COUNT];

static inline bool be_uses_gpu(be_route route)
{
    return route == BE_ROUTE_GPU || route == BE_ROUTE_HYBRID;
}

enum { BE_PINNED_A = 1, BE_PINNED_B = 2, BE_PINNED_C = 4, BE_ALL_PINNED = 7 };

/* What a call may use. */
typedef struct {
    int blas_threads;
    int staging_threads;  /* 0 leaves the GPU out */
    int64_t device_bytes; /* 0 for the default share of the GPU */
    unsigned pinned;      /* the matrices that cross the link without staging */
    be_precision precision;
    /* With a bit for each operand: inputs that have a mirror on the GPU, and results that get one.
     */
    unsigned resident, kept;
    unsigned renewable; /* of the inputs: those that keep their mirror even if it proves stale */
} be_resources;

/* Unless told otherwise, we leave half of the GPU to the program and to its neighbours. */
int64_t be_device_budget(int64_t wanted_bytes, int64_t gpu_bytes);

/* The GPU route's plan on a GPU like this one. False if nothing fits. */
bool be_plan_offload(const be_gpu_profile *gpu, const be_gemm_args *call,
                     const be_resources *resources, be_plan *plan);

/* The GPU route's parts overlap, so they add up to more than its time. */
typedef struct {
    /* Infinite on the GPU if nothing fits, and on the hybrid route also if it has no chance. */
    double seconds[BE_ROUTE_COUNT];
    double upload_seconds, compute_seconds, download_seconds;
    double upload_bytes, download_bytes;
    /* For the hybrid route: the time in which the host must feed the GPU or collect from it, and
     * the time in which it is free for other work. */
    double attended_seconds, unattended_seconds;
    be_split split;
    double queued_seconds; /* on operands that are on the GPU already; from be_predict alone */
} be_prediction;

/* The call must be described. */
be_prediction be_predict(const be_profile *profile, const be_call *call,
                         const be_resources *resources);

/* Enters a timed call in blas->routines. The products' curves must be final. False if the routine
 * does no work with such sizes. */
bool be_note_routine_time(be_blas_profile *blas, be_routine routine, be_type type,
                          const int64_t sizes[3], double seconds);

/* The family's cost, as it is on this GPU. Its gpu_seconds is infinite for a call that is larger
 * than the vendor's routine allows. */
be_cost be_gpu_cost(const be_gpu_profile *gpu, const be_call *call);

/* The call's time on operands that are on the GPU already. */
double be_compute_seconds(const be_gpu_profile *gpu, const be_call *call);

double be_start_seconds(const be_gpu_profile *gpu);

/* What a routine's first call on the GPU costs a process: to load its kernels and, unless the
 * process has joined the worker, to do so. */
double be_first_use_seconds(const be_gpu_profile *gpu, be_routine routine, bool has_joined);

/* The part of be_predict for one product, which also has the small kernels, the pipeline and the
 * hybrid route. */
be_prediction be_predict_gemm(const be_profile *profile, const be_gemm_args *call,
                              const be_resources *resources);

/* The best split, also where it has no chance. Its time is infinite if nothing fits. */
be_split be_predict_split(const be_profile *profile, const be_gemm_args *call,
                          const be_resources *resources);

/* Fills in the GPU route alone. Does nothing if that is left out, or if nothing fits. */
void be_predict_gpu(const be_gpu_profile *gpu, const be_gemm_args *call,
                    const be_resources *resources, be_prediction *prediction);

double be_blas_seconds(const be_blas_profile *blas, const be_gemm_args *call, int threads);

/* The time of a product on whatever `curves` were measured on. */
double be_product_seconds(const be_gemm_curves *curves, be_type type, double m, double n, double k);

double be_staged_seconds(const be_gpu_profile *gpu, be_direction direction, double bytes,
                         int threads);

/* The time of a pinned or a staged copy. It is 0 for no bytes. */
double be_link_seconds(const be_gpu_profile *gpu, bool is_pinned, be_direction direction,
                       double bytes, int threads);

/* Another route must beat the program's own BLAS by 3%, since a tie is not worth a change in
 * rounding. The hybrid route must beat all others by 5%, since it occupies both sides. */
be_route be_fastest_route(const double seconds[BE_ROUTE_COUNT]);

/* The same, among the routes that need no GPU. */
be_route be_fastest_on_host(const double seconds[BE_ROUTE_COUNT]);

#endif
