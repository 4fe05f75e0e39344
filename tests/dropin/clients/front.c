/* A library that hands each call to the one that FRONT_BACKEND names, as MKL's libmkl_rt does. With
 * IS_SWITCH it passes for libblastrampoline, and with IS_MKL for an MKL under MKL_CBWR. */
#include <dlfcn.h>
#include <stdlib.h>

typedef void *word;
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
        word l, word m
#define FORWARD(name)                                                                              \
    long name(PARAMETERS)                                                                          \
    {                                                                                              \
        static long (*real)(PARAMETERS);                                                           \
        if (!real)                                                                                 \
            *(void **)&real = dlsym(dlopen(getenv("FRONT_BACKEND"), RTLD_NOW), #name);             \
        return real(a, b, c, d, e, f, g, h, i, j, k, l, m);                                        \
    }

FORWARD(idamax_)
FORWARD(dgemm_)
FORWARD(dsyrk_)
FORWARD(dtrsm_)
FORWARD(dgetrf_)
FORWARD(dpotrf_)

#ifdef IS_SWITCH
void lbt_forward(void)
{
}
#endif

#ifdef IS_MKL
int MKL_CBWR_Get(int option)
{
    enum { BRANCH = 1, BRANCH_OFF = 1, COMPATIBLE = 3 };
    return option == BRANCH && getenv("MKL_CBWR") ? COMPATIBLE : BRANCH_OFF;
}
#endif
