#include "open_gpu.h"

#include "backend/cpu/small.h"
#include "backend/plugin.h"
#include "support/locate.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

be_gpu gpu;
be_sim *sim;
double host_flops;

static void *library;

be_status open_gpu(const char *candidate, be_error *error)
{
    const be_backend *backend = NULL;
    if (strcmp(candidate, "sim") == 0)
        sim = be_sim_load();
    else
        setenv("BREAKEVEN_BACKEND", be_beside_program("../../lib/libbreakeven_cuda.so").text, 1);
    const be_status status = be_backend_load(&backend, error);
    library = dlopen(sim ? getenv("BREAKEVEN_BACKEND") : "libcuda.so.1", RTLD_LAZY);
    return status == BE_OK ? be_gpu_open(&gpu, backend, error) : status;
}

#define CALL(name, types, ...)                                                                     \
    assert_int_equal(((int(*) types)dlsym(library, name))(__VA_ARGS__), 0)

void pin(const void *memory, int64_t bytes)
{
    static void *context;
    if (!sim && !context) {
        CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
        CALL("cuCtxSetCurrent", (void *), context);
    }
    CALL(sim ? "be_sim_pin" : "cuMemHostRegister_v2", (const void *, int64_t, unsigned), memory,
         bytes, 0);
}

void unpin(const void *memory)
{
    CALL(sim ? "be_sim_unpin" : "cuMemHostUnregister", (const void *), memory);
}

void pin_matrices(const be_gemm_args *call, unsigned matrices)
{
    const int64_t size = be_element_bytes(call->type);
    if (matrices & BE_PINNED_A)
        pin(call->a, size * (call->lda * (be_stored_columns_a(call) - 1) + be_stored_rows_a(call)));
    if (matrices & BE_PINNED_B)
        pin(call->b, size * (call->ldb * (be_stored_columns_b(call) - 1) + be_stored_rows_b(call)));
    if (matrices & BE_PINNED_C)
        pin(call->c, size * (call->ldc * (call->n - 1) + call->m));
}

void unpin_matrices(const be_gemm_args *call, unsigned matrices)
{
    const void *const starts[] = {call->a, call->b, call->c};
    for (unsigned i = 0; i < 3; i++)
        if (matrices & 1U << i)
            unpin(starts[i]);
}

static void multiply_on_host(const void *context, const be_gemm_args *part)
{
    (void)context;
    host_flops += be_gemm_flops(part);
    be_small_kernel(be_best_simd(), part->type)(part);
}

const be_host_multiplier host = {multiply_on_host, NULL};
