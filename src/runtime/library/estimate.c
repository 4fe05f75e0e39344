#include "runtime/library/estimate.h"

#include "base/numbers.h"

#include <math.h>

/* To queue a kernel, and one of cuBLAS's, as shares of the time to launch one and wait for it. */
static const double kernel_share = 0.3;
static const double cublas_share = 0.45;

/* A product with a thin k does little but write its result. */
static double bytes_per_second(const be_gemm_curves *curves)
{
    return be_curve_peak(&curves->of[BE_FLOAT][BE_THIN_K]) * sizeof(float) / (2 * BE_THIN_SIZE);
}

static void estimate_product(be_estimate *estimate, const be_profile *profile,
                             const be_resources *resources, be_allowance allowance,
                             const be_gemm_call *call)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const double batch = (double)estimate->key.batch;
    const double m = (double)call->m;
    const double n = (double)call->n;
    const double k = (double)call->k;
    estimate->flops = batch * be_gemm_flops(call);
    estimate->bytes = batch * (m * k + k * n + m * n) * (double)be_element_bytes(call->type);
    if (estimate->key.k == 0) {
        /* Nothing is multiplied, so A and B may be anywhere. */
        estimate->seconds[BE_ROUTE_SMALL] = 0;
        estimate->card_seconds = INFINITY;
        return;
    }
    be_resources own = *resources;
    own.precision = estimate->precision = be_choose_precision(gpu, allowance, call);
    const be_prediction prediction = be_predict(profile, call, &own);
    for (be_route route = 0; route < BE_ROUTE_GPU; route++)
        estimate->seconds[route] = batch * prediction.seconds[route];
    if (batch == 1 && be_fastest_route(prediction.seconds) == BE_ROUTE_HYBRID)
        estimate->split = prediction.split;
    /* The members of a batch fill the card as one larger product would. */
    const double stretch = sqrt(batch);
    const double alone = be_product_seconds(be_card_curves(gpu, own.precision), call->type,
                                            m * stretch, n * stretch, k);
    estimate->card_seconds = fmax(
        fmax(alone - (1 - cublas_share) * gpu->launch_seconds, cublas_share * gpu->launch_seconds),
        estimate->bytes / bytes_per_second(&gpu->resident));
}

/* Each takes about as long as a product of its flops at half the rate, and on the card a chain of
 * short steps besides. */
static void estimate_factoring(be_estimate *estimate, const be_profile *profile,
                               const be_resources *resources, be_kernel kernel, be_type type)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const bool is_solve = kernel == be_kernel_solve_triangle;
    const bool is_qr = kernel == be_kernel_qr || kernel == be_kernel_form_q;
    const double batch = (double)estimate->key.batch;
    const double m = (double)estimate->key.m;
    const double n = (double)estimate->key.n;
    const double steps = is_solve ? m : fmin(m, n);
    const double lu_flops = steps * steps * (fmax(m, n) - steps / 3);
    const double each = is_solve ? m * m * n
                                 : lu_flops * (is_qr                          ? 2
                                               : kernel == be_kernel_cholesky ? 0.5
                                                                              : 1);
    const int64_t side = (int64_t)ceil(cbrt(each));
    const be_gemm_call alike = be_gemm_plain(type, side, side, side);
    const be_resources cpu = {.blas_threads = resources->blas_threads};
    const double call_seconds = 0.2e-6;
    const double launches = 1 + steps * (is_qr ? 0.6 : kernel == be_kernel_lu ? 0.3 : 0.1);
    estimate->flops = batch * each;
    estimate->seconds[BE_ROUTE_CPU] =
        batch * (call_seconds + be_predict(profile, &alike, &cpu).seconds[BE_ROUTE_CPU]);
    estimate->card_seconds =
        launches * kernel_share * gpu->launch_seconds +
        estimate->flops * (is_qr ? 20 : 3) / be_curve_peak(&gpu->resident.of[type][BE_SQUARE]) +
        3 * estimate->bytes / bytes_per_second(&gpu->resident);
}

static void estimate_elements(be_estimate *estimate, const be_profile *profile, be_kernel kernel)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const double core_bytes_per_second = 20e9;
    const double comparison_seconds = 5e-9;
    const double m = (double)estimate->key.m;
    const double values = m * (double)estimate->key.batch;
    estimate->seconds[BE_ROUTE_CPU] = estimate->bytes / core_bytes_per_second;
    estimate->card_seconds = fmax(kernel_share * gpu->launch_seconds,
                                  estimate->bytes / bytes_per_second(&gpu->resident));
    if (kernel != be_kernel_sort)
        return;
    estimate->seconds[BE_ROUTE_CPU] = values * log2(m + 1) * comparison_seconds;
    estimate->card_seconds +=
        m > BE_LONGEST_CARD_SORT
            ? INFINITY
            : fmax(m * comparison_seconds,
                   16 * values * m / be_curve_peak(&gpu->resident.of[BE_FLOAT][BE_SQUARE]));
}

static void choose_best(be_estimate *estimate)
{
    estimate->best = BE_ROUTE_CPU;
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        if (estimate->seconds[route] < estimate->seconds[estimate->best])
            estimate->best = route;
}

void be_estimate_work(be_estimate *estimate, const be_profile *profile,
                      const be_resources *resources, be_allowance allowance, be_kernel kernel,
                      int options, be_type type, const be_gemm_call *product)
{
    const be_work_key key = estimate->key;
    const int passes = kernel == be_kernel_map ? 1 + BE_INPUTS_OF(options) : 2;
    *estimate = (be_estimate){
        .key = key,
        .split = {.seconds = INFINITY},
        .bytes = (double)(key.m * key.n * key.batch * be_element_bytes(type)) * passes};
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        estimate->seconds[route] = INFINITY;
    if (product)
        estimate_product(estimate, profile, resources, allowance, product);
    else if (kernel == be_kernel_lu || kernel == be_kernel_solve_triangle ||
             kernel == be_kernel_cholesky || kernel == be_kernel_qr || kernel == be_kernel_form_q)
        estimate_factoring(estimate, profile, resources, kernel, type);
    else
        estimate_elements(estimate, profile, kernel);
    choose_best(estimate);
}

void be_offer_sharing(be_estimate *estimate, bool is_offered)
{
    double *offered = &estimate->seconds[BE_ROUTE_HYBRID];
    if (!isinf(*offered))
        estimate->split.seconds = *offered;
    *offered = is_offered ? estimate->split.seconds : INFINITY;
    choose_best(estimate);
}

enum { FIRST_TRIAL = 6, TIMED_RUN_PERIOD = 32 };

/* Beside this, reading the clock costs nothing. */
static const double long_seconds = 20e-6;

/* A first run meets cold caches and sleeping threads, and a short one cold branches too. */
static uint32_t trials_wanted(const be_estimate *estimate)
{
    return estimate->seconds[estimate->best] > long_seconds ? 3 : 12;
}

static be_route route_to_try(const be_estimate *estimate)
{
    const double worth_a_trial = 2.5;
    be_route route = 0;
    while (route < BE_ROUTE_COUNT &&
           !(estimate->trials[route] < trials_wanted(estimate) &&
             estimate->seconds[route] < worth_a_trial * estimate->seconds[estimate->best]))
        route++;
    return route;
}

bool be_is_decided(const be_estimate *estimate)
{
    return estimate->runs >= FIRST_TRIAL && route_to_try(estimate) == BE_ROUTE_COUNT;
}

be_route be_next_route(be_estimate *estimate, bool *is_timed)
{
    estimate->runs++;
    *is_timed = true;
    if (estimate->runs < FIRST_TRIAL)
        return estimate->best;
    const be_route trial = route_to_try(estimate);
    if (trial != BE_ROUTE_COUNT)
        return trial;
    *is_timed =
        estimate->runs % TIMED_RUN_PERIOD == 0 || estimate->seconds[estimate->best] > long_seconds;
    return estimate->best;
}

/* One slow run moves an estimate only so far, since noise only ever adds time. */
void be_observe_route(be_estimate *estimate, be_route route, double seconds)
{
    double *kept = &estimate->seconds[route];
    const bool is_trial = estimate->trials[route] < trials_wanted(estimate);
    estimate->trials[route] += is_trial;
    if (is_trial)
        *kept = fmin(seconds, 2 * *kept);
    else
        *kept += (fmin(seconds, 1.5 * *kept) - *kept) / 4;
    choose_best(estimate);
}
