/* How much work must each byte get before it is worth sending to the GPU? */
#include "base/numbers.h"
#include "base/words.h"
#include "bench/integers.h"
#include "bench/results.h"

static void on_cpu(be_bench *bench, be_integers *integers, const char *variant, int64_t threads,
                   int64_t operations)
{
    be_row row = be_integers_row(variant, BE_INTEGER_COUNT, operations);
    row.threads = threads;
    be_integers_on_cpu(integers, &row);
    be_bench_record(bench, row);
}

static void on_gpu(be_bench *bench, be_integers *integers, bool in_memory, int64_t operations)
{
    be_row row =
        be_integers_row(in_memory ? "gpu_global" : "gpu_register", BE_INTEGER_COUNT, operations);
    be_integers_on_gpu(integers, BE_KERNEL_ALONE, in_memory, &row);
    row.compute_seconds = row.seconds;
    be_integers_on_gpu(integers, BE_WITH_COPIES, in_memory, &row);
    be_bench_record(bench, row);
}

static const be_row *say_first_win(const be_bench *bench, const char *rival, const char *words,
                                   be_error *conclusion)
{
    const be_row *win = be_bench_first_win(bench, (be_row){.variant = "gpu_register"}, rival);
    if (win)
        be_append(conclusion, "beats %s from %lld operation%s on each element", words,
                  (long long)win->operations, win->operations == 1 ? "" : "s");
    else
        be_append(conclusion, "does not beat %s", words);
    return win;
}

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const be_row *least =
        be_bench_find(bench, (be_row){.variant = "cpu_all_cores", .operations = 1});
    const be_row *most = be_bench_find(bench, (be_row){.variant = "cpu_all_cores"});
    const be_row *global = be_bench_find(bench, (be_row){.variant = "gpu_global"});
    const be_row *local = be_bench_find(bench, (be_row){.variant = "gpu_register"});
    if (!least || !most)
        return;
    if (!global || !local) {
        be_append(conclusion,
                  "Memory holds the CPU to %s at one operation on each element; at %lld "
                  "it reaches %s",
                  be_say_rate(least->flops / least->seconds, "op/s").text,
                  (long long)most->operations,
                  be_say_rate(most->flops / most->seconds, "op/s").text);
        return;
    }
    be_append(conclusion, "With its copies the GPU ");
    say_first_win(bench, "cpu_one_core", "one core", conclusion);
    be_append(conclusion, ", and ");
    const be_row *win = say_first_win(bench, "cpu_all_cores", "all cores", conclusion);
    if (win)
        be_results_add_break_even(win);
    be_append(conclusion,
              "; at %lld its kernel is %.3g times as fast in a register as in global memory",
              (long long)local->operations, global->compute_seconds / local->compute_seconds);
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t operations[] = {1, 3, 10, 30, 100, 300, 1000, 3000, 10000};
    be_integers integers;
    be_integers_allocate(&integers, bench, BE_INTEGER_COUNT);
    for (int i = 0; i < BE_COUNT(operations); i += 1 + bench->quick) {
        on_cpu(bench, &integers, "cpu_one_core", 1, operations[i]);
        on_cpu(bench, &integers, "cpu_all_cores", bench->cores, operations[i]);
        on_gpu(bench, &integers, true, operations[i]);
        on_gpu(bench, &integers, false, operations[i]);
    }
    be_task_release(&integers.task);
    conclude(bench, conclusion);
}

const be_suite be_intensity_suite = {.name = "intensity",
                                     .summary =
                                         "1 to 10,000 operations on each of 512 x 21,056 ints",
                                     .flops_unit = "op/s",
                                     .run = run};
