// Too few threads: one block works through a million values, while the rest of the GPU idles.
#include "common.cuh"

int main()
{
    const int count = 1 << 20, rounds = 40, steps = 1000;
    float *values = zeros_on_gpu(count);
    for (int round = 0; round < rounds; round++)
        count_up<<<1, 256>>>(values, count, steps);
    return verdict(values, count, rounds * steps);
}
