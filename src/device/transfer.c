#include "device/transfer.h"

#include "base/numbers.h"
#include "device/pipeline.h"
#include "routines/views.h"

#include <sys/mman.h>

enum { MOST_SMALL_BYTES = 1 << 20, MOST_QUEUED_BYTES = 4 << 20 };

static be_pair member_of(const be_pair *pair, int64_t member)
{
    be_pair one = *pair;
    one.host = (char *)pair->host + member * pair->host_stride * pair->element_bytes;
    one.other =
        (char *)pair->other + member * pair->columns * pair->other_leading * pair->element_bytes;
    return one;
}

static be_stage stage_of(be_direction direction, const be_pair *pair, be_range rows,
                         be_range columns)
{
    const int64_t size = pair->element_bytes;
    char *host = (char *)pair->host + (rows.first + columns.first * pair->host_leading) * size;
    char *other = (char *)pair->other + (rows.first + columns.first * pair->other_leading) * size;
    const int64_t host_pitch = pair->host_leading * size;
    const int64_t other_pitch = pair->other_leading * size;
    be_stage stage = {.triangle = {pair->part, size, columns.first - rows.first}};
    if (direction == BE_UP)
        stage.upload =
            (be_copy){other, other_pitch, host, host_pitch, rows.count * size, columns.count};
    else
        stage.download =
            (be_copy){host, host_pitch, other, other_pitch, rows.count * size, columns.count};
    return stage;
}

/* The link takes rectangles, so a triangle goes as a staircase. */
static be_status by_pipeline(be_gpu *gpu, be_direction direction, const be_pair *pair, int threads)
{
    const int64_t least_step = 256;
    const int64_t longest = BE_SLOT_BYTES / pair->element_bytes;
    const bool is_one_piece = pair->host_stride == pair->host_leading * pair->columns;
    const int64_t columns = pair->columns * (is_one_piece ? pair->batch : 1);
    const int64_t width =
        pair->part == BE_WHOLE ? columns : be_max(least_step, be_round_up(columns / 16, 64));
    const int64_t strips = be_divide_up(columns, width);
    be_stage stages[BE_MOST_STEPS];
    be_job job = {.stages = stages, .threads = threads};
    be_cursor landed;
    be_status status = BE_OK;
    for (int64_t i = 0; i < strips * (is_one_piece ? 1 : pair->batch); i++) {
        const be_pair member = member_of(pair, i / strips);
        const int64_t first = i % strips * width;
        const be_range strip = {first, be_min(width, columns - first)};
        const int64_t end = pair->part == BE_UPPER_PART ? first + strip.count : pair->rows;
        for (int64_t top = pair->part == BE_LOWER_PART ? first : 0; status == BE_OK && top < end;
             top += longest) {
            stages[job.count++] =
                stage_of(direction, &member, (be_range){top, be_min(longest, end - top)}, strip);
            if (job.count == BE_MOST_STEPS) {
                status = be_run_job(gpu, &job, &landed);
                job.count = 0;
            }
        }
    }
    return job.count > 0 ? be_run_job(gpu, &job, &landed) : status;
}

/* In staging the columns have no gaps. */
static void stage_at_once(const be_pair *pair, char *staged, be_direction direction)
{
    const int64_t columns = pair->host_leading == pair->rows ? pair->columns : 1;
    const int64_t bytes = pair->rows * columns * pair->element_bytes;
    for (int64_t member = 0; member < pair->batch; member++)
        for (int64_t j = 0; j < pair->columns; j += columns, staged += bytes) {
            char *own =
                (char *)member_of(pair, member).host + j * pair->host_leading * pair->element_bytes;
            memcpy(direction == BE_UP ? staged : own, direction == BE_UP ? own : staged,
                   (size_t)bytes);
        }
}

static be_status follow(be_gpu *gpu, be_queue queue, be_queue earlier)
{
    const be_status status = gpu->backend->mark(gpu->device, earlier, BE_QUEUED_MARKER);
    return status == BE_OK ? gpu->backend->await(gpu->device, queue, BE_QUEUED_MARKER) : status;
}

/* Small uploads follow each other through the start of staging, until a wait frees all of it. */
static be_status at_once(be_gpu *gpu, be_direction direction, const be_pair *pair, int64_t bytes)
{
    const be_backend *backend = gpu->backend;
    const int64_t run_bytes = pair->rows * pair->element_bytes;
    const int64_t pitch = pair->other_leading * pair->element_bytes;
    const int64_t runs = pair->columns * pair->batch;
    char *staged = gpu->staging + gpu->staged_bytes;
    be_status status = BE_OK;
    if (direction == BE_UP) {
        stage_at_once(pair, staged, direction);
        gpu->staged_bytes += be_round_up(bytes, 256);
        gpu->uploaded_bytes += bytes;
        status = backend->upload(
            gpu->device, &(be_copy){pair->other, pitch, staged, run_bytes, run_bytes, runs});
        if (status == BE_OK)
            status = follow(gpu, BE_QUEUE_COMPUTE, BE_QUEUE_UPLOAD);
        if (gpu->staged_bytes <= MOST_QUEUED_BYTES)
            return status;
    } else {
        status = backend->download(
            gpu->device, &(be_copy){staged, run_bytes, pair->other, pitch, run_bytes, runs});
    }
    if (status == BE_OK)
        status = backend->finish(gpu->device);
    gpu->staged_bytes = 0;
    if (status == BE_OK && direction == BE_DOWN)
        stage_at_once(pair, staged, direction);
    return status;
}

be_status be_transfer(be_gpu *gpu, be_direction direction, const be_pair *pair, int threads)
{
    const int64_t bytes = pair->rows * pair->columns * pair->batch * pair->element_bytes;
    if (bytes == 0 || pair->part == BE_NO_PART)
        return BE_OK;
    const be_status status =
        gpu->abandoned ? BE_ERROR_UNAVAILABLE
                       : follow(gpu, direction == BE_UP ? BE_QUEUE_UPLOAD : BE_QUEUE_DOWNLOAD,
                                BE_QUEUE_COMPUTE);
    if (status != BE_OK)
        return status;
    return pair->part == BE_WHOLE && bytes <= MOST_SMALL_BYTES
               ? at_once(gpu, direction, pair, bytes)
               : by_pipeline(gpu, direction, pair, threads);
}

void be_populate_results(be_gpu *gpu, const be_call *call, int threads)
{
    const int64_t huge_bytes = 2 * BE_MIB;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        if (!be_view_of(call, i) && (call->written[i] != BE_WHOLE || call->read[i]))
            continue;
        const be_span span = be_span_of_target(call, i);
        const int64_t before = (int64_t)(-(uintptr_t)span.start % (uintptr_t)huge_bytes);
        const int64_t count = (span.bytes - before) / huge_bytes;
        unsigned char state = 0;
        if (count < 2 || mincore(span.start + before + count / 2 * huge_bytes, 1, &state) != 0 ||
            state & 1)
            continue;
        be_copy_task task = {.copy = {span.start + before, huge_bytes, .column_bytes = huge_bytes,
                                      .columns = count}};
        be_copy_pool_resize(gpu->copy_pool, threads, span.bytes);
        be_copy_pool_post(gpu->copy_pool, &task);
        be_copy_pool_await(gpu->copy_pool, &task);
    }
}

void be_describe_copy(be_copy_task *task, be_direction direction, const be_pair *pair)
{
    const be_stage stage =
        stage_of(direction, pair, (be_range){0, pair->rows}, (be_range){0, pair->columns});
    task->beta = NULL;
    task->alarm = NULL;
    task->copy = direction == BE_UP ? stage.upload : stage.download;
    task->triangle = stage.triangle;
}
