#include "dispatch/dispatcher.h"

#include "dispatch/remember.h"
#include "dispatch/twin.h"
#include "policy/advice.h"
#include "store/store.h"
#include "timing/clock.h"

#include <stdlib.h>
#include <string.h>

/* Finest where a BLAS changes from one method to the next. No band crosses a power of two, so all
 * the calls of a cell have one size class. */
static const int band_starts[BE_BAND_COUNT + 1] = {
    0,   1,    2,    4,    8,    16,    24,
    32,  48,   64,   96,   128,  192,   256,
    512, 1024, 2048, 4096, 8192, 16384, BE_TABLE_SIZE_LIMIT};

static double time_the_clock(void)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < 16; i++) {
        const int64_t before = be_now_nanoseconds();
        least = be_min(least, be_now_nanoseconds() - before);
    }
    return (double)least * 1e-9;
}

be_dispatcher *be_dispatcher_create(const be_blas_info *blas, const be_settings *settings,
                                    bool is_shared)
{
    be_dispatcher *dispatcher = calloc(1, sizeof *dispatcher);
    if (!dispatcher)
        return NULL;
    for (int band = 1; band < BE_BAND_COUNT; band++)
        memset(dispatcher->bands + band_starts[band], band,
               (size_t)(band_starts[band + 1] - band_starts[band]));
    dispatcher->blas = *blas;
    dispatcher->settings = settings;
    dispatcher->is_shared = is_shared;
    dispatcher->clock_seconds = time_the_clock();
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        dispatcher->kernels[type] = be_small_kernel(be_best_simd(), type);
        dispatcher->solvers[type] = be_small_lapack(be_best_simd(), type);
    }
    be_profile *profile = &dispatcher->profile;
    be_load_machine(&profile->machine, NULL);
    be_load_blas(blas->identity, &profile->machine, &profile->blas, NULL);
    if (is_shared && profile->machine.gpu.measured)
        be_book_fp64_ratio(be_fp64_ratio(&profile->machine.gpu));
    if (is_shared) {
        be_begin_remembering(dispatcher);
        dispatcher->twin = be_create_twin(dispatcher);
    }
    return dispatcher;
}

void be_dispatcher_destroy(be_dispatcher *dispatcher)
{
    if (dispatcher && dispatcher->is_shared) {
        be_end_remembering(dispatcher);
        free(dispatcher->twin);
    }
    for (be_type type = 0; dispatcher && type < BE_TYPE_COUNT; type++)
        for (int plane = 0; plane < BE_PLANE_COUNT; plane++)
            free(dispatcher->races[type][plane]);
    free(dispatcher);
}

void be_forget_predictions(be_dispatcher *dispatcher)
{
    memset(dispatcher->memos, 0, sizeof dispatcher->memos);
}

int64_t be_middle_of_band(const be_dispatcher *dispatcher, int64_t size)
{
    const int band = dispatcher->bands[size];
    return (band_starts[band] + band_starts[band + 1]) / 2;
}
