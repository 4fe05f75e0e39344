#include "backend/cpu/blas.h"

#include "backend/cpu/arguments.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void be_blas_call(const be_blas_gemm *gemm, const be_gemm_args *call)
{
    static const char letters[][2] = {"N", "T", "C"};
    if (!gemm->cblas) {
        ((be_fortran_gemm *)gemm->function)(
            letters[call->op_a], letters[call->op_b], &call->m, &call->n, &call->k, call->alpha,
            call->a, &call->lda, call->b, &call->ldb, call->beta, call->c, &call->ldc, 1, 1);
        return;
    }
    be_pass_cblas_GEMM(gemm->function, call->type,
                       &(be_GEMM_words){.layout.value = BE_CBLAS_COLUMN_MAJOR,
                                        .transa.value = BE_CBLAS_NO_TRANSPOSE + call->op_a,
                                        .transb.value = BE_CBLAS_NO_TRANSPOSE + call->op_b,
                                        .m.value = call->m,
                                        .n.value = call->n,
                                        .k.value = call->k,
                                        .alpha = {(void *)call->alpha},
                                        .a = {(void *)call->a},
                                        .lda.value = call->lda,
                                        .b = {(void *)call->b},
                                        .ldb.value = call->ldb,
                                        .beta = {(void *)call->beta},
                                        .c = {call->c},
                                        .ldc.value = call->ldc});
}

be_procedure *be_find_real(void *handle, const char *name)
{
    be_scope scope;
    be_scope_of(handle, &scope);
    return be_find_in_scope(&scope, name);
}

static be_procedure *find_spelled(const be_scope *library, const char *vendor, const char *stem,
                                  const char *suffix)
{
    char name[96];
    snprintf(name, sizeof name, "%s%s%s", vendor, stem, suffix);
    return be_find_in_scope(library, name);
}

/* A library's own functions, such as openblas_get_config, are renamed as its CBLAS names are. */
static be_procedure *find_renamed(const be_scope *library, const char *stem)
{
    be_procedure *function = NULL;
    for (int i = 0; i < BE_SPELLING_COUNT && !function; i++)
        if (be_spellings[i].cblas)
            function = find_spelled(library, be_spellings[i].vendor, stem, be_spellings[i].suffix);
    return function;
}

/* That of its DGEMM, or the plain one if it has no DGEMM. */
static const be_spelling *fortran_spelling_of(const be_scope *library)
{
    for (const be_spelling *each = be_spellings; each < be_spellings + BE_SPELLING_COUNT; each++)
        if (!each->cblas && be_find_in_scope(library, be_spell(each, BE_GEMM, BE_DOUBLE).text))
            return each;
    return be_spellings;
}

/* IDAMAX gets a length that is 3 in its low half and negative as a whole. It then finds the last
 * of three elements, or, with no error, nothing. A LAPACK that names no BLAS shows its width in how
 * much of an integer ILAVER writes. */
be_integer_width be_blas_width(const be_scope *library, const be_spelling *spelling)
{
    if (spelling->is_ilp64)
        return BE_ILP64;
    const char *vendor = spelling->vendor;
    const int64_t length = 3 - (INT64_C(1) << 32);
    const int64_t stride = 1;
    const double values[3] = {1, 2, 3};
    be_procedure *routine = find_spelled(library, vendor, "idamax_", "");
    if (routine)
        return ((int (*)(const void *, const void *, const void *))routine)(&length, values,
                                                                            &stride) == 3
                   ? BE_LP64
                   : BE_ILP64;
    routine = find_spelled(library, vendor, "cblas_idamax", "");
    if (routine)
        return ((int (*)(int64_t, const void *, int64_t))routine)(length, values, stride) == 2
                   ? BE_LP64
                   : BE_ILP64;
    routine = find_spelled(library, vendor, "ilaver_", "");
    if (!routine)
        return BE_UNKNOWN_WIDTH;
    int64_t version[3] = {-1, -1, -1};
    ((void (*)(void *, void *, void *))routine)(&version[0], &version[1], &version[2]);
    return version[0] < 0 ? BE_LP64 : BE_ILP64;
}

/* A LAPACK goes by the BLAS that it depends on. */
static const char *file_of(const be_scope *library)
{
    static const char name[] = "dgemm_";
    for (int i = 0; i < library->count; i++)
        if (be_find_function(&library->objects[i], name, be_gnu_hash(name)))
            return library->objects[i].path;
    return library->count > 0 ? library->objects[0].path : "";
}

static void identify(const be_scope *library, char *identity, int size)
{
    /* OpenBLAS names its kernels here, which OPENBLAS_CORETYPE can change. */
    be_procedure *configuration = find_renamed(library, "openblas_get_config");
    if (configuration) {
        snprintf(identity, (size_t)size, "%s", ((const char *(*)(void))configuration)());
        return;
    }
    char *path = realpath(file_of(library), NULL);
    struct stat file;
    if (path && stat(path, &file) == 0)
        snprintf(identity, (size_t)size, "%.200s (%lld bytes)", path, (long long)file.st_size);
    else
        snprintf(identity, (size_t)size, BE_UNKNOWN_IDENTITY);
    free(path);
}

/* MKL's conditional numerical reproducibility, from MKL_CBWR or mkl_cbwr_set. */
static bool is_reproducible(const be_scope *library)
{
    enum { MKL_CBWR_BRANCH = 1, MKL_CBWR_BRANCH_OFF = 1 };
    be_procedure *setting = be_find_in_scope(library, "MKL_CBWR_Get");
    return setting && ((int (*)(int))setting)(MKL_CBWR_BRANCH) > MKL_CBWR_BRANCH_OFF;
}

void be_blas_inspect(const be_scope *library, be_blas_info *info)
{
    static const char *const controls[][2] = {
        {"openblas_get_num_threads", "openblas_set_num_threads"},
        {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
        {"bli_thread_get_num_threads", "bli_thread_set_num_threads"}};
    *info = (be_blas_info){.is_reproducible = is_reproducible(library)};
    identify(library, info->identity, sizeof info->identity);
    for (int i = 0; i < BE_COUNT(controls) && !info->get_threads; i++) {
        info->get_threads = (int (*)(void))find_renamed(library, controls[i][0]);
        info->set_threads = (void (*)(int64_t))find_renamed(library, controls[i][1]);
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
    be_scope library;
    be_scope_of(handle, &library);
    blas->spelling = fortran_spelling_of(&library);
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        const be_name symbol = be_spell(blas->spelling, BE_GEMM, type);
        blas->gemm[type] = (be_blas_gemm){.function = be_find_in_scope(&library, symbol.text)};
        if (!blas->gemm[type].function) {
            dlclose(handle);
            return BE_FAIL(error, BE_ERROR_INPUT, "%s is not a BLAS: it has no %s",
                           name ? name : "libblas.so.3", symbol.text);
        }
    }
    be_blas_inspect(&library, &blas->info);
    blas->width = be_blas_width(&library, blas->spelling);
    blas->handle = handle;
    return BE_OK;
}

be_callee be_blas_callee(const be_blas *blas, be_routine routine, be_type type)
{
    be_scope library;
    be_scope_of(blas->handle, &library);
    be_procedure *function =
        be_find_in_scope(&library, be_spell(blas->spelling, routine, type).text);
    return (be_callee){blas->width == BE_UNKNOWN_WIDTH ? NULL : function, routine, type,
                       .is_ilp64 = blas->width == BE_ILP64};
}
