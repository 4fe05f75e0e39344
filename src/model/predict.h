/* From a profile and a call to a time on each route. Only a call's type, sizes and transposes are
 * read, and the sizes must be positive. */
#ifndef BE_MODEL_PREDICT_H
#define BE_MODEL_PREDICT_H

#include "base/gemm.h"
#include "model/profile.h"

typedef enum { BE_ROUTE_CPU, BE_ROUTE_SMALL, BE_ROUTE_GPU, BE_ROUTE_COUNT } be_route;

/* "cpu", "small" and "gpu". */
extern const char *const be_route_names[BE_ROUTE_COUNT];

/* What a call may use. */
typedef struct {
    int blas_threads;
    int staging_threads;  /* 0 leaves the GPU out */
    int64_t device_bytes; /* 0 for the default share of the card */
} be_resources;

/* Unless told otherwise, we leave half of the card to the program and to its neighbours. */
int64_t be_device_budget(int64_t wanted_bytes, int64_t card_bytes);

/* The GPU route's parts overlap, so they add up to more than its time. */
typedef struct {
    double seconds[BE_ROUTE_COUNT]; /* infinite on the GPU, if nothing fits */
    double upload_seconds, compute_seconds, download_seconds;
    double upload_bytes, download_bytes;
} be_prediction;

be_prediction be_predict(const be_profile *profile, const be_gemm_call *call,
                         const be_resources *resources);

/* The time of a product on whatever `curves` were measured on. */
double be_product_seconds(const be_gemm_curves *curves, be_type type, double m, double n, double k);

double be_staged_seconds(const be_gpu_profile *gpu, be_direction direction, double bytes,
                         int threads);

/* Another route must beat the program's own BLAS by a little, since a tie is not worth a change in
 * rounding. */
be_route be_fastest_route(const double seconds[BE_ROUTE_COUNT]);

#endif
