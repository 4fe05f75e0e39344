/* Control: a Monte Carlo study of a Kalman filter that tracks a target. Every matrix is tiny. */
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Position, velocity and acceleration in space, of which the position is measured. */
enum { STATES = 9, SENSORS = 3, STEPS = 1000 };

void dposv_(const char *uplo, const int *n, const int *nrhs, double *a, const int *lda, double *b,
            const int *ldb, int *info, size_t uplo_length);

static const double dt = 0.1, jerk = 0.05, noise = 2;

static double gaussian(void)
{
    const double radius = sqrt(-2 * log(1 - drand48()));
    return radius * cos(2 * M_PI * drand48());
}

static void advance(const double *f, double *x)
{
    double next[STATES];
    cblas_dgemv(CblasColMajor, CblasNoTrans, STATES, STATES, 1, f, STATES, x, 1, 0, next, 1);
    memcpy(x, next, sizeof next);
}

/* P = F P F' + Q */
static void predict(const double *f, double *x, double *p)
{
    double fp[STATES * STATES];
    advance(f, x);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, STATES, STATES, STATES, 1, f, STATES, p,
                STATES, 0, fp, STATES);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, STATES, STATES, STATES, 1, fp, STATES, f,
                STATES, 0, p, STATES);
    for (int i = STATES - SENSORS; i < STATES; i++) {
        p[i * STATES + i] += jerk * jerk;
    }
}

/* K' = (H P H' + R)^-1 H P, x += K (z - H x), P -= K H P. Returns LAPACK's info. */
static int update(const double *h, double *z, double *x, double *p)
{
    const int states = STATES, sensors = SENSORS;
    double hp[SENSORS * STATES], gain[SENSORS * STATES], s[SENSORS * SENSORS] = {0};
    int info;
    for (int i = 0; i < SENSORS; i++) {
        s[i * SENSORS + i] = noise * noise;
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, SENSORS, STATES, STATES, 1, h, SENSORS,
                p, STATES, 0, hp, SENSORS);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, SENSORS, SENSORS, STATES, 1, hp, SENSORS,
                h, SENSORS, 1, s, SENSORS);
    memcpy(gain, hp, sizeof hp);
    dposv_("L", &sensors, &states, s, &sensors, gain, &sensors, &info, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, SENSORS, STATES, -1, h, SENSORS, x, 1, 1, z, 1);
    cblas_dgemv(CblasColMajor, CblasTrans, SENSORS, STATES, 1, gain, SENSORS, z, 1, 1, x, 1);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, STATES, STATES, SENSORS, -1, gain, SENSORS,
                hp, SENSORS, 1, p, STATES);
    /* Rounding would otherwise let P drift from symmetry. */
    for (int i = 0; i < STATES; i++) {
        for (int j = 0; j < i; j++) {
            p[i * STATES + j] = p[j * STATES + i] = (p[i * STATES + j] + p[j * STATES + i]) / 2;
        }
    }
    return info;
}

int main(int argc, char **argv)
{
    const double scale = argc > 1 ? strtod(argv[1], NULL) : 1;
    const int tracks = (int)(1200 * scale);
    double f[STATES * STATES] = {0}, h[SENSORS * STATES] = {0};
    for (int i = 0; i < STATES; i++) {
        f[i * STATES + i] = 1;
        if (i < SENSORS) {
            h[i * SENSORS + i] = 1;
        } else {
            f[i * STATES + i - SENSORS] = dt;
        }
    }

    double squared_error = 0, variance = 0;
    srand48(18);
    for (int track = 0; track < tracks; track++) {
        double truth[STATES], x[STATES] = {0}, p[STATES * STATES] = {0}, z[SENSORS];
        for (int i = 0; i < STATES; i++) {
            truth[i] = gaussian();
            p[i * STATES + i] = 1;
        }
        for (int step = 0; step < STEPS; step++) {
            advance(f, truth);
            for (int i = 0; i < SENSORS; i++) {
                truth[STATES - SENSORS + i] += jerk * gaussian();
                z[i] = truth[i] + noise * gaussian();
            }
            predict(f, x, p);
            if (update(h, z, x, p) != 0) {
                fprintf(stderr, "kalman: the innovation's covariance is not positive\n");
                return 1;
            }
            squared_error += (x[0] - truth[0]) * (x[0] - truth[0]);
            variance += p[0];
        }
    }
    printf("position error %.15g\nexpected error %.15g\n", sqrt(squared_error / tracks / STEPS),
           sqrt(variance / tracks / STEPS));
    return 0;
}
