/* BLAS and LAPACK by the system's, whose integers have 32 bits; and the batched kernels in their
 * terms. */
#include "backend/cpu/kernels/kernels.h"

#include "backend/cpu/arguments.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static const char no_lapack[] =
    "no system LAPACK; install one with: sudo apt-get install libopenblas0";

static be_blas blas;
static be_scope lapack;
static be_procedure *functions[BE_NETLIB_COUNT][BE_TYPE_COUNT];

static void open_blas(void)
{
    if (be_blas_open(NULL, &blas, NULL) != BE_OK)
        blas = (be_blas){0};
}

const be_blas *be_system_blas(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_blas);
    return &blas;
}

static void open_lapack(void)
{
    void *handle = dlopen("liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
    be_scope_of(handle ? handle : dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL), &lapack);
    for (int routine = 0; routine < BE_NETLIB_COUNT; routine++)
        for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
            const char *symbol = be_routines[routine].symbols[type];
            functions[routine][type] = symbol ? be_find_in_scope(&lapack, symbol) : NULL;
        }
}

static void need_lapack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_lapack);
}

be_status be_lapack_routine(const char *name, be_procedure **routine, be_error *error)
{
    need_lapack();
    *routine = be_find_in_scope(&lapack, name);
    return *routine ? BE_OK : BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", no_lapack);
}

static be_status pass_with_workspaces(const be_callee *callee, be_call call, be_error *error)
{
    /* No query tells of gesvd's and geev's rwork. */
    call.lrwork = 5 * call.n;
    call.liwork = 0;
    void *memory = malloc((size_t)be_find_workspaces(callee, &call));
    if (!memory)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    be_place_workspaces(&call, memory);
    be_pass_call(callee, &call);
    free(memory);
    return BE_OK;
}

be_status be_cpu_netlib(const be_call *call, be_error *error)
{
    need_lapack();
    const be_callee callee = {functions[call->routine][call->type], call->routine,
                              .type = call->type};
    if (!callee.function)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", no_lapack);
    if ((call->a.column_step | call->b.column_step | call->c.column_step) > INT32_MAX)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "LAPACK takes no leading dimension of 2^31 or more");
    if (be_has_argument(call->routine, BE_WORK_ARGUMENT))
        return pass_with_workspaces(&callee, *call, error);
    be_pass_call(&callee, call);
    return BE_OK;
}

be_status be_cpu_getrf_batched(const be_call *call, be_error *error)
{
    const be_call getrf = be_netlib_call_of(call, NULL);
    return be_cpu_netlib(&getrf, error);
}

be_status be_cpu_geqrf_batched(const be_call *call, be_error *error)
{
    int32_t info = 0;
    const be_call geqrf = be_netlib_call_of(call, &info);
    return be_cpu_netlib(&geqrf, error);
}

be_status be_cpu_orgqr_batched(const be_call *call, be_error *error)
{
    return be_cpu_geqrf_batched(call, error);
}

/* A block as LAPACK sees it: transposed, if it is stored by rows. */
static be_block stored(be_block block)
{
    return be_as_stored(be_is_column_major(block) ? block : be_transposed(block));
}

be_status be_cpu_trsm_batched(const be_call *call, be_error *error)
{
    const bool transposes_b = !be_is_column_major(call->operands[0]);
    const bool transposes_t = !be_is_column_major(call->operands[1]);
    const be_block b = stored(call->operands[0]);
    const be_call trsm = {BE_TRSM,
                          call->type,
                          .side = transposes_b ? 'R' : 'L',
                          .uplo = ((call->options & BE_UPPER) != 0) != transposes_t ? 'U' : 'L',
                          .trans = transposes_b != transposes_t ? 'T' : 'N',
                          .diag = call->options & BE_UNIT_DIAGONAL ? 'U' : 'N',
                          .m = b.rows,
                          .n = b.columns,
                          .batch = call->batch,
                          .alpha = {1},
                          .operands = {stored(call->operands[1]), b}};
    return be_cpu_netlib(&trsm, error);
}

/* The first place on the diagonal that holds no positive number, counted from 1; or 0. OpenBLAS
 * lets NaN through, which LAPACK does not. */
static int first_bad_pivot(const be_call *call, int64_t member, int info)
{
    const be_block a = call->operands[0];
    for (int i = 0; i < (info ? info : a.rows); i++)
        if (!((call->type == BE_FLOAT ? BE_AT(float, a, member, i, i)
                                      : BE_AT(double, a, member, i, i)) > 0))
            return i + 1;
    return info;
}

be_status be_cpu_potrf_batched(const be_call *call, be_error *error)
{
    const bool is_upper = !be_is_column_major(call->operands[0]);
    const be_block a = stored(call->operands[0]);
    const int64_t size = be_element_bytes(call->type);
    const be_call potrf = {BE_POTRF,
                           call->type,
                           .uplo = is_upper ? 'U' : 'L',
                           .n = a.rows,
                           .batch = call->batch,
                           .a = a,
                           .info = call->operands[1]};
    const be_status status = be_cpu_netlib(&potrf, error);
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++) {
        int32_t *info = &BE_AT(int32_t, potrf.info, member, 0, 0);
        *info = first_bad_pivot(call, member, *info);
        char *first = be_from_member(a, size, member).elements;
        for (int64_t j = 0; j < a.rows; j++)
            memset(first + (j * a.column_step + (is_upper ? j + 1 : 0)) * size, 0,
                   (size_t)((is_upper ? a.rows - j - 1 : j) * size));
    }
    return status;
}
