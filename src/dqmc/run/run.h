/* A whole simulation, from its input to its files. docs/dqmc.md describes it. */
#ifndef BE_DQMC_RUN_RUN_H
#define BE_DQMC_RUN_RUN_H

#include "dqmc/run/trials.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>

enum { BE_MOST_WALKERS = 1 << 20 };

/* What becomes of a checkpoint that is there at the start. */
typedef enum {
    BE_RESUME_UNFINISHED, /* a finished run is set aside; an unfinished one must be this one */
    BE_RESUME_ANY,        /* likewise, but a finished run that is this one is kept */
    BE_RESUME,
    BE_RESTART
} be_start_option;

/* Bits that a signal handler may set. */
enum { BE_ASK_CHECKPOINT = 1, BE_ASK_STOP = 2 };

typedef struct {
    bool is_warming_up;
    int64_t sweeps_done, sweeps_due; /* of each walker */
    double sweeps_per_second;        /* over all walkers */
    double seconds_left;
} be_progress;

/* Only rank 0 calls these. A line has no newline. */
typedef struct {
    void (*note)(const char *line);
    void (*warn)(const char *line);
    void (*progress)(const be_progress *progress); /* NULL once the sweeps have ended */
    FILE *table;                                   /* may be NULL */
} be_reporter;

/* Runs in one process go on side by side only while they sweep. For all else they take turns. */
typedef struct {
    int sharers; /* of the memory and the GPU; 0 for a run on its own */
    void (*let_go)(void *context), (*take_turn)(void *context);
    void *context;
    be_processor **gpu;  /* NULL, or where it is kept from run to run once it has been started */
    be_decision *latest; /* NULL, or where each run leaves its decision for the next */
} be_sharing;

typedef struct {
    const char *input_path;
    int64_t walkers; /* 0 to have them chosen */
    be_device_option device;
    int threads; /* at most, on this rank */
    be_start_option start;
    const char *fields_path; /* in place of the input's HSFin; may be NULL */
    const char *json_path;   /* may be NULL */
    bool profiles;
    double checkpoint_seconds; /* between checkpoints */
    double limit_seconds;      /* since `started`; may be infinite */
    double started;            /* by be_now_seconds */
    atomic_int *asked;         /* BE_ASK_ bits; the run clears BE_ASK_CHECKPOINT */
    be_reporter reporter;
    be_sharing sharing;
    json_t **results; /* if not NULL, rank 0 gets a finished run's, and then owns them */
} be_run_options;

/* Every rank calls this, and gets the same status and message. *is_finished is false if the run was
 * stopped; it has then left a checkpoint. BE_ERROR_INPUT and BE_ERROR_VERSION come before any
 * sweep, and leave every file as it was. A run that is resumed gives `input` its own defaults. */
be_status be_dqmc_run(be_input *input, const be_run_options *options, const be_ranks *ranks,
                      bool *is_finished, be_error *error);

/* With every digit, unlike be_json_write. Each key of the top level starts a line. */
be_status be_write_results_json(const char *path, json_t *root, be_error *error);

#endif
