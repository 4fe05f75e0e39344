/* Adds a trace up. Pure: it reads no clock, file or environment. */
#ifndef BE_TRACE_SUMMARY_H
#define BE_TRACE_SUMMARY_H

#include "base/error.h"
#include "trace/records.h"

/* Each moment of the run belongs to one part. */
typedef enum {
    BE_PART_BEFORE_CUDA,
    BE_PART_START_UP,
    BE_PART_KERNELS,
    BE_PART_COPIES,
    BE_PART_ALLOCATION,
    BE_PART_LAUNCH_GAPS,
    BE_PART_HOST,
    BE_PART_AFTER_CUDA,
    BE_PART_UNTRACED,
    BE_PARTS
} be_time_part;

/* Idle gaps are counted by length: under 10 us, and then by powers of ten. The first
 * BE_SHORT_GAP_CLASSES classes are the cost of launching or waiting, and the others are host
 * work. */
enum { BE_GAP_CLASSES = 5, BE_SHORT_GAP_CLASSES = 2 };
extern const int64_t be_gap_least_nanoseconds[BE_GAP_CLASSES];

/* A kernel this brief is not worth its launch, whatever its shape. */
enum { BE_BRIEF_KERNEL_NANOSECONDS = 10000 };

typedef struct {
    int64_t count;
    double seconds;
} be_tally;

typedef struct {
    char *name; /* demangled */
    be_tally launches;
    double fill;           /* the mean over its time; NaN if unknown */
    be_record longest;     /* launch */
    double unused_seconds; /* its time, times the share of the GPU out of its reach */
    be_record thinnest;    /* the launch that added most to `unused_seconds` */
    double thinnest_unused_seconds;
} be_kernel_row;

typedef struct {
    be_copy_direction direction;
    be_memory_kind memory;
    be_tally copies;
    double bytes;
} be_copy_row;

typedef struct {
    double wall_seconds;
    double part_seconds[BE_PARTS];
    /* The work runs from the first kernel or copy to the last, without the start-up inside it. */
    double work_part_seconds[BE_PARTS];
    /* Kernel time, times the share of the GPU that all running kernels together left unused:
     * while all of them were brief, and otherwise. */
    double brief_unused_seconds, thin_unused_seconds;
    be_tally gaps[BE_GAP_CLASSES];
    be_tally launches;
    int64_t allocations; /* during the work */

    /* Both lists have the longest time first. */
    be_kernel_row *kernels;
    int kernel_count;
    be_copy_row copies[BE_COPY_DIRECTIONS * BE_MEMORY_KINDS];
    int copy_count;

    bool gpu_used[BE_TRACE_GPUS];
    int gpu_count;
    int64_t dropped_records; /* the trace's, and those that made no sense */
} be_summary;

/* Gives the name of a kernel, which the caller frees, or NULL if memory ran out. */
typedef char *be_kernel_namer(void *names, uint16_t name);

/* Sorts and trims the trace's records in place. Call be_summary_free, even after a failure. */
be_status be_summarise(be_trace *trace, be_kernel_namer *namer, void *names, be_summary *summary,
                       be_error *error);
void be_summary_free(be_summary *summary);

#endif
