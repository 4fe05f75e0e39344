/* Measures curves, each within an allowance of time. */
#ifndef BE_CALIBRATE_SURVEY_H
#define BE_CALIBRATE_SURVEY_H

#include "backend/cpu/blas.h"
#include "calibrate/calibrate.h"
#include "routines/gemm_args.h"

/* Room for a product's matrices. The input holds numbers that are ordinary in every type. */
typedef struct {
    char *input, *output;
    int64_t input_bytes, output_bytes;
} be_pools;

typedef struct {
    const be_calibration *calibration;
    be_pools host;
    double unit_seconds;  /* the allowance of the cheapest curve */
    double spare_seconds; /* for delays that say nothing about a curve */
    double units_done, units_in_all;
    bool has_guessed; /* in place of timings that were disturbed */
} be_survey;

enum { BE_THIN_UNITS = 1, BE_LINK_UNITS = 2, BE_GRID_UNITS = 8, BE_ROUTINE_UNITS = 36 };

/* Reports progress, and returns the seconds that so many units allow. */
double be_begin_subject(be_survey *survey, const char *subject, double units);

/* The units that be_survey_products spends on all four types. */
double be_product_units(double square_units);

/* Something to time. It returns false to give up. */
typedef struct {
    bool (*run)(const void *context, const be_gemm_args *call);
    const void *context;
    be_precision precision; /* only the types that it serves are surveyed */
    bool is_threaded;
} be_multiplier;

/* The curves hold guesses, which take over where other work on the machine spoils the timings. */
bool be_survey_products(be_survey *survey, const char *subject, be_multiplier multiplier,
                        const be_pools *pools, double square_units, be_gemm_curves *curves);

/* Corrects blas->all_threads, in BE_GRID_UNITS for each type. */
void be_survey_grid(be_survey *survey, const char *subject, be_multiplier multiplier,
                    be_blas_profile *blas);

/* Fills profile->blas.routines, in BE_ROUTINE_UNITS. The products must have been surveyed. */
void be_survey_routines(be_survey *survey, const be_blas *blas, be_profile *profile);

/* Times `move` from a few bytes to `most_bytes`. The curve holds a guess, likewise. */
bool be_survey_link(be_survey *survey, bool (*move)(const void *context, int64_t bytes),
                    const void *context, int64_t most_bytes, be_curve *curve);

/* The units that be_survey_gpu spends. */
double be_gpu_units(void);

/* After a failure `gpu` holds a guess. */
be_status be_survey_gpu(be_survey *survey, be_gpu_profile *gpu, be_error *error);

#endif
