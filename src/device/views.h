/* Moves an operand that has a view (routines/views.h). It crosses the link as it lies in the host's
 * memory, and passes through `scratch` on the GPU. Both are for use between the back end's enter
 * and leave, as is be_transfer. */
#ifndef BE_DEVICE_VIEWS_H
#define BE_DEVICE_VIEWS_H

#include "device/gpu.h"
#include "routines/views.h"

typedef struct {
    be_gpu *gpu;
    be_type type;
    void *scratch; /* for the largest of the call's sources and targets */
    int threads;
} be_view_mover;

/* Fills all of `operand`, with zeros outside the part. */
be_status be_upload_view(const be_view_mover *mover, const be_view *view, be_block operand,
                         be_matrix_part read);

be_status be_download_view(const be_view_mover *mover, const be_view *view, be_block operand,
                           be_matrix_part written);

#endif
