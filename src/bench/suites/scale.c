/* How many threads does it take to fill the GPU, and does the block size matter? */
#include "base/numbers.h"
#include "base/words.h"
#include "bench/integers.h"

/* Each of the GPU's threads has one element, and each core has PER_CORE. */
enum { OPERATIONS = 10000, PER_CORE = 12288, MOST_THREADS = 1 << 22 };

static void on_cpu(be_bench *bench, be_integers *integers, int64_t threads)
{
    be_row row = be_integers_row("cpu", threads * PER_CORE, OPERATIONS);
    row.threads = threads;
    be_integers_on_cpu(integers, &row);
    be_bench_record(bench, row);
}

static void on_gpu(be_bench *bench, be_integers *integers, int64_t block, int64_t threads)
{
    be_row row = be_integers_row("gpu", threads, OPERATIONS);
    row.threads = threads;
    row.block = block;
    be_integers_on_gpu(integers, BE_KERNEL_ALONE, false, &row);
    be_bench_record(bench, row);
}

static double rate(const be_row *row)
{
    return row->flops / row->seconds;
}

/* Of the GPU's rows that reach `least_rate`, one with the fewest threads. */
static const be_row *first_to_reach(const be_bench *bench, double least_rate)
{
    const be_row *first = NULL;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++)
        if (row->block && be_row_has_time(row) && rate(row) >= least_rate &&
            (!first || row->threads < first->threads))
            first = row;
    return first;
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const be_row *one = be_bench_find(bench, (be_row){.variant = "cpu", .threads = 1});
    const be_row *all = be_bench_find(bench, (be_row){.variant = "cpu"});
    if (!one || !all)
        return;
    be_append(conclusion, "The CPU reaches %s on %lld %s, %.3g times the rate of one",
              be_say_rate(rate(all), "op/s").text, (long long)all->threads,
              all->threads == 1 ? "thread" : "threads", rate(all) / rate(one));
    double best = 0;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++)
        if (row->block && be_row_has_time(row) && rate(row) > best)
            best = rate(row);
    const be_row *full = first_to_reach(bench, 0.9 * best);
    const be_row *even = first_to_reach(bench, rate(all));
    const be_row *single = be_bench_find(bench, (be_row){.block = 1});
    if (!full)
        return;
    be_append(conclusion, "; the GPU needs ");
    if (even)
        be_append(conclusion, "%lld threads to match that, and ", (long long)even->threads);
    be_append(conclusion, "%lld threads for 90%% of its best rate, %s", (long long)full->threads,
              be_say_rate(best, "op/s").text);
    if (single)
        be_append(conclusion, ", of which blocks of one thread reach %.2g%%",
                  100 * rate(single) / best);
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t blocks[] = {1, 8, 32, 256, 1024};
    be_integers integers;
    be_integers_allocate(&integers, bench, be_max(MOST_THREADS, (int64_t)bench->cores * PER_CORE));
    for (int64_t threads = 1; threads < bench->cores; threads *= 2)
        on_cpu(bench, &integers, threads);
    on_cpu(bench, &integers, bench->cores);
    for (int i = 0; i < BE_COUNT(blocks); i++)
        for (int64_t threads = 1; threads <= MOST_THREADS; threads *= bench->quick ? 16 : 4)
            if (threads >= blocks[i])
                on_gpu(bench, &integers, blocks[i], threads);
    be_task_release(&integers.task);
    conclude(bench, conclusion);
}

const be_suite be_scale_suite = {.name = "scale",
                                 .summary = "throughput against threads and block size",
                                 .flops_unit = "op/s",
                                 .run = run};
