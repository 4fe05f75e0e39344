/* What has been measured about a machine and a BLAS. No curve of a profile in use is empty. */
#ifndef BE_POLICY_PROFILE_H
#define BE_POLICY_PROFILE_H

#include "base/precision.h"
#include "base/scalar.h"
#include "policy/curve.h"
#include "routines/table.h"

/* In a thin product that one size is BE_THIN_SIZE, and the other two are equal. */
typedef enum { BE_SQUARE, BE_THIN_M, BE_THIN_N, BE_THIN_K, BE_SHAPE_COUNT } be_shape;
enum { BE_THIN_SIZE = 8 };

/* Seconds against flops. */
typedef struct {
    be_curve of[BE_TYPE_COUNT][BE_SHAPE_COUNT];
} be_gemm_curves;

/* How a BLAS shares a product among its threads depends on all three sizes. So on a grid of m, n
 * and k we keep the logarithm of the measured time over the time that the curves give. */
enum { BE_GRID_SIDE = 5, BE_GRID_POINTS = BE_GRID_SIDE * BE_GRID_SIDE * BE_GRID_SIDE };

/* 24, 82, 277, 943 and 3207: no powers of two, which BLAS libraries favour. m changes fastest. */
double be_grid_size(int index);

/* Interpolates, and holds the value at the edge beyond the grid. */
double be_grid_value(const double grid[BE_GRID_POINTS], double m, double n, double k);

/* One timed call of a routine on all threads, with typical options. All is 0 if there was none. */
typedef struct {
    int64_t sizes[3]; /* in netlib's order */
    double seconds;
    /* These follow from the cost model, and so are not stored. */
    double flops; /* as in be_cost */
    double ratio; /* of the measured time over the time that the products imply */
} be_routine_time;

typedef struct {
    char identity[256];
    bool measured;
    int threads;
    be_gemm_curves one_thread, all_threads;
    double corrections[BE_TYPE_COUNT][BE_GRID_POINTS]; /* to all_threads */
    be_routine_time routines[BE_NETLIB_COUNT][BE_TYPE_COUNT];
} be_blas_profile;

typedef enum {
    BE_LINK_PINNED,
    BE_LINK_PAGEABLE,
    BE_LINK_STAGED_ALONE, /* by one thread */
    BE_LINK_STAGED,       /* by be_gpu_profile.threads */
    BE_LINK_COUNT
} be_link;

/* BE_BOTH_WAYS moves half of its bytes each way, at the same time. */
typedef enum { BE_UP, BE_DOWN, BE_BOTH_WAYS, BE_DIRECTION_COUNT } be_direction;

typedef struct {
    char name[128];
    bool measured;
    bool is_data_sheet; /* which counts as measured, but gives only bounds */
    int threads;
    int64_t memory_bytes;
    double start_seconds;
    double launch_seconds; /* to launch the smallest product and wait for it */
    be_gemm_curves resident;
    bool has_tf32, has_emulated;
    be_gemm_curves
        other; /* TF32 for the float types and emulated FP64 for the rest, if it has them */
    be_curve link[BE_LINK_COUNT][BE_DIRECTION_COUNT]; /* seconds against bytes */
} be_gpu_profile;

/* Resident products in that precision, for the types that it serves. If it has not been measured,
 * the native ones stand in. */
const be_gemm_curves *be_curves_in_precision(const be_gpu_profile *gpu, be_precision precision);

typedef struct {
    char cpu[64];
    int cores;
    int usable_cores; /* by the calibration; 0 if that is not known */
    bool measured;
    bool is_provisional; /* guesses stand in for what could not be measured undisturbed */
    be_gemm_curves small;
    be_gpu_profile gpu;
} be_machine_profile;

typedef struct {
    be_machine_profile machine;
    be_blas_profile blas;
} be_profile;

/* Stand-ins for what has not been measured: round numbers for a middling machine, from which
 * observed times take over. A BLAS is taken to be as good as the small kernels, on every core. */
void be_guess_gpu(be_gpu_profile *gpu);
void be_guess_machine(be_machine_profile *machine, int cores);
void be_guess_blas(be_blas_profile *blas, const be_machine_profile *machine);
be_curve be_guess_threaded(const be_curve *one_thread, be_shape shape, int threads);

#endif
