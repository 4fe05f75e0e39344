#include "device/backup.h"

#include "base/numbers.h"
#include "routines/family.h"
#include "routines/views.h"

/* Other arrays, such as pivots, are written only once all has arrived. */
static bool is_overwritten(const be_call *call, int index)
{
    const be_view *view = be_view_of(call, index);
    return call->read[index] && call->written[index] && be_operand_kind(call, index) == 't' &&
           (!view || (view->target.elements && view->target.elements == view->source.elements));
}

static int64_t bytes_of(const be_call *call, int index)
{
    const int64_t alignment = 256;
    return be_round_up((int64_t)be_operand_bytes(call, index, BE_WHOLE), alignment);
}

bool be_reserve_backup(be_backup *backup)
{
    int64_t bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        bytes += is_overwritten(backup->call, i) ? bytes_of(backup->call, i) : 0;
    return be_gpu_reserve_backup(backup->gpu, bytes);
}

be_pair be_input_in_memory(const be_call *call, int index)
{
    const be_view *view = be_view_of(call, index);
    const be_block given = view ? view->source : call->operands[index];
    const be_block block = view                  ? be_in_memory(given)
                           : given.row_step == 1 ? given
                                                 : be_transposed(given);
    return (be_pair){block.elements,
                     block.elements,
                     block.column_step,
                     block.column_step,
                     block.rows,
                     block.columns,
                     be_element_bytes(call->type),
                     .part =
                         view ? be_part_in_memory(given, call->read[index]) : call->read[index]};
}

/* BE_UP copies aside, and BE_DOWN puts back. An A that stays whole is only screened. */
static void post(be_backup *backup, be_direction direction)
{
    const be_call *call = backup->call;
    be_gpu *gpu = backup->gpu;
    int64_t bytes = 0;
    int64_t backed_bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        const bool is_screened = i == 0 && be_family_of(call)->needs_tame_a && direction == BE_UP;
        if (!is_overwritten(call, i) && !is_screened)
            continue;
        be_pair pair = be_input_in_memory(call, i);
        if (is_overwritten(call, i)) {
            pair.other = gpu->backup + backed_bytes;
            pair.other_leading = pair.rows;
            backed_bytes += bytes_of(call, i);
        }
        bytes += bytes_of(call, i);
        be_copy_task *task = &backup->tasks[i];
        be_describe_copy(task, direction, &pair);
        task->type = call->type;
        task->alarm = is_screened ? &backup->is_wild : NULL;
        be_copy_pool_post(gpu->copy_pool, task);
    }
    be_copy_pool_resize(gpu->copy_pool, backup->threads, bytes);
}

void be_begin_backup(be_backup *backup)
{
    post(backup, BE_UP);
}

void be_await_backup(be_backup *backup)
{
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        be_copy_pool_await(backup->gpu->copy_pool, &backup->tasks[i]);
}

void be_restore_backup(be_backup *backup)
{
    post(backup, BE_DOWN);
    be_await_backup(backup);
}
