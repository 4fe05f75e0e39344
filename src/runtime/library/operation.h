/* Places one operation on the library's matrices, moves them, and runs it. */
#ifndef BE_RUNTIME_LIBRARY_OPERATION_H
#define BE_RUNTIME_LIBRARY_OPERATION_H

#include "runtime/library/storage.h"

#include <breakeven/matrix.h>

/* A box of a storage, in the storage's own rows and columns. */
struct be_matrix {
    be_storage *storage;
    be_layout layout;
    be_range rows, columns, members;
};

/* Accepts NULL. */
be_matrix be_whole_of(be_storage *storage, be_layout layout);

bool be_is_whole(const be_matrix *matrix);
bool be_overlap(const be_matrix *one, const be_matrix *other);

/* The first element of a member, in that copy. A matrix of one member serves for any. */
char *be_member_at(const be_matrix *matrix, be_place place, int64_t member);

enum { BE_MOST_INPUTS = 2 };

typedef struct {
    const be_matrix *inputs[BE_MOST_INPUTS]; /* those that are read; the rest NULL */
    const be_matrix *result;
    bool reads_result;
    double work_seconds[2]; /* by place, without copies; infinite if it cannot run on the card */
    void (*on_host)(const void *arguments);
    be_status (*on_card)(const void *arguments, be_gpu *gpu); /* queues the work */
    const void *arguments;
} be_operation;

/* A card that is full or fails means the host. Fails only if values that it needs were lost. */
be_status be_run_operation(const be_operation *operation, be_error *error);

#endif
