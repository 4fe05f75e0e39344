#include "policy/reuse.h"

#include "base/numbers.h"
#include "routines/views.h"

#include <math.h>

enum { PAGE_BYTES = 4096, MOST_FAILURES = 8 };

be_span be_span_of(const be_call *call, int index)
{
    const int64_t least_bytes = 256 * BE_KIB;
    const be_block *block = &call->operands[index];
    if (!be_is_used(call, index) || !block->elements || call->batch != 1 || block->row_step != 1)
        return (be_span){0};
    const int64_t size = be_element_bytes(call->type);
    const int64_t run = block->rows * size;
    const int64_t pitch = block->columns > 1 ? block->column_step * size : run;
    if (run * block->columns < least_bytes || pitch < run || pitch > INT32_MAX ||
        pitch - run > be_min(run, PAGE_BYTES - 1) || be_operand_kind(call, index) != 't')
        return (be_span){0};
    return (be_span){block->elements, pitch * (block->columns - 1) + run, pitch, run,
                     block->columns};
}

be_span be_span_of_target(const be_call *call, int index)
{
    const be_view *view = be_view_of(call, index);
    if (!view)
        return be_span_of(call, index);
    be_call stored = *call;
    stored.operands[index] = be_in_memory(view->target);
    return be_span_of(&stored, index);
}

/* These are for small pages. Huge ones cost less. */
double be_scan_seconds(double bytes)
{
    return 10e-6 + 2e-9 * bytes / PAGE_BYTES;
}

/* The fixed part reads the process's mappings. */
double be_watch_seconds(double bytes)
{
    return 0.5e-3 + 50e-9 * bytes / PAGE_BYTES;
}

/* What the program pays when it writes to all of a watched matrix. */
static double fault_seconds(double bytes)
{
    return 0.5e-6 * bytes / PAGE_BYTES;
}

be_sighting *be_find_sighting(be_sightings *sightings, uint64_t key)
{
    const uint64_t ways = 8;
    const uint64_t home = be_scatter(key, BE_SIGHTING_BITS);
    be_sighting *found = &sightings->of[home];
    for (uint64_t way = 1; way < ways && found->key != key; way++) {
        be_sighting *other = &sightings->of[home ^ way];
        if (other->key == key || other->last_use < found->last_use)
            found = other;
    }
    if (found->key != key)
        *found = (be_sighting){.key = key};
    found->last_use = ++sightings->uses;
    return found;
}

bool be_samples_agree(const uint8_t one[BE_SAMPLE_COUNT], const uint8_t other[BE_SAMPLE_COUNT])
{
    int changed = 0;
    for (int i = 0; i < BE_SAMPLE_COUNT; i++)
        changed += one[i] != other[i];
    return changed <= BE_SAMPLE_COUNT / 8;
}

void be_note_failure(be_sighting *sighting)
{
    sighting->failures += sighting->failures < MOST_FAILURES;
    sighting->credit_seconds = 0;
}

void be_note_rewrite(be_sighting *matrix, double upload_seconds)
{
    const double bytes = (double)matrix->sampled_bytes;
    const double price = upload_seconds + be_watch_seconds(bytes) + fault_seconds(bytes);
    /* It was rewritten with the same numbers, or where no sample lies, and so it will be again. */
    if (matrix->is_mirrored && !matrix->was_reused)
        be_note_failure(matrix);
    if (matrix->is_mirrored && matrix->credit_seconds < price)
        be_note_failure(matrix);
    else if (matrix->is_mirrored)
        matrix->failures = 0;
    *matrix = (be_sighting){matrix->key, matrix->last_use, .failures = matrix->failures};
}

static double caution(const be_sighting *sighting)
{
    return pow(4, sighting->failures);
}

/* A matrix that has come some times is expected to come twice as often again. */
bool be_mirror_is_due(const be_sighting *matrix, double upload_seconds, bool is_forced)
{
    const double price = upload_seconds + be_watch_seconds((double)matrix->sampled_bytes);
    if (is_forced)
        return matrix->credit_seconds >= caution(matrix);
    return matrix->repeats >= 2 && 2 * matrix->credit_seconds >= caution(matrix) * price;
}

/* Halving makes the credit twice that of one result, if they all fare alike. */
bool be_result_is_worth_keeping(be_sighting *results, double bytes, bool is_forced)
{
    const double credit = results->credit_seconds /= 2;
    return is_forced ? credit >= caution(results) / 2
                     : credit > caution(results) * be_watch_seconds(bytes);
}
