#include "trace/diagnosis.h"

#include "base/numbers.h"
#include "base/words.h"
#include "trace/names.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The work is healthy if it loses less than this share of its time. */
static const double healthy_loss = 0.2;
/* A cause is listed if it has at least this share of the time that the work loses. */
static const double notable_loss = 0.1;
/* A cost that is paid once is listed if it takes at least this share of the run. */
static const double notable_once = 0.2;
/* Such a cost is ranked first only if it is this many times as long as the work. */
static const double dwarfing = 10;
/* Below this size a copy's fixed cost is larger than its transfer. */
static const double small_copy_bytes = 64 << 10;

#define SECONDS(value) be_say_seconds(value).text

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

__attribute__((format(printf, 5, 6))) static be_finding *add(be_diagnosis *diagnosis,
                                                             const char *cause, double seconds,
                                                             const char *remedy, const char *format,
                                                             ...)
{
    be_finding *finding = &diagnosis->findings[diagnosis->finding_count++];
    *finding = (be_finding){.cause = cause, .seconds = seconds, .remedy = remedy};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->text, sizeof finding->text, format, arguments);
    va_end(arguments);
    return finding;
}

static const char *copy_remedy(const be_copy_row *row)
{
    if (row->direction == BE_COPY_PEER_TO_PEER)
        return "Keep each piece of data on one GPU, and overlap what must move with kernels.";
    if (row->direction > BE_COPY_DEVICE_TO_HOST)
        return "Work in place or swap pointers, and let the kernel that next writes a buffer "
               "clear it.";
    if (row->bytes < small_copy_bytes * (double)row->copies.count)
        return "The copies are small, so their number counts, not their size. Gather them into "
               "one, and keep running values, such as a loss or a residual, on the GPU.";
    if (row->memory == BE_MEMORY_PINNED)
        return "Keep the data on the GPU between kernels, and copy back only results. Overlap "
               "what must move with kernels, by cudaMemcpyAsync on a second stream. With this "
               "little work per byte the CPU may be faster.";
    return "Keep the data on the GPU between kernels, and copy back only results. Put what must "
           "move in pinned memory (cudaMallocHost; pin_memory in PyTorch), and overlap it with "
           "kernels by cudaMemcpyAsync on a second stream.";
}

static void blame_copies(be_diagnosis *diagnosis, const be_summary *summary, double seconds)
{
    const be_copy_row *row = &summary->copies[0];
    add(diagnosis, "copies", seconds, copy_remedy(row),
        "Copies: they took %s with no kernel running, against %s of kernels. The largest share is "
        "%s, %s memory: %s in %lld call%s.",
        SECONDS(seconds), SECONDS(summary->part_seconds[BE_PART_KERNELS]),
        be_direction_terms[row->direction].label, be_memory_keys[row->memory],
        be_say_bytes(row->bytes).text, (long long)row->copies.count,
        plural((double)row->copies.count));
}

static void blame_launches(be_diagnosis *diagnosis, const be_summary *summary, double seconds)
{
    const be_tally *launches = &summary->launches;
    add(diagnosis, "launches", seconds,
        "Do more in each launch: fuse kernels, move the loop into the kernel, or batch problems. "
        "Synchronise only where the host needs a result. Replay a fixed sequence as a CUDA graph.",
        "Launches: %lld kernel%s ran for %s on average. The GPU waited %s in short gaps, and "
        "lost %s in kernels too small to be worth a launch.",
        (long long)launches->count, plural((double)launches->count),
        SECONDS(launches->seconds / (double)be_max(1, launches->count)),
        SECONDS(summary->work_part_seconds[BE_PART_LAUNCH_GAPS]),
        SECONDS(summary->brief_unused_seconds));
}

static void blame_threads(be_diagnosis *diagnosis, const be_trace *trace, const be_summary *summary,
                          double seconds)
{
    const be_kernel_row *row = &summary->kernels[0];
    for (int i = 1; i < summary->kernel_count; i++)
        if (summary->kernels[i].unused_seconds > row->unused_seconds)
            row = &summary->kernels[i];
    const be_record *launch = &row->thinnest;
    const be_experiments *gpu = &trace->gpus[launch->gpu];
    const bool enough_blocks = launch->blocks >= (int64_t)gpu->multiprocessors * gpu->blocks;
    add(diagnosis, "too_few_threads", seconds,
        enough_blocks ? "The blocks are too small to fill a multiprocessor. Use 128 to 256 "
                        "threads in each."
                      : "Give each element its own thread, in several times as many blocks as "
                        "there are multiprocessors. If the problem is too small for that, batch "
                        "problems into one launch, run them on several streams, or use the CPU.",
        "Too few threads: %s launches %lld block%s of %d thread%s, on a GPU that holds %lld "
        "threads on %d multiprocessors. Filling the GPU would save an estimated %s of the "
        "kernels' %s.",
        be_shorten_name(row->name).text, (long long)launch->blocks, plural((double)launch->blocks),
        launch->kernel.block_threads, plural(launch->kernel.block_threads),
        (long long)gpu->multiprocessors * gpu->threads, gpu->multiprocessors, SECONDS(seconds),
        SECONDS(summary->part_seconds[BE_PART_KERNELS]));
}

static void blame_allocation(be_diagnosis *diagnosis, const be_summary *summary, double seconds)
{
    add(diagnosis, "allocation", seconds,
        "Allocate and pin buffers once and reuse them, or take them from a pool (cudaMallocAsync).",
        "Allocation: between operations, the GPU waited %s for %lld call%s to allocate, pin or "
        "free memory.",
        SECONDS(seconds), (long long)summary->allocations, plural((double)summary->allocations));
}

static void blame_host(be_diagnosis *diagnosis, const be_summary *summary, double seconds)
{
    int64_t gaps = 0;
    for (int i = BE_SHORT_GAP_CLASSES; i < BE_GAP_CLASSES; i++)
        gaps += summary->gaps[i].count;
    add(diagnosis, "host", seconds,
        "Find what the host does between operations, with a CPU profiler. Move it to the GPU, or "
        "do it while the GPU works: queue the next operations before waiting.",
        "Host work: the GPU had nothing to do for %s, in %lld gap%s of %s or more.",
        SECONDS(seconds), (long long)gaps, plural((double)gaps),
        SECONDS((double)be_gap_least_nanoseconds[BE_SHORT_GAP_CLASSES] * 1e-9));
}

static void judge_work(be_diagnosis *diagnosis, const be_trace *trace, const be_summary *summary,
                       double work_seconds)
{
    const double *part = summary->work_part_seconds;
    const double useful =
        part[BE_PART_KERNELS] - summary->brief_unused_seconds - summary->thin_unused_seconds;
    const double lost = work_seconds - useful;
    if (lost <= healthy_loss * work_seconds) {
        add(diagnosis, "healthy", useful,
            "What is left to gain is inside the kernels. Profile the longest with Nsight Compute.",
            "Healthy: kernels%s kept the GPU busy for %.0f%% of the %s of work.",
            summary->gpu_count ? " with enough threads" : "",
            work_seconds > 0 ? 100 * useful / work_seconds : 100, SECONDS(work_seconds));
        return;
    }
    /* With no kernel to launch, a short gap is the cost of starting a copy. */
    const double copy_gaps = summary->launches.count ? 0 : part[BE_PART_LAUNCH_GAPS];
    const double copies = part[BE_PART_COPIES] + copy_gaps;
    const double launches = part[BE_PART_LAUNCH_GAPS] - copy_gaps + summary->brief_unused_seconds;
    const double notable = notable_loss * lost;
    if (copies >= notable && summary->copy_count)
        blame_copies(diagnosis, summary, copies);
    if (launches >= notable)
        blame_launches(diagnosis, summary, launches);
    if (summary->thin_unused_seconds >= notable)
        blame_threads(diagnosis, trace, summary, summary->thin_unused_seconds);
    if (part[BE_PART_ALLOCATION] >= notable)
        blame_allocation(diagnosis, summary, part[BE_PART_ALLOCATION]);
    if (part[BE_PART_HOST] >= notable)
        blame_host(diagnosis, summary, part[BE_PART_HOST]);
}

static void judge_surroundings(be_diagnosis *diagnosis, const be_summary *summary,
                               double work_seconds)
{
    const double *part = summary->part_seconds;
    const double start_up = part[BE_PART_START_UP];
    const double outside = summary->wall_seconds - part[BE_PART_UNTRACED] - start_up - work_seconds;
    if (start_up >= notable_once * summary->wall_seconds)
        add(diagnosis, "start_up", start_up,
            "Give each process more work, and leave the start out of timings. Build for the "
            "GPU's own architecture, so that nothing is compiled at run time. A job this short "
            "may finish sooner on the CPU.",
            "Start-up: starting CUDA and loading device code took %s, against %s of work.",
            SECONDS(start_up), SECONDS(work_seconds))
            ->once = true;
    if (outside >= notable_once * summary->wall_seconds)
        add(diagnosis, "outside", outside,
            "No faster kernel shortens this. Look at imports, input, set-up and output with a CPU "
            "profiler, or give each run more work.",
            "Outside the work: %s passed before the first operation or after the last, against %s "
            "of work.",
            SECONDS(outside), SECONDS(work_seconds))
            ->once = true;
}

static int tier(const be_finding *finding, double work_seconds)
{
    return !finding->once ? 1 : finding->seconds >= dwarfing * work_seconds ? 0 : 2;
}

static int by_rank(const void *left, const void *right, void *work_seconds)
{
    const be_finding *a = left;
    const be_finding *b = right;
    const int order = tier(a, *(double *)work_seconds) - tier(b, *(double *)work_seconds);
    return order ? order : (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void explain_silence(be_diagnosis *diagnosis, const be_trace *trace,
                            const be_summary *summary, const char *obstacle)
{
    const double seconds = summary->wall_seconds;
    if (obstacle || *trace->problem)
        add(diagnosis, "not_traced", seconds, "Mend that, and trace the program again.",
            "Nothing was traced: %s.", *trace->problem ? trace->problem : obstacle);
    else if (trace->unfinished_processes || summary->dropped_records)
        add(diagnosis, "not_traced", seconds,
            "Let the program wait for the GPU, and end by exit() or by returning from main.",
            "Nothing was traced: the program started CUDA, but ended before any operation was "
            "recorded.");
    else if (trace->processes)
        add(diagnosis, "no_gpu_work", seconds,
            "Check that the program finds the GPU, and that its launches return no error.",
            "No work: the program started CUDA, but ran no kernel and copied nothing.");
    else
        add(diagnosis, "no_gpu_work", seconds,
            "For a program that calls BLAS on the CPU, use 'breakeven run'. If it should use the "
            "GPU, check that it finds one. A process is missed if it clears its environment, or "
            "runs as another user or in a container.",
            "No work: no process started CUDA.");
}

#define NOTE(...) be_describe(&diagnosis->notes[diagnosis->note_count++], __VA_ARGS__)

static void note_limits(be_diagnosis *diagnosis, const be_trace *trace, const be_summary *summary)
{
    if (trace->full)
        NOTE("The trace is full at %lld records, so the last %s are not in it. Trace a shorter "
             "run.",
             (long long)trace->record_count, SECONDS(summary->part_seconds[BE_PART_UNTRACED]));
    else if (summary->dropped_records)
        NOTE("Records dropped, or of operations that never finished: %lld. Their time shows as "
             "idle.",
             (long long)summary->dropped_records);
    if (trace->unfinished_processes)
        NOTE("Processes that crashed, called _exit or exec, or still run: %d of %d. Their last "
             "operations may be missing.",
             trace->unfinished_processes, trace->processes);
    if (summary->gpu_count > 1)
        NOTE("The %d GPUs share one time line, which is idle only while all of them are.",
             summary->gpu_count);
    if (summary->launches.count && !summary->gpu_count)
        NOTE("CUPTI did not describe the GPU, so the numbers of threads were not judged.");
}

be_diagnosis be_diagnose(const be_trace *trace, const be_summary *summary, const char *obstacle)
{
    be_diagnosis result = {0};
    be_diagnosis *diagnosis = &result;
    note_limits(diagnosis, trace, summary);
    if (!summary->kernel_count && !summary->copy_count) {
        explain_silence(diagnosis, trace, summary, obstacle);
        return result;
    }
    if (*trace->problem)
        NOTE("Part of the program was not traced: %s.", trace->problem);
    double work_seconds = 0;
    for (int part = 0; part < BE_PARTS; part++)
        work_seconds += summary->work_part_seconds[part];
    judge_work(diagnosis, trace, summary, work_seconds);
    judge_surroundings(diagnosis, summary, work_seconds);
    qsort_r(result.findings, (size_t)result.finding_count, sizeof(be_finding), by_rank,
            &work_seconds);
    return result;
}
