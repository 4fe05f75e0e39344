#include "runtime/card/move.h"

#include "base/numbers.h"
#include "runtime/card/pipeline.h"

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
be_status be_move(be_gpu *gpu, be_direction direction, const be_pair *pair, int threads)
{
    const int64_t least_step = 256;
    const int64_t longest = BE_SLOT_BYTES / pair->element_bytes;
    const int64_t width = pair->part == BE_WHOLE
                              ? pair->columns
                              : be_max(least_step, be_round_up(pair->columns / 16, 64));
    be_stage stages[BE_MOST_STEPS];
    be_job job = {.stages = stages, .threads = threads};
    be_cursor landed;
    be_status status = BE_OK;
    for (int64_t first = 0; pair->part != BE_NO_PART && first < pair->columns; first += width) {
        const be_range columns = {first, be_min(width, pair->columns - first)};
        const int64_t end = pair->part == BE_UPPER_PART ? first + columns.count : pair->rows;
        for (int64_t top = pair->part == BE_LOWER_PART ? first : 0; status == BE_OK && top < end;
             top += longest) {
            stages[job.count++] =
                stage_of(direction, pair, (be_range){top, be_min(longest, end - top)}, columns);
            if (job.count == BE_MOST_STEPS) {
                status = be_run_job(gpu, &job, &landed);
                job.count = 0;
            }
        }
    }
    return job.count > 0 ? be_run_job(gpu, &job, &landed) : status;
}

void be_describe_load(be_load *load, be_direction direction, const be_pair *pair)
{
    const be_stage stage =
        stage_of(direction, pair, (be_range){0, pair->rows}, (be_range){0, pair->columns});
    load->beta = NULL;
    load->alarm = NULL;
    load->copy = direction == BE_UP ? stage.upload : stage.download;
    load->triangle = stage.triangle;
}
