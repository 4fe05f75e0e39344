#include "dqmc/engine/spectrum.h"

#include "backend/cpu/kernels/kernels.h"

#include <stdlib.h>

be_status be_diagonalise(be_type type, be_block matrix, double *values, be_error *error)
{
    int32_t info = 0;
    const be_call call = {type == BE_DOUBLE ? BE_SYEVD : BE_HEEVD,
                          type,
                          .jobz = 'V',
                          .uplo = 'L',
                          .n = matrix.rows,
                          .batch = 1,
                          .a = matrix,
                          .w = be_packed(values, matrix.rows, 1),
                          .info = be_packed(&info, 1, 1)};
    const be_status status = be_cpu_run(&call, error);
    return info == 0 ? status
                     : BE_FAIL(error, BE_ERROR_INPUT,
                               "the hopping matrix cannot be diagonalised; check t and mu");
}

void be_host_multiply(be_type type, be_block c, be_block a, be_block b, int conjugated)
{
    const be_call call =
        be_product_call(type, 1, c, 1, a, b, 0, type == BE_DOUBLE ? 0 : conjugated);
    be_cpu_gemm(&call, NULL);
}

be_status be_find_spectrum(const be_hubbard *model, int spin, be_spectrum *spectrum,
                           be_error *error)
{
    if (spectrum->levels)
        return BE_OK;
    const int64_t n = model->sites;
    const int64_t parts = 1 + be_has_complex_hopping(model);
    double *k = calloc((size_t)(n * (parts * n + 1)), sizeof *k);
    if (!k)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    *spectrum = (be_spectrum){parts == 1 ? BE_DOUBLE : BE_COMPLEX_DOUBLE, parts, be_packed(k, n, n),
                              k + parts * n * n};
    for (int64_t i = 0; i < n * n; i++) {
        k[parts * i] = i % (n + 1) ? model->hopping[spin][i] : -model->mu[spin][i / n];
        if (parts == 2)
            k[2 * i + 1] = model->imaginary[spin][i];
    }
    return be_diagonalise(spectrum->type, spectrum->states, spectrum->levels, error);
}

void be_spectrum_free(be_spectrum *spectrum)
{
    free(spectrum->states.elements);
    *spectrum = (be_spectrum){0};
}
