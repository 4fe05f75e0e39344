#include "bench/host.h"

#include "base/numbers.h"
#include "base/thread_pool.h"

#include <dlfcn.h>
#include <time.h>

const char *be_host_blas_file(const be_blas *blas)
{
    Dl_info object;
    return dladdr((void *)blas->gemm[BE_DOUBLE].function, &object) ? object.dli_fname : NULL;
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

typedef struct {
    int64_t count, grain, parts;
    be_loop_body *body;
    const void *state;
} loop;

static void run_part(void *context, int member)
{
    const loop *whole = context;
    const int64_t grains = be_divide_up(whole->count, whole->grain);
    const int64_t first = grains * member / whole->parts * whole->grain;
    const int64_t end = be_min(grains * (member + 1) / whole->parts * whole->grain, whole->count);
    whole->body(whole->state, (be_range){first, end - first});
}

void be_parallel_for(int64_t threads, int64_t count, int64_t grain, be_loop_body *body,
                     const void *state)
{
    static be_thread_pool *pool;
    static int members;
    const int parts = (int)be_clamp(be_divide_up(count, grain), 1, threads);
    if (parts > members) {
        be_thread_pool_destroy(pool);
        pool = be_thread_pool_create(parts, "breakeven-bench", 5000);
        members = pool ? parts : 0;
    }
    if (pool)
        be_thread_pool_run(pool, parts, run_part, &(loop){count, grain, parts, body, state});
    else
        body(state, (be_range){0, count});
}
