#include "model/predict.h"

#include "base/numbers.h"
#include "model/plan.h"

#include <math.h>

const char *const be_route_names[BE_ROUTE_COUNT] = {"cpu", "small", "gpu"};

int64_t be_device_budget(int64_t wanted_bytes, int64_t card_bytes)
{
    return wanted_bytes > 0 ? be_min(wanted_bytes, card_bytes) : card_bytes / 2;
}

/* With the two larger sizes fixed, time is a cost of moving memory plus a rate times the smallest.
 * The thin curve and the square one give two points of that line. */
double be_product_seconds(const be_gemm_curves *curves, be_type type, double m, double n, double k)
{
    const be_curve *of = curves->of[type];
    const double flops_per_term = be_is_complex(type) ? 8 : 2;
    const be_shape shape = k <= m && k <= n ? BE_THIN_K : n <= m ? BE_THIN_N : BE_THIN_M;
    const double least = shape == BE_THIN_K ? k : shape == BE_THIN_N ? n : m;
    const double area = m * n * k / least;
    const double side = sqrt(area);
    if (side < 2 * BE_THIN_SIZE)
        return be_curve_seconds(&of[BE_SQUARE], flops_per_term * area * least);
    const double thin = be_curve_seconds(&of[shape], flops_per_term * area * BE_THIN_SIZE);
    if (least <= BE_THIN_SIZE)
        return thin * (0.5 + 0.5 * least / BE_THIN_SIZE);
    const double square = be_curve_seconds(&of[BE_SQUARE], flops_per_term * area * side);
    return thin + (square - thin) * (least - BE_THIN_SIZE) / (side - BE_THIN_SIZE);
}

/* Amdahl's law through two points. More threads than were measured are taken to help by half. */
static double with_threads(double alone, double together, int measured, int threads)
{
    if (threads >= measured)
        return together * sqrt((double)measured / threads);
    return together + (alone - together) * ((double)measured / threads - 1) / (measured - 1);
}

double be_staged_seconds(const be_gpu_profile *gpu, be_direction direction, double bytes,
                         int threads)
{
    const double alone = be_curve_seconds(&gpu->link[BE_LINK_STAGED_ALONE][direction], bytes);
    const double together = be_curve_seconds(&gpu->link[BE_LINK_STAGED][direction], bytes);
    if (threads <= 1)
        return alone;
    /* Threads add up until the link is full. */
    return threads >= gpu->threads ? together : fmax(together, alone / threads);
}

/* Plays the first block through three queues, and returns when the last strip has landed. */
static double play_block(const be_gpu_profile *gpu, be_type type, const be_plan *plan,
                         double upload_seconds, double download_seconds)
{
    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, plan->m, plan->n, steps);
    double uploaded = 0;
    double computed = 0;
    double landed = 0;
    for (int i = 0; i < count; i++) {
        const double rows = (double)steps[i].rows.count;
        const double columns = (double)steps[i].columns.count;
        uploaded +=
            upload_seconds * (steps[i].sends_a ? rows : columns) / (double)(plan->m + plan->n);
        if (columns == 0)
            continue;
        computed = fmax(computed, uploaded) +
                   be_product_seconds(&gpu->resident, type, rows, columns, (double)plan->k);
        landed = fmax(landed, computed) +
                 download_seconds * rows * columns / ((double)plan->m * (double)plan->n);
    }
    return landed;
}

static void predict_gpu(const be_gpu_profile *gpu, const be_gemm_call *call, const be_plan *plan,
                        int threads, be_prediction *prediction)
{
    const double size = (double)be_element_bytes(call->type);
    const double m = (double)plan->m;
    const double n = (double)plan->n;
    const double k = (double)plan->k;
    const double tiles = (double)call->m / m * ((double)call->n / n);
    const double layers = (double)call->k / k;
    const double up_bytes = size * (m + n) * k;
    const double down_bytes = size * m * n;
    const double up = be_staged_seconds(gpu, BE_UP, up_bytes, threads);
    const double down = be_staged_seconds(gpu, BE_DOWN, down_bytes, threads);

    /* The two directions share the host's memory and threads. `together` is what the bytes that
     * can be paired cost, beyond the longer direction's own time. */
    const double paired = fmin(up_bytes, down_bytes);
    const double together = be_staged_seconds(gpu, BE_BOTH_WAYS, 2 * paired, threads);
    const double copies =
        together + up * (1 - paired / up_bytes) + down * (1 - paired / down_bytes);
    const double last_layer =
        fmax(play_block(gpu, call->type, plan, up, down), copies + gpu->launch_seconds);
    const double other_layer = layers > 1 ? play_block(gpu, call->type, plan, up, 0) : 0;

    prediction->seconds[BE_ROUTE_GPU] = tiles * (last_layer + (layers - 1) * other_layer);
    prediction->upload_seconds = tiles * layers * up;
    prediction->download_seconds = tiles * down;
    prediction->compute_seconds =
        tiles * layers * be_product_seconds(&gpu->resident, call->type, m, n, k);
    prediction->upload_bytes = tiles * layers * up_bytes;
    prediction->download_bytes = tiles * down_bytes;
}

be_prediction be_predict(const be_profile *profile, const be_gemm_call *call,
                         const be_resources *resources)
{
    const be_blas_profile *blas = &profile->blas;
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const double m = (double)call->m;
    const double n = (double)call->n;
    const double k = (double)call->k;
    be_prediction prediction = {.seconds[BE_ROUTE_GPU] = INFINITY};
    /* The small kernels do not hold their rate on matrices larger than any that were measured. */
    const be_curve *squares = &profile->machine.small.of[call->type][BE_SQUARE];
    const bool is_beyond = be_gemm_flops(call) > 2 * squares->points[squares->count - 1].work;
    prediction.seconds[BE_ROUTE_SMALL] =
        be_product_seconds(&profile->machine.small, call->type, m, n, k) * (is_beyond ? 1.4 : 1);
    const double together = be_product_seconds(&blas->all_threads, call->type, m, n, k) *
                            exp(be_grid_value(blas->corrections[call->type], m, n, k));
    prediction.seconds[BE_ROUTE_CPU] =
        with_threads(be_product_seconds(&blas->one_thread, call->type, m, n, k), together,
                     blas->threads, resources->blas_threads);
    be_plan plan;
    if (resources->staging_threads > 0 &&
        be_plan_product(call, be_device_budget(resources->device_bytes, gpu->memory_bytes), &plan))
        predict_gpu(gpu, call, &plan, resources->staging_threads, &prediction);
    return prediction;
}

be_route be_fastest_route(const double seconds[BE_ROUTE_COUNT])
{
    const be_route other =
        seconds[BE_ROUTE_GPU] < seconds[BE_ROUTE_SMALL] ? BE_ROUTE_GPU : BE_ROUTE_SMALL;
    return seconds[other] < 0.97 * seconds[BE_ROUTE_CPU] ? other : BE_ROUTE_CPU;
}
