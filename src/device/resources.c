#include "device/resources.h"

#include "base/numbers.h"
#include "base/threads.h"
#include "device/gpu.h"

#include <stdlib.h>

static int threads_by_default(void)
{
    static atomic_int known;
    if (known == 0) {
        const char *limit = secure_getenv("OMP_NUM_THREADS");
        const long threads = limit ? strtol(limit, NULL, 10) : 0;
        known = (int)(threads > 0 ? be_min(threads, be_usable_cores()) : be_usable_cores());
    }
    return known;
}

be_resources be_resources_now(const be_blas_info *blas, int64_t staging_threads,
                              int64_t device_bytes)
{
    /* BLIS says -1 when nobody has told it to use threads, and with no BLAS at all the small
     * kernels work alone. Neither is a limit on our threads. */
    const bool exists = blas->identity[0];
    const int said = blas->get_threads ? blas->get_threads() : exists ? threads_by_default() : 0;
    const int threads = said > 0 ? said : threads_by_default();
    return (be_resources){.blas_threads = (int)be_max(1, said),
                          .staging_threads =
                              staging_threads ? (int)staging_threads : be_staging_threads(threads),
                          .device_bytes = device_bytes};
}
