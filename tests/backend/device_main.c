/* The simulated device or the GPU, as CANDIDATE says. */
#include "device_session.h"
#include "gemm_exam.h"

#include "backend/plugin.h"
#include "support/locate.h"
#include "support/sim.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Chooses the CUDA plug-in, or says why it cannot be examined. */
static bool choose_gpu(be_error *error)
{
    const be_path path = be_beside_program("../../lib/libbreakeven_cuda.so");
    setenv("BREAKEVEN_BACKEND", path.text, 1);
    if (!be_backend_is_built()) {
        be_describe(error, "this build has no CUDA plug-in");
        return false;
    }
    return true;
}

static void leaving_gives_the_thread_its_context_back(void **state)
{
    (void)state;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    assert_non_null(driver);
    int (*get_current)(void **) = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent");
    void *context = NULL;
    assert_int_equal(get_current(&context), 0);
    assert_non_null(context);
    backend->leave(device);
    assert_int_equal(get_current(&context), 0);
    assert_null(context);
    must_succeed(backend->enter(device), "enter");
}

int main(void)
{
    const bool is_cuda = strcmp(CANDIDATE, "cuda") == 0;
    be_error error;
    if (!is_cuda)
        be_sim_load();
    if ((is_cuda && !choose_gpu(&error)) || start_session(&error) != BE_OK)
        return be_skip_without_gpu(is_cuda, error.message);
    puts(device_info.name);
    const struct CMUnitTest gpu_tests[] = {
        cmocka_unit_test(leaving_gives_the_thread_its_context_back)};
    int failures = is_cuda ? cmocka_run_group_tests(gpu_tests, NULL, NULL) : 0;
    failures += sit_device_exam(CANDIDATE);
    failures += sit_gemm_exam((gemm_candidate){
        .name = CANDIDATE, .multiply = multiply_on_device, .identity_size = is_cuda ? 2048 : 256});
    backend->leave(device);
    return failures;
}
