/* Eigenvalue problems in host memory, for real symmetric and complex Hermitian matrices alike. */
#ifndef BE_DQMC_ENGINE_SPECTRUM_H
#define BE_DQMC_ENGINE_SPECTRUM_H

#include "dqmc/engine/processor.h"
#include "dqmc/model/hubbard.h"
#include "routines/gemm_args.h"

/* Of one spin's K, the hopping less mu. */
typedef struct {
    be_type type;      /* complex if the hopping is */
    int64_t parts;     /* the doubles in a number */
    be_block states;   /* in columns */
    double *levels;    /* rising */
    be_processor *gpu; /* that does the work on a large lattice, or NULL */
} be_spectrum;

/* Replaces a packed matrix by its eigenvectors. */
be_status be_diagonalise(be_type type, be_block matrix, double *values, be_error *error);

/* c = a b, with BE_CONJUGATE_A or BE_CONJUGATE_B in `conjugated`. */
void be_host_multiply(be_type type, be_block c, be_block a, be_block b, int conjugated);

/* result = scaled V*, where V is the spectrum's states. Both are packed like V. */
void be_times_states_adjoint(const be_spectrum *spectrum, double *result, double *scaled);

/* Does nothing if the spectrum has been found. A spectrum starts as all zeros but for `gpu`, and
 * be_spectrum_free follows in any case. */
be_status be_find_spectrum(const be_hubbard *model, int spin, be_spectrum *spectrum,
                           be_error *error);
void be_spectrum_free(be_spectrum *spectrum);

#endif
