/* What `run --profile` predicts: the program's wall time with another GPU beside this CPU. */
#ifndef BE_ACCOUNT_WALL_PREDICTION_H
#define BE_ACCOUNT_WALL_PREDICTION_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* The calls that would have gone to that GPU, summed over threads and processes. */
typedef struct {
    int64_t calls;
    double seconds_here; /* that they took in this run */
    double gpu_seconds;  /* that they would take, with the GPU's start and first uses */
    double uploaded_bytes, reused_bytes;
} be_moved_calls;

typedef struct {
    char gpu[128]; /* its name; empty if nothing was predicted */
    bool is_bound; /* since the GPU comes from a data sheet */
    be_moved_calls moved;
    double seconds, least_seconds, most_seconds;
} be_wall_prediction;

/* Fills in the three times. `saved_seconds` is summed over the threads, of which `concurrency`
 * worked side by side. */
void be_predict_wall(be_wall_prediction *prediction, double wall_seconds, double saved_seconds,
                     double concurrency);

/* In whole sentences, which say that it is a prediction or a bound. */
be_error be_say_wall_prediction(const be_wall_prediction *prediction, double wall_seconds);

#endif
