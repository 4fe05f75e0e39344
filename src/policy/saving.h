/* What a call has saved, against the program's own BLAS. */
#ifndef BE_POLICY_SAVING_H
#define BE_POLICY_SAVING_H

#include "policy/recent.h"
#include "routines/gemm_args.h"

/* Seconds that the program's BLAS would have taken, less those that were taken. They count as
 * measured only if that BLAS was timed on such a call in this run. */
typedef struct {
    double measured, predicted;
} be_saving;

static inline be_saving be_add_savings(be_saving sum, double times, be_saving other)
{
    return (be_saving){sum.measured + times * other.measured,
                       sum.predicted + times * other.predicted};
}

/* How long the BLAS has taken, in this run, for a unit of work of one kind of call. Starts as all
 * zeros. */
typedef struct {
    be_recent whole; /* of calls that had the CPU to themselves */
    float best_part; /* of slices of a call, or of calls beside the GPU's start; or 0 */
    float slice_credit_seconds;
    int slices;
} be_baseline;

enum { BE_MOST_SLICES = 3 };

/* A corner of a product, which the BLAS multiplies in place of the whole. */
typedef struct {
    int64_t m, n, k;
    double share; /* of the whole product's time */
} be_slice;

#define BE_SLICE_SECONDS 0.01

/* One that takes about BE_SLICE_SECONDS, if the whole product takes `seconds`. */
be_slice be_slice_of(const be_gemm_args *product, double seconds);

void be_baseline_add_part(be_baseline *baseline, double work, double seconds);

/* 0 if the BLAS has not been timed. */
double be_baseline_seconds(const be_baseline *baseline, double work);

/* The calls of one kind on one route whose savings are still predictions. Starts as all zeros. */
typedef struct {
    double work, seconds, predicted_saving;
} be_unmeasured;

/* For a call that took `seconds` on another route, where the BLAS was expected to take
 * `expected_seconds`. The first one after the BLAS has been timed also takes back what was
 * predicted for the earlier ones, and gives what they saved by that measure. */
be_saving be_saving_of(const be_baseline *baseline, be_unmeasured *earlier, double work,
                       double seconds, double expected_seconds);

#endif
