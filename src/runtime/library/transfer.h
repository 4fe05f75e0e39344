#ifndef BE_RUNTIME_LIBRARY_TRANSFER_H
#define BE_RUNTIME_LIBRARY_TRANSFER_H

#include "runtime/library/storage.h"

/* Makes the copy in `target` current, from the other. A small upload is only queued; host memory is
 * free again in any case. Call between be_card_enter and be_card_leave. */
be_status be_transfer(be_storage *storage, be_gpu *gpu, be_place target);

#endif
