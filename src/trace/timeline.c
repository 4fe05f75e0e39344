/* Merges all streams, GPUs and processes into one timeline, and walks it in stretches during which
 * the same records are running. */
#include "trace/timeline.h"

#include "base/numbers.h"
#include "trace/fill.h"

#include <math.h>
#include <stdlib.h>

const int64_t be_gap_least_nanoseconds[BE_GAP_CLASSES] = {0, 10000, 100000, 1000000, 10000000};

typedef struct {
    int64_t end_nanoseconds;
    double reach;
    uint8_t kind;
    bool lasting; /* a kernel that is not brief */
} running;

typedef struct {
    be_summary *summary;
    int64_t now, work_start, work_end;
    running *heap; /* the first to end is on top */
    size_t count, room;
    int64_t kind_counts[BE_RECORD_KINDS], lasting_kernels;
    double reach;
} walk;

static void count_in(walk *state, const running *entry, int sign)
{
    state->kind_counts[entry->kind] += sign;
    state->lasting_kernels += entry->lasting ? sign : 0;
    state->reach = state->kind_counts[BE_RECORD_KERNEL] ? state->reach + sign * entry->reach : 0;
}

static bool push(walk *state, running entry)
{
    if (state->count == state->room) {
        state->room = 2 * state->room + 16;
        running *larger = reallocarray(state->heap, state->room, sizeof *larger);
        if (!larger)
            return false;
        state->heap = larger;
    }
    size_t at = state->count++;
    for (; at && state->heap[(at - 1) / 2].end_nanoseconds > entry.end_nanoseconds;
         at = (at - 1) / 2)
        state->heap[at] = state->heap[(at - 1) / 2];
    state->heap[at] = entry;
    count_in(state, &entry, 1);
    return true;
}

static void pop(walk *state)
{
    running *heap = state->heap;
    count_in(state, &heap[0], -1);
    const running last = heap[--state->count];
    size_t at = 0;
    for (size_t child = 1; child < state->count; at = child, child = 2 * at + 1) {
        if (child + 1 < state->count &&
            heap[child + 1].end_nanoseconds < heap[child].end_nanoseconds)
            child++;
        if (heap[child].end_nanoseconds >= last.end_nanoseconds)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

static be_time_part count_gap(be_summary *summary, int64_t nanoseconds)
{
    int length = BE_GAP_CLASSES - 1;
    while (nanoseconds < be_gap_least_nanoseconds[length])
        length--;
    summary->gaps[length].count++;
    summary->gaps[length].seconds += (double)nanoseconds * 1e-9;
    return length < BE_SHORT_GAP_CLASSES ? BE_PART_LAUNCH_GAPS : BE_PART_HOST;
}

static be_time_part classify(walk *state, int64_t nanoseconds)
{
    static const be_time_part parts[BE_RECORD_KINDS] = {[BE_RECORD_KERNEL] = BE_PART_KERNELS,
                                                        [BE_RECORD_COPY] = BE_PART_COPIES,
                                                        [BE_RECORD_START_UP] = BE_PART_START_UP,
                                                        [BE_RECORD_COPY_CALL] = BE_PART_COPIES,
                                                        [BE_RECORD_ALLOCATION] =
                                                            BE_PART_ALLOCATION};
    for (int kind = BE_RECORD_KERNEL; kind < BE_RECORD_KINDS; kind++)
        if (state->kind_counts[kind])
            return parts[kind];
    if (state->now < state->work_start)
        return BE_PART_BEFORE_CUDA;
    if (state->now >= state->work_end)
        return BE_PART_AFTER_CUDA;
    return count_gap(state->summary, nanoseconds);
}

static void spend(walk *state, int64_t until)
{
    if (until <= state->now)
        return;
    be_summary *summary = state->summary;
    const double seconds = (double)(until - state->now) * 1e-9;
    const be_time_part part = classify(state, until - state->now);
    summary->part_seconds[part] += seconds;
    if (state->now >= state->work_start && state->now < state->work_end && part != BE_PART_START_UP)
        summary->work_part_seconds[part] += seconds;
    if (part == BE_PART_KERNELS)
        *(state->lasting_kernels ? &summary->thin_unused_seconds
                                 : &summary->brief_unused_seconds) +=
            seconds * fmax(0, 1 - state->reach);
    state->now = until;
}

static void advance(walk *state, int64_t until)
{
    while (state->count && state->heap[0].end_nanoseconds <= until) {
        spend(state, state->heap[0].end_nanoseconds);
        pop(state);
    }
    spend(state, until);
}

static running begin(const be_trace *trace, const be_record *record)
{
    running entry = {.end_nanoseconds = record->end_nanoseconds, .kind = record->kind};
    if (record->kind == BE_RECORD_KERNEL) {
        entry.reach = be_launch_occupancy(&trace->gpus[record->gpu], record).reach;
        entry.lasting =
            record->end_nanoseconds - record->start_nanoseconds >= BE_BRIEF_KERNEL_NANOSECONDS;
    }
    return entry;
}

bool be_walk_timeline(const be_trace *trace, be_summary *summary)
{
    walk state = {.summary = summary,
                  .now = trace->start_nanoseconds,
                  .work_start = INT64_MAX,
                  .work_end = trace->start_nanoseconds};
    int64_t last_end = trace->start_nanoseconds;
    for (int64_t i = 0; i < trace->record_count; i++) {
        const be_record *record = &trace->records[i];
        last_end = be_max(last_end, record->end_nanoseconds);
        if (record->kind == BE_RECORD_KERNEL || record->kind == BE_RECORD_COPY) {
            state.work_start = be_min(state.work_start, record->start_nanoseconds);
            state.work_end = be_max(state.work_end, record->end_nanoseconds);
        }
    }

    bool fits = true;
    for (int64_t i = 0; fits && i < trace->record_count; i++) {
        const be_record *record = &trace->records[i];
        advance(&state, record->start_nanoseconds);
        fits = push(&state, begin(trace, record));
        summary->allocations += record->kind == BE_RECORD_ALLOCATION &&
                                state.now >= state.work_start && state.now < state.work_end;
    }
    advance(&state, trace->full ? last_end : trace->end_nanoseconds);
    summary->part_seconds[BE_PART_UNTRACED] = (double)(trace->end_nanoseconds - state.now) * 1e-9;
    free(state.heap);
    return fits;
}
