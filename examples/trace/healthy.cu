// Healthy: the data stays on the GPU, and each launch gives a million threads plenty to do.
#include "common.cuh"

int main()
{
    const int count = 1 << 20, rounds = 100, steps = 100000;
    float *values = zeros_on_gpu(count);
    for (int round = 0; round < rounds; round++)
        count_up<<<count / 256, 256>>>(values, count, steps);
    return verdict(values, count, rounds * steps);
}
