#include "backend/cpu/blas.h"

#include "base/files.h"
#include "base/numbers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void be_blas_call(const be_blas_gemm *gemm, const be_gemm_call *call)
{
    if (!gemm->cblas) {
        static const char letters[][2] = {"N", "T", "C"};
        ((be_fortran_gemm *)gemm->routine)(
            letters[call->op_a], letters[call->op_b], &call->m, &call->n, &call->k, call->alpha,
            call->a, &call->lda, call->b, &call->ldb, call->beta, call->c, &call->ldc, 1, 1);
        return;
    }
#define ARGUMENTS(alpha, beta)                                                                     \
    BE_CBLAS_COLUMN_MAJOR, BE_CBLAS_NO_TRANSPOSE + (int)call->op_a,                                \
        BE_CBLAS_NO_TRANSPOSE + (int)call->op_b, call->m, call->n, call->k, alpha, call->a,        \
        call->lda, call->b, call->ldb, beta, call->c, call->ldc
    if (call->type == BE_FLOAT)
        ((be_cblas_float_gemm *)gemm->routine)(
            ARGUMENTS(*(const float *)call->alpha, *(const float *)call->beta));
    else if (call->type == BE_DOUBLE)
        ((be_cblas_double_gemm *)gemm->routine)(
            ARGUMENTS(*(const double *)call->alpha, *(const double *)call->beta));
    else
        ((be_cblas_complex_gemm *)gemm->routine)(ARGUMENTS(call->alpha, call->beta));
#undef ARGUMENTS
}

be_routine *be_find_routine(void *handle, const char *name)
{
    return (be_routine *)dlsym(handle, name);
}

/* Tries the spellings of `stem` in the builds that rename their symbols. */
static be_routine *find_renamed(void *handle, const char *stem)
{
    static const char *const affixes[][2] = {
        {"", ""}, {"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};
    for (int i = 0; i < BE_COUNT(affixes); i++) {
        char name[96];
        snprintf(name, sizeof name, "%s%s%s", affixes[i][0], stem, affixes[i][1]);
        be_routine *routine = be_find_routine(handle, name);
        if (routine)
            return routine;
    }
    return NULL;
}

static be_routine *find_search(void *handle)
{
    be_routine *routine = be_find_routine(handle, "idamax_");
    return routine ? routine : be_find_routine(handle, "scipy_idamax_");
}

/* A length that is 3 in its low half and negative as a whole. The search for the largest element
 * then gives the last of three, or, with no error, nothing. A library that has no such routine
 * counts as narrow, which is right for either width while sizes stay below 2^31. */
static bool has_wide_integers(void *handle)
{
    const int64_t length = 3 - (INT64_C(1) << 32);
    const int64_t stride = 1;
    const double values[3] = {1, 2, 3};
    be_routine *routine = find_search(handle);
    if (routine)
        return ((int (*)(const void *, const void *, const void *))routine)(&length, values,
                                                                            &stride) != 3;
    routine = be_find_routine(handle, "cblas_idamax");
    return routine &&
           ((int (*)(int64_t, const void *, int64_t))routine)(length, values, stride) != 2;
}

static void identify(void *handle, be_routine *gemm, char *identity, int size)
{
    /* OpenBLAS names its kernels here, which OPENBLAS_CORETYPE can change. */
    be_routine *configuration = find_renamed(handle, "openblas_get_config");
    if (configuration) {
        snprintf(identity, (size_t)size, "%s", ((const char *(*)(void))configuration)());
        return;
    }
    Dl_info object;
    be_path path;
    struct stat file;
    if (dladdr((void *)gemm, &object) && realpath(object.dli_fname, path.text) &&
        stat(path.text, &file) == 0)
        snprintf(identity, (size_t)size, "%.200s (%lld bytes)", path.text, (long long)file.st_size);
    else
        snprintf(identity, (size_t)size, "unknown");
}

void be_blas_inspect(void *handle, be_routine *gemm, be_blas_info *info)
{
    static const char *const controls[][2] = {
        {"openblas_get_num_threads", "openblas_set_num_threads"},
        {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
        {"bli_thread_get_num_threads", "bli_thread_set_num_threads"}};
    *info = (be_blas_info){.wide = has_wide_integers(handle),
                           .knows_width =
                               find_search(handle) || be_find_routine(handle, "cblas_idamax")};
    identify(handle, gemm, info->identity, sizeof info->identity);
    for (int i = 0; i < BE_COUNT(controls) && !info->get_threads; i++) {
        info->get_threads = (int (*)(void))find_renamed(handle, controls[i][0]);
        info->set_threads = (void (*)(int64_t))find_renamed(handle, controls[i][1]);
    }
}

be_status be_blas_open(const char *name, be_blas *blas, be_error *error)
{
    void *handle = dlopen(name ? name : "libblas.so.3", RTLD_NOW | RTLD_LOCAL);
    if (!handle && !name)
        handle = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    if (!handle && !name)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "no system BLAS; install one with: sudo apt-get install libopenblas0");
    if (!handle)
        return BE_FAIL(error, BE_ERROR_INPUT, "cannot load the BLAS: %s", dlerror());
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        char stem[16];
        snprintf(stem, sizeof stem, "%s_", be_gemm_name(type));
        blas->gemm[type] = (be_blas_gemm){.routine = find_renamed(handle, stem)};
        if (!blas->gemm[type].routine) {
            dlclose(handle);
            return BE_FAIL(error, BE_ERROR_INPUT, "%s is not a BLAS: it has no %s",
                           name ? name : "libblas.so.3", stem);
        }
    }
    be_blas_inspect(handle, blas->gemm[BE_DOUBLE].routine, &blas->info);
    return BE_OK;
}
