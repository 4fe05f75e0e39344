#include "policy/predict.h"

#include "base/numbers.h"
#include "policy/reuse.h"

#include <math.h>

const char *const be_route_names[BE_ROUTE_COUNT] = {"cpu", "small", "gpu", "hybrid", "substitute"};

int64_t be_device_budget(int64_t wanted_bytes, int64_t gpu_bytes)
{
    return wanted_bytes > 0 ? be_min(wanted_bytes, gpu_bytes) : gpu_bytes / 2;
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

bool be_plan_offload(const be_gpu_profile *gpu, const be_gemm_args *call,
                     const be_resources *resources, be_plan *plan)
{
    if (!be_plan_product(call, be_device_budget(resources->device_bytes, gpu->memory_bytes), plan))
        return false;
    if (resources->pinned == BE_ALL_PINNED)
        be_plan_for_pinned(call->type, plan);
    be_plan_for_resident(call, resources->resident, plan);
    return true;
}

/* When each thing is over, from the start of a block. */
typedef struct {
    double queued, computed, landed;
} timeline;

/* Plays the first block through three queues. */
static timeline play_block(const be_gpu_profile *gpu, const be_resources *resources, be_type type,
                           const be_plan *plan, double upload_seconds, double download_seconds)
{
    const be_gemm_curves *curves = be_curves_in_precision(gpu, resources->precision);
    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, plan->m, plan->n, steps);
    const double sent = (double)((plan->has_a ? 0 : plan->m) + (plan->has_b ? 0 : plan->n));
    double uploaded = 0;
    timeline end = {0};
    for (int i = 0; i < count; i++) {
        const double rows = (double)steps[i].rows.count;
        const double columns = (double)steps[i].columns.count;
        if (!(steps[i].sends_a ? plan->has_a : plan->has_b))
            uploaded += upload_seconds * (steps[i].sends_a ? rows : columns) / sent;
        if (columns == 0)
            continue;
        end.queued += gpu->launch_seconds;
        end.computed = fmax(end.computed, uploaded) +
                       be_product_seconds(curves, type, rows, columns, (double)plan->k);
        end.landed = fmax(end.landed, end.computed) +
                     download_seconds * rows * columns / ((double)plan->m * (double)plan->n);
    }
    return end;
}

double be_link_seconds(const be_gpu_profile *gpu, bool is_pinned, be_direction direction,
                       double bytes, int threads)
{
    if (bytes == 0)
        return 0;
    return is_pinned ? be_curve_seconds(&gpu->link[BE_LINK_PINNED][direction], bytes)
                     : be_staged_seconds(gpu, direction, bytes, threads);
}

void be_predict_gpu(const be_gpu_profile *gpu, const be_gemm_args *call,
                    const be_resources *resources, be_prediction *prediction)
{
    const int threads = resources->staging_threads;
    const unsigned pinned = resources->pinned;
    be_plan plan;
    if (threads <= 0 || !be_plan_offload(gpu, call, resources, &plan))
        return;
    const double size = (double)be_element_bytes(call->type);
    const double m = (double)plan.m;
    const double n = (double)plan.n;
    const double k = (double)plan.k;
    const double tiles = (double)call->m / m * ((double)call->n / n);
    const double layers = (double)call->k / k;
    const double a_bytes = plan.has_a ? 0 : size * m * k;
    const double b_bytes = plan.has_b ? 0 : size * n * k;
    const double up_bytes = a_bytes + b_bytes;
    const double staged_bytes =
        (pinned & BE_PINNED_A ? 0 : a_bytes) + (pinned & BE_PINNED_B ? 0 : b_bytes);
    const double scans = (plan.has_a ? be_scan_seconds(size * m * k) : 0) +
                         (plan.has_b ? be_scan_seconds(size * n * k) : 0);
    const double down_bytes = size * m * n;
    const double staging = be_link_seconds(gpu, false, BE_UP, staged_bytes, threads);
    const double up = staging + be_link_seconds(gpu, true, BE_UP, up_bytes - staged_bytes, threads);
    const double down = be_link_seconds(gpu, pinned & BE_PINNED_C, BE_DOWN, down_bytes, threads);

    /* The two directions share the host's memory and threads. `together` is what the bytes that
     * can be paired cost, beyond the longer direction's own time. */
    const double paired = fmin(up_bytes, down_bytes);
    const double together = be_link_seconds(gpu, staged_bytes == 0 || pinned & BE_PINNED_C,
                                            BE_BOTH_WAYS, 2 * paired, threads);
    const double copies =
        together + up * (1 - paired / fmax(up_bytes, 1)) + down * (1 - paired / down_bytes);
    const timeline block = play_block(gpu, resources, call->type, &plan, up, down);
    const double last_layer = fmax(block.landed, copies + gpu->launch_seconds);
    const double other_layers = (layers - 1) * block.computed;

    const double feeding = layers * fmax(staging, block.queued);
    const double gpu_alone = other_layers + (pinned & BE_PINNED_C ? last_layer : block.computed);
    prediction->attended_seconds = tiles * (feeding + (pinned & BE_PINNED_C ? 0 : down));
    prediction->unattended_seconds = tiles * fmax(gpu_alone - feeding, gpu->launch_seconds / 2);
    prediction->seconds[BE_ROUTE_GPU] = tiles * (last_layer + other_layers) + scans;
    prediction->upload_seconds = tiles * layers * up;
    prediction->download_seconds = tiles * down;
    prediction->compute_seconds =
        tiles * layers *
        be_product_seconds(be_curves_in_precision(gpu, resources->precision), call->type, m, n, k);
    prediction->upload_bytes = tiles * layers * up_bytes;
    prediction->download_bytes = tiles * down_bytes;
}

double be_blas_seconds(const be_blas_profile *blas, const be_gemm_args *call, int threads)
{
    const double m = (double)call->m;
    const double n = (double)call->n;
    const double k = (double)call->k;
    const double together = be_product_seconds(&blas->all_threads, call->type, m, n, k) *
                            exp(be_grid_value(blas->corrections[call->type], m, n, k));
    return with_threads(be_product_seconds(&blas->one_thread, call->type, m, n, k), together,
                        blas->threads, threads);
}

/* Spares short calls the search for a split. The bounds are wide, as the profile may be wrong. */
static bool sharing_may_pay(const be_gpu_profile *gpu, const be_prediction *prediction)
{
    const double cpu = prediction->seconds[BE_ROUTE_CPU];
    const double there = prediction->seconds[BE_ROUTE_GPU];
    const double launches = fmin(cpu, there) / gpu->launch_seconds;
    if (isinf(there) || launches < 4)
        return false;
    return launches > 100 || (fmax(cpu, there) < 32 * fmin(cpu, there) &&
                              prediction->unattended_seconds > 0.25 * there);
}

be_prediction be_predict_gemm(const be_profile *profile, const be_gemm_args *call,
                              const be_resources *resources)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    be_prediction prediction = {.seconds = {[BE_ROUTE_GPU] = INFINITY,
                                            [BE_ROUTE_HYBRID] = INFINITY,
                                            [BE_ROUTE_SUBSTITUTE] = INFINITY}};
    /* The small kernels do not hold their rate on matrices larger than any that were measured. */
    const be_curve *squares = &profile->machine.small.of[call->type][BE_SQUARE];
    const bool is_beyond = be_gemm_flops(call) > 2 * squares->points[squares->count - 1].work;
    prediction.seconds[BE_ROUTE_SMALL] =
        be_product_seconds(&profile->machine.small, call->type, (double)call->m, (double)call->n,
                           (double)call->k) *
        (is_beyond ? 1.4 : 1);
    prediction.seconds[BE_ROUTE_CPU] =
        be_blas_seconds(&profile->blas, call, resources->blas_threads);
    be_predict_gpu(gpu, call, resources, &prediction);
    if (!resources->resident && sharing_may_pay(gpu, &prediction)) {
        prediction.split = be_predict_split(profile, call, resources);
        prediction.seconds[BE_ROUTE_HYBRID] = prediction.split.seconds;
    }
    return prediction;
}

be_route be_fastest_route(const double seconds[BE_ROUTE_COUNT])
{
    const be_route host = seconds[BE_ROUTE_SUBSTITUTE] < seconds[BE_ROUTE_SMALL]
                              ? BE_ROUTE_SUBSTITUTE
                              : BE_ROUTE_SMALL;
    const be_route other = seconds[BE_ROUTE_GPU] < seconds[host] ? BE_ROUTE_GPU : host;
    if (seconds[BE_ROUTE_HYBRID] < 0.95 * fmin(seconds[other], seconds[BE_ROUTE_CPU]))
        return BE_ROUTE_HYBRID;
    return seconds[other] < 0.97 * seconds[BE_ROUTE_CPU] ? other : BE_ROUTE_CPU;
}

be_route be_fastest_on_host(const double seconds[BE_ROUTE_COUNT])
{
    return be_fastest_route((const double[]){seconds[BE_ROUTE_CPU], seconds[BE_ROUTE_SMALL],
                                             INFINITY, INFINITY, seconds[BE_ROUTE_SUBSTITUTE]});
}
