/* The factorisations, by the system's LAPACK, whose integers have 32 bits. */
#include "backend/cpu/kernels/kernels.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef void getrf(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
typedef void potrf(const char *uplo, const int *n, void *a, const int *lda, int *info, size_t);
typedef void geqrf(const int *m, const int *n, void *a, const int *lda, void *tau, void *work,
                   const int *lwork, int *info);
typedef void orgqr(const int *m, const int *n, const int *k, void *a, const int *lda,
                   const void *tau, void *work, const int *lwork, int *info);
typedef void trsm(const char *side, const char *uplo, const char *transa, const char *diag,
                  const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                  void *b, const int *ldb, size_t, size_t, size_t, size_t);

enum { GETRF, POTRF, GEQRF, ORGQR, TRSM, ROUTINE_COUNT };

static const char no_lapack[] =
    "no system LAPACK; install one with: sudo apt-get install libopenblas0";

static be_blas blas;
static void *lapack;
static be_routine *routines[ROUTINE_COUNT][BE_TYPE_COUNT];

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
    static const char *const names[ROUTINE_COUNT][BE_TYPE_COUNT] = {
        {"sgetrf_", "dgetrf_", [BE_COMPLEX_DOUBLE] = "zgetrf_"},
        {"spotrf_", "dpotrf_"},
        {"sgeqrf_", "dgeqrf_"},
        {"sorgqr_", "dorgqr_"},
        {"strsm_", "dtrsm_", [BE_COMPLEX_DOUBLE] = "ztrsm_"}};
    lapack = dlopen("liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
    if (!lapack)
        lapack = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    for (int i = 0; lapack && i < ROUTINE_COUNT; i++)
        for (be_type type = BE_FLOAT; type < BE_TYPE_COUNT; type++)
            routines[i][type] = names[i][type] ? be_find_routine(lapack, names[i][type]) : NULL;
}

static void need_lapack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_lapack);
}

be_status be_lapack_routine(const char *name, be_routine **routine, be_error *error)
{
    need_lapack();
    *routine = lapack ? be_find_routine(lapack, name) : NULL;
    return *routine ? BE_OK : BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", no_lapack);
}

/* A matrix of the batch as LAPACK sees it: transposed, if it is stored by rows. */
typedef struct {
    bool is_turned;
    int rows, columns, leading;
} layout;

static layout layout_of(be_block block)
{
    const bool is_turned = !be_is_column_major(block);
    const be_block stored = is_turned ? be_transposed(block) : block;
    return (layout){is_turned, (int)stored.rows, (int)stored.columns, (int)be_leading(stored)};
}

static void *member_of(const be_kernel_call *call, int block, int64_t member)
{
    return be_from_member(call->blocks[block], be_element_bytes(call->type), member).elements;
}

static be_status find(const be_kernel_call *call, int which, be_routine **routine, be_error *error)
{
    need_lapack();
    *routine = routines[which][call->type];
    if (!*routine)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", no_lapack);
    for (const be_block *block = call->blocks; block <= call->blocks + (which == TRSM); block++)
        if ((block->row_step | block->column_step) > INT32_MAX)
            return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                           "LAPACK takes no leading dimension of 2^31 or more");
    return BE_OK;
}

be_status be_cpu_lu(const be_kernel_call *call, be_error *error)
{
    be_routine *routine = NULL;
    const be_status status = find(call, GETRF, &routine, error);
    const layout a = layout_of(call->blocks[0]);
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++)
        ((getrf *)routine)(&a.rows, &a.columns, member_of(call, 0, member), &a.leading,
                           &BE_AT(int, call->blocks[1], member, 0, 0),
                           &BE_AT(int, call->blocks[2], member, 0, 0));
    return status;
}

be_status be_cpu_solve_triangle(const be_kernel_call *call, be_error *error)
{
    be_routine *routine = NULL;
    const be_status status = find(call, TRSM, &routine, error);
    const layout b = layout_of(call->blocks[0]);
    const layout t = layout_of(call->blocks[1]);
    const bool is_upper = (call->options & BE_UPPER) != 0;
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++)
        ((trsm *)routine)(b.is_turned ? "R" : "L", is_upper != t.is_turned ? "U" : "L",
                          b.is_turned != t.is_turned ? "T" : "N",
                          call->options & BE_UNIT_DIAGONAL ? "U" : "N", &b.rows, &b.columns,
                          be_one(call->type), member_of(call, 1, member), &t.leading,
                          member_of(call, 0, member), &b.leading, 1, 1, 1, 1);
    return status;
}

/* The first place on the diagonal that holds no positive number, counted from 1; or 0. OpenBLAS
 * lets NaN through, which LAPACK does not. */
static int first_bad_pivot(const be_kernel_call *call, int64_t member, int info)
{
    const be_block a = call->blocks[0];
    for (int i = 0; i < (info ? info : a.rows); i++)
        if (!((call->type == BE_FLOAT ? BE_AT(float, a, member, i, i)
                                      : BE_AT(double, a, member, i, i)) > 0))
            return i + 1;
    return info;
}

be_status be_cpu_cholesky(const be_kernel_call *call, be_error *error)
{
    be_routine *routine = NULL;
    const be_status status = find(call, POTRF, &routine, error);
    const int64_t size = be_element_bytes(call->type);
    const layout a = layout_of(call->blocks[0]);
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++) {
        char *first = member_of(call, 0, member);
        int info = 0;
        ((potrf *)routine)(a.is_turned ? "U" : "L", &a.rows, first, &a.leading, &info, 1);
        BE_AT(int, call->blocks[1], member, 0, 0) = first_bad_pivot(call, member, info);
        for (int64_t j = 0; j < a.rows; j++)
            memset(first + (j * a.leading + (a.is_turned ? j + 1 : 0)) * size, 0,
                   (size_t)((a.is_turned ? a.rows - j - 1 : j) * size));
    }
    return status;
}

static be_status householder(const be_kernel_call *call, int which, be_error *error)
{
    be_routine *routine = NULL;
    const be_status status = find(call, which, &routine, error);
    if (status != BE_OK)
        return status;
    /* Room for panels of 64 columns, and their triangular factor. */
    const layout a = layout_of(call->blocks[0]);
    const int reflectors = (int)call->blocks[1].rows;
    const int length = (int)be_min(INT32_MAX, 64 * ((int64_t)a.columns + 65));
    void *work = malloc((size_t)(length * be_element_bytes(call->type)));
    if (!work)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (int64_t member = 0; member < call->batch; member++) {
        void *first = member_of(call, 0, member);
        void *tau = member_of(call, 1, member);
        int info = 0;
        if (which == GEQRF)
            ((geqrf *)routine)(&a.rows, &a.columns, first, &a.leading, tau, work, &length, &info);
        else
            ((orgqr *)routine)(&a.rows, &a.columns, &reflectors, first, &a.leading, tau, work,
                               &length, &info);
    }
    free(work);
    return BE_OK;
}

be_status be_cpu_qr(const be_kernel_call *call, be_error *error)
{
    return householder(call, GEQRF, error);
}

be_status be_cpu_form_q(const be_kernel_call *call, be_error *error)
{
    return householder(call, ORGQR, error);
}
