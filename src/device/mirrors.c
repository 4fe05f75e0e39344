#include "device/mirrors.h"

#include "base/numbers.h"
#include "device/transfer.h"

#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT = 256, MOST_RUNS = 64 };

/* Watching anew costs about as much as sending this. */
static const int64_t watch_bytes = 8 * BE_MIB;

static uintptr_t page_bytes(void)
{
    return (uintptr_t)getpagesize();
}

static uintptr_t lesser(uintptr_t one, uintptr_t other)
{
    return one < other ? one : other;
}

static uintptr_t greater(uintptr_t one, uintptr_t other)
{
    return one > other ? one : other;
}

static int64_t bytes_of(be_addresses range)
{
    return range.end > range.start ? (int64_t)(range.end - range.start) : 0;
}

static be_addresses range_of(be_span span)
{
    return (be_addresses){(uintptr_t)span.start, (uintptr_t)span.start + (uintptr_t)span.bytes};
}

static be_addresses common(be_addresses one, be_addresses other)
{
    return (be_addresses){greater(one.start, other.start), lesser(one.end, other.end)};
}

/* Only these are ever valid. The rest of a page at an edge belongs to someone else. */
static be_addresses whole_pages(be_addresses range)
{
    const uintptr_t mask = page_bytes() - 1;
    return (be_addresses){(range.start + mask) & ~mask, range.end & ~mask};
}

static size_t count_pages(be_addresses pages)
{
    return (size_t)bytes_of(pages) / page_bytes();
}

static bool *flag_at(const be_mirror *mirror, uintptr_t page)
{
    return mirror->is_valid + (page - whole_pages(mirror->range).start) / page_bytes();
}

static char *place_of(const be_mirror *mirror, uintptr_t address)
{
    return mirror->memory + mirror->skew + (address - mirror->range.start);
}

static void set_valid(be_mirror *mirror, be_addresses range, bool is_valid)
{
    const be_addresses pages = whole_pages(common(range, mirror->range));
    if (bytes_of(pages) > 0)
        memset(flag_at(mirror, pages.start), is_valid, count_pages(pages));
}

static int64_t valid_bytes(const be_mirror *mirror, be_addresses range)
{
    const be_addresses pages = whole_pages(common(range, mirror->range));
    const size_t count = count_pages(pages);
    const bool *flags = count > 0 ? flag_at(mirror, pages.start) : NULL;
    if (!flags || !memchr(flags, false, count))
        return bytes_of(pages);
    int64_t valid = 0;
    for (size_t i = 0; i < count; i++)
        valid += flags[i];
    return valid * (int64_t)page_bytes();
}

static void invalidate(void *context, be_addresses pages)
{
    be_mirrors *mirrors = context;
    for (be_mirror *mirror = mirrors->of; mirror < mirrors->of + BE_MOST_MIRRORS; mirror++)
        if (mirror->memory)
            set_valid(mirror, pages, false);
}

static be_page_listener listener_of(be_mirrors *mirrors)
{
    return (be_page_listener){invalidate, mirrors};
}

static void clear(be_mirror *mirror)
{
    set_valid(mirror, mirror->range, false);
    mirror->only_part = BE_NO_PART;
}

static void forget(be_mirrors *mirrors, be_mirror *mirror)
{
    mirrors->bytes -= bytes_of(mirror->range) + mirror->skew;
    free(mirror->is_valid);
    *mirror = (be_mirror){0};
}

void be_forget_mirrors(be_mirrors *mirrors)
{
    for (int i = 0; i < BE_MOST_MIRRORS; i++)
        forget(mirrors, &mirrors->of[i]);
    be_close_watch(&mirrors->watch);
}

static be_status drop(be_gpu *gpu, be_mirror *mirror)
{
    be_status status = gpu->backend->finish(gpu->device);
    if (status == BE_OK)
        status = gpu->backend->release(gpu->device, mirror->memory);
    forget(&gpu->mirrors, mirror);
    return status;
}

be_status be_drop_mirrors(be_gpu *gpu)
{
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_MOST_MIRRORS; i++)
        if (gpu->mirrors.of[i].memory)
            status = drop(gpu, &gpu->mirrors.of[i]);
    be_forget_mirrors(&gpu->mirrors);
    return status;
}

be_status be_evict_mirror(be_gpu *gpu)
{
    be_mirrors *mirrors = &gpu->mirrors;
    be_mirror *victim = NULL;
    for (be_mirror *mirror = mirrors->of; mirror < mirrors->of + BE_MOST_MIRRORS; mirror++)
        if (mirror->memory && mirror->last_call < (victim ? victim->last_call : mirrors->calls))
            victim = mirror;
    if (!victim)
        return BE_ERROR_MEMORY;
    be_unprotect_pages(&mirrors->watch, whole_pages(victim->range));
    return drop(gpu, victim);
}

static be_mirror *find(be_mirrors *mirrors, be_addresses range)
{
    for (be_mirror *mirror = mirrors->of; mirror < mirrors->of + BE_MOST_MIRRORS; mirror++)
        if (mirror->memory && mirror->range.start <= range.start && range.end <= mirror->range.end)
            return mirror;
    return NULL;
}

static be_mirror *free_place(be_mirrors *mirrors)
{
    for (be_mirror *mirror = mirrors->of; mirror < mirrors->of + BE_MOST_MIRRORS; mirror++)
        if (!mirror->memory)
            return mirror;
    return NULL;
}

/* Whether some valid page is still in the mapping in which it was protected. */
static bool is_alive(be_mirrors *mirrors, const be_mirror *mirror)
{
    const be_addresses pages = whole_pages(mirror->range);
    const bool *first = memchr(mirror->is_valid, true, count_pages(pages));
    if (!first)
        return false;
    const uintptr_t page = pages.start + (uintptr_t)(first - mirror->is_valid) * page_bytes();
    return be_is_watched(&mirrors->watch, (be_addresses){page, page + page_bytes()});
}

/* Drops the mirrors of what has been freed, but for recent ones, whose addresses tend to come back.
 * Widens `range` over those that it must take in, and leaves room for a matrix that grows. */
static be_status clear_ground(be_gpu *gpu, be_addresses *range)
{
    const uint64_t recent_calls = 8;
    be_mirrors *mirrors = &gpu->mirrors;
    const be_addresses wanted = *range;
    uintptr_t roomy_end = 0;
    uintptr_t next_start = UINTPTR_MAX;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_MOST_MIRRORS; i++) {
        be_mirror *mirror = &mirrors->of[i];
        const bool overlaps = bytes_of(common(mirror->range, wanted)) > 0;
        if (!mirror->memory)
            continue;
        if (mirror->last_call + (overlaps ? 0 : recent_calls) < mirrors->calls &&
            !is_alive(mirrors, mirror)) {
            status = drop(gpu, mirror);
        } else if (overlaps) {
            mirror->last_call = mirrors->calls;
            *range = (be_addresses){lesser(range->start, mirror->range.start),
                                    greater(range->end, mirror->range.end)};
            if (mirror->range.end < wanted.end)
                roomy_end = mirror->range.end + (uintptr_t)bytes_of(mirror->range) / 2;
        } else if (mirror->range.start >= wanted.end) {
            next_start = lesser(next_start, mirror->range.start);
        }
    }
    range->end = greater(range->end, lesser(roomy_end, next_start));
    return status;
}

static be_status take_in(be_gpu *gpu, be_mirror *wider, be_mirror *mirror)
{
    const be_addresses pages = whole_pages(mirror->range);
    const int64_t bytes = bytes_of(mirror->range);
    if (mirror->only_part == BE_NO_PART)
        memcpy(flag_at(wider, pages.start), mirror->is_valid, count_pages(pages));
    const be_status status = gpu->backend->copy(
        gpu->device, &(be_copy){place_of(wider, mirror->range.start), bytes,
                                place_of(mirror, mirror->range.start), bytes, bytes, 1});
    return status == BE_OK ? drop(gpu, mirror) : status;
}

/* `found` is NULL if there is no room. The matrix that a mirror is made for is aligned in it. */
static be_status provide(be_gpu *gpu, be_addresses wanted, int64_t budget, be_mirror **found)
{
    be_mirrors *mirrors = &gpu->mirrors;
    if ((*found = find(mirrors, wanted))) {
        (*found)->last_call = mirrors->calls;
        return BE_OK;
    }
    be_mirror made = {wanted, .last_call = mirrors->calls};
    be_status status = clear_ground(gpu, &made.range);
    if (status == BE_OK && !free_place(mirrors))
        status = be_evict_mirror(gpu);
    made.skew = (int64_t)((made.range.start - wanted.start) % ALIGNMENT);
    const int64_t bytes = bytes_of(made.range) + made.skew;
    if (status == BE_OK && !(made.is_valid = calloc(count_pages(made.range) + 1, sizeof(bool))))
        status = BE_ERROR_MEMORY;
    if (status == BE_OK)
        status = be_gpu_allocate(gpu, bytes, budget, &made.memory);
    if (status != BE_OK) {
        free(made.is_valid);
        return status == BE_ERROR_MEMORY ? BE_OK : status;
    }
    for (int i = 0; status == BE_OK && i < BE_MOST_MIRRORS; i++)
        if (bytes_of(common(mirrors->of[i].range, made.range)) > 0)
            status = take_in(gpu, &made, &mirrors->of[i]);
    mirrors->bytes += bytes;
    *(*found = free_place(mirrors)) = made;
    return status;
}

static be_status upload(be_gpu *gpu, const be_mirror *mirror, be_addresses range, int threads)
{
    const int64_t bytes = bytes_of(range);
    const int64_t run = be_min(bytes, (int64_t)page_bytes());
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *host = (void *)range.start;
    return bytes == 0 ? BE_OK
                      : be_transfer(gpu, BE_UP,
                                    &(be_pair){host, place_of(mirror, range.start), run, run, run,
                                               bytes / run, 1, BE_WHOLE, .batch = 1},
                                    threads);
}

/* A transfer has a fixed cost, so runs that are close are joined, as are all after the last. */
static int find_stale_runs(const be_mirror *mirror, be_addresses pages, be_addresses *runs)
{
    const uintptr_t closest = 256 * BE_KIB;
    const bool *flags = flag_at(mirror, pages.start);
    const size_t total = count_pages(pages);
    int count = 0;
    for (const bool *stale = flags; (stale = memchr(stale, false, total - (size_t)(stale - flags)));
         stale++) {
        const uintptr_t page = pages.start + (uintptr_t)(stale - flags) * page_bytes();
        if (count == 0 || (count < MOST_RUNS && page - runs[count - 1].end > closest))
            runs[count++].start = page;
        runs[count - 1].end = page + page_bytes();
    }
    return count;
}

static bool serves(const be_mirror *mirror, be_span span, be_matrix_part part)
{
    const be_span *only = &mirror->only_span;
    return mirror->only_part == BE_NO_PART ||
           ((mirror->only_part == BE_WHOLE || mirror->only_part == part) &&
            span.start == only->start && span.pitch == only->pitch &&
            span.column_bytes <= only->column_bytes && span.columns <= only->columns);
}

/* After a scan. Pages are protected before they are read, so no write in between goes unseen. A few
 * that keep changing are just sent each time. `sent_bytes` is negative if the memory cannot be
 * watched. */
static be_status refresh(be_gpu *gpu, be_mirror *mirror, be_span span, int threads,
                         int64_t *sent_bytes)
{
    be_mirrors *mirrors = &gpu->mirrors;
    const be_addresses range = range_of(span);
    const be_addresses pages = whole_pages(range);
    be_addresses runs[MOST_RUNS];
    const int count = find_stale_runs(mirror, pages, runs);
    *sent_bytes = 0;
    for (int i = 0; i < count; i++)
        *sent_bytes += bytes_of(runs[i]);
    mirror->unwatched_bytes += *sent_bytes;
    const bool protects =
        count > 0 && (mirror->unwatched_bytes > watch_bytes || 2 * *sent_bytes > span.bytes);
    if (protects) {
        mirror->unwatched_bytes = 0;
        for (int i = 0; i < count; i++)
            set_valid(mirror, runs[i], false);
        if (!be_protect_pages(&mirrors->watch, runs, count, listener_of(mirrors))) {
            *sent_bytes = -1;
            return BE_OK;
        }
    }
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < count; i++) {
        status = upload(gpu, mirror, runs[i], threads);
        if (protects && status == BE_OK)
            set_valid(mirror, runs[i], true);
    }
    if (status == BE_OK)
        status = upload(gpu, mirror, (be_addresses){range.start, pages.start}, threads);
    gpu->reused_bytes += bytes_of(pages) - *sent_bytes;
    return status == BE_OK ? upload(gpu, mirror, (be_addresses){pages.end, range.end}, threads)
                           : status;
}

static int64_t budget_of(const be_gpu *gpu, const be_resources *resources)
{
    return be_device_budget(resources->device_bytes, gpu->info.memory_bytes);
}

/* The arena may be as large as it is only because it has held this very matrix. */
static be_status provide_for_input(be_gpu *gpu, be_span span, int64_t budget)
{
    be_mirror *mirror = NULL;
    be_status status = BE_OK;
    if (gpu->arena_bytes + gpu->mirrors.bytes + span.bytes + ALIGNMENT > budget &&
        !find(&gpu->mirrors, range_of(span)))
        status = be_gpu_release_arena(gpu);
    return status == BE_OK ? provide(gpu, range_of(span), budget, &mirror) : status;
}

static be_status mirror_input(be_gpu *gpu, const be_call *call, int index,
                              const be_resources *resources, be_reuse *reuse)
{
    const be_span span = be_span_of(call, index);
    be_mirror *mirror = find(&gpu->mirrors, range_of(span));
    char *first = mirror ? place_of(mirror, (uintptr_t)span.start) : NULL;
    if (!first || (uintptr_t)first % (uintptr_t)be_element_bytes(call->type) != 0)
        return BE_OK;
    if (!serves(mirror, span, call->read[index]))
        clear(mirror);
    const be_addresses pages = whole_pages(range_of(span));
    const int64_t before = valid_bytes(mirror, pages);
    be_scan_pages(&gpu->mirrors.watch, pages, listener_of(&gpu->mirrors));
    /* Watching it anew would only cost the program's next rewrite its faults. */
    if (2 * (before - valid_bytes(mirror, pages)) > span.bytes &&
        !(resources->renewable >> index & 1)) {
        reuse->rewritten |= 1U << index;
        return BE_OK;
    }
    int64_t sent_bytes = 0;
    const be_status status = refresh(gpu, mirror, span, resources->staging_threads, &sent_bytes);
    if (status == BE_OK && sent_bytes >= 0) {
        reuse->on_gpu[index] = first;
        reuse->mirrored |= 1U << index;
        reuse->renewed |= (unsigned)(2 * sent_bytes > span.bytes) << index;
    }
    return status;
}

/* Else each page of the result would cost a fault. Returns whether the program has paid those. */
static bool release_pages(be_mirrors *mirrors, be_span span)
{
    const be_addresses pages = whole_pages(range_of(span));
    const be_mirror *mirror = find(mirrors, pages);
    const int64_t before = mirror ? valid_bytes(mirror, pages) : 0;
    if (before == 0 || !be_scan_pages(&mirrors->watch, pages, listener_of(mirrors)))
        return false;
    const int64_t after = valid_bytes(mirror, pages);
    be_unprotect_pages(&mirrors->watch, pages);
    invalidate(mirrors, pages);
    return 2 * after < before;
}

/* One input's mirror may be taken into another's, so all are provided before any is used. */
static be_status mirror_inputs(be_gpu *gpu, const be_call *call, const be_resources *resources,
                               be_reuse *reuse)
{
    be_mirrors *mirrors = &gpu->mirrors;
    const unsigned wanted = mirrors->watch.refusal.message[0] ? 0 : resources->resident;
    be_status status = BE_OK;
    *reuse = (be_reuse){0};
    mirrors->calls++;
    for (int i = 0; status == BE_OK && wanted >> i; i++)
        if (wanted >> i & 1)
            status = provide_for_input(gpu, be_span_of(call, i), budget_of(gpu, resources));
    for (int i = 0; status == BE_OK && wanted >> i; i++)
        if (wanted >> i & 1)
            status = mirror_input(gpu, call, i, resources, reuse);
    for (int i = 0; mirrors->bytes > 0 && i < BE_MOST_OPERANDS; i++) {
        const be_span span = call->written[i] ? be_span_of_target(call, i) : (be_span){0};
        if (span.bytes > 0 && release_pages(mirrors, span))
            reuse->rewritten |= 1U << i;
    }
    return status;
}

be_status be_mirror_inputs(be_gpu *gpu, const be_call *call, const be_resources *resources,
                           be_reuse *reuse, be_status (*make_room)(void *context), void *context)
{
    for (be_resources tried = *resources;; tried.resident = 0) {
        be_status status = mirror_inputs(gpu, call, &tried, reuse);
        if (status == BE_OK)
            status = make_room(context);
        if (status != BE_ERROR_MEMORY || !tried.resident)
            return status;
    }
}

be_status be_mirror_result(be_gpu *gpu, const be_call *call, int index,
                           const be_resources *resources, const be_copy *pieces, int count,
                           be_reuse *reuse)
{
    be_mirrors *mirrors = &gpu->mirrors;
    const be_span span = be_span_of(call, index);
    const be_addresses pages = whole_pages(range_of(span));
    const bool is_partial = call->written[index] != BE_WHOLE || span.pitch != span.column_bytes;
    be_mirror *mirror = NULL;
    be_status status = span.bytes == 0 || mirrors->watch.refusal.message[0]
                           ? BE_OK
                           : provide(gpu, range_of(span), budget_of(gpu, resources), &mirror);
    if (status != BE_OK || !mirror)
        return status;
    if (is_partial || mirror->only_part != BE_NO_PART)
        clear(mirror);
    set_valid(mirror, pages, false);
    if (!be_protect_pages(&mirrors->watch, &pages, 1, listener_of(mirrors)))
        return BE_OK;
    for (int i = 0; status == BE_OK && i < count; i++) {
        be_copy piece = pieces[i];
        piece.target = place_of(mirror, (uintptr_t)piece.target);
        if (piece.columns > 0)
            status = gpu->backend->copy(gpu->device, &piece);
    }
    /* The next call takes the arena as its own. */
    if (status == BE_OK)
        status = gpu->backend->finish(gpu->device);
    set_valid(mirror, pages, status == BE_OK);
    mirror->only_part = is_partial ? call->written[index] : BE_NO_PART;
    mirror->only_span = span;
    reuse->kept |= 1U << index;
    return status;
}
