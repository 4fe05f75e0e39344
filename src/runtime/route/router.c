#include "runtime/route/router.h"

#include <stdlib.h>
#include <string.h>

/* Finest where a BLAS changes from one method to the next. No band crosses a power of two, so all
 * the calls of a cell have one size class. */
static const int band_starts[BE_BAND_COUNT + 1] = {
    0,   1,    2,    4,    8,    16,    24,
    32,  48,   64,   96,   128,  192,   256,
    512, 1024, 2048, 4096, 8192, 16384, BE_TABLE_SIZE_LIMIT};

_Thread_local uintptr_t be_forwarded __attribute__((tls_model("initial-exec")));

be_router *be_router_create(const be_blas_info *blas)
{
    be_router *router = calloc(1, sizeof *router);
    if (!router)
        return NULL;
    for (int band = 1; band < BE_BAND_COUNT; band++)
        memset(router->bands + band_starts[band], band,
               (size_t)(band_starts[band + 1] - band_starts[band]));
    router->blas = *blas;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        router->kernels[type] = be_small_kernel(be_best_simd(), type);
    be_load_profile(blas->identity, &router->profile);
    return router;
}

int64_t be_middle_of_band(const be_router *router, int64_t size)
{
    const int band = router->bands[size];
    return (band_starts[band] + band_starts[band + 1]) / 2;
}
