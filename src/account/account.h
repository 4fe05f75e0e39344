/* The account of a run: where each kind of call went, and what it took. A ledger that is added up
 * gives one, and so does a stored report. */
#ifndef BE_ACCOUNT_ACCOUNT_H
#define BE_ACCOUNT_ACCOUNT_H

#include "account/outcome.h"
#include "account/wall_prediction.h"
#include "base/error.h"
#include "policy/saving.h"

/* A call's sizes as its program gave them: m, n, and k or nrhs. A square matrix has m = n. Sizes
 * that the routine lacks, or that are unknown, are 0. */
typedef struct {
    int64_t of[3];
} be_sizes;

/* The calls of one routine that have one size class and one outcome. */
typedef struct {
    be_name routine;
    be_outcome outcome;
    char reason[80];
    char size_class[16];
    be_sizes sizes; /* of the largest call that was timed */
    bool sizes_vary;
    uint64_t count;
    double seconds;
    /* Three parts of `seconds`. The model estimates the last two. */
    double nested_seconds; /* within other rows' calls */
    double copy_seconds;   /* copying to and from the GPU */
    double start_seconds;  /* waiting for the GPU to start */
    be_saving saved;
    be_saving nested_saved; /* by the calls that these calls made */
    bool sampled;
} be_account_row;

/* Any further rows are only summed. */
enum { BE_MOST_ACCOUNT_ROWS = 8192 };

typedef struct {
    double wall_seconds, blas_seconds, overhead_seconds;
    double concurrency; /* how many threads were in BLAS side by side; at least 1 */
    be_saving saved;    /* of wall time: less the overhead, and divided by the concurrency */
    /* The threads far outnumbered the cores, so no saving is known, and all are 0. */
    bool is_oversubscribed;
    int64_t uploaded_bytes, reused_bytes;
    double fp64_ratio; /* the GPU's rate in float over its rate in double; 0 if unknown */
    be_error gpu_note, numpy_note;
    be_error no_calls_note; /* why no call was seen, in whole sentences */
    be_wall_prediction prediction;
    int count;
    be_account_row rows[BE_MOST_ACCOUNT_ROWS];
} be_account;

/* The part of the wall time that was spent in BLAS and LAPACK. */
double be_blas_wall_seconds(const be_account *account);

/* Estimates of the time without breakeven: of the whole program, and of a row's calls. */
double be_plain_wall_seconds(const be_account *account);
double be_plain_seconds(const be_account_row *row);

/* The share of a row's time that lies within no other row's, from 0 to 1. */
double be_outermost_share(const be_account_row *row);

/* Like "2000x300x64" or "up to 500x500". The size class stands in where the sizes are unknown. */
typedef struct {
    char text[72];
} be_size_words;
be_size_words be_say_sizes(const be_account_row *row);

#endif
