// What the four programs share. They are plain CUDA, and know nothing of breakeven.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(result));
    std::exit(EXIT_FAILURE);
}

// Adds 1 to each of `count` values, `steps` times over, with however many threads it is given.
__global__ void count_up(float *values, int count, int steps)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        float value = values[i];
        for (int step = 0; step < steps; step++)
            value += 1;
        values[i] = value;
    }
}

inline float *zeros_on_gpu(int count)
{
    float *values = nullptr;
    check(cudaMalloc(&values, count * sizeof(float)));
    check(cudaMemset(values, 0, count * sizeof(float)));
    return values;
}

// Fetches and frees the values, and returns the exit status: whether all of them are `expected`.
inline int verdict(float *on_gpu, int count, int expected)
{
    std::vector<float> values(count);
    check(cudaGetLastError());
    check(cudaMemcpy(values.data(), on_gpu, count * sizeof(float), cudaMemcpyDeviceToHost));
    check(cudaFree(on_gpu));
    bool right = true;
    for (float value : values)
        right = right && value == static_cast<float>(expected);
    std::puts(right ? "The answer is right." : "The answer is WRONG.");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
