/* The kernels that do little with each element. */
#include "routines/family.h"

#include <math.h>

static be_cost streaming_cost(const be_call *call)
{
    (void)call;
    return (be_cost){0};
}

/* The GPU compares each value with all the others, and has room for about 16,000 at a time. */
static be_cost sort_cost(const be_call *call)
{
    const double comparison_seconds = 5e-9;
    const double m = (double)call->m;
    return (be_cost){.cpu_seconds = m * log2(m + 1) * comparison_seconds,
                     .gpu_seconds =
                         call->m > BE_LONGEST_GPU_SORT
                             ? INFINITY
                             : m * comparison_seconds * fmax(1 / (double)call->batch, m / 16000)};
}

const be_family be_streaming_family = {.cost = streaming_cost};
const be_family be_sort_family = {.cost = sort_cost};
