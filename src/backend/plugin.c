#include "backend/plugin.h"

#include "base/files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static const char no_toolkit[] =
    "there is an NVIDIA driver, but breakeven was built without the CUDA toolkit; install it with "
    "'sudo apt-get install nvidia-cuda-toolkit', then run scripts/build or pip install again";

const char *be_backend_override(void)
{
    const char *path = secure_getenv("BREAKEVEN_BACKEND");
    return path && *path ? path : NULL;
}

static bool locate(be_path *path)
{
    const char *override = be_backend_override();
    return override ? be_path_format(path, "%s", override)
                    : be_own_library(path, "libbreakeven_cuda.so");
}

bool be_backend_is_built(void)
{
    be_path path;
    return locate(&path) && access(path.text, F_OK) == 0;
}

/* /dev/dxg is how WSL presents a GPU, and /dev/nvgpu how Tegra does. */
static bool has_driver(void)
{
    return access("/proc/driver/nvidia", F_OK) == 0 || access("/dev/nvidiactl", F_OK) == 0 ||
           access("/dev/dxg", F_OK) == 0 || access("/dev/nvgpu", F_OK) == 0;
}

bool be_backend_may_work(be_error *error)
{
    if (be_backend_override())
        return true;
    if (!has_driver())
        be_describe(error, "no NVIDIA driver is loaded");
    else if (!be_backend_is_built())
        be_describe(error, "%s", no_toolkit);
    else
        return true;
    return false;
}

be_status be_backend_load(const be_backend **backend, be_error *error)
{
    be_path path;
    if (!be_backend_may_work(error))
        return BE_ERROR_UNAVAILABLE;
    if (!locate(&path))
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "the path of the GPU plug-in is too long");
    void *handle = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot load the GPU plug-in: %s", dlerror());
    const be_backend *table = dlsym(handle, "be_backend_table");
    if (!table || table->version != BE_BACKEND_VERSION) {
        dlclose(handle);
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "%s is not a plug-in of this release; run scripts/build again", path.text);
    }
    *backend = table;
    return table->load(error);
}

bool be_toolkit_is_missing(be_error *advice)
{
    if (be_backend_override() || be_backend_is_built())
        return false;
    if (!has_driver()) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
        if (!driver)
            return false;
        dlclose(driver);
    }
    be_describe(advice, "%s", no_toolkit);
    return true;
}
