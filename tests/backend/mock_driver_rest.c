/* The mock driver's other functions, which need only exist. */
#include "backend/cuda/libraries.h"

#define QUOTE(name) #name
#define DEFINE(name)                                                                               \
    __attribute__((weak, visibility("default"))) int rest_##name(void) __asm__(QUOTE(name));       \
    int rest_##name(void)                                                                          \
    {                                                                                              \
        return CUDA_ERROR_UNKNOWN;                                                                 \
    }
BE_DRIVER_FUNCTIONS(DEFINE)
#undef cuEventElapsedTime
DEFINE(cuEventElapsedTime)
