/* Which of a program's matrices are worth keeping on the GPU. Starts as all zeros. Not thread-safe.
 *
 * A matrix that comes again, seemingly unchanged, is credited with what a mirror of it on the GPU
 * would have saved, and gets one once that would have paid. This only guesses, from a few samples.
 * Whether a mirror is up to date is for device/mirrors.h to say. */
#ifndef BE_POLICY_REUSE_H
#define BE_POLICY_REUSE_H

#include "routines/call.h"

/* An operand in host memory: `columns` runs of `column_bytes`, a pitch apart. */
typedef struct {
    char *start;
    int64_t bytes; /* from its first element to its last */
    int64_t pitch, column_bytes, columns;
} be_span;

/* It has no bytes if the operand is too small to be reused, or if it is mostly gaps. No gap holds a
 * whole page, so all of a span can be read. */
be_span be_span_of(const be_call *call, int index);

/* The same of where the operand is written, which for one with a view is elsewhere. */
be_span be_span_of_target(const be_call *call, int index);

/* To ask the kernel what has been written, and to start watching. */
double be_scan_seconds(double bytes);
double be_watch_seconds(double bytes);

enum { BE_SAMPLE_COUNT = 16, BE_SIGHTING_BITS = 9 };

/* What is known of the matrix at one address; or, for one kind of call, of its results. */
typedef struct {
    uint64_t key;
    uint64_t last_use;
    int64_t sampled_bytes;
    uint8_t samples[BE_SAMPLE_COUNT];
    uint64_t producer; /* the key of the results that it is one of, or 0 */
    double credit_seconds;
    int repeats, failures;
    bool is_mirrored, was_reused;
} be_sighting;

typedef struct {
    be_sighting of[1 << BE_SIGHTING_BITS];
    uint64_t uses;
} be_sightings;

/* It may take the place of the one least recently used. The key is not 0. */
be_sighting *be_find_sighting(be_sightings *sightings, uint64_t key);

/* A few may differ, since only the pages that were written have to go up again. */
bool be_samples_agree(const uint8_t one[BE_SAMPLE_COUNT], const uint8_t other[BE_SAMPLE_COUNT]);

/* The matrix has been rewritten. If it had a mirror that did not pay, the next must wait longer. */
void be_note_rewrite(be_sighting *matrix, double upload_seconds);

/* A mirror could not be had, or the program wrote over a result that was kept. */
void be_note_failure(be_sighting *sighting);

/* Where the GPU is forced, each call is credited with a second. */
bool be_mirror_is_due(const be_sighting *matrix, double upload_seconds, bool is_forced);

/* For a result that is about to be computed, by what the earlier ones have been credited with. */
bool be_result_is_worth_keeping(be_sighting *results, double bytes, bool is_forced);

#endif
