/* The simulated device: a plug-in for tests, chosen with BREAKEVEN_BACKEND=.../libbreakeven_sim.so.
 *
 * Its memory faults when the host touches it, and reads as NaN until written, as does new pinned
 * memory. Queued operations run only inside `reached` and `finish` (and inside a copy whose host
 * side is not pinned), in a seeded order that respects the markers and nothing else. Any use that
 * backend.h forbids aborts with a message. */
#ifndef BE_SUPPORT_SIM_H
#define BE_SUPPORT_SIM_H

#include "backend/backend.h"

/* How LAPACK's results are wrong, with info = 0. A routine that has no such way stays right. */
typedef enum {
    BE_SIM_RIGHT,
    BE_SIM_ELEMENT_OFF, /* by 2^-30 of its column's largest, or 2^-4 in single precision */
    BE_SIM_ELEMENT_NAN,
    BE_SIM_VECTOR_OFF,       /* a pivot, a tau or an eigenvalue */
    BE_SIM_OTHER_CONVENTION, /* a true decomposition, but not in LAPACK's order or signs */
    BE_SIM_COLUMN_REPEATED,
    BE_SIM_WRONG_COUNT
} be_sim_wrong;

/* Each is read, when the plug-in is loaded, from SIM_ and its name in capitals, as a plain number
 * such as 4096 or 5e10. Zero means no limit, no fault and no delay. */
typedef struct {
    int64_t memory_bytes; /* what the GPU reports, and holds; 8 GiB unless set */
    int64_t free_bytes;   /* allocations beyond this total fail with BE_ERROR_MEMORY */
    /* The operation that brings counters.operations to this fails with BE_ERROR_DEVICE, for good.
     * What is still queued is lost, and a lost download fills its pinned target with NaN. */
    int64_t fail_at;
    int signal; /* sent to the process at that operation, in place of the fault; 64 hangs there */
    int gpus;   /* that ranks take in turn; 1 unless set */
    bool exclusive;
    /* `open` takes this long, and meanwhile allocates, loads libraries and registers exit handlers.
     * The process aborts if those handlers or the plug-in's destructor run before it has ended. */
    double start_seconds;
    bool open_fails;
    /* Per second. An operation completes no sooner than these allow. */
    double float_flops, double_flops, link_bytes;
    /* Rates in the other precisions, which are unavailable at zero. They round as ever. */
    double tf32_flops, emulated_flops;
    uint64_t seed;
    be_sim_wrong wrong;
    int64_t wrong_at; /* then only the result that brings counters.solutions to this is wrong */
    /* A file that gains a line for each "load", "open", "ready", "refused", "solver", "fault" and
     * "wrong" result, for each "gpu=INDEX" that is selected, for each further device that is
     * "added", for each "trim", which is "empty" if no device memory is left, and for each "tf32"
     * or "emulated" product. A worker has no standard error, so the message of an abort goes there
     * too.
     */
    const char *log;
    bool logs_peaks; /* as "peak=BYTES" of device memory */
} be_sim_settings;

typedef struct {
    /* Every call from `enter` to `finish` in the table, except `leave` and polls that say no. */
    _Atomic int64_t operations;
    _Atomic int64_t opens, gemms, kernels; /* a batch of products counts as one gemm */
    _Atomic int64_t tf32_gemms, emulated_gemms;
    _Atomic double flops;                     /* of `gemm` */
    _Atomic int64_t solutions, wrong_results; /* of LAPACK's routines */
    _Atomic int64_t uploaded_bytes, downloaded_bytes;
    _Atomic int64_t device_bytes, pinned_bytes; /* allocated now */
    _Atomic int64_t peak_device_bytes, peak_pinned_bytes;
} be_sim_counters;

/* Exported as `be_sim_controls`. Touch it only while no thread is inside the device. Until `select`
 * there is one device, which every `open` returns. */
typedef struct {
    be_sim_settings settings;
    be_sim_counters counters;
    const be_backend *backend;
    /* Makes the device usable again, and sets fail_at to zero. Allocations stay. */
    void (*clear_fault)(void);
    /* Also releases all device and pinned memory, zeroes the counters, and applies the seed. */
    void (*reset)(void);
} be_sim;

/* Exported too. They stand for cuMemHostRegister and cuMemHostUnregister. */
BE_EXPORT int be_sim_pin(void *memory, int64_t bytes, unsigned flags);
BE_EXPORT int be_sim_unpin(void *memory);

/* In be_test_support. Loads the plug-in from beside the running program, and points
 * BREAKEVEN_BACKEND at it. Exits if it cannot. */
be_sim *be_sim_load(void);

#endif
