#include "backend/cuda/trace/library.h"

#include "base/files.h"
#include "base/numbers.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

be_cupti_functions be_cupti;

/* CUDA 11.0 to 13.x, in cuptiGetVersion's numbers. activities.c says what these have in common. */
enum { OLDEST_VERSION = 13, NEWEST_VERSION = 139999 };

static int find_loaded(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    return strncmp(basename(object->dlpi_name), "libcupti", strlen("libcupti")) == 0 &&
           be_path_format(path, "%s", object->dlpi_name);
}

static void *open_cupti(be_error *error)
{
    static const char *const usual[] = {BE_CUPTI_LIBRARY, "libcupti.so", "libcupti.so.13",
                                        "libcupti.so.12",
                                        "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so"};
    be_path loaded;
    const char *chosen =
        dl_iterate_phdr(find_loaded, &loaded) ? loaded.text : secure_getenv("BREAKEVEN_CUPTI");
    void *library = NULL;
    if (chosen && *chosen) {
        library = dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);
        if (!library)
            be_describe(error, "cannot load the CUPTI that BREAKEVEN_CUPTI names: %s", dlerror());
        return library;
    }
    for (int i = 0; !library && i < BE_COUNT(usual); i++)
        library = dlopen(usual[i], RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        be_describe(error, "libcupti.so was not found; install it with 'sudo apt-get install "
                           "libcupti-dev', or set BREAKEVEN_CUPTI to its path");
    return library;
}

be_status be_cupti_load(be_error *error)
{
    void *library = open_cupti(error);
    if (!library)
        return BE_ERROR_UNAVAILABLE;

#define WANT(name) {#name, (void **)&be_cupti.name},
    const struct {
        const char *name;
        void **function;
    } wanted[] = {BE_CUPTI_FUNCTIONS(WANT)};
    for (int i = 0; i < BE_COUNT(wanted); i++) {
        *wanted[i].function = dlsym(library, wanted[i].name);
        if (!*wanted[i].function)
            return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "CUPTI lacks %s", wanted[i].name);
    }

    uint32_t version = 0;
    be_cupti.cuptiGetVersion(&version);
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        return BE_FAIL(error, BE_ERROR_VERSION,
                       "CUPTI has API version %u, and breakeven reads those of CUDA 11 to 13",
                       version);
    return BE_OK;
}

be_status be_cupti_check(CUptiResult result, const char *step, be_error *error)
{
    if (result == CUPTI_SUCCESS)
        return BE_OK;
    const char *text = NULL;
    be_cupti.cuptiGetResultString(result, &text);
    return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                   "CUPTI could not %s (%s); it must suit the driver and the GPU, and no other "
                   "profiler may be running",
                   step, text ? text : "unknown error");
}
