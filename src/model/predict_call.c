#include "model/predict_call.h"

#include "base/numbers.h"

#include <math.h>

/* Each side's share of its own rate in GEMM, and the card's wait for each column that must follow
 * the last, in launches. They lean the card's way: a GPU that is expected to win and loses is found
 * out at once, but not one that is expected to lose. */
typedef struct {
    double cpu, gpu, launches;
} efficiency;

static efficiency efficiency_of(be_family family)
{
    switch (family) {
    case BE_TRSM:
    case BE_GETRS:
    case BE_POTRS:
        return (efficiency){0.8, 0.8, 0.02};
    case BE_GETRI:
        return (efficiency){0.2, 0.5, 0.04};
    case BE_GETRF:
    case BE_GESV:
        return (efficiency){0.4, 0.4, 0.15};
    case BE_POTRF:
    case BE_POSV:
        return (efficiency){0.4, 0.7, 0.03};
    case BE_GEQRF:
        return (efficiency){0.15, 0.3, 0.2};
    case BE_ORGQR:
    case BE_UNGQR:
        return (efficiency){0.2, 0.7, 0.05};
    case BE_SYEVD:
    case BE_HEEVD:
        return (efficiency){0.1, 0.1, 0.7};
    default:
        return (efficiency){0.8, 0.8, 0};
    }
}

static double bytes_of(const be_call *call, be_use use, be_matrix_part part)
{
    const double share = part == BE_NO_PART ? 0 : part == BE_WHOLE ? 1 : 0.55;
    return share * (double)use.rows * (double)use.columns * (double)be_element_bytes(call->type);
}

double be_call_card_bytes(const be_call *call)
{
    double bytes = 0;
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        bytes += bytes_of(call, be_use_of(call, i), BE_WHOLE);
    return bytes;
}

static void predict_card(const be_gpu_profile *gpu, const be_call *call, const be_gemm_call *alike,
                         const be_resources *resources, be_prediction *prediction)
{
    const double excess = be_call_card_bytes(call) /
                          (double)be_device_budget(resources->device_bytes, gpu->memory_bytes);
    if (excess > 1 && be_is_lapack(call->family))
        return;
    /* Parts that are half as long have a quarter of the bytes, and there are eight of them. */
    const double repeats = excess > 1 ? sqrt(excess) : 1;
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const be_use use = be_use_of(call, i);
        const double up = bytes_of(call, use, use.read);
        const double down = bytes_of(call, use, use.written);
        prediction->upload_bytes += repeats * up;
        prediction->download_bytes += repeats * down;
        prediction->upload_seconds +=
            repeats * be_link_seconds(gpu, false, BE_UP, up, resources->staging_threads);
        prediction->download_seconds +=
            repeats * be_link_seconds(gpu, false, BE_DOWN, down, resources->staging_threads);
    }
    const efficiency rates = efficiency_of(call->family);
    const double columns = (double)(call->side ? alike->k : be_min(alike->m, alike->n));
    const double waits = (be_is_lapack(call->family) ? 6 : 1) + rates.launches * columns;
    prediction->compute_seconds = be_product_seconds(&gpu->resident, call->type, (double)alike->m,
                                                     (double)alike->n, (double)alike->k) *
                                      be_call_flops(call) / be_gemm_flops(alike) / rates.gpu +
                                  waits * gpu->launch_seconds;
    prediction->seconds[BE_ROUTE_GPU] =
        prediction->upload_seconds + prediction->compute_seconds + prediction->download_seconds;
}

be_prediction be_predict_call(const be_profile *profile, const be_call *call,
                              const be_resources *resources)
{
    int64_t volume[3];
    be_call_volume(call, volume);
    const be_gemm_call alike = be_gemm_plain(call->type, volume[0], volume[1], volume[2]);
    be_prediction prediction = {.seconds = {INFINITY, INFINITY, INFINITY, INFINITY}};
    prediction.seconds[BE_ROUTE_CPU] =
        be_blas_seconds(&profile->blas, &alike, resources->blas_threads) * be_call_flops(call) /
        be_gemm_flops(&alike) / efficiency_of(call->family).cpu;
    if (resources->staging_threads > 0)
        predict_card(&profile->machine.gpu, call, &alike, resources, &prediction);
    return prediction;
}
