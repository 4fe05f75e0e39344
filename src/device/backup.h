/* A copy in host memory of the matrices that a call's results will overwrite. The copy pool makes
 * it while the GPU computes, so that a fault during the download loses nothing. */
#ifndef BE_DEVICE_BACKUP_H
#define BE_DEVICE_BACKUP_H

#include "device/gpu.h"
#include "device/transfer.h"

typedef struct {
    be_copy_task tasks[BE_MOST_OPERANDS];
    be_gpu *gpu;
    const be_call *call;
    int threads;
    atomic_bool is_wild; /* whether A is not tame, if its family asks; known after the backup */
} be_backup;

/* False if the host has too little memory. */
bool be_reserve_backup(be_backup *backup);

void be_begin_backup(be_backup *backup);
void be_await_backup(be_backup *backup);

/* Puts the program's matrices back as they were. */
void be_restore_backup(be_backup *backup);

/* What the call reads of an operand, as it lies in the program's memory. */
be_pair be_input_in_memory(const be_call *call, int index);

#endif
