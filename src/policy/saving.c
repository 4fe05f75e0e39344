#include "policy/saving.h"

#include <stdbool.h>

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
