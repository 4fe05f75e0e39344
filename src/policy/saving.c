#include "policy/saving.h"

#include "base/numbers.h"

#include <math.h>
#include <stdbool.h>

static int64_t cut(int64_t size, double share, int64_t step)
{
    return be_min(be_round_up((int64_t)(fmin(share, 1) * (double)size) + 1, step), size);
}

/* A BLAS packs the whole of the other operand for each slice. On 16 threads that takes as long as
 * multiplying by 50 to 100 columns, so a slice of 256 would overstate the call by a third. It goes
 * through k in panels of a few hundred, each of which takes the same time. */
be_slice be_slice_of(const be_gemm_args *product, double seconds)
{
    const double wanted_share = BE_SLICE_SECONDS / seconds;
    const double packing_columns = 64;
    const bool by_columns = product->n >= product->m;
    const int64_t total = by_columns ? product->n : product->m;
    const int64_t width = cut(total, wanted_share, 256);
    const double share = ((double)width + packing_columns) / ((double)total + packing_columns);
    const int64_t depth = cut(product->k, wanted_share / share, 1024);
    return (be_slice){by_columns ? product->m : width, by_columns ? width : product->n, depth,
                      share * (double)depth / (double)product->k};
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
