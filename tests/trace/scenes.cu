// CUDA programs that are awkward to trace: trace_scenes NAME [NUMBER].
#include "../../examples/trace/common.cuh"

#include <chrono>
#include <csignal>
#include <map>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

const int count = 1 << 20;

void work(float *values, int launches, int steps, cudaStream_t stream = nullptr)
{
    for (int i = 0; i < launches; i++)
        count_up<<<count / 256, 256, 0, stream>>>(values, count, steps);
}

void ten_launches(float *values)
{
    work(values, 10, 1000);
    check(cudaDeviceSynchronize());
}

// Each kernel could fill an eighth of the multiprocessors, and eight run at once.
void streams(float *values, int)
{
    int multiprocessors = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    const int blocks = (multiprocessors + 7) / 8, share = blocks * 1024;
    cudaStream_t lanes[8];
    for (cudaStream_t &lane : lanes)
        check(cudaStreamCreate(&lane));
    for (int i = 0; i < 80; i++)
        count_up<<<blocks, 1024, 0, lanes[i % 8]>>>(values + i % 8 * share, share, 2000000);
}

void graph(float *values, int)
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t replay;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work(values, 10, 10000, stream);
    usleep(100000); // The tracer's thread must not spoil a capture.
    check(cudaStreamEndCapture(stream, &captured));
    check(cudaGraphInstantiateWithFlags(&replay, captured, 0));
    for (int i = 0; i < 20; i++)
        check(cudaGraphLaunch(replay, stream));
}

void memories(float *values, int)
{
    const size_t bytes = count * sizeof(float);
    std::vector<float> pageable(count);
    float *pinned = nullptr;
    check(cudaMallocHost(&pinned, bytes));
    check(cudaMemcpy(pinned, values, bytes, cudaMemcpyDeviceToHost));
    check(cudaMemcpy(values, pageable.data(), bytes / 2, cudaMemcpyHostToDevice));
    check(cudaMemcpy(values, values + count / 2, bytes / 4, cudaMemcpyDeviceToDevice));
}

void allocation(float *values, int)
{
    for (int i = 0; i < 30; i++) {
        void *scratch = nullptr;
        check(cudaMallocHost(&scratch, 16 << 20));
        work(values, 1, 1000);
        check(cudaFreeHost(scratch));
    }
}

void host(float *values, int)
{
    for (int i = 0; i < 20; i++) {
        ten_launches(values);
        usleep(10000);
    }
}

void forks(float *values, int)
{
    ten_launches(values);
    if (fork() == 0)
        std::exit(EXIT_SUCCESS);
    wait(nullptr);
}

void reset(float *values, int)
{
    ten_launches(values);
    check(cudaDeviceReset());
    ten_launches(zeros_on_gpu(count));
}

// Dies by that signal, or by _exit for 0.
void dies(float *values, int signal)
{
    ten_launches(values);
    usleep(200000);
    raise(signal);
    _exit(3);
}

void leaves_early(float *values, int)
{
    ten_launches(values);
    work(values, 1, 5000000);
    std::exit(EXIT_SUCCESS);
}

void many(float *values, int launches)
{
    for (int i = 0; i < launches; i++)
        count_up<<<1, 32>>>(values, 32, 1);
}

// Prints the seconds per launch, start-up aside.
template <bool waits> void timed(float *values, int steps)
{
    const int launches = 2000;
    ten_launches(values);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) {
        work(values, 1, steps);
        if (waits || i + 1 == launches)
            check(cudaDeviceSynchronize());
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::printf("%.9f\n", seconds.count() / launches);
}

} // namespace

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)(float *, int)> scenes = {{"streams", streams},
                                                                  {"graph", graph},
                                                                  {"memories", memories},
                                                                  {"allocation", allocation},
                                                                  {"host", host},
                                                                  {"forks", forks},
                                                                  {"reset", reset},
                                                                  {"dies", dies},
                                                                  {"leaves_early", leaves_early},
                                                                  {"many", many},
                                                                  {"queued", timed<false>},
                                                                  {"waited", timed<true>}};
    if (argc < 2 || !scenes.count(argv[1])) {
        std::fputs("usage: trace_scenes NAME [NUMBER]\n", stderr);
        return 2;
    }
    scenes.at(argv[1])(zeros_on_gpu(count), argc > 2 ? std::atoi(argv[2]) : 0);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}
