/* z = x + y: one operation for three numbers moved. Can the GPU win that? */
#include "base/words.h"
#include "bench/host.h"
#include "bench/loops.h"
#include "bench/task.h"

typedef struct {
    be_type type;
    int64_t count, threads;
    const be_loops *loops;
} addition;

static void add_part(const void *state, be_range part)
{
    const be_task *task = state;
    const addition *sum = task->state;
    const int64_t offset = part.first * be_element_bytes(sum->type);
    sum->loops->add(sum->type, (char *)task->arrays[BE_RESULT] + offset,
                    (char *)task->arrays[BE_X] + offset, (char *)task->arrays[BE_Y] + offset,
                    part.count);
}

static bool add(const be_task *task, void *const *arrays)
{
    const addition *sum = task->state;
    if (!sum->threads)
        return task->bench->gpu->add(sum->type, arrays[BE_RESULT], arrays[BE_X], arrays[BE_Y],
                                     sum->count);
    /* A smaller part is done sooner than a thread can be told of it. */
    be_parallel_for(sum->threads, sum->count, 16384, add_part, task);
    return true;
}

/* IEEE addition has one right answer. */
static double share_wrong(const be_task *task)
{
    const addition *sum = task->state;
    int64_t wrong = 0;
#define AT(real, array) ((const real *)task->arrays[array])[i]
    for (int64_t i = 0; i < sum->count; i++)
        wrong += sum->type == BE_FLOAT
                     ? AT(float, BE_RESULT) != AT(float, BE_X) + AT(float, BE_Y)
                     : AT(double, BE_RESULT) != AT(double, BE_X) + AT(double, BE_Y);
#undef AT
    return (double)wrong / (double)sum->count;
}

static void compare(be_bench *bench, be_type type, int64_t n)
{
    const int64_t bytes = n * be_element_bytes(type);
    addition sum = {.type = type, .count = n, .loops = be_loops_for(be_best_simd())};
    be_task task = {.bench = bench,
                    .run = add,
                    .error = share_wrong,
                    .state = &sum,
                    .bytes = {bytes, bytes, bytes}};
    be_row row = {.type = type == BE_FLOAT ? "float" : "double",
                  .n = n,
                  .flops = (double)n,
                  .bytes = 3 * (double)bytes};
    be_task_allocate(&task, type);
    row.variant = "cpu_one_core";
    row.threads = sum.threads = 1;
    be_task_record(bench, &task, BE_HOST_ONLY, row);
    row.variant = "cpu_all_cores";
    row.threads = sum.threads = bench->cores;
    be_task_record(bench, &task, BE_HOST_ONLY, row);
    row.variant = "gpu_kernel";
    row.threads = sum.threads = 0;
    row.compute_seconds = be_task_record(bench, &task, BE_KERNEL_ALONE, row);
    row.variant = "gpu_copies";
    be_task_record(bench, &task, BE_WITH_COPIES, row);
    be_task_release(&task);
}

static be_words bandwidth(const be_row *row)
{
    return be_say_rate(row->bytes / row->seconds, "B/s");
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const be_row *copies =
        be_bench_find(bench, (be_row){.variant = "gpu_copies", .type = "double"});
    const be_row *cpu = be_bench_find(
        bench, (be_row){.variant = "cpu_all_cores", .type = "double", .n = copies ? copies->n : 0});
    if (!cpu)
        return;
    be_append(conclusion, "On %lld doubles the CPU moves %s", (long long)cpu->n,
              bandwidth(cpu).text);
    if (copies && copies->compute_seconds > 0)
        be_append(conclusion, "; the GPU's kernel moves %s, but with its copies %s, so the %s wins",
                  be_say_rate(copies->bytes / copies->compute_seconds, "B/s").text,
                  bandwidth(copies).text, copies->seconds < cpu->seconds ? "GPU" : "CPU");
}

static void run(be_bench *bench, be_error *conclusion)
{
    for (be_type type = BE_FLOAT; type <= BE_DOUBLE; type++)
        for (int64_t n = 1000; n <= (bench->quick ? 10000000 : 100000000); n *= 10)
            compare(bench, type, n);
    conclude(bench, conclusion);
}

const be_suite be_vector_suite = {
    .name = "vector", .summary = "z = x + y, with and without the copies", .run = run};
