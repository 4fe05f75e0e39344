#include "explain_print.h"

#include "base/json.h"
#include "base/words.h"
#include "routines/typical.h"

#include <math.h>
#include <stdio.h>

enum { EXPLAIN_FORMAT = 1 };

static const char *const limit_names[BE_LIMIT_COUNT] = {
    "latency", "copies", "underfill", "cut_fp64", "arithmetic", "memory", "size"};

static be_error limit_in_words(const be_gpu_profile *gpu, const be_question *question,
                               const be_advice *advice)
{
    const be_call *call = &question->call;
    const double flops = be_call_flops(call) * (double)question->calls;
    const double peak = be_curve_peak(&gpu->resident.of[call->type][BE_SQUARE]);
    be_error words;
    switch (advice->limit) {
    case BE_LIMIT_LATENCY:
        be_describe(&words,
                    "The call is too small: at the GPU's best rate it would take %s, and "
                    "launching its kernels takes %s.",
                    be_say_seconds(be_call_flops(call) / peak).text,
                    be_say_seconds(advice->latency_seconds).text);
        break;
    case BE_LIMIT_COPIES:
        be_describe(&words, "The copies take %s and the arithmetic only %s; %s.",
                    be_say_seconds(advice->upload_seconds + advice->download_seconds).text,
                    be_say_seconds(advice->compute_seconds).text,
                    question->resident ? "do more with the data while it is on the GPU"
                                       : "keep the data on the GPU (see --resident)");
        break;
    case BE_LIMIT_UNDERFILL:
        be_describe(&words, "The call is too small or thin to fill the GPU: it runs at %s of %s.",
                    be_say_rate(flops / advice->compute_seconds, "FLOP/s").text,
                    be_say_rate(peak, "FLOP/s").text);
        break;
    case BE_LIMIT_CUT_FP64:
        be_describe(&words, "This GPU's FP64 is cut: double runs at 1/%.0f of the rate of float.",
                    be_fp64_ratio(gpu));
        break;
    case BE_LIMIT_SIZE:
        be_describe(&words,
                    "The problem is larger than the GPU's solver allows, so it stays on the CPU.");
        break;
    case BE_LIMIT_MEMORY:
        be_describe(
            &words, "The matrices do not fit in the %s of the GPU that they may use.",
            be_say_bytes((double)(question->resident ? gpu->memory_bytes
                                                     : be_device_budget(0, gpu->memory_bytes)))
                .text);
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
    const bool is_gemm = question->call.routine == BE_GEMM;
    const double flops = be_call_flops(&question->call) * (double)question->calls;
    const int threads = question->resources.blas_threads;
    char label[48];
    snprintf(label, sizeof label, "cpu: %s, %d thread%s",
             be_routines[question->call.routine].interface == BE_BLAS ? "BLAS" : "LAPACK", threads,
             threads > 1 ? "s" : "");
    print_time(label, advice->seconds[BE_ROUTE_CPU], flops);
    if (is_gemm)
        print_time("small: our kernels, 1 thread", advice->seconds[BE_ROUTE_SMALL], flops);
    if (isfinite(advice->seconds[BE_ROUTE_SUBSTITUTE]))
        print_time("substitute: a faster driver", advice->seconds[BE_ROUTE_SUBSTITUTE], flops);
    if (!profile->machine.gpu.measured)
        return;
    print_time(question->resident ? "gpu: copies once"
               : is_gemm          ? "gpu: copies overlapped"
                                  : "gpu: with copies",
               advice->seconds[BE_ROUTE_GPU], flops);
    if (isinf(advice->seconds[BE_ROUTE_GPU]))
        return;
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

/* Like "4096 x 4096 x 16". */
static be_error sizes_in_words(const be_call *call)
{
    const be_named_sizes sizes = be_named_sizes_of(call);
    be_error words = {""};
    for (int i = 0; i < sizes.count; i++)
        be_append(&words, "%s%lld",
                  i                  ? " x "
                  : sizes.count == 1 ? "n = "
                                     : "",
                  (long long)sizes.values[i]);
    return words;
}

static void print_break_even(const be_gpu_profile *gpu, const be_question *question,
                             const be_advice *advice)
{
    const char *data = question->resident ? "on resident data" : "with copies";
    if (advice->break_even.n == 0)
        printf("Break-even  none: %s the GPU loses at every size of these proportions\n", data);
    else
        printf("Break-even  %s the GPU wins from about %s\n", data,
               sizes_in_words(&advice->break_even).message);
    print_count("Reuses", advice->reuses, "call", "the copies, if the data stays on the GPU");
    char start[96];
    snprintf(start, sizeof start, "the %s that the GPU takes to start",
             be_say_seconds(be_start_seconds(gpu)).text);
    print_count("Start", advice->calls_to_start, "call", start);
    printf("GPU limit   %s\n", limit_in_words(gpu, question, advice).message);
}

/* The route with which the winner is best compared. */
static be_route runner_up(const be_advice *advice)
{
    const double *seconds = advice->seconds;
    const be_route host = be_fastest_on_host(seconds);
    if (advice->route == BE_ROUTE_GPU)
        return host == BE_ROUTE_SUBSTITUTE ? host : BE_ROUTE_CPU;
    if (advice->route == BE_ROUTE_HYBRID && seconds[BE_ROUTE_CPU] < seconds[BE_ROUTE_GPU])
        return BE_ROUTE_CPU;
    if (isfinite(seconds[BE_ROUTE_GPU]))
        return BE_ROUTE_GPU;
    if (host != BE_ROUTE_CPU)
        return BE_ROUTE_CPU;
    return isfinite(seconds[BE_ROUTE_SMALL]) ? BE_ROUTE_SMALL : BE_ROUTE_SUBSTITUTE;
}

static void print_winner(const be_advice *advice)
{
    const double *seconds = advice->seconds;
    const be_route second = runner_up(advice);
    printf("\nWinner      %s", be_route_names[advice->route]);
    if (advice->fastest != advice->route)
        printf(", since the GPU would save only %s, and is not worth starting for that",
               be_say_seconds(seconds[advice->route] - seconds[advice->fastest]).text);
    else if (isfinite(seconds[second]))
        printf(", %.1f times as fast as %s", seconds[second] / seconds[advice->route],
               be_route_names[second]);
    puts(be_uses_gpu(advice->route) ? ", once the GPU has started" : "");
}

static void print_float(const be_profile *profile, const be_question *question, be_route winner)
{
    const be_question other = be_in_float(question);
    const be_advice advice = be_advise(profile, &other);
    if (advice.route == winner || (!be_uses_gpu(advice.route) && !be_uses_gpu(winner)))
        return;
    printf("In float    the winner would be %s: %s takes %s on the GPU, and %s on the CPU\n",
           be_route_names[advice.route], be_routine_name(other.call.routine, other.call.type).text,
           be_say_seconds(advice.seconds[BE_ROUTE_GPU]).text,
           be_say_seconds(advice.seconds[be_fastest_on_host(advice.seconds)]).text);
}

void be_print_advice(const be_profile *profile, const be_question *question,
                     const be_advice *advice)
{
    const be_call *call = &question->call;
    const be_gpu_profile *gpu = &profile->machine.gpu;
    printf("A prediction, not a measurement: %s %s, %lld call%s%s\n",
           be_routine_name(call->routine, call->type).text, sizes_in_words(call).message,
           (long long)question->calls, question->calls > 1 ? "s" : "",
           question->resources.pinned ? ", in pinned memory" : "");
    printf("on %s%s%s%s\n", profile->machine.cpu, gpu->measured ? " with " : "", gpu->name,
           profile->blas.measured ? "" : " (the speed of its BLAS is a guess)");
    if (gpu->is_data_sheet)
        puts("The GPU's times are a bound from its data sheet: a real one takes longer.");
    putchar('\n');
    print_routes(profile, question, advice);
    print_winner(advice);
    if (!gpu->measured) {
        puts("This profile has no GPU. To see what one would buy, add --gpu h100 for one beside "
             "this "
             "CPU,\nor --profile h100 for one in its own machine.");
        return;
    }
    print_float(profile, question, advice->route);
    print_break_even(gpu, question, advice);
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count(double value)
{
    return value < 0x1p62 ? json_integer((json_int_t)value) : json_null();
}

static json_t *sizes(const be_call *call)
{
    if (call->n == 0)
        return json_null();
    const be_named_sizes all = be_named_sizes_of(call);
    json_t *object = json_object();
    for (int i = 0; i < all.count; i++)
        json_object_set_new(object, all.names[i], json_integer(all.values[i]));
    return object;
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
                        number(advice->download_seconds), "start_seconds", be_start_seconds(gpu),
                        "break_even", sizes(&advice->break_even), "reuses", count(advice->reuses),
                        "calls_to_repay_start", count(advice->calls_to_start), "limit",
                        limit_names[advice->limit], "limit_text",
                        limit_in_words(gpu, question, advice).message, "hybrid_share",
                        isinf(advice->seconds[BE_ROUTE_HYBRID]) ? json_null()
                                                                : json_real(advice->gpu_share))
            : json_null();
    const be_question in_float = be_in_float(question);
    const be_call *call = &question->call;
    return be_json_write(
        path,
        json_pack("{si ss sb sb ss so sI sb sb ss ss ss so so}", "format", EXPLAIN_FORMAT, "kind",
                  "explain", "prediction", true, "bound", gpu->is_data_sheet, "routine",
                  be_routine_name(call->routine, call->type).text, "sizes", sizes(call), "calls",
                  (json_int_t)question->calls, "resident", question->resident, "pinned",
                  question->resources.pinned != 0, "route", be_route_names[advice->route],
                  "route_once_started", be_route_names[advice->fastest], "route_in_float",
                  be_route_names[be_advise(profile, &in_float).route], "seconds", seconds, "gpu",
                  details),
        error);
}
