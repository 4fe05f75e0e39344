#include "calibrate/survey.h"

#include "base/numbers.h"
#include "policy/predict.h"
#include "policy/trust.h"
#include "timing/clock.h"
#include "timing/measure.h"
#include "timing/waiting.h"

#include <math.h>
#include <stddef.h>

enum { MOST_TRIES = 5 };

typedef struct {
    be_survey *survey;
    bool is_threaded;
    double allowance_seconds, deadline;
    be_curve *curve;
    be_curve guess;
    double lost_seconds; /* of the allowance, to timings that were thrown away */
    bool is_cut_short;
} sketch;

double be_begin_subject(be_survey *survey, const char *subject, double units)
{
    if (survey->calibration->progress)
        survey->calibration->progress(survey->units_done / survey->units_in_all, subject);
    survey->units_done += units;
    return units * survey->unit_seconds;
}

static sketch begin(be_survey *survey, const char *subject, double units, bool is_threaded)
{
    const double allowance = be_begin_subject(survey, subject, units);
    return (sketch){survey, is_threaded, allowance, .deadline = be_now_seconds() + allowance};
}

static void begin_curve(sketch *drawing, be_curve *curve)
{
    drawing->curve = curve;
    drawing->guess = *curve;
    curve->count = 0;
}

/* False if it has no point. */
static bool end_curve(const sketch *drawing)
{
    if (drawing->is_cut_short || be_is_disturbed(drawing->allowance_seconds, drawing->lost_seconds))
        drawing->survey->has_guessed |= be_complete_curve(drawing->curve, &drawing->guess);
    return drawing->curve->count > 0;
}

/* A point takes at least two runs, the first to warm up. */
static bool has_time_for(const sketch *drawing, double work)
{
    return !drawing->is_cut_short &&
           (drawing->curve->count == 0 ||
            be_now_seconds() + 2 * be_curve_seconds(drawing->curve, work) < drawing->deadline);
}

/* Moves the deadline as far as the survey has time to spare, and returns the rest of `seconds`. */
static double excuse(sketch *drawing, double seconds)
{
    const double excused = fmin(fmax(seconds, 0), drawing->survey->spare_seconds);
    drawing->survey->spare_seconds -= excused;
    drawing->deadline += excused;
    return seconds - excused;
}

/* NaN if `run` gave up, and infinite if the timing was disturbed. */
static double time_undisturbed(const sketch *drawing, bool (*run)(void *), void *argument,
                               be_patience patience)
{
    be_waits before;
    be_read_waits(drawing->is_threaded, &before);
    const double start = be_now_seconds();
    const double seconds = be_measure(run, argument, patience).seconds;
    const double elapsed = be_now_seconds() - start;
    return !isnan(seconds) && be_is_disturbed(elapsed, be_longest_wait_since(&before)) ? INFINITY
                                                                                       : seconds;
}

/* False if `run` gave up. Threads that have just woken can share a core for a tenth of a second, so
 * a threaded timing is tried for as long as there is time. */
static bool add_point(sketch *drawing, double work, bool (*run)(void *), void *argument)
{
    const be_patience patience = {.least_seconds = drawing->allowance_seconds / 200,
                                  .most_seconds = drawing->allowance_seconds / 30,
                                  .noise = 0.03};
    be_curve *curve = drawing->curve;
    for (int tries = 0; has_time_for(drawing, work); tries++) {
        const double start = be_now_seconds();
        if (tries >= MOST_TRIES && (!drawing->is_threaded || start > drawing->deadline))
            break;
        const double seconds = time_undisturbed(drawing, run, argument, patience);
        const double elapsed = be_now_seconds() - start;
        if (isinf(seconds)) {
            drawing->lost_seconds += excuse(drawing, elapsed);
            continue;
        }
        if (!be_curve_add(curve, work, seconds))
            return false;
        /* A first run may load a kernel, which must not cut the curve short. */
        excuse(drawing, elapsed - patience.most_seconds - 3 * seconds);
        /* More work cannot take less time. If it seems to, the smaller run was disturbed. */
        for (int i = curve->count - 1; i > 0; i--)
            curve->points[i - 1].seconds =
                fmin(curve->points[i - 1].seconds, curve->points[i].seconds);
        return true;
    }
    drawing->is_cut_short = true;
    return true;
}

typedef struct {
    be_multiplier multiplier;
    be_gemm_args call;
} product_trial;

static bool run_product(void *argument)
{
    const product_trial *trial = argument;
    return trial->multiplier.run(trial->multiplier.context, &trial->call);
}

static bool lay_out(const be_pools *pools, be_gemm_args *call)
{
    const int64_t size = be_element_bytes(call->type);
    const int64_t a_bytes = be_round_up(call->m * call->k * size, 256);
    if (a_bytes + call->k * call->n * size > pools->input_bytes ||
        call->m * call->n * size > pools->output_bytes)
        return false;
    call->a = pools->input;
    call->b = pools->input + a_bytes;
    call->c = pools->output;
    return true;
}

/* 4, 6, 8, 12, 16, 24, ... */
static int64_t next_size(int64_t size)
{
    return size + (INT64_C(1) << (be_log2((uint64_t)size) - 1));
}

static bool survey_shape(sketch *drawing, be_multiplier multiplier, const be_pools *pools,
                         be_type type, be_shape shape)
{
    for (int64_t size = shape == BE_SQUARE ? 2 : 2 * BE_THIN_SIZE;; size = next_size(size)) {
        product_trial trial = {multiplier,
                               be_gemm_plain(type, shape == BE_THIN_M ? BE_THIN_SIZE : size,
                                             shape == BE_THIN_N ? BE_THIN_SIZE : size,
                                             shape == BE_THIN_K ? BE_THIN_SIZE : size)};
        const double flops = be_gemm_flops(&trial.call);
        if (!lay_out(pools, &trial.call) || !has_time_for(drawing, flops))
            return end_curve(drawing);
        if (!add_point(drawing, flops, run_product, &trial))
            return false;
    }
}

double be_product_units(double square_units)
{
    return BE_TYPE_COUNT * (square_units + (BE_SHAPE_COUNT - 1) * BE_THIN_UNITS);
}

bool be_survey_products(be_survey *survey, const char *subject, be_multiplier multiplier,
                        const be_pools *pools, double square_units, be_gemm_curves *curves)
{
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        if (!be_precision_serves(multiplier.precision, type))
            continue;
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++) {
            sketch drawing =
                begin(survey, subject, shape == BE_SQUARE ? square_units : BE_THIN_UNITS,
                      multiplier.is_threaded);
            begin_curve(&drawing, &curves->of[type][shape]);
            if (!survey_shape(&drawing, multiplier, pools, type, shape))
                return false;
        }
    }
    return true;
}

/* A point that would take too long follows its neighbour along its longest side. */
static void survey_grid(const sketch *drawing, be_multiplier multiplier, const be_pools *pools,
                        be_type type, be_blas_profile *blas)
{
    const be_patience patience = {drawing->allowance_seconds / 600,
                                  drawing->allowance_seconds / 150, 0.03};
    double *grid = blas->corrections[type];
    for (int point = 0; point < BE_GRID_POINTS; point++) {
        const int i = point % BE_GRID_SIDE;
        const int j = point / BE_GRID_SIDE % BE_GRID_SIDE;
        const int l = point / BE_GRID_SIDE / BE_GRID_SIDE;
        const int stride = l >= i && l >= j ? BE_GRID_SIDE * BE_GRID_SIDE
                           : j >= i         ? BE_GRID_SIDE
                                            : 1;
        grid[point] = point > 0 ? grid[point - stride] : 0;

        const double m = be_grid_size(i);
        const double n = be_grid_size(j);
        const double k = be_grid_size(l);
        const double predicted = be_product_seconds(&blas->all_threads, type, m, n, k);
        product_trial trial = {multiplier, be_gemm_plain(type, (int64_t)m, (int64_t)n, (int64_t)k)};
        if (predicted > drawing->allowance_seconds / 60 || be_now_seconds() > drawing->deadline ||
            !lay_out(pools, &trial.call))
            continue;
        const double ratio = time_undisturbed(drawing, run_product, &trial, patience) / predicted;
        /* Beyond this, the run was disturbed. */
        if (ratio > 0.125 && ratio < 8)
            grid[point] = log(ratio);
    }
}

void be_survey_grid(be_survey *survey, const char *subject, be_multiplier multiplier,
                    be_blas_profile *blas)
{
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        const sketch drawing = begin(survey, subject, BE_GRID_UNITS, multiplier.is_threaded);
        survey_grid(&drawing, multiplier, &survey->host, type, blas);
    }
}

typedef struct {
    bool (*move)(const void *context, int64_t bytes);
    const void *context;
    int64_t bytes;
} link_trial;

static bool run_link(void *argument)
{
    const link_trial *trial = argument;
    return trial->move(trial->context, trial->bytes);
}

bool be_survey_link(be_survey *survey, bool (*move)(const void *context, int64_t bytes),
                    const void *context, int64_t most_bytes, be_curve *curve)
{
    /* The threads that copy take over each other's pieces, so one that wakes late does no harm. */
    sketch drawing = begin(survey, "the link to the GPU", BE_LINK_UNITS, false);
    begin_curve(&drawing, curve);
    link_trial trial = {move, context, 4 * BE_KIB};
    while (trial.bytes <= most_bytes && has_time_for(&drawing, (double)trial.bytes)) {
        if (!add_point(&drawing, (double)trial.bytes, run_link, &trial))
            return false;
        trial.bytes *= trial.bytes < 256 * BE_KIB ? 4 : 2;
    }
    return end_curve(&drawing);
}
