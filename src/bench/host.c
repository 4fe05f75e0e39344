#include "bench/host.h"

#include "base/files.h"
#include "base/numbers.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *be_host_blas_file(const be_blas *blas)
{
    Dl_info object;
    return dladdr((void *)blas->gemm[BE_DOUBLE].routine, &object) ? object.dli_fname : NULL;
}

/* MKLVersion. Older releases have padding in place of `patch`. */
typedef struct {
    int major, minor, update, patch;
    const char *status, *build, *processor, *platform;
} mkl_description;

be_error be_host_blas(const be_blas *blas)
{
    be_error text;
    be_describe(&text, "%s", blas->info.identity);
    void *library = dlopen(be_host_blas_file(blas), RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return text;
    const char *(*blis_version)(void) = dlsym(library, "bli_info_get_version_str");
    const char *(*blis_kernel_name)(int) = dlsym(library, "bli_arch_string");
    int (*blis_kernel)(void) = dlsym(library, "bli_arch_query_id");
    if (blis_version && blis_kernel_name && blis_kernel)
        be_describe(&text, "BLIS %s %s", blis_version(), blis_kernel_name(blis_kernel()));

    void (*mkl_version)(mkl_description *) = dlsym(library, "MKL_Get_Version");
    if (mkl_version) {
        mkl_description mkl = {0};
        mkl_version(&mkl);
        be_describe(&text, "MKL %d, build %s, for %s", mkl.major, mkl.build, mkl.processor);
    }
    dlclose(library);
    return text;
}

void be_host_settle(void)
{
    enum { STEP_MILLISECONDS = 5, MOST_STEPS = 60 };
    for (int step = 0; step < MOST_STEPS; step++) {
        const clock_t before = clock();
        nanosleep(&(struct timespec){.tv_nsec = STEP_MILLISECONDS * 1000000L}, NULL);
        if (clock() - before < CLOCKS_PER_SEC / 1000)
            return;
    }
}
