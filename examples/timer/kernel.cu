// Shows how a host clock misjudges a kernel, and then profiles the kernel beside its copies.
#include <breakeven/timer.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void require(bool done, const char *message)
{
    if (done)
        return;
    std::fprintf(stderr, "%s\n", message);
    std::exit(EXIT_FAILURE);
}

static void check(be_status status)
{
    require(status == BE_OK, be_error_message());
}

static void check(cudaError_t result)
{
    require(result == cudaSuccess, cudaGetErrorString(result));
}

__global__ void halve_and_add(float *values)
{
    float &value = values[blockIdx.x * blockDim.x + threadIdx.x];
    value = 0.5f * value + 1;
}

int main()
{
    const int count = 1 << 25, blocks = count / 256;
    const size_t bytes = count * sizeof(float);
    std::vector<float> on_host(count, 2);
    float *values = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&values, bytes));

    be_regions *regions = nullptr;
    check(be_regions_create(&regions));
    for (int round = 0; round <= 5; round++) {
        if (round == 1)
            check(be_regions_reset(regions)); // The first round loads the kernel.
        check(be_regions_begin_stream(regions, "round", 0, 0, stream));
        check(be_regions_begin_stream(regions, "upload", 0, bytes, stream));
        check(cudaMemcpyAsync(values, on_host.data(), bytes, cudaMemcpyHostToDevice, stream));
        check(be_regions_end(regions, "upload"));
        check(be_regions_begin_stream(regions, "kernel", 2.0 * count, 2.0 * bytes, stream));
        halve_and_add<<<blocks, 256, 0, stream>>>(values);
        check(be_regions_end(regions, "kernel"));
        check(be_regions_end(regions, "round"));
    }
    const char *table = nullptr;
    check(be_regions_table(regions, &table));
    std::fputs(table, stdout);
    be_regions_destroy(regions);

    be_timer *timer = nullptr;
    check(be_timer_create_stream(&timer, stream));
    check(be_timer_start(timer));
    const double host_start = be_host_seconds();
    for (int launch = 0; launch < 100; launch++)
        halve_and_add<<<blocks, 256, 0, stream>>>(values);
    const double host_seconds = be_host_seconds() - host_start;
    check(be_timer_stop(timer));
    double seconds = 0;
    check(be_timer_seconds(timer, &seconds));
    std::printf("100 kernels: %.3f ms by the host's clock, %.3f ms by the stream's.\n",
                host_seconds * 1e3, seconds * 1e3);
    be_timer_destroy(timer);
    check(cudaGetLastError());
    check(cudaFree(values));
}
