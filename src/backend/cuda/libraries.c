#include "backend/cuda/libraries.h"

#include <dlfcn.h>
#include <stdio.h>

#define QUOTE(text) #text
#define NAME_OF(name) QUOTE(name)

be_cuda_functions be_cuda;

/* The functions that we use have been the same since this release. */
enum { OLDEST_CUBLAS = 11 };

static void *open_cublas_release(int major, int flags)
{
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", major);
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL | flags);
}

/* The program's own cuBLAS comes first, then the one that we were built with, then any other. */
static void *open_cublas(void)
{
    void *handle = NULL;
    for (int major = CUBLAS_VER_MAJOR + 3; !handle && major >= OLDEST_CUBLAS; major--)
        handle = open_cublas_release(major, RTLD_NOLOAD);
    if (!handle)
        handle = open_cublas_release(CUBLAS_VER_MAJOR, 0);
    if (!handle)
        handle = dlopen(BE_TOOLKIT_LIBRARIES "/libcublas.so." NAME_OF(CUBLAS_VER_MAJOR),
                        RTLD_LAZY | RTLD_LOCAL);
    for (int major = CUBLAS_VER_MAJOR + 3; !handle && major >= OLDEST_CUBLAS; major--)
        handle = open_cublas_release(major, 0);
    return handle;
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
    if (missing)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "the NVIDIA driver lacks %s; upgrade it",
                       missing);

    library = open_cublas();
    if (!library)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "there is an NVIDIA driver, but no cuBLAS; install the CUDA toolkit with "
                       "'sudo apt-get install nvidia-cuda-toolkit'");
    BE_CUBLAS_FUNCTIONS(FIND)
    if (missing)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cuBLAS lacks %s; upgrade it", missing);
    return BE_OK;
}
