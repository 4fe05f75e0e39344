/* A libcuda.so.1 whose GPUs cannot be used. MOCK_* variables say why. Without its header, so that
 * the functions that are never reached need no parameters. */
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

enum { COMPUTE_MODE = 20, CAPABILITY_MAJOR = 75, UNKNOWN_ERROR = 999 };

static int setting(const char *name, int usual)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

int cuInit(unsigned flags)
{
    return setting("MOCK_START", (int)flags);
}

int cuGetErrorString(int code, const char **text)
{
    *text = code ? "mock fault" : "no error";
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = setting("MOCK_VERSION", 99000);
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 3;
    return 0;
}

int cuDeviceGet(int *gpu, int index)
{
    *gpu = index;
    return 0;
}

int cuDeviceGetName(char *name, int length, int gpu)
{
    snprintf(name, (size_t)length, "Mock %d", gpu);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes)
{
    *bytes = (size_t)1 << 30;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute)
{
    *value = attribute == COMPUTE_MODE       ? setting("MOCK_MODE", 0)
             : attribute == CAPABILITY_MAJOR ? setting("MOCK_CAPABILITY", 9)
                                             : 0;
    return 0;
}

int cuCtxCreate_v2(void)
{
    return setting("MOCK_CONTEXT", UNKNOWN_ERROR);
}
