#include "explain_print.h"

#include "base/json.h"
#include "base/words.h"

#include <math.h>
#include <stdio.h>

enum { EXPLAIN_FORMAT = 1 };

static const char *const limit_names[BE_LIMIT_COUNT] = {"latency",  "copies",     "underfill",
                                                        "cut_fp64", "arithmetic", "memory"};

static be_error limit_in_words(const be_gpu_profile *gpu, const be_question *question,
                               const be_advice *advice)
{
    const be_gemm_args *call = &question->call;
    const double flops = be_gemm_flops(call) * (double)question->calls;
    const double peak = be_curve_peak(&gpu->resident.of[call->type][BE_SQUARE]);
    be_error words;
    switch (advice->limit) {
    case BE_LIMIT_LATENCY:
        be_describe(&words,
                    "The product is too small: at the GPU's best rate it would take %s, and a "
                    "launch alone takes %s.",
                    be_say_seconds(be_gemm_flops(call) / peak).text,
                    be_say_seconds(gpu->launch_seconds).text);
        break;
    case BE_LIMIT_COPIES:
        be_describe(&words, "The copies take %s and the arithmetic only %s; %s.",
                    be_say_seconds(advice->upload_seconds + advice->download_seconds).text,
                    be_say_seconds(advice->compute_seconds).text,
                    question->resident ? "do more with the data while it is on the GPU"
                                       : "keep the data on the GPU (see --resident)");
        break;
    case BE_LIMIT_UNDERFILL:
        be_describe(&words,
                    "The product is too small or thin to fill the GPU: it runs at %s of %s.",
                    be_say_rate(flops / advice->compute_seconds, "FLOP/s").text,
                    be_say_rate(peak, "FLOP/s").text);
        break;
    case BE_LIMIT_CUT_FP64:
        be_describe(&words, "This GPU's FP64 is cut: double runs at 1/%.0f of the rate of float.",
                    be_fp64_ratio(gpu));
        break;
    case BE_LIMIT_MEMORY:
        be_describe(&words, "The matrices do not fit in the GPU's %s.",
                    be_say_bytes((double)gpu->memory_bytes).text);
        break;
    default:
        be_describe(&words, "The GPU's arithmetic is the limit, as it should be: it runs at %s.",
                    be_say_rate(flops / advice->compute_seconds, "FLOP/s").text);
    }
    return words;
}

static void print_time(const char *label, double seconds, double flops)
{
    if (isinf(seconds))
        printf("  %-28s %10s\n", label, "-");
    else if (flops > 0)
        printf("  %-28s %10s %14s\n", label, be_say_seconds(seconds).text,
               be_say_rate(flops / seconds, "FLOP/s").text);
    else
        printf("  %-28s %10s\n", label, be_say_seconds(seconds).text);
}

static void print_routes(const be_profile *profile, const be_question *question,
                         const be_advice *advice)
{
    const double flops = be_gemm_flops(&question->call) * (double)question->calls;
    const int threads = question->resources.blas_threads;
    char label[48];
    snprintf(label, sizeof label, "cpu: BLAS, %d thread%s", threads, threads > 1 ? "s" : "");
    print_time(label, advice->seconds[BE_ROUTE_CPU], flops);
    print_time("small: our kernels, 1 thread", advice->seconds[BE_ROUTE_SMALL], flops);
    if (!profile->machine.gpu.measured)
        return;
    print_time(question->resident ? "gpu: copies once" : "gpu: copies overlapped",
               advice->seconds[BE_ROUTE_GPU], flops);
    print_time("  upload", advice->upload_seconds, 0);
    print_time("  compute", advice->compute_seconds, 0);
    print_time("  download", advice->download_seconds, 0);
    if (isinf(advice->seconds[BE_ROUTE_HYBRID]))
        return;
    snprintf(label, sizeof label, "hybrid: %.0f%% on the GPU", 100 * advice->gpu_share);
    print_time(label, advice->seconds[BE_ROUTE_HYBRID], flops);
}

static void print_count(const char *label, double count, const char *noun, const char *debt)
{
    if (isinf(count))
        printf("%-12sno number of %ss repays %s\n", label, noun, debt);
    else
        printf("%-12s%.0f %s%s %s\n", label, count, noun, count > 1 ? "s repay" : " repays", debt);
}

static void print_break_even(const be_gpu_profile *gpu, const be_question *question,
                             const be_advice *advice)
{
    const be_gemm_args *size = &advice->break_even;
    const char *data = question->resident ? "on resident data" : "with copies";
    if (size->m == 0)
        printf("Break-even  none: %s the GPU loses at every size of these proportions\n", data);
    else
        printf("Break-even  %s the GPU wins from about %lld x %lld x %lld\n", data,
               (long long)size->m, (long long)size->n, (long long)size->k);
    print_count("Reuses", advice->reuses, "product", "the copies, if the data stays on the GPU");
    char start[96];
    snprintf(start, sizeof start, "the %s that the GPU takes to start",
             be_say_seconds(gpu->start_seconds).text);
    print_count("Start", advice->calls_to_start, "call", start);
    printf("GPU limit   %s\n", limit_in_words(gpu, question, advice).message);
}

void be_print_advice(const be_profile *profile, const be_question *question,
                     const be_advice *advice)
{
    const be_gemm_args *call = &question->call;
    const be_gpu_profile *gpu = &profile->machine.gpu;
    printf("A prediction, not a measurement: %s %lld x %lld x %lld, %lld call%s%s\n",
           be_routine_name(BE_GEMM, call->type).text, (long long)call->m, (long long)call->n,
           (long long)call->k, (long long)question->calls, question->calls > 1 ? "s" : "",
           question->resources.pinned ? ", in pinned memory" : "");
    printf("on %s%s%s%s\n\n", profile->machine.cpu, gpu->measured ? " with " : "", gpu->name,
           profile->blas.measured ? "" : " (the speed of its BLAS is a guess)");
    print_routes(profile, question, advice);

    be_route second = advice->route == BE_ROUTE_CPU ? BE_ROUTE_SMALL : BE_ROUTE_CPU;
    if (advice->route != BE_ROUTE_GPU && isfinite(advice->seconds[BE_ROUTE_GPU]))
        second = BE_ROUTE_GPU;
    if (advice->route == BE_ROUTE_HYBRID &&
        advice->seconds[BE_ROUTE_CPU] < advice->seconds[BE_ROUTE_GPU])
        second = BE_ROUTE_CPU;
    printf("\nWinner      %s, %.1f times as fast as %s\n", be_route_names[advice->route],
           advice->seconds[second] / advice->seconds[advice->route], be_route_names[second]);
    if (gpu->measured)
        print_break_even(gpu, question, advice);
    else
        puts("This profile has no GPU. Add --profile h100 to see what one would buy.");
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count(double value)
{
    return value < 0x1p62 ? json_integer((json_int_t)value) : json_null();
}

static json_t *sizes(const be_gemm_args *call)
{
    return call->m == 0 ? json_null()
                        : json_pack("{sI sI sI}", "m", (json_int_t)call->m, "n",
                                    (json_int_t)call->n, "k", (json_int_t)call->k);
}

be_status be_write_advice(const char *path, const be_profile *profile, const be_question *question,
                          const be_advice *advice, be_error *error)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    json_t *seconds = json_object();
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        if (route != BE_ROUTE_SUBSTITUTE || isfinite(advice->seconds[route]))
            json_object_set_new(seconds, be_route_names[route], number(advice->seconds[route]));
    json_t *details =
        gpu->measured
            ? json_pack("{so so so so sf so so so ss ss so}", "name", be_json_text(gpu->name),
                        "upload_seconds", number(advice->upload_seconds), "compute_seconds",
                        number(advice->compute_seconds), "download_seconds",
                        number(advice->download_seconds), "start_seconds", gpu->start_seconds,
                        "break_even", sizes(&advice->break_even), "reuses", count(advice->reuses),
                        "calls_to_repay_start", count(advice->calls_to_start), "limit",
                        limit_names[advice->limit], "limit_text",
                        limit_in_words(gpu, question, advice).message, "hybrid_share",
                        isinf(advice->seconds[BE_ROUTE_HYBRID]) ? json_null()
                                                                : json_real(advice->gpu_share))
            : json_null();
    return be_json_write(
        path,
        json_pack("{si ss sb ss so sI sb sb ss so so}", "format", EXPLAIN_FORMAT, "kind", "explain",
                  "prediction", true, "routine", be_routine_name(BE_GEMM, question->call.type).text,
                  "sizes", sizes(&question->call), "calls", (json_int_t)question->calls, "resident",
                  question->resident, "pinned", question->resources.pinned != 0, "route",
                  be_route_names[advice->route], "seconds", seconds, "gpu", details),
        error);
}
