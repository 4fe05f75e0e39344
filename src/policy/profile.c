#include "policy/profile.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

static const double grid_first = 24;
static const double grid_ratio = 3.4;

double be_grid_size(int index)
{
    return round(grid_first * pow(grid_ratio, index));
}

/* Simplex interpolation: it walks from a cell's low corner to its high one, along the axis with the
 * largest remainder first. A square product then depends only on the grid's square points. */
double be_grid_value(const double grid[BE_GRID_POINTS], double m, double n, double k)
{
    const double sizes[3] = {m, n, k};
    const int strides[3] = {1, BE_GRID_SIDE, BE_GRID_SIDE * BE_GRID_SIDE};
    double remainders[3];
    int point = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double place = log(sizes[axis] / grid_first) / log(grid_ratio);
        const int below = (int)be_clamp((int64_t)place, 0, BE_GRID_SIDE - 2);
        remainders[axis] = fmin(fmax(place - below, 0), 1);
        point += below * strides[axis];
    }
    double value = grid[point];
    for (int step = 0; step < 3; step++) {
        int axis = remainders[1] > remainders[0];
        axis = remainders[2] > remainders[axis] ? 2 : axis;
        value += remainders[axis] * (grid[point + strides[axis]] - grid[point]);
        point += strides[axis];
        remainders[axis] = -1;
    }
    return value;
}

const be_gemm_curves *be_curves_in_precision(const be_gpu_profile *gpu, be_precision precision)
{
    const bool is_measured = (precision == BE_PRECISION_TF32 && gpu->has_tf32) ||
                             (precision == BE_PRECISION_EMULATED && gpu->has_emulated);
    return is_measured ? &gpu->other : &gpu->resident;
}

static void guess_products(be_gemm_curves *curves, double latency_seconds, double double_rate,
                           double float_rate, double thin_share)
{
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        const double rate = be_is_double(type) ? double_rate : float_rate;
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++)
            curves->of[type][shape] =
                be_curve_line(latency_seconds, shape == BE_SQUARE ? rate : thin_share * rate);
    }
}

void be_guess_gpu(be_gpu_profile *gpu)
{
    static const double rates[BE_LINK_COUNT] = {20e9, 8e9, 7e9, 18e9};
    memset(gpu, 0, sizeof *gpu);
    gpu->threads = 8;
    gpu->memory_bytes = 16 * BE_GIB;
    gpu->start_seconds = 0.5;
    gpu->launch_seconds = 10e-6;
    guess_products(&gpu->resident, gpu->launch_seconds, 2e12, 10e12, 0.2);
    for (be_link link = 0; link < BE_LINK_COUNT; link++)
        for (be_direction direction = 0; direction < BE_DIRECTION_COUNT; direction++)
            gpu->link[link][direction] = be_curve_line(30e-6, rates[link]);
}

void be_guess_machine(be_machine_profile *machine, int cores)
{
    memset(machine, 0, sizeof *machine);
    machine->cores = cores;
    guess_products(&machine->small, 20e-9, 35e9, 70e9, 0.4);
    be_guess_gpu(&machine->gpu);
}

/* The small kernels slow down once the matrices leave the cache, and a BLAS does not. */
static be_curve guess_one_thread(const be_curve *small, be_shape shape)
{
    return shape == BE_SQUARE ? be_curve_line(small->points[0].seconds, be_curve_peak(small))
                              : *small;
}

be_curve be_guess_threaded(const be_curve *one_thread, be_shape shape, int threads)
{
    const double speed_up = pow(threads, shape == BE_SQUARE ? 0.85 : 0.6);
    const double hand_over_seconds = 20e-6;
    be_curve shared = {0};
    for (int i = 0; i < 24; i++) {
        const double work = pow(4, i);
        const double seconds = be_curve_seconds(one_thread, work);
        be_curve_add(&shared, work, fmin(seconds, hand_over_seconds + seconds / speed_up));
    }
    return shared;
}

void be_guess_blas(be_blas_profile *blas, const be_machine_profile *machine)
{
    memset(blas, 0, sizeof *blas);
    blas->threads = machine->cores;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++) {
            be_curve *alone = &blas->one_thread.of[type][shape];
            *alone = guess_one_thread(&machine->small.of[type][shape], shape);
            blas->all_threads.of[type][shape] = be_guess_threaded(alone, shape, machine->cores);
        }
    }
}
