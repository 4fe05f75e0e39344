/* Moves a matrix, or one of its triangles, without touching the rest of the program's memory. */
#ifndef BE_RUNTIME_CARD_MOVE_H
#define BE_RUNTIME_CARD_MOVE_H

#include "model/profile.h"
#include "runtime/card/gpu.h"

/* A matrix of that shape in two places. Leading dimensions count elements. */
typedef struct {
    void *host, *other;
    int64_t host_leading, other_leading;
    int64_t rows, columns, element_bytes;
    be_matrix_part part;
} be_pair;

/* BE_UP or BE_DOWN, where `other` is on the card; there, more than the part may change. Blocks.
 * Call between the back end's enter and leave, with nothing queued that uses the matrix. */
be_status be_move(be_gpu *gpu, be_direction direction, const be_pair *pair, int threads);

/* For the crew, where `other` is in host memory too. BE_UP leads to it. */
void be_describe_load(be_load *load, be_direction direction, const be_pair *pair);

#endif
