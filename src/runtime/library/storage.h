/* The elements that a matrix and its views share, and which of their two copies is current. With
 * neither current, they were lost with the card. */
#ifndef BE_RUNTIME_LIBRARY_STORAGE_H
#define BE_RUNTIME_LIBRARY_STORAGE_H

#include "model/placement.h"
#include "runtime/library/context.h"

/* Column-major: a row-major matrix is stored as its transpose. Strides count elements. */
typedef struct {
    char *elements;
    int64_t leading, stride;
    bool is_current;
} be_side;

struct be_storage {
    be_context *context;
    int64_t references;
    be_type type;
    int64_t rows, columns, batch;
    be_side sides[2]; /* by BE_ON_HOST and BE_ON_CARD; the card's may have no memory */
    void *own_memory; /* NULL if the host's copy is the caller's */
    be_place pin;
    be_rent rent;
    bool is_rewritten; /* by the program, since an operation was last placed with it */
    bool is_unseen;    /* a result that the program has not asked for yet */
    bool is_in_use;    /* by the operation being set up, so not to be evicted */
    be_storage *older, *newer;
};

/* With one reference. Without `host.elements` it gets memory of its own, filled with zeros. NULL if
 * memory is short. */
be_storage *be_storage_make(be_context *context, be_type type, int64_t rows, int64_t columns,
                            int64_t batch, be_side host);

/* What its copy on the card takes, and what crosses the link. */
static inline int64_t be_storage_card_bytes(const be_storage *storage)
{
    return storage->sides[BE_ON_CARD].stride * storage->batch * be_element_bytes(storage->type);
}

static inline bool be_storage_is_lost(const be_storage *storage)
{
    return !storage->sides[BE_ON_HOST].is_current && !storage->sides[BE_ON_CARD].is_current;
}

/* These three are for use between be_card_enter and be_card_leave. */

/* Gives it device memory, evicting the least recently used, and with `needs_values` makes that copy
 * current. BE_ERROR_MEMORY leaves everything usable. */
be_status be_storage_send(be_storage *storage, be_gpu *gpu, bool needs_values);

/* Evicts until `bytes` more would keep within `limit_bytes`. */
be_status be_make_room(be_context *context, be_gpu *gpu, int64_t bytes, int64_t limit_bytes);

/* Frees the copy on the card, which must not be the only current one unless it is unwanted. `gpu`
 * is NULL if the card is gone. */
be_status be_storage_drop_card(be_storage *storage, be_gpu *gpu);

/* Makes the host copy current. Enters the card itself, if it must. */
be_status be_storage_fetch(be_storage *storage, be_error *error);

/* An operation has changed that copy. BE_ANYWHERE makes it lost. */
static inline void be_storage_note_result(be_storage *storage, be_place place)
{
    storage->sides[BE_ON_HOST].is_current = place == BE_ON_HOST;
    storage->sides[BE_ON_CARD].is_current = place == BE_ON_CARD;
    storage->is_unseen = true;
}

/* Readies the host copy for the program. */
be_status be_storage_lend(be_storage *storage, bool needs_values, bool writes, be_error *error);

/* The first leaves the elements where they are, and the second moves them. */
void be_storage_set_pin(be_storage *storage, be_place place);
be_status be_storage_pin(be_storage *storage, be_place place, be_error *error);

/* The last reference makes wrapped memory current, and frees all. */
be_status be_storage_release(be_storage *storage, be_error *error);

#endif
