#include "backend/cuda/libraries.h"

#include "base/files.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#define QUOTE(text) #text
#define NAME_OF(name) QUOTE(name)

be_cuda_functions be_cuda;

/* The functions that we use have been the same since this release. */
enum { OLDEST_CUBLAS = 11 };

static void *open_release(const char *folder, const char *stem, int major, int flags)
{
    be_path name;
    return be_path_format(&name, "%slib%s.so.%d", folder, stem, major)
               ? dlopen(name.text, RTLD_LAZY | RTLD_LOCAL | flags)
               : NULL;
}

/* pip puts our lib/ at the root of an environment, and NVIDIA's wheels among its packages. */
static void *open_in_wheels(const char *stem, int major)
{
    be_path own;
    be_path pattern;
    if (!be_own_library(&own, "") || 2 * strlen(own.text) >= sizeof pattern.text)
        return NULL;
    char *end = pattern.text;
    for (const char *letter = own.text; *letter; *end++ = *letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '/')
            *end++ = '\\';
    *end = '\0';
    glob_t found = {0};
    void *handle = NULL;
    if (be_path_format(&own, "%s{python3*/*-packages,..}/nvidia/*/lib/", pattern.text) &&
        glob(own.text, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; !handle && i < found.gl_pathc; i++)
            handle = open_release(found.gl_pathv[i], stem, major, 0);
    globfree(&found);
    return handle;
}

void *be_cuda_open_library(const char *stem, int built_with, int oldest)
{
    void *handle = NULL;
    for (int major = built_with + 3; !handle && major >= oldest; major--)
        handle = open_release("", stem, major, RTLD_NOLOAD);
    if (!handle)
        handle = open_in_wheels(stem, built_with);
    if (!handle)
        handle = open_release("", stem, built_with, 0);
    if (!handle)
        handle = open_release(BE_TOOLKIT_LIBRARIES "/", stem, built_with, 0);
    for (int major = built_with + 3; !handle && major >= oldest; major--)
        if (!(handle = open_in_wheels(stem, major)))
            handle = open_release("", stem, major, 0);
    return handle;
}

void *be_cuda_find(void *library, const char *prefix, be_type type, const char *stem,
                   const char *suffix)
{
    char name[64];
    snprintf(name, sizeof name, "%s%c%s%s", prefix, "SDCZ"[type], stem, suffix);
    return dlsym(library, name);
}

static void find_routines(void *cublas, const char **missing)
{
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        if (!(be_cuda.geam[type] = be_cuda_find(cublas, "cublas", type, "geam", "")))
            *missing = "geam";
        if (!(be_cuda.gemm_batched[type] =
                  be_cuda_find(cublas, "cublas", type, "gemmStridedBatched", "")))
            *missing = "gemmStridedBatched";
        for (int routine = 0; routine < BE_NETLIB_COUNT; routine++) {
            const char *symbol = be_routines[routine].symbols[type];
            if (symbol && be_routines[routine].interface == BE_BLAS &&
                !(be_cuda.blas[routine][type] =
                      be_cuda_find(cublas, "cublas", type, symbol + 1, "v2")))
                *missing = symbol;
        }
    }
}

static void *find(void *library, const char *name, const char **missing)
{
    void *function = dlsym(library, name);
    if (!function)
        *missing = name;
    return function;
}

be_status be_cuda_load(be_error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot load the NVIDIA driver: %s", dlerror());

    const char *missing = NULL;
#define FIND(name) *(void **)&be_cuda.name = find(library, NAME_OF(name), &missing);
    BE_DRIVER_FUNCTIONS(FIND)
    *(void **)&be_cuda.create_context = find(library, "cuCtxCreate_v2", &missing);
    *(void **)&be_cuda.elapsed_time = find(library, "cuEventElapsedTime", &missing);
    if (missing)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "the NVIDIA driver lacks %s; upgrade it",
                       missing);

    library = be_cuda_open_library("cublas", CUBLAS_VER_MAJOR, OLDEST_CUBLAS);
    if (!library)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "there is an NVIDIA driver, but no cuBLAS; if breakeven came from pip, run "
                       "\"pip install 'breakeven[cuda]'\", or else install the CUDA toolkit with "
                       "'sudo apt-get install nvidia-cuda-toolkit'");
    BE_CUBLAS_FUNCTIONS(FIND)
    find_routines(library, &missing);
    if (missing)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cuBLAS lacks %s; upgrade it", missing);
    /* Earlier releases have a strategy too, but only for float. */
    if (dlsym(library, "cublasSetFixedPointEmulationMantissaControl"))
        *(void **)&be_cuda.set_emulation_strategy = dlsym(library, "cublasSetEmulationStrategy");
    return BE_OK;
}
