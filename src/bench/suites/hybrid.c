/* Where do the CPU and the GPU together beat the better of the two, and does the model know? */
#include "device/hybrid.h"
#include "base/numbers.h"
#include "bench/host.h"
#include "bench/product.h"
#include "device/resources.h"
#include "device/shared_gpu.h"
#include "dispatch/dispatch.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t m, n, k;
    bool is_quick;
} shapes[] = {
    {"256x256x256", 256, 256, 256, true},        {"512x512x512", 512, 512, 512, false},
    {"1024x1024x1024", 1024, 1024, 1024, false}, {"1024x1024x16", 1024, 1024, 16, true},
    {"2048x2048x32", 2048, 2048, 32, false},     {"4096x4096x64", 4096, 4096, 64, false},
    {"32768x32x32", 32768, 32, 32, true},        {"131072x64x64", 131072, 64, 64, false},
    {"64x65536x64", 64, 65536, 64, false},       {"128x128x32768", 128, 128, 32768, false}};

/* One shape in one kind of memory. */
typedef struct {
    be_product product; /* first, for be_product_error */
    be_row shape;
    be_bench *bench;
    be_dispatcher *dispatcher;
    be_gpu *gpu;     /* NULL without a GPU */
    bool has_failed; /* the GPU, at this shape; the task's obstacle says how */
    be_resources resources;
    be_settings settings;
    be_split split;
    double cpu_seconds, gpu_seconds; /* of each alone */
    int64_t routes[BE_ROUTE_COUNT];  /* calls that took each */
} contest;

static contest *contest_of(const be_task *task)
{
    return (contest *)task->state;
}

static void multiply_part(const void *context, const be_gemm_args *part)
{
    const be_bench *bench = context;
    be_blas_call(&bench->blas.gemm[part->type], part);
}

static bool gpu_did_well(contest *match, be_status status)
{
    match->has_failed |= status != BE_OK;
    if (status != BE_OK)
        be_describe(&match->product.task.obstacle, "%s",
                    match->gpu->backend->fault(match->gpu->device));
    return status == BE_OK;
}

static bool run_blas(const be_task *task, void *const *arrays)
{
    (void)arrays;
    multiply_part(task->bench, &contest_of(task)->product.call);
    return true;
}

/* As the drop-in does, under the contest's settings. */
static bool run_routed(const be_task *task, void *const *arrays)
{
    (void)arrays;
    contest *match = contest_of(task);
    const be_blas_gemm *gemm = &task->bench->blas.gemm[BE_DOUBLE];
    const be_call call = be_gemm_call(&match->product.call);
    be_arguments arguments;
    be_origin origin = {{gemm->function, BE_GEMM, .type = BE_DOUBLE},
                        arguments.words,
                        gemm,
                        .floats = be_floats_get()};
    be_write_words(&origin.callee, &call, &arguments);
    match->dispatcher->settings = &match->settings;
    const be_route route = be_route_of(
        be_dispatch(&(be_request){match->dispatcher, &call, .origin = &origin}).outcome);
    match->routes[route]++;
    const bool obeyed = !match->settings.forced || route == match->settings.route;
    return gpu_did_well(match, obeyed ? BE_OK : BE_ERROR_DEVICE);
}

static bool run_split(const be_task *task, void *const *arrays)
{
    (void)arrays;
    contest *match = contest_of(task);
    be_sharing sharing;
    return gpu_did_well(
        match, be_share_product(match->gpu, &match->product.call, &match->resources, &match->split,
                                (be_host_multiplier){multiply_part, task->bench}, &sharing));
}

static be_copy plain_copy(void *target, const void *source, int64_t bytes)
{
    return (be_copy){target, bytes, source, bytes, bytes, 1};
}

/* Both matrices go up whole, cuBLAS multiplies once, and C comes down. */
static be_status copy_and_multiply(be_gpu *gpu, const be_task *task, be_gemm_args call)
{
    const int64_t *bytes = task->bytes;
    be_status status = be_gpu_reserve(gpu, bytes[BE_X] + bytes[BE_Y] + bytes[BE_RESULT], INT64_MAX);
    if (status != BE_OK)
        return status;
    const be_copy a = plain_copy(gpu->arena, call.a, bytes[BE_X]);
    const be_copy b = plain_copy(gpu->arena + bytes[BE_X], call.b, bytes[BE_Y]);
    const be_copy c = plain_copy(call.c, gpu->arena + bytes[BE_X] + bytes[BE_Y], bytes[BE_RESULT]);
    call.a = a.target;
    call.b = b.target;
    call.c = (void *)c.source;
    const be_call product = be_gemm_call(&call);
#define STEP(operation, ...) ((status = gpu->backend->operation(gpu->device, __VA_ARGS__)) == BE_OK)
    const bool is_queued = STEP(upload, &a) && STEP(upload, &b) && STEP(mark, BE_QUEUE_UPLOAD, 0) &&
                           STEP(await, BE_QUEUE_COMPUTE, 0) && STEP(run, &product) &&
                           STEP(mark, BE_QUEUE_COMPUTE, 1) && STEP(await, BE_QUEUE_DOWNLOAD, 1) &&
                           STEP(download, &c);
#undef STEP
    return is_queued ? gpu->backend->finish(gpu->device) : status;
}

static bool run_cublas(const be_task *task, void *const *arrays)
{
    (void)arrays;
    contest *match = contest_of(task);
    be_gpu *gpu = match->gpu;
    be_status status = gpu->backend->enter(gpu->device);
    if (status == BE_OK) {
        status = copy_and_multiply(gpu, task, match->product.call);
        gpu->backend->leave(gpu->device);
    }
    return gpu_did_well(match, status);
}

static be_row measure(contest *match, const char *variant,
                      bool (*run)(const be_task *task, void *const *arrays))
{
    be_row row = match->shape;
    row.variant = variant;
    be_task *task = &match->product.task;
    task->run = run;
    if (run != run_blas && !match->gpu) {
        be_row_skip(&row, "%s", be_shared_gpu_trouble().message);
        row.absent = true;
    }
    const be_error fault = task->obstacle;
    const bool is_spared = match->has_failed && run == run_blas;
    if (is_spared)
        task->obstacle = (be_error){""};
    be_task_measure(task, BE_HOST_ONLY, &row);
    if (is_spared)
        task->obstacle = fault;
    row.failed |= match->has_failed && !is_spared;
    return row;
}

/* Fewer threads serve some shapes better. The hybrid route has no such choice. */
static void measure_blas(contest *match)
{
    const be_blas_info *blas = &match->bench->blas.info;
    const int threads = match->resources.blas_threads;
    be_row row = measure(match, "cpu", run_blas);
    row.threads = threads;
    match->cpu_seconds = row.seconds;
    be_bench_record(match->bench, row);
    if (!blas->set_threads || !blas->get_threads || threads < 4 || !match->resources.pinned)
        return;
    blas->set_threads(threads / 2);
    row = measure(match, "cpu_half", run_blas);
    row.threads = threads / 2;
    blas->set_threads(threads);
    be_bench_record(match->bench, row);
}

/* What `run` learns in a program's first calls is learnt before the clock starts. */
static double measure_routed(contest *match, const char *variant, be_settings settings)
{
    const int learning_calls = match->bench->quick ? 12 : 50;
    const be_task *task = &match->product.task;
    match->settings = settings;
    const bool learns = match->gpu && !(settings.forced && settings.route == BE_ROUTE_GPU);
    for (int i = 0; learns && i < learning_calls && !task->obstacle.message[0]; i++)
        run_routed(task, NULL);
    memset(match->routes, 0, sizeof match->routes);
    be_row row = measure(match, variant, run_routed);
    be_route usual = BE_ROUTE_CPU;
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        usual = match->routes[route] > match->routes[usual] ? route : usual;
    if (!settings.forced && be_row_has_time(&row))
        row.route = be_route_names[usual];
    be_bench_record(match->bench, row);
    return row.seconds;
}

static double measure_split(contest *match, const char *variant, double gpu_share)
{
    match->split = (be_split){.gpu_share = gpu_share, .rounds = 1};
    be_row row = measure(match, variant, run_split);
    row.gpu_share = gpu_share;
    be_bench_record(match->bench, row);
    return be_row_has_time(&row) ? row.seconds : INFINITY;
}

/* In tenths, and then half a step to each side of the best. The model plays no part. */
static void sweep_splits(contest *match)
{
    const int step = match->bench->quick ? 20 : 10;
    int best = 50;
    double best_seconds = INFINITY;
    for (int percent = 10; percent < 100; percent += step) {
        const double seconds = measure_split(match, "split", percent / 100.0);
        best = seconds < best_seconds ? percent : best;
        best_seconds = fmin(seconds, best_seconds);
    }
    for (int percent = best - step / 2; percent <= best + step / 2; percent += step)
        if (percent > 0 && percent < 100)
            measure_split(match, "split", percent / 100.0);
}

/* By the profile alone, and as the model corrects that once it has seen each side alone. */
static void predict_splits(contest *match)
{
    const be_profile *profile = &match->dispatcher->profile;
    const be_gemm_args *call = &match->product.call;
    const double share = be_predict_split(profile, call, &match->resources).gpu_share;
    const be_prediction alone = be_predict_gemm(profile, call, &match->resources);
    const double odds_ratio = match->cpu_seconds / alone.seconds[BE_ROUTE_CPU] /
                              (match->gpu_seconds / alone.seconds[BE_ROUTE_GPU]);
    measure_split(match, "split_predicted", share);
    measure_split(match, "split_corrected", be_scale_odds(share, odds_ratio > 0 ? odds_ratio : 1));
}

static void compete(contest *match, void *const *arrays, const char *memory)
{
    be_gemm_args *call = &match->product.call;
    memmove(match->product.task.arrays, arrays, sizeof match->product.task.arrays);
    call->a = arrays[BE_X];
    call->b = arrays[BE_Y];
    call->c = arrays[BE_RESULT];
    match->shape.memory = memory;
    match->resources.pinned = match->gpu && call->c ? be_pinned_matrices(match->gpu, call) : 0;
    /* The GPU alone must not be held up by the BLAS's spinning workers. */
    if (match->gpu)
        be_host_settle();
    match->gpu_seconds =
        measure_routed(match, "gpu", (be_settings){.forced = true, .route = BE_ROUTE_GPU});
    if (match->resources.pinned)
        be_bench_record(match->bench, measure(match, "cublas_copies", run_cublas));
    measure_routed(match, "auto", (be_settings){0});
    measure_blas(match);
    measure_routed(match, "hybrid", (be_settings){.forced = true, .route = BE_ROUTE_HYBRID});
    if (match->resources.pinned) {
        sweep_splits(match);
        predict_splits(match);
    }
}

static be_status pin(be_gpu *gpu, int64_t bytes, void **memory)
{
    be_status status = gpu->backend->enter(gpu->device);
    if (status != BE_OK)
        return status;
    status = *memory ? gpu->backend->release_pinned(gpu->device, *memory)
                     : gpu->backend->allocate_pinned(gpu->device, bytes, memory);
    gpu->backend->leave(gpu->device);
    return status;
}

static void compete_pinned(contest *match, void *const *ordinary)
{
    const int64_t *bytes = match->product.task.bytes;
    void *memory = NULL;
    if (pin(match->gpu, bytes[BE_X] + bytes[BE_Y] + bytes[BE_RESULT], &memory) != BE_OK) {
        be_row row = match->shape;
        row.variant = "hybrid";
        row.memory = "pinned";
        be_row_skip(&row, "%s", match->gpu->backend->fault(match->gpu->device));
        be_bench_record(match->bench, row);
        return;
    }
    void *const arrays[] = {memory, (char *)memory + bytes[BE_X],
                            (char *)memory + bytes[BE_X] + bytes[BE_Y]};
    for (int i = 0; i < BE_RESULT; i++)
        memcpy(arrays[i], ordinary[i], (size_t)bytes[i]);
    compete(match, arrays, "pinned");
    pin(match->gpu, 0, &memory);
}

static void run_shape(contest *match, const char *name, int64_t m, int64_t n, int64_t k)
{
    be_task *task = &match->product.task;
    const int64_t size = be_element_bytes(BE_DOUBLE);
    match->has_failed = false;
    match->product.call = be_gemm_plain(BE_DOUBLE, m, n, k);
    match->shape = (be_row){.table = name,
                            .type = "double",
                            .m = m,
                            .n = n,
                            .k = k,
                            .flops = be_gemm_flops(&match->product.call),
                            .bytes = (double)(size * (m * k + k * n + m * n))};
    *task = (be_task){.bench = match->bench,
                      .error = be_product_error,
                      .tolerance = 2 * DBL_EPSILON * (sqrt((double)k) + 2),
                      .state = match,
                      .bytes = {size * m * k, size * k * n, size * m * n}};
    be_task_allocate(task, BE_DOUBLE);
    void *ordinary[BE_ARRAY_COUNT];
    memcpy(ordinary, task->arrays, sizeof ordinary);
    compete(match, ordinary, "pageable");
    if (match->gpu && !task->obstacle.message[0] && be_shared_gpu_state() == BE_GPU_READY)
        compete_pinned(match, ordinary);
    memcpy(task->arrays, ordinary, sizeof ordinary);
    be_task_release(task);
}

/* The fastest row of the same shape and memory whose variant is one of those named. */
static const be_row *fastest(const be_bench *bench, const be_row *like, const char *const *variants)
{
    const be_row *best = NULL;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++)
        for (const char *const *name = variants; *name; name++)
            if (be_row_has_time(row) && row->table == like->table && row->memory == like->memory &&
                strcmp(row->variant, *name) == 0 && (!best || row->seconds < best->seconds))
                best = row;
    return best;
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    static const char *const singles[] = {"cpu", "cpu_half", "gpu", "cublas_copies", NULL};
    static const char *const routes[] = {"cpu", "gpu", NULL};
    static const char *const splits[] = {"split_predicted", "split_corrected", "split", NULL};
    const be_row *winner = NULL;
    double most_gain = 0;
    double worst_misses[2] = {0};
    int chosen = 0;
    int lost = 0;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++) {
        const be_row *single = be_row_has_time(row) ? fastest(bench, row, singles) : NULL;
        if (!single)
            continue;
        if (strcmp(row->variant, "hybrid") == 0 && single->seconds / row->seconds > most_gain) {
            most_gain = single->seconds / row->seconds;
            winner = row;
        }
        for (int i = 0; i < BE_COUNT(worst_misses); i++)
            if (strcmp(row->variant, splits[i]) == 0)
                worst_misses[i] = fmax(
                    worst_misses[i], fabs(row->gpu_share - fastest(bench, row, splits)->gpu_share));
        const be_row *rival = fastest(bench, row, routes);
        if (row->route == be_route_names[BE_ROUTE_HYBRID] && rival) {
            chosen++;
            lost += row->seconds > rival->seconds;
        }
    }
    if (!winner) {
        be_append(conclusion, "With no GPU to share with, only the BLAS was measured");
        return;
    }
    be_append(conclusion,
              "At best, at %s from %s memory, CPU and GPU together have %.3g times the speed of "
              "the better one alone; the predicted split is within %.0f points of the best "
              "measured, and within %.0f once each side has been seen alone; auto shares %d of the "
              "products, and loses by that at %d",
              winner->table, winner->memory, most_gain, ceil(100 * worst_misses[0]),
              ceil(100 * worst_misses[1]), chosen, lost);
}

static void run(be_bench *bench, be_error *conclusion)
{
    contest match = {.bench = bench,
                     .dispatcher =
                         be_dispatcher_create(&bench->blas.info, &(const be_settings){0}, false)};
    if (!match.dispatcher)
        return;
    match.resources = be_resources_now(&bench->blas.info, 0, 0);
    /* No other thread wants the GPU, so it is used without being held. */
    be_shared_gpu_start_now();
    match.gpu = be_shared_gpu_take(0);
    if (match.gpu)
        be_shared_gpu_give_back(BE_OK);
    for (int i = 0; i < BE_COUNT(shapes); i++) {
        if (be_shared_gpu_state() != BE_GPU_READY)
            match.gpu = NULL;
        if (shapes[i].is_quick || !bench->quick)
            run_shape(&match, shapes[i].name, shapes[i].m, shapes[i].n, shapes[i].k);
    }
    be_dispatcher_destroy(match.dispatcher);
    conclude(bench, conclusion);
}

const be_suite be_hybrid_suite = {.name = "hybrid",
                                  .summary = "the CPU and the GPU sharing one product",
                                  .flops_unit = "FLOP/s",
                                  .uses_drop_in = true,
                                  .run = run};
