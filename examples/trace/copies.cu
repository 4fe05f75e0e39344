// Bound by copies: 32 MiB go to the GPU and back around each addition.
#include "common.cuh"

int main()
{
    const int count = 8 << 20, rounds = 60;
    const size_t bytes = count * sizeof(float);
    std::vector<float> on_host(count);
    float *values = zeros_on_gpu(count);
    for (int round = 0; round < rounds; round++) {
        check(cudaMemcpy(values, on_host.data(), bytes, cudaMemcpyHostToDevice));
        count_up<<<count / 256, 256>>>(values, count, 1);
        check(cudaMemcpy(on_host.data(), values, bytes, cudaMemcpyDeviceToHost));
    }
    return verdict(values, count, rounds);
}
