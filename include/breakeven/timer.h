/* Timers for the host and for CUDA streams, and a profile of named regions.
 *
 * A launch returns before its kernel has run, so a host clock around it times the launch alone. A
 * stream's timer puts CUDA events into the stream instead, and so times what the GPU did.
 *
 * One thread at a time may use a timer or a set of regions; different ones are independent. Nothing
 * here prints, exits, or changes the thread's current CUDA context. After a failure,
 * be_error_message() gives the cause. Destroy whatever has timed a stream before that stream's
 * context goes, as it does in cudaDeviceReset. */
#ifndef BREAKEVEN_TIMER_H
#define BREAKEVEN_TIMER_H

#include <breakeven/error.h>

#include <stdbool.h>
#include <stdint.h>

/* The same type as cudaStream_t and CUstream. NULL is the legacy default stream, also in code built
 * with per-thread default streams: pass cudaStreamPerThread there. A default stream is that of the
 * current context or, if the thread has none, of the first GPU, as it is for the CUDA runtime. */
typedef struct CUstream_st *be_stream;

/* Seconds on a clock that never steps. Only differences have a meaning. Thread-safe. */
BE_EXPORT double be_host_seconds(void);

/* A timer holds one interval at a time. */
typedef struct be_timer be_timer;

/* *timer is NULL after a failure. Without a driver or a GPU, a stream's timer gives
 * BE_ERROR_UNAVAILABLE. */
BE_EXPORT be_status be_timer_create_host(be_timer **timer);
BE_EXPORT be_status be_timer_create_stream(be_timer **timer, be_stream stream);

/* Neither function waits for the GPU. Starting a timer forgets its previous interval. While the
 * stream is being captured into a graph, both give BE_ERROR_INPUT and leave the capture intact. */
BE_EXPORT be_status be_timer_start(be_timer *timer);
BE_EXPORT be_status be_timer_stop(be_timer *timer);

/* The time from start to stop, or NaN after a failure. Blocks until the stream has reached the
 * stop, and waits for nothing after it. */
BE_EXPORT be_status be_timer_seconds(be_timer *timer, double *seconds);

/* Accepts NULL. Does not wait. */
BE_EXPORT void be_timer_destroy(be_timer *timer);

/* A set of regions adds up any number of intervals by name, in bounded memory. */
typedef struct be_regions be_regions;

enum {
    BE_MOST_REGIONS = 4096,    /* different ones */
    BE_MOST_REGION_DEPTH = 64, /* open at once */
    BE_MOST_REGION_NAME_BYTES = 255,
    BE_MOST_REGIONS_IN_FLIGHT = 1024 /* ended, but not yet reached by their streams */
};

/* The totals of the intervals that have one name, one parent, and one kind of clock. Only the
 * library makes these, and a later release may add members at the end. */
typedef struct be_region {
    const char *name;
    const struct be_region *parent; /* the region around it, or NULL */
    const struct be_region *next;   /* parents come before their children, the rest as first met */
    int depth;                      /* 0 without a parent */
    bool on_stream;
    int64_t count;
    double seconds; /* with the regions inside it */
    double least_seconds, most_seconds;
    double flops, bytes; /* as given for this region alone */
} be_region;

BE_EXPORT be_status be_regions_create(be_regions **regions);

/* Opens a region inside the innermost open one. `name` is copied. `flops` and `bytes` are the work
 * of this one interval, or 0. Neither call waits for the GPU. A failure opens nothing. */
BE_EXPORT be_status be_regions_begin_host(be_regions *regions, const char *name, double flops,
                                          double bytes);
BE_EXPORT be_status be_regions_begin_stream(be_regions *regions, const char *name, double flops,
                                            double bytes, be_stream stream);

/* Closes the innermost open region. If that region is not called `name`, this gives BE_ERROR_INPUT
 * and closes nothing. After any other failure the region is closed, but not counted. This waits for
 * the GPU only when BE_MOST_REGIONS_IN_FLIGHT intervals are unfinished, and then for just one. */
BE_EXPORT be_status be_regions_end(be_regions *regions, const char *name);

/* Blocks until every ended interval has finished, and gives the first region, or NULL if there is
 * none. The regions last until reset or destroy, and their totals move on as intervals end. After
 * BE_ERROR_DEVICE *first is still set, and the intervals that the GPU lost are left out. */
BE_EXPORT be_status be_regions_read(be_regions *regions, const be_region **first);

/* Waits as be_regions_read does, and gives the totals and rates as a table of text. *text is never
 * NULL, and is valid until the next table or be_regions_destroy. */
BE_EXPORT be_status be_regions_table(be_regions *regions, const char **text);

/* Forgets all regions, as after a warm-up. None may be open. Does not wait. */
BE_EXPORT be_status be_regions_reset(be_regions *regions);

/* Accepts NULL, and a set whose regions are still open. Does not wait. */
BE_EXPORT void be_regions_destroy(be_regions *regions);

#endif
