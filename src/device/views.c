#include "device/views.h"

#include "device/transfer.h"
#include "routines/probe.h"

static int parts_of(be_matrix_part part)
{
    return BE_PART_DIAGONAL | (part == BE_UPPER_PART ? 0 : BE_PART_BELOW) |
           (part == BE_LOWER_PART ? 0 : BE_PART_ABOVE);
}

/* R = those parts of X. */
static be_status rearrange(const be_view_mover *mover, be_block r, be_block x, int parts)
{
    const be_call call = {BE_REARRANGE,   mover->type, .options = parts, .m = r.rows,
                          .n = r.columns, .batch = 1,  .alpha = {1},     .operands = {r, x}};
    const be_gpu *gpu = mover->gpu;
    return gpu->abandoned ? BE_ERROR_UNAVAILABLE : gpu->backend->run(gpu->device, &call);
}

static be_status transfer(const be_view_mover *mover, be_direction direction, be_block stored,
                          be_matrix_part part)
{
    return be_transfer(mover->gpu, direction,
                       &(be_pair){stored.elements, mover->scratch, stored.column_step, stored.rows,
                                  stored.rows, stored.columns, be_element_bytes(mover->type), part,
                                  .batch = 1},
                       mover->threads);
}

be_status be_upload_view(const be_view_mover *mover, const be_view *view, be_block operand,
                         be_matrix_part read)
{
    const be_block source = view->source;
    be_status status = BE_OK;
    if (source.rows < operand.rows || source.columns < operand.columns)
        status = rearrange(mover, operand, (be_block){0}, source.elements ? 0 : BE_PART_ONES);
    if (status != BE_OK || !source.elements)
        return status;
    const be_block stored = be_in_memory(source);
    const be_block arrived = be_packed(mover->scratch, stored.rows, stored.columns);
    status = transfer(mover, BE_UP, stored, be_part_in_memory(source, read));
    return status != BE_OK
               ? status
               : rearrange(mover, be_part(operand, 0, 0, 0, source.rows, source.columns),
                           be_is_column_major(source) ? arrived : be_transposed(arrived),
                           parts_of(read));
}

be_status be_download_view(const be_view_mover *mover, const be_view *view, be_block operand,
                           be_matrix_part written)
{
    const be_block target = view->target;
    if (!target.elements)
        return BE_OK;
    const be_block wanted = view->finish == BE_DIAGONAL_ALONE
                                ? be_diagonal_of(operand)
                                : be_part(operand, 0, 0, 0, target.rows, target.columns);
    const be_block stored = be_in_memory(target);
    const be_block leaving = be_packed(mover->scratch, stored.rows, stored.columns);
    const be_block x = be_is_column_major(target) ? wanted : be_transposed(wanted);
    const int parts = parts_of(be_part_in_memory(target, written));
    be_status status = rearrange(mover, leaving, x, parts);
    if (status == BE_OK && view->finish == BE_MIRRORED)
        status = rearrange(mover, leaving, be_transposed(x),
                           (parts_of(BE_WHOLE) & ~parts) | BE_REST_STAYS);
    return status == BE_OK ? transfer(mover, BE_DOWN, stored, BE_WHOLE) : status;
}
