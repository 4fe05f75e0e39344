#include "policy/saving.h"

#include "base/numbers.h"

#include <math.h>
#include <stdbool.h>

/* Shortens one size to a multiple of `step`, as far as the wanted share allows. The time is taken
 * to grow in proportion to that size plus `offset`. */
static void cut(be_slice *slice, int64_t *size, double wanted_share, int64_t step, int64_t offset)
{
    const int64_t whole = *size;
    const double fraction = fmin(wanted_share / slice->share, 1);
    *size = be_min(be_round_up((int64_t)(fraction * (double)whole) + 1, step), whole);
    slice->share *= (double)(*size + offset) / (double)(whole + offset);
}

/* A BLAS packs the whole of the other operand for each slice. On 16 threads that takes as long as
 * multiplying by 50 to 100 columns, so a slice of 256 would overstate the call by a third. It goes
 * through k in panels of a few hundred, each of which takes the same time. */
be_slice be_slice_of(const be_gemm_args *product, double seconds)
{
    const double share = BE_SLICE_SECONDS / seconds;
    const int64_t packing_columns = 64;
    be_slice slice = {product->m, product->n, product->k, 1};
    const bool is_wide = slice.n >= slice.m;
    cut(&slice, is_wide ? &slice.n : &slice.m, share, 256, packing_columns);
    cut(&slice, &slice.k, share, 1024, 0);
    cut(&slice, is_wide ? &slice.m : &slice.n, share, 1024, packing_columns);
    return slice;
}

void be_baseline_add_part(be_baseline *baseline, double work, double seconds)
{
    if (baseline->best_part == 0 || seconds < baseline->best_part * work)
        baseline->best_part = (float)(seconds / work);
}

double be_baseline_seconds(const be_baseline *baseline, double work)
{
    const double whole = baseline->whole.count > 0 ? be_recent_median(&baseline->whole) : 0;
    /* One call alone may have faulted its result in, and woken the threads. */
    const bool yields = baseline->whole.count <= 1 && baseline->best_part > 0 &&
                        (whole == 0 || baseline->best_part < whole);
    return work * (yields ? baseline->best_part : whole);
}

be_saving be_saving_of(const be_baseline *baseline, be_unmeasured *earlier, double work,
                       double seconds, double expected_seconds)
{
    earlier->work += work;
    earlier->seconds += seconds;
    const double blas_seconds = be_baseline_seconds(baseline, earlier->work);
    if (blas_seconds == 0) {
        earlier->predicted_saving += expected_seconds - seconds;
        return (be_saving){.predicted = expected_seconds - seconds};
    }
    const be_saving saving = {blas_seconds - earlier->seconds, -earlier->predicted_saving};
    *earlier = (be_unmeasured){0};
    return saving;
}
