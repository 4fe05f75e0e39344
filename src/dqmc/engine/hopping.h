/* What can be found out about K, the hopping less mu, and the factors of its exponentials. */
#ifndef BE_DQMC_ENGINE_HOPPING_H
#define BE_DQMC_ENGINE_HOPPING_H

#include "dqmc/engine/spectrum.h"
#include "dqmc/engine/walkers.h"

/* The exponentials of K, by the multiple of dtau that they take. */
typedef enum { BE_STEP, BE_STEP_BACK, BE_HALF_STEP, BE_HALF_STEP_BACK, BE_STEP_COUNT } be_step;

typedef struct {
    be_kronecker shape; /* nx is 0 if the factor is one dense matrix */
    int64_t length;     /* of one exponential's factors, in numbers */
    bool is_complex;    /* only a dense matrix can be */
    int steps;          /* the half steps only in the symmetric scheme */
    int spins;          /* 1 if their K is the same, or only one is computed */
    double *factors;    /* by step and spin; the caller frees them */
} be_exponentials;

/* All but the factors, for the first `spins` spins. */
be_exponentials be_plan_exponentials(const be_hubbard *model, int spins);

/* Finds a spin's spectrum only if it is needed. */
be_status be_fill_exponentials(const be_hubbard *model, be_spectrum spectra[BE_SPINS],
                               be_exponentials *exponentials, be_error *error);

#endif
