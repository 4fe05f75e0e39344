/* What a device plug-in provides. It exports one symbol, `be_backend_table`.
 *
 * A device has three queues. Each runs its operations in order, some time after they were queued,
 * and markers order one queue against another. One thread at a time uses a device, between `enter`
 * and `leave`. After BE_ERROR_DEVICE only `fault`, `finish` and `leave` may be called. */
#ifndef BE_BACKEND_BACKEND_H
#define BE_BACKEND_BACKEND_H

#include "backend/kernels/external.h"
#include "base/error.h"
#include "base/precision.h"
#include "routines/gemm_args.h"

enum { BE_BACKEND_VERSION = 7, BE_MARKER_COUNT = 128 };

/* These two markers also note when they were reached. */
enum { BE_START_MARKER = BE_MARKER_COUNT - 2, BE_END_MARKER };

typedef enum { BE_QUEUE_UPLOAD, BE_QUEUE_COMPUTE, BE_QUEUE_DOWNLOAD, BE_QUEUE_COUNT } be_queue;

typedef struct be_device be_device;

typedef struct {
    char name[128];
    int64_t memory_bytes;
    int index, count;  /* among the GPUs that the process may use */
    bool is_exclusive; /* whether only one process at a time may use it */
} be_device_info;

/* `columns` runs of `column_bytes`, a pitch apart. */
typedef struct {
    void *target;
    int64_t target_pitch;
    const void *source;
    int64_t source_pitch;
    int64_t column_bytes, columns;
} be_copy;

typedef struct {
    int version;

    /* Loads the vendor's libraries, without starting anything. Comes first, once. */
    be_status (*load)(be_error *error);
    /* Starts the device, which lasts as long as the process. Slow. */
    be_status (*open)(be_device **device, be_device_info *info, be_error *error);
    /* What the last failed operation said. */
    const char *(*fault)(be_device *device);

    /* `leave` gives the thread back the device state that it had before `enter`. */
    be_status (*enter)(be_device *device);
    void (*leave)(be_device *device);

    /* Device memory is aligned to 256 bytes, and the host must not touch it. BE_ERROR_MEMORY
     * leaves the device usable. Release only what no queued operation uses. */
    be_status (*allocate)(be_device *device, int64_t bytes, void **memory);
    be_status (*release)(be_device *device, void *memory);
    be_status (*allocate_pinned)(be_device *device, int64_t bytes, void **memory);
    be_status (*release_pinned)(be_device *device, void *memory);

    /* Queued on the upload and the download queue. They may block unless the host side is pinned.
     */
    be_status (*upload)(be_device *device, const be_copy *copy);
    be_status (*download)(be_device *device, const be_copy *copy);

    /* `mark` puts a marker at the end of a queue. `await` holds a queue until the place where the
     * marker stands now is reached, even if the marker moves later. `reached` does not block. */
    be_status (*mark)(be_device *device, be_queue queue, int marker);
    be_status (*await)(be_device *device, be_queue queue, int marker);
    be_status (*reached)(be_device *device, int marker, bool *reached);
    /* Blocks until all queues are empty. */
    be_status (*finish)(be_device *device);

    /* Whether it has a row for the routine, and that takes the call. Reads no element. */
    bool (*supports)(const be_call *call);
    /* The bytes of call->work that `run` needs; no element is read. BE_ERROR_MEMORY means that the
     * call is beyond the vendor's limits, and leaves the device usable. */
    be_status (*workspace)(be_device *device, const be_call *call, int64_t *bytes);
    /* Queues a supported call that computes on the compute queue; a solver may block. Its operands
     * are in device memory, with sizes and steps below 2^31 and integers of 32 bits, and
     * call->lwork counts bytes. Only GEMM and our kernels take a batch. It may change all of a
     * matrix that the routine changes any of, and the integer after `info`. BE_ERROR_MEMORY and
     * BE_ERROR_UNAVAILABLE leave the device usable, and a kernel's operands unchanged. */
    be_status (*run)(be_device *device, const be_call *call);
    /* Likewise, for a kernel that the caller brings. It must last while the call is queued. */
    be_status (*run_external)(be_device *device, const be_external_kernel *kernel,
                              const be_call *call);
    /* The compute queue as a CUDA stream, for timers; NULL if it is none. */
    void *(*compute_stream)(be_device *device);

    /* From BE_START_MARKER to BE_END_MARKER, which must both have been reached. */
    be_status (*elapsed)(be_device *device, double *seconds);
    /* Whether all those bytes lie in one piece of host memory that anyone has pinned. Needs no
     * `enter`. */
    bool (*is_pinned)(be_device *device, const void *memory, int64_t bytes);
    /* For the products that follow, of the types that `precision` serves. It is native at first,
     * and whoever changes it puts it back. After BE_ERROR_UNAVAILABLE it is native. */
    be_status (*set_precision)(be_device *device, be_precision precision);

    /* Loads the vendor's LAPACK. Slow. Any thread may call it, outside `enter`. */
    be_status (*load_solver)(be_error *error);
    /* Releases the device memory that the plug-in holds for its own use. Nothing may be queued. */
    be_status (*trim)(be_device *device);

    /* Says which GPU `open` will take, and takes nothing of it yet. From then on `open` may be
     * called again, by one thread at a time, for further devices on that GPU. They work side by
     * side, and each may use all memory. */
    be_status (*select)(be_device_info *info, be_error *error);
    /* Pins host memory that someone else has allocated, for good. */
    be_status (*pin)(be_device *device, void *memory, int64_t bytes);
    /* Within device memory, on the compute queue. */
    be_status (*copy)(be_device *device, const be_copy *copy);
    /* Call between polls that have said no, with nothing else to do. It may block until a marker is
     * reached. `seconds` is how long the wait has lasted. */
    void (*pause)(be_device *device, double seconds);
    /* Has the vendor load the kernels of some usual calls, on memory of its own. Step 0 is for
     * GEMM, and is quick. BE_ERROR_INPUT means that there is no such step. */
    be_status (*warm_up)(be_device *device, int step);
} be_backend;

#endif
