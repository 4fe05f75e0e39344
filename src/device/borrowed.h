/* Buffers for a program's own operands, for the length of one call. They lie in the GPU's arena,
 * or in a mirror. The program's memory changes only in be_write_back, and then wholly or not at
 * all. */
#ifndef BE_DEVICE_BORROWED_H
#define BE_DEVICE_BORROWED_H

#include "device/backup.h"
#include "device/buffer.h"
#include "policy/predict.h"

typedef struct {
    be_backup backup;
    be_gpu *gpu;
    const be_call *call;
    /* The call with its arrays, such as pivots, in memory of our own, and with integers of 32 bits.
     */
    be_call on_host;
    be_buffer_pool pool;
    be_buffer each[BE_MOST_OPERANDS];
    be_buffers buffers;
    void *workspace, *extra; /* device memory */
    int64_t workspace_bytes, extra_bytes;
    char *arrays;
    const be_resources *resources;
    be_reuse reuse;
} be_borrowed;

/* All of these are for use between the back end's enter and leave. `borrowed` must not move.
 *
 * Makes room for the operands, the workspace, and `extra_bytes`. BE_ERROR_MEMORY if they do not
 * fit. Call be_return whatever the status. */
be_status be_borrow(be_borrowed *borrowed, be_gpu *gpu, const be_call *call,
                    const be_resources *resources, int64_t extra_bytes);
void be_return(be_borrowed *borrowed);

/* A be_check_link's `workspace`, where `context` is the be_gpu. */
be_status be_ask_workspace(void *context, const be_call *call, int64_t *bytes);

/* What the family's suits_gpu says. */
bool be_suits_gpu(const be_borrowed *borrowed);

/* Downloads the arrays that are results into `on_host`. */
be_status be_fetch_arrays(be_borrowed *borrowed);

/* After that, and after the backup. A failure leaves all that the call reads as it was. */
be_status be_write_back(be_borrowed *borrowed);

#endif
