/* Eigenvalue problems on the host, for real symmetric and complex Hermitian matrices alike. */
#ifndef BE_DQMC_ENGINE_SPECTRUM_H
#define BE_DQMC_ENGINE_SPECTRUM_H

#include "dqmc/model/hubbard.h"
#include "routines/gemm_args.h"

/* Of one spin's K, the hopping less mu. */
typedef struct {
    be_type type;    /* complex if the hopping is */
    int64_t parts;   /* the doubles in a number */
    be_block states; /* in columns */
    double *levels;  /* rising */
} be_spectrum;

/* Replaces a packed matrix by its eigenvectors. */
be_status be_diagonalise(be_type type, be_block matrix, double *values, be_error *error);

/* c = a b, with BE_CONJUGATE_A or BE_CONJUGATE_B in `conjugated`. */
void be_host_multiply(be_type type, be_block c, be_block a, be_block b, int conjugated);

/* Does nothing if it has been found. Starts as all zeros, and be_spectrum_free follows in any case.
 */
be_status be_find_spectrum(const be_hubbard *model, int spin, be_spectrum *spectrum,
                           be_error *error);
void be_spectrum_free(be_spectrum *spectrum);

#endif
