/* Which of a program's operands a call takes from the GPU, and which results it leaves there. */
#include "dispatch/decision.h"

#include <math.h>

/* Under be_lock, which all of a program's dispatchers share. The second is for their twins. */
static be_sightings sightings[2];
static atomic_bool is_refused;

/* It may read the gap between two columns, or the other triangle. */
__attribute__((no_sanitize("address", "thread"))) static void
take_samples(const char *start, int64_t bytes, uint8_t samples[BE_SAMPLE_COUNT])
{
    const uint64_t stride = (uint64_t)bytes / BE_SAMPLE_COUNT;
    for (uint64_t i = 0; i < BE_SAMPLE_COUNT; i++) {
        const uint64_t offset = i * stride + be_scatter(i + 1, 40) % (stride - 8);
        uint64_t word = 0;
        __builtin_memcpy(&word, start + offset, sizeof word);
        samples[i] = (uint8_t)be_scatter(word, 8);
    }
}

static be_sighting *sighting_of(const be_decision *decision, uint64_t key)
{
    return be_find_sighting(&sightings[decision->request.dispatcher->is_twin], key);
}

static be_sighting *sighting_at(const be_decision *decision, be_span span)
{
    return sighting_of(decision, (uintptr_t)span.start);
}

static uint64_t results_key(const be_call *call, int index)
{
    const uint64_t size = be_log2((uint64_t)be_span_of(call, index).bytes);
    return (be_options_key(call) * 64 + size) * BE_MOST_OPERANDS + (uint64_t)index +
           (UINT64_C(1) << 63);
}

static double upload_seconds(const be_decision *decision, int64_t bytes)
{
    return be_link_seconds(&decision->request.dispatcher->profile.machine.gpu, false, BE_UP,
                           (double)bytes, decision->resources.staging_threads);
}

static void remember(be_sighting *matrix, be_span span)
{
    matrix->sampled_bytes = span.bytes;
    take_samples(span.start, span.bytes, matrix->samples);
}

/* A matrix that has grown is compared in the part that it had. Of one that has shrunk, nothing can
 * be said, and that counts as unchanged only if it has a mirror to find out from. */
static bool is_unchanged(const be_sighting *matrix, be_span span)
{
    uint8_t samples[BE_SAMPLE_COUNT];
    if (matrix->sampled_bytes == 0 || matrix->sampled_bytes > span.bytes)
        return matrix->is_mirrored;
    take_samples(span.start, matrix->sampled_bytes, samples);
    return be_samples_agree(samples, matrix->samples);
}

void be_sight_operands(be_decision *decision)
{
    const be_call *call = decision->request.call;
    be_reuse_plan *plan = &decision->reuse;
    const be_settings *settings = decision->request.dispatcher->settings;
    /* A mirror has another layout than an upload, so cuBLAS may round differently. */
    plan->is_open = decision->request.origin && !is_refused && decision->state <= BE_GPU_READY &&
                    !settings->deterministic && !settings->no_reuse;
    /* GEMM's C never goes up. */
    for (int i = 0; plan->is_open && i < (be_is_gemm(decision) ? 2 : BE_MOST_OPERANDS); i++) {
        const be_span span = call->read[i] ? be_span_of(call, i) : (be_span){0};
        if (span.bytes == 0)
            continue;
        be_lock(decision->request.dispatcher);
        be_sighting *matrix = sighting_at(decision, span);
        const bool is_repeat = is_unchanged(matrix, span);
        if (!is_repeat)
            be_note_rewrite(matrix, upload_seconds(decision, span.bytes));
        /* As in A A', one call may name it twice. */
        const bool is_twin = i == 1 && span.start == call->a.elements;
        matrix->repeats += is_repeat && !is_twin && matrix->repeats < INT32_MAX;
        if (matrix->repeats > 0 || matrix->is_mirrored) {
            plan->unchanged |= 1U << i;
            plan->unchanged_bytes += (double)span.bytes;
            plan->mirrored |= (unsigned)matrix->is_mirrored << i;
        }
        remember(matrix, span);
        be_unlock(decision->request.dispatcher);
    }
    if (plan->mirrored)
        be_forecast(decision);
}

static double gpu_seconds_with(const be_decision *decision, unsigned mirrored)
{
    const be_choice *choice = &decision->choice;
    be_decision other = *decision;
    other.reuse.mirrored = mirrored;
    be_forecast(&other);
    return other.prediction.seconds[BE_ROUTE_GPU] * choice->expected[BE_ROUTE_GPU] /
           choice->predicted[BE_ROUTE_GPU];
}

/* What mirrors of all the unchanged operands save, or would. */
static double saving_of_reuse(const be_decision *decision)
{
    const be_choice *choice = &decision->choice;
    if (!decision->reuse.unchanged || isinf(choice->predicted[BE_ROUTE_GPU]))
        return 0;
    const double without =
        fmin(choice->expected[choice->best_on_host], gpu_seconds_with(decision, 0));
    return fmax(without - gpu_seconds_with(decision, decision->reuse.unchanged), 0);
}

unsigned be_due_mirrors(be_decision *decision)
{
    const be_call *call = decision->request.call;
    be_reuse_plan *plan = &decision->reuse;
    const bool is_forced = decision->request.dispatcher->settings->forced;
    const double saving = plan->saving_seconds = is_forced ? 0 : saving_of_reuse(decision);
    unsigned due = 0;
    for (int i = 0; (saving > 0 || is_forced) && plan->unchanged >> i; i++) {
        if (!(plan->unchanged >> i & 1))
            continue;
        const be_span span = be_span_of(call, i);
        const double share = is_forced ? 1 : saving * (double)span.bytes / plan->unchanged_bytes;
        be_lock(decision->request.dispatcher);
        be_sighting *matrix = sighting_at(decision, span);
        matrix->credit_seconds += share;
        if (be_mirror_is_due(matrix, upload_seconds(decision, span.bytes), is_forced))
            due |= 1U << i;
        if (matrix->producer)
            sighting_of(decision, matrix->producer)->credit_seconds += share;
        be_unlock(decision->request.dispatcher);
    }
    return due & ~plan->mirrored;
}

/* A product's beta is applied on the host, so the GPU may not have the result. */
static be_span span_of_result(const be_decision *decision, int index)
{
    const be_call *call = decision->request.call;
    return decision->reuse.is_open && call->written[index] &&
                   !(be_is_gemm(decision) && call->read[index])
               ? be_span_of(call, index)
               : (be_span){0};
}

void be_plan_reuse(be_decision *decision, unsigned due)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    decision->resources.resident = decision->reuse.mirrored | due;
    decision->resources.renewable = due;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        const be_span span = span_of_result(decision, i);
        if (span.bytes == 0)
            continue;
        be_lock(dispatcher);
        be_sighting *results = sighting_of(decision, results_key(decision->request.call, i));
        if (be_result_is_worth_keeping(results, (double)span.bytes, dispatcher->settings->forced))
            decision->resources.kept |= 1U << i;
        be_unlock(dispatcher);
    }
}

static void note_input(const be_decision *decision, const be_reuse *reuse, int index)
{
    const be_span span = be_span_of(decision->request.call, index);
    be_sighting *matrix = sighting_at(decision, span);
    if (reuse->rewritten >> index & 1) {
        be_note_rewrite(matrix, upload_seconds(decision, span.bytes));
        remember(matrix, span);
        return;
    }
    if (!(reuse->mirrored >> index & 1))
        be_note_failure(matrix);
    else if (!matrix->is_mirrored)
        matrix->credit_seconds = 0;
    matrix->is_mirrored = reuse->mirrored >> index & 1;
    matrix->was_reused |= matrix->is_mirrored && !(reuse->renewed >> index & 1);
}

static void note_result(const be_decision *decision, const be_reuse *reuse, int index, be_span span)
{
    const uint64_t producer = results_key(decision->request.call, index);
    const bool was_wanted = decision->resources.kept >> index & 1;
    const bool is_kept = reuse->kept >> index & 1;
    be_sighting *matrix = sighting_at(decision, span);
    const uint64_t earlier = matrix->producer;
    *matrix = (be_sighting){matrix->key, matrix->last_use, .producer = producer,
                            .failures = matrix->failures, .is_mirrored = is_kept};
    remember(matrix, span);
    if (was_wanted && !is_kept)
        be_note_failure(sighting_of(decision, producer));
    if (earlier && reuse->rewritten >> index & 1)
        be_note_failure(sighting_of(decision, earlier));
}

void be_note_reuse(be_decision *decision, const char *refusal, const be_reuse *reuse)
{
    if (refusal[0] && !atomic_exchange(&is_refused, true)) {
        be_error note;
        be_describe(&note, "unchanged matrices are uploaded again, since %.400s", refusal);
        be_book_note(note.message);
    }
    decision->reuse.is_surprise = reuse->renewed || (decision->reuse.mirrored & ~reuse->mirrored);
    be_lock(decision->request.dispatcher);
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        const be_span result = span_of_result(decision, i);
        if (decision->resources.resident >> i & 1)
            note_input(decision, reuse, i);
        if (result.bytes > 0)
            note_result(decision, reuse, i, result);
    }
    be_unlock(decision->request.dispatcher);
}
