/* The public timers on a real GPU. A gate holds a stream shut, so a call that waited for the GPU
 * would find it still shut, and no test depends on how fast anything is. */
#include "support/locate.h"
#include "support/test.h"

#include <breakeven/timer.h>

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OK(call) assert_int_equal(call, 0)

enum { HOLD_MICROSECONDS = 20000 };
static const double hold_seconds = 0.9e-6 * HOLD_MICROSECONDS;
static const double patience_seconds = 20;

static atomic_bool gate_open, gate_forced;

static void gate(void *unused)
{
    (void)unused;
    const double start = be_host_seconds();
    while (!gate_open && !gate_forced) {
        usleep(100);
        gate_forced = be_host_seconds() - start > patience_seconds;
    }
}

static void shut_gate(cudaStream_t stream)
{
    gate_open = false;
    OK(cudaLaunchHostFunc(stream, gate, NULL));
}

static void hold(void *unused)
{
    (void)unused;
    usleep(HOLD_MICROSECONDS);
}

static void *driver_function(const char *name)
{
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    assert_non_null(function);
    return function;
}

static CUcontext current_context(void)
{
    CUresult (*get)(CUcontext *) = driver_function("cuCtxGetCurrent");
    CUcontext context = NULL;
    OK(get(&context));
    return context;
}

static cudaStream_t new_stream(void)
{
    cudaStream_t stream = NULL;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void assert_times_a_hold(be_timer *timer, cudaStream_t stream)
{
    const double start = be_host_seconds();
    double seconds = 0;
    OK(be_timer_start(timer));
    OK(cudaLaunchHostFunc(stream, hold, NULL));
    OK(be_timer_stop(timer));
    OK(be_timer_seconds(timer, &seconds));
    assert_true(seconds >= hold_seconds && seconds <= 1.01 * (be_host_seconds() - start));
}

static void default_streams_work_before_the_runtime_has_a_context(void **state)
{
    (void)state;
    const cudaStream_t streams[] = {NULL, cudaStreamLegacy, cudaStreamPerThread};
    assert_null(current_context());
    for (int i = 0; i < 3; i++) {
        be_timer *timer = NULL;
        OK(be_timer_create_stream(&timer, streams[i]));
        assert_true(i > 0 || current_context() == NULL);
        assert_times_a_hold(timer, streams[i]);
        be_timer_destroy(timer);
    }
}

static void a_timer_waits_only_for_its_own_stop(void **state)
{
    (void)state;
    cudaStream_t stream = new_stream();
    be_timer *timer = NULL;
    double seconds = -1;
    OK(be_timer_create_stream(&timer, stream));
    OK(be_timer_start(timer));
    OK(be_timer_stop(timer));
    shut_gate(stream);
    OK(be_timer_seconds(timer, &seconds));
    OK(be_timer_start(timer));
    OK(be_timer_stop(timer));
    be_timer_destroy(timer);
    gate_open = true;
    OK(cudaStreamSynchronize(stream));
    assert_false(gate_forced);
    assert_true(seconds >= 0);
}

static void add_regions(be_regions *regions, const char *name, cudaStream_t stream, int count)
{
    for (int i = 0; i < count; i++) {
        OK(be_regions_begin_stream(regions, name, 2, 3, stream));
        OK(be_regions_end(regions, name));
    }
}

static void regions_do_not_wait_for_their_stream(void **state)
{
    (void)state;
    cudaStream_t stream = new_stream();
    be_regions *regions = NULL;
    const be_region *first = NULL;
    OK(be_regions_create(&regions));
    shut_gate(stream);
    OK(be_regions_begin_stream(regions, "outer", 0, 0, stream));
    OK(cudaLaunchHostFunc(stream, hold, NULL));
    add_regions(regions, "inner", stream, 100);
    OK(be_regions_end(regions, "outer"));
    gate_open = true;
    add_regions(regions, "many", stream, 5 * BE_MOST_REGIONS_IN_FLIGHT);
    OK(be_regions_read(regions, &first));
    assert_false(gate_forced);
    assert_true(first->on_stream && first->seconds >= hold_seconds + first->next->seconds);
    assert_int_equal(first->next->count, 100);
    assert_int_equal(first->next->next->count, 5 * BE_MOST_REGIONS_IN_FLIGHT);
    be_regions_destroy(regions);
}

static void a_capture_survives(void **state)
{
    (void)state;
    cudaStream_t captured = new_stream();
    cudaStream_t other = new_stream();
    be_regions *regions = NULL;
    const be_region *first = NULL;
    cudaGraph_t graph = NULL;
    size_t nodes = 0;
    OK(be_regions_create(&regions));
    OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    OK(cudaLaunchHostFunc(captured, hold, NULL));
    assert_int_equal(be_regions_begin_stream(regions, "inside", 0, 0, captured), BE_ERROR_INPUT);
    assert_non_null(strstr(be_error_message(), "captured into a graph"));
    add_regions(regions, "beside", other, 2 * BE_MOST_REGIONS_IN_FLIGHT);
    OK(be_regions_read(regions, &first));
    be_regions_destroy(regions);
    OK(cudaStreamEndCapture(captured, &graph));
    OK(cudaGraphGetNodes(graph, NULL, &nodes));
    assert_int_equal(nodes, 1);
}

static void a_stream_of_another_context_is_timed_there(void **state)
{
    (void)state;
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_function("cuCtxCreate_v2");
    CUresult (*pop)(CUcontext *) = driver_function("cuCtxPopCurrent_v2");
    CUcontext primary = current_context();
    CUcontext second = NULL;
    OK(create(&second, 0, 0));
    cudaStream_t foreign = new_stream();
    OK(pop(&second));

    be_regions *regions = NULL;
    const be_region *first = NULL;
    OK(be_regions_create(&regions));
    for (int round = 0; round < 3; round++) {
        add_regions(regions, "both", foreign, 700);
        add_regions(regions, "both", NULL, 700);
    }
    OK(be_regions_read(regions, &first));
    assert_int_equal(first->count, 3 * 2 * 700);
    be_regions_destroy(regions);
    assert_ptr_equal(current_context(), primary);
    OK(cudaGetLastError());
}

int main(void)
{
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0)
        return be_skip_without_gpu(true, "no GPU");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_streams_work_before_the_runtime_has_a_context),
        cmocka_unit_test(a_timer_waits_only_for_its_own_stop),
        cmocka_unit_test(regions_do_not_wait_for_their_stream),
        cmocka_unit_test(a_capture_survives),
        cmocka_unit_test(a_stream_of_another_context_is_timed_there)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
