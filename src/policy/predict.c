/* The cost model. It has curves for GEMM alone. It prices every other routine against a product of
 * about as much work, and on the CPU corrects that by one timed call of the routine. */
#include "policy/predict.h"

#include "base/numbers.h"
#include "policy/reuse.h"
#include "routines/substitute.h"
#include "routines/typical.h"
#include "routines/views.h"

#include <math.h>

/* The times to queue one of our kernels and one of cuBLAS's, as shares of the time to launch a
 * kernel and wait for it. */
static const double kernel_share = 0.3;
static const double cublas_share = 0.45;
static const double core_bytes_per_second = 20e9;
/* On the CPU, a program copies each view itself, on one thread. */
static const double transposed_bytes_per_second = 3e9;
static const double call_seconds = 0.2e-6;
/* What each further thread adds to a barrier, up to as many as that was measured with. */
static const double barrier_seconds = 1e-6;
static const int most_waiting_threads = 16;
/* LAPACK wakes no thread for less. */
static const double least_threaded_flops = 2e6;

typedef struct {
    const be_call *call;
    be_cost cost;
    be_gemm_args alike;
    double work; /* of one member, in such products */
} estimate;

static estimate estimate_of(const be_call *call, be_cost cost)
{
    int64_t volume[3];
    be_call_volume(call, volume);
    estimate of = {call, cost, .alike = be_gemm_plain(call->type, volume[0], volume[1], volume[2])};
    of.work = of.cost.flops / (2 * (double)volume[0] * (double)volume[1] * (double)volume[2]);
    return of;
}

/* The memory's bandwidth, from a product with a thin k, which does little but write its result. */
static double bytes_per_second(const be_gpu_profile *gpu)
{
    const be_curve *curve = &gpu->resident.of[BE_FLOAT][BE_THIN_K];
    const double flops = curve->points[curve->count - 1].work;
    const double seconds = curve->points[curve->count - 1].seconds;
    return flops * sizeof(float) / (2 * BE_THIN_SIZE) /
           fmax(seconds - gpu->launch_seconds, seconds / 2);
}

/* Amdahl's law, between the BLAS's products on one thread and on all. */
static double modelled_seconds(const be_blas_profile *blas, const estimate *of, int threads)
{
    const be_cost *cost = &of->cost;
    const double batch = (double)of->call->batch;
    const double pass_seconds = be_call_traffic(of->call) / core_bytes_per_second;
    if (of->work == 0)
        return pass_seconds + batch * cost->cpu_seconds;
    const double product_seconds =
        cost->serial_share * be_blas_seconds(blas, &of->alike, 1) +
        (1 - cost->serial_share) * be_blas_seconds(blas, &of->alike, threads);
    const double other_threads =
        cost->flops < least_threaded_flops ? 0 : (double)be_min(threads, most_waiting_threads) - 1;
    return cost->passes * pass_seconds +
           batch * (product_seconds * of->work / cost->cpu_efficiency +
                    cost->barriers * other_threads * barrier_seconds + call_seconds +
                    cost->cpu_seconds);
}

/* The routine's one timed call says less about a call, the more the two differ. It counts by half
 * for a call with 100 times its flops, or with a tenth of its threads. */
static double cpu_seconds(const be_blas_profile *blas, const estimate *of, int threads)
{
    const be_call *call = of->call;
    const double seconds = modelled_seconds(blas, of, threads);
    if (call->routine >= (be_routine)BE_NETLIB_COUNT)
        return seconds;
    const be_routine_time timed = blas->routines[call->routine][call->type];
    if (timed.ratio == 0 || of->cost.flops == 0)
        return seconds;
    const double distance = fabs(log10(of->cost.flops / timed.flops)) / 2 +
                            fabs(log10((double)threads / blas->threads));
    return seconds * pow(timed.ratio, 1 / (1 + distance * distance));
}

bool be_note_routine_time(be_blas_profile *blas, be_routine routine, be_type type,
                          const int64_t sizes[3], double seconds)
{
    /* Beyond this, the timing or the products' were disturbed. */
    const double largest_ratio = 8;
    be_call call;
    be_begin_typical_call(&call, routine, type);
    if (!be_resize_call(&call, sizes) || !be_call_computes(&call))
        return false;
    const estimate of = estimate_of(&call, be_family_of(&call)->cost(&call));
    const double ratio = seconds / modelled_seconds(blas, &of, blas->threads);
    blas->routines[routine][type] =
        (be_routine_time){{sizes[0], sizes[1], sizes[2]},
                          seconds,
                          of.cost.flops,
                          fmin(fmax(ratio, 1 / largest_ratio), largest_ratio)};
    return true;
}

/* Besides the faster driver's work, one core screens the input, copies it, and checks the result.
 * On a square matrix that driver always spares a good share of the work, even where the profile has
 * a very slow BLAS. */
static double substitute_seconds(const be_blas_profile *blas, const be_call *call, int threads,
                                 double own_seconds)
{
    const double passes = 20;
    const double least_share = 0.3;
    be_call other;
    if (!be_describe_substitute(call, &other))
        return INFINITY;
    const estimate of = estimate_of(&other, be_family_of(&other)->cost(&other));
    const double squareness = (double)be_min(call->a.rows, call->a.columns) /
                              (double)be_max(call->a.rows, call->a.columns);
    return fmin(cpu_seconds(blas, &of, threads), own_seconds * (1 - least_share * squareness)) +
           passes * be_call_traffic(&other) / core_bytes_per_second;
}

be_cost be_gpu_cost(const be_gpu_profile *gpu, const be_call *call)
{
    be_cost cost = be_family_of(call)->cost(call);
    /* A bound must hold however much of the peak a routine reaches on that GPU. */
    if (gpu->is_data_sheet) {
        cost.gpu_efficiency = fmax(cost.gpu_efficiency, 1);
        cost.gpu_bytes = 0;
        cost.gpu_seconds = isinf(cost.gpu_seconds) ? INFINITY : 0;
    }
    /* cuSOLVER counts a matrix's elements in 32 bits. */
    for (int i = 0; be_routines[call->routine].interface == BE_LAPACK && i < BE_MOST_OPERANDS; i++)
        if ((double)call->operands[i].rows * (double)call->operands[i].columns > INT32_MAX)
            cost.gpu_seconds = INFINITY;
    return cost;
}

/* From the launch to the end, on operands in device memory. The members of a batch fill the GPU as
 * one larger product would. */
static double gpu_seconds(const be_gpu_profile *gpu, const estimate *of, be_precision precision)
{
    const double stretch = sqrt((double)of->call->batch);
    const be_gemm_args *alike = &of->alike;
    const double beyond = of->cost.launches * gpu->launch_seconds +
                          (double)of->call->batch *
                              (of->cost.gpu_seconds + of->cost.gpu_bytes / bytes_per_second(gpu));
    if (of->work == 0)
        return beyond;
    return beyond + be_product_seconds(be_curves_in_precision(gpu, precision), alike->type,
                                       (double)alike->m * stretch, (double)alike->n * stretch,
                                       (double)alike->k) *
                        of->work / of->cost.gpu_efficiency;
}

double be_compute_seconds(const be_gpu_profile *gpu, const be_call *call)
{
    const estimate of = estimate_of(call, be_gpu_cost(gpu, call));
    return gpu_seconds(gpu, &of, BE_PRECISION_NATIVE);
}

/* A machine's first calibration reads CUDA from the disk, which later starts need not. */
double be_start_seconds(const be_gpu_profile *gpu)
{
    return fmin(gpu->start_seconds, 0.6);
}

double be_first_use_seconds(const be_gpu_profile *gpu, be_routine routine, bool has_joined)
{
    const bool is_cheap = has_joined && be_routines[routine].interface == BE_BLAS;
    return (is_cheap ? 0.01 : 0.05) * be_start_seconds(gpu);
}

/* Nobody waits for queued work, so most of a launch's latency is hidden. */
static double queued_seconds(const be_gpu_profile *gpu, const estimate *of, be_precision precision)
{
    const double share = of->work > 0 ? cublas_share : kernel_share;
    const double busy =
        gpu_seconds(gpu, of, precision) - (of->work > 0 ? 1 - share : 0) * gpu->launch_seconds;
    return fmax(fmax(busy, share * gpu->launch_seconds),
                be_call_traffic(of->call) / bytes_per_second(gpu));
}

/* Calibration times a stream of copies. Before a lone copy the other threads must wake, and
 * meanwhile the caller copies alone. */
static double lone_copy_seconds(const be_gpu_profile *gpu, be_direction direction, double bytes,
                                int threads)
{
    const double waking_seconds = 80e-6;
    const double streamed = be_link_seconds(gpu, false, direction, bytes, threads);
    if (gpu->is_data_sheet)
        return streamed;
    return 1.2 * streamed +
           fmin(waking_seconds,
                fmax(be_link_seconds(gpu, false, direction, bytes, 1) - streamed, 0));
}

/* A call on the program's memory, whose copies do not overlap its arithmetic. */
static void predict_offload(const be_gpu_profile *gpu, const estimate *of,
                            const be_resources *resources, be_prediction *prediction)
{
    const be_call *call = of->call;
    const be_family *family = be_family_of(call);
    const int threads = resources->staging_threads;
    const double excess =
        be_call_bytes(call) / (double)be_device_budget(resources->device_bytes, gpu->memory_bytes);
    if (excess > 1 && !family->halve)
        return;
    /* Parts that are half as long have a quarter of the bytes, and there are eight of them. */
    const double repeats = excess > 1 ? sqrt(excess) : 1;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        const bool is_resident = resources->resident >> i & 1 && excess <= 1;
        const double up = is_resident ? 0 : be_operand_bytes(call, i, call->read[i]);
        if (is_resident)
            prediction->upload_seconds += be_scan_seconds(be_operand_bytes(call, i, BE_WHOLE));
        const double down = be_operand_bytes(call, i, call->written[i]);
        prediction->upload_bytes += repeats * up;
        prediction->download_bytes += repeats * down;
        prediction->upload_seconds += repeats * lone_copy_seconds(gpu, BE_UP, up, threads);
        prediction->download_seconds += repeats * lone_copy_seconds(gpu, BE_DOWN, down, threads);
    }
    prediction->compute_seconds = gpu_seconds(gpu, of, BE_PRECISION_NATIVE) +
                                  (family->check.after ? 5 : 1) * gpu->launch_seconds;
    prediction->seconds[BE_ROUTE_GPU] =
        prediction->upload_seconds + prediction->compute_seconds + prediction->download_seconds;
}

be_prediction be_predict(const be_profile *profile, const be_call *call,
                         const be_resources *resources)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const bool has_gpu = resources->staging_threads > 0;
    const estimate of = estimate_of(call, be_gpu_cost(gpu, call));
    be_prediction prediction = {.seconds = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY}};
    if (call->routine == BE_GEMM) {
        be_gemm_batch product;
        be_as_gemm(call, &product);
        be_resources each = *resources;
        each.staging_threads = call->batch == 1 ? each.staging_threads : 0;
        prediction = be_predict_gemm(profile, &product.first, &each);
        prediction.seconds[BE_ROUTE_CPU] *= (double)call->batch;
        prediction.seconds[BE_ROUTE_SMALL] *= (double)call->batch;
    } else {
        prediction.seconds[BE_ROUTE_CPU] =
            cpu_seconds(&profile->blas, &of, resources->blas_threads) +
            (double)be_bytes_of_views(call).all / transposed_bytes_per_second;
        prediction.seconds[BE_ROUTE_SUBSTITUTE] = substitute_seconds(
            &profile->blas, call, resources->blas_threads, prediction.seconds[BE_ROUTE_CPU]);
        if (has_gpu && be_routines[call->routine].interface != BE_KERNEL)
            predict_offload(gpu, &of, resources, &prediction);
    }
    prediction.queued_seconds = has_gpu ? queued_seconds(gpu, &of, resources->precision) : INFINITY;
    return prediction;
}
