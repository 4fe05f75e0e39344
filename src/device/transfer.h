/* Moves a batch of matrices, or a triangle of one, without touching the rest of the host's memory.
 */
#ifndef BE_DEVICE_TRANSFER_H
#define BE_DEVICE_TRANSFER_H

#include "device/gpu.h"
#include "policy/profile.h"

/* Matrices of that shape in two places. Leading dimensions and the stride count elements. In the
 * other place, members follow each other like columns. */
typedef struct {
    void *host, *other;
    int64_t host_leading, other_leading;
    int64_t rows, columns, element_bytes;
    be_matrix_part part;
    int64_t batch, host_stride;
} be_pair;

/* BE_UP or BE_DOWN, where `other` is on the GPU; there, more than a triangle may change. It comes
 * after all work that is queued, and before all that follows. When it returns, the host's memory is
 * no longer in use, though a small upload may still be queued. Call it between the back end's enter
 * and leave. */
be_status be_transfer(be_gpu *gpu, be_direction direction, const be_pair *pair, int threads);

/* Has the kernel provide the pages of results that the program has only just mapped. Threads that
 * met in one huge page during a download would each clear a page of their own, for one to be kept.
 */
void be_populate_results(be_gpu *gpu, const be_call *call, int threads);

/* Of one member, for the copy pool, where `other` is in host memory too. BE_UP leads to it. */
void be_describe_copy(be_copy_task *task, be_direction direction, const be_pair *pair);

#endif
