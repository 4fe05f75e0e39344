// Bound by launches: each one does about a microsecond of work.
#include "common.cuh"

int main()
{
    const int count = 4096, rounds = 100000;
    float *values = zeros_on_gpu(count);
    for (int round = 0; round < rounds; round++)
        count_up<<<count / 256, 256>>>(values, count, 1);
    return verdict(values, count, rounds);
}
