/* Does a recurrent network, with its many small dependent steps, get faster? */
#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "bench/host.h"
#include "bench/network.h"
#include "bench/task.h"
#include "device/resources.h"
#include "device/shared_gpu.h"
#include "matrix/context.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <math.h>
#include <string.h>

enum { WINDOWS = 7, LEAST_WARM_STEPS = 12 };

/* The mean, so that a matrix which moves now and then is not hidden. */
static double seconds_per_step(be_network *net, double window_seconds, int least_steps)
{
    const double start = be_now_seconds();
    double elapsed = 0;
    int steps = 0;
    for (; !net->error.message[0] && (steps < least_steps || elapsed < window_seconds); steps++) {
        be_network_train(net);
        elapsed = be_now_seconds() - start;
    }
    return elapsed / steps;
}

/* How far the loss falls in the first step, which is a matter of all the gradients. */
static double first_gain(be_network *net)
{
    be_network_reset(net);
    const double before = be_network_train(net);
    return before - be_network_train(net);
}

/* `wanted_gain` is NaN until a variant has set it. */
static void measure(const be_bench *bench, const be_network_port *port, double *wanted_gain,
                    be_row *row)
{
    const double window_seconds = bench->quick ? 0.002 : 0.008;
    const double tolerance = 0.01;
    double seconds[WINDOWS];
    be_network net;
    be_network_open(&net, port, row->n, row->batch);
    const double start = be_now_seconds();
    const double gain = first_gain(&net);
    const bool is_slow = be_now_seconds() - start > 10 * window_seconds && port != &be_library_port;
    if (!is_slow)
        seconds_per_step(&net, 3 * window_seconds, bench->quick ? 1 : LEAST_WARM_STEPS);
    /* A BLAS's workers spin on after its last call, and slow whoever feeds the GPU. */
    if (port == &be_hand_port || (net.route && strcmp(net.route, "gpu") == 0)) {
        be_host_settle();
        seconds_per_step(&net, window_seconds, 2);
    }
    row->samples = is_slow || bench->quick ? 3 : WINDOWS;
    for (int i = 0; i < row->samples; i++)
        seconds[i] = seconds_per_step(&net, window_seconds, 1);
    row->route = net.route;
    row->seconds = be_quantile(seconds, row->samples, 0.5);
    row->spread =
        (be_quantile(seconds, row->samples, 0.75) - be_quantile(seconds, row->samples, 0.25)) /
        row->seconds;
    *wanted_gain = isnan(*wanted_gain) ? gain : *wanted_gain;
    row->error = fabs(gain / *wanted_gain - 1);
    /* By now it runs where it was timed. */
    if (port == &be_library_port && row->error <= tolerance)
        row->error = fabs(first_gain(&net) / *wanted_gain - 1);
    row->failed = net.error.message[0] || !(gain > 0 && row->error <= tolerance);
    if (net.error.message[0])
        be_row_skip(row, "failed: %s", net.error.message);
    else if (row->failed)
        be_row_skip(row, "failed: the loss fell by %.4g, and on the CPU by %.4g", gain,
                    *wanted_gain);
    be_network_close(&net);
}

static void keep_faster(const be_bench *bench, const be_network_port *port, double *wanted_gain,
                        be_row other, be_row *row)
{
    measure(bench, port, wanted_gain, &other);
    if (!row->failed && (other.failed || other.seconds < row->seconds))
        *row = other;
}

/* A BLAS may do better with fewer threads than it has. */
static void measure_cpu(const be_bench *bench, double *wanted_gain, be_row *row)
{
    const be_blas_info *blas = &be_system_blas()->info;
    const int all = blas->get_threads && blas->set_threads ? blas->get_threads() : 0;
    const double flops_for_all_threads = 4e9;
    be_row fewer = *row;
    row->threads = all;
    measure(bench, &be_cpu_port, wanted_gain, row);
    for (fewer.threads = all / 4 + (all < 4);
         all > 1 && fewer.threads > 0 && row->flops < flops_for_all_threads; fewer.threads /= 4) {
        blas->set_threads((int)fewer.threads);
        keep_faster(bench, &be_cpu_port, wanted_gain, fewer, row);
        blas->set_threads(all);
    }
}

/* A short step is over within one busy moment of the machine, so it gets a second try, as it does
 * on the CPU. */
static void measure_twice(const be_bench *bench, const be_network_port *port, double *wanted_gain,
                          be_row *row)
{
    const double short_seconds = 1e-3;
    const be_row blank = *row;
    measure(bench, port, wanted_gain, row);
    if (!bench->quick && row->seconds < short_seconds)
        keep_faster(bench, port, wanted_gain, blank, row);
}

static void measure_size(be_bench *bench, int64_t hidden, int64_t batch)
{
    static const be_network_port *const ports[] = {&be_cpu_port, &be_plain_port, &be_hand_port,
                                                   &be_library_port};
    const bool has_gpu = be_shared_gpu_state() == BE_GPU_READY;
    const double longest_flops = be_task_longest_seconds(bench) * bench->cores * 20e9;
    double wanted_gain = NAN;
    for (int i = 0; i < BE_COUNT(ports); i++) {
        be_row row = {.variant = ports[i]->name,
                      .type = "float",
                      .n = hidden,
                      .batch = batch,
                      .flops = be_network_flops(hidden, batch)};
        be_error why_not;
        row.absent = ports[i]->needs_gpu && !has_gpu;
        if (row.absent)
            be_row_skip(&row, "%s", be_gpu_absence().message);
        else if (!be_task_fits(bench, be_network_bytes(hidden, batch), &why_not))
            be_row_skip(&row, "%s", why_not.message);
        else if (row.flops > longest_flops)
            be_row_skip(&row, "would take too long on %d cores", bench->cores);
        else if (ports[i] == &be_cpu_port)
            measure_cpu(bench, &wanted_gain, &row);
        else
            measure_twice(bench, ports[i], &wanted_gain, &row);
        be_bench_record(bench, row);
    }
}

static double seconds_of(const be_bench *bench, const be_network_port *port, const be_row *size)
{
    const be_row *row =
        be_bench_find(bench, (be_row){.variant = port->name, .n = size->n, .batch = size->batch});
    return row ? row->seconds : NAN;
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const be_row *worst = NULL;
    const be_row *best = NULL;
    double worst_ratio = 0;
    double best_gain = 0;
    double least_over_port = INFINITY;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++) {
        const double cpu = seconds_of(bench, &be_cpu_port, row);
        if (row->variant != be_library_port.name || !be_row_has_time(row) || isnan(cpu))
            continue;
        const double ratio = row->seconds / fmin(cpu, seconds_of(bench, &be_hand_port, row));
        worst = ratio > worst_ratio ? row : worst;
        worst_ratio = fmax(worst_ratio, ratio);
        best = cpu / row->seconds > best_gain ? row : best;
        best_gain = fmax(best_gain, cpu / row->seconds);
        least_over_port =
            fmin(least_over_port, seconds_of(bench, &be_plain_port, row) / row->seconds);
    }
    if (!worst || !best)
        return;
    be_append(conclusion,
              "breakeven takes at most %.2f times as long as the %s (%lld units, batch %lld), and "
              "has up to %.3g times the CPU's speed (%lld units, batch %lld)",
              worst_ratio,
              isinf(least_over_port) ? "CPU" : "better of the CPU and placement by hand",
              (long long)worst->n, (long long)worst->batch, best_gain, (long long)best->n,
              (long long)best->batch);
    if (!isinf(least_over_port))
        be_append(conclusion, "; it has at least %.2g times the speed of the plain port",
                  least_over_port);
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t batches[] = {1, 16, 128, 256};
    const int stride = bench->quick ? 2 : 1;
    be_shared_gpu_start_now();
    for (int i = 0; be_system_blas()->gemm[BE_FLOAT].function && i < BE_COUNT(batches); i += stride)
        for (int64_t hidden = 16; hidden <= (bench->quick ? 256 : 4096); hidden <<= stride)
            measure_size(bench, hidden, batches[i]);
    conclude(bench, conclusion);
}

const be_suite be_rnn_suite = {.name = "rnn",
                               .summary = "training a recurrent network, by four ways to place it",
                               .flops_unit = "FLOP/s",
                               .uses_drop_in = true,
                               .run = run};
