#include "describe.h"

#include "base/threads.h"
#include "base/words.h"
#include "policy/advice.h"
#include "policy/trust.h"

#include <stdio.h>
#include <stdlib.h>

static void print_rates(const char *label, const be_gemm_curves *curves, be_precision precision)
{
    printf("  %-26s", label);
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        printf(" %13s",
               be_precision_serves(precision, type)
                   ? be_say_rate(be_curve_peak(&curves->of[type][BE_SQUARE]), "FLOP/s").text
                   : "-");
    putchar('\n');
}

static void print_break_even(const be_profile *profile)
{
    const be_resources resources = be_measured_resources(profile);
    printf("  %-26s", "GPU wins from (predicted)");
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        const be_gemm_args product = be_gemm_plain(type, 1, 1, 1);
        const be_call square = be_gemm_call(&product);
        const int64_t size = be_break_even(profile, &square, &resources, false).m;
        char words[32] = "never";
        if (size > 0)
            snprintf(words, sizeof words, "n = %lld", (long long)size);
        printf(" %13s", words);
    }
    putchar('\n');
}

static void print_link(const be_gpu_profile *gpu)
{
    char staged[40];
    snprintf(staged, sizeof staged, "staged, %d thread%s", gpu->threads,
             gpu->threads > 1 ? "s" : "");
    const char *const labels[BE_LINK_COUNT] = {"pinned", "pageable", "staged, 1 thread", staged};
    printf("\n%-28s %13s %13s %13s %13s\n", "Link, at best", "up", "down", "both ways", "latency");
    for (be_link link = 0; link < BE_LINK_COUNT; link++) {
        printf("  %-26s", labels[link]);
        for (be_direction direction = 0; direction < BE_DIRECTION_COUNT; direction++)
            printf(" %13s", be_say_rate(be_curve_peak(&gpu->link[link][direction]), "B/s").text);
        printf(" %13s\n", be_say_seconds(gpu->link[link][BE_UP].points[0].seconds).text);
    }
    printf("\nStarting the GPU takes %s, and a launch %s.\n",
           be_say_seconds(gpu->start_seconds).text, be_say_seconds(gpu->launch_seconds).text);
}

be_status be_open_idle_blas(be_blas *blas, be_error *error)
{
    /* Under ulimit -v, OpenBLAS's workers would wait for their memory for ever, and exit for them.
     */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    return be_blas_open(NULL, blas, error);
}

void be_print_profile_flaws(const be_profile *profile)
{
    const be_machine_profile *machine = &profile->machine;
    const int cores = machine->usable_cores ? machine->usable_cores : profile->blas.threads;
    if (be_is_too_narrow(cores, be_usable_cores()))
        printf("\nThe profile was measured on %d of these %d cores. Run 'breakeven calibrate'.\n",
               cores, be_usable_cores());
    else if (machine->is_provisional)
        puts("\nParts of the profile are guesses. Run 'breakeven calibrate' when the machine is "
             "idle.");
}

void be_print_profile(const be_profile *profile)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    printf("%-28s", "Square products, at best");
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        printf(" %13s", be_routine_name(BE_GEMM, type).text);
    putchar('\n');
    print_rates("small kernels, 1 thread", &profile->machine.small, BE_PRECISION_NATIVE);
    if (profile->blas.measured)
        print_rates("BLAS, 1 thread", &profile->blas.one_thread, BE_PRECISION_NATIVE);
    if (profile->blas.measured && profile->blas.threads > 1) {
        char label[40];
        snprintf(label, sizeof label, "BLAS, %d threads", profile->blas.threads);
        print_rates(label, &profile->blas.all_threads, BE_PRECISION_NATIVE);
    }
    if (!gpu->measured)
        return;
    print_rates("GPU, data on the GPU", &gpu->resident, BE_PRECISION_NATIVE);
    if (gpu->has_tf32)
        print_rates("  with --tf32", &gpu->other, BE_PRECISION_TF32);
    if (gpu->has_emulated)
        print_rates("  with --emulate-fp64", &gpu->other, BE_PRECISION_EMULATED);
    print_break_even(profile);
    print_link(gpu);
}
