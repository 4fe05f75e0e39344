#include "dqmc/engine/spectrum.h"

#include "backend/cpu/kernels/kernels.h"

#include <stdlib.h>

#define PLACE_OF(operand) ((offsetof(be_call, operand) - offsetof(be_call, a)) / sizeof(be_block))

static int64_t bytes_of(be_type type, be_block matrix)
{
    return matrix.rows * matrix.columns * be_element_bytes(type);
}

static be_status diagonalise(be_processor *gpu, be_type type, be_block matrix, double *values,
                             be_error *error)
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
    const int64_t bytes[BE_MOST_OPERANDS] = {[PLACE_OF(a)] = bytes_of(type, matrix),
                                             [PLACE_OF(w)] = bytes_of(BE_DOUBLE, call.w),
                                             [PLACE_OF(info)] = sizeof info};
    if (gpu)
        be_processor_run_with_copies(gpu, &call, bytes, ~0U);
    const be_status status = gpu ? be_processor_status(gpu, error) : be_cpu_run(&call, error);
    return info == 0 ? status
                     : BE_FAIL(error, BE_ERROR_INPUT,
                               "the hopping matrix cannot be diagonalised; check t and mu");
}

be_status be_diagonalise(be_type type, be_block matrix, double *values, be_error *error)
{
    return diagonalise(NULL, type, matrix, values, error);
}

void be_host_multiply(be_type type, be_block c, be_block a, be_block b, int conjugated)
{
    const be_call call =
        be_product_call(type, 1, c, 1, a, b, 0, type == BE_DOUBLE ? 0 : conjugated);
    be_cpu_gemm(&call, NULL);
}

void be_times_states_adjoint(const be_spectrum *spectrum, double *result, double *scaled)
{
    const be_type type = spectrum->type;
    const int64_t n = spectrum->states.rows;
    const int64_t size = bytes_of(type, spectrum->states);
    const int64_t bytes[BE_MOST_OPERANDS] = {
        [PLACE_OF(a)] = size, [PLACE_OF(b)] = size, [PLACE_OF(c)] = size};
    const be_call call =
        be_product_call(type, 1, be_packed(result, n, n), 1, be_packed(scaled, n, n),
                        be_transposed(spectrum->states), 0, type == BE_DOUBLE ? 0 : BE_CONJUGATE_B);
    if (spectrum->gpu)
        be_processor_run_with_copies(spectrum->gpu, &call, bytes, 1U << PLACE_OF(c));
    else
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
                              k + parts * n * n, spectrum->gpu};
    for (int64_t i = 0; i < n * n; i++) {
        k[parts * i] = i % (n + 1) ? model->hopping[spin][i] : -model->mu[spin][i / n];
        if (parts == 2)
            k[2 * i + 1] = model->imaginary[spin][i];
    }
    return diagonalise(spectrum->gpu, spectrum->type, spectrum->states, spectrum->levels, error);
}

void be_spectrum_free(be_spectrum *spectrum)
{
    free(spectrum->states.elements);
    *spectrum = (be_spectrum){0};
}
