/* How close do the library's operations on resident data come to what the GPU can do? */
#include "base/numbers.h"
#include "bench/resident.h"

#include <math.h>
#include <string.h>

static void conclude(const be_bench *bench, be_error *conclusion)
{
    const char *const tables[] = {"gemm", "memory"};
    const char *const yardsticks[] = {"cublas", "device_copy"};
    const char *const words[] = {
        "Resident GEMM reaches at least %.0f%% of cuBLAS's rate (%s, n = %lld)",
        "; the kernels that memory bounds, at least %.0f%% of a copy's "
        "bandwidth (%s, n = %lld)"};
    for (int i = 0; i < BE_COUNT(tables); i++) {
        const be_row *worst = NULL;
        double least = INFINITY;
        for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++) {
            const be_row *bare = be_bench_find(
                bench, (be_row){.variant = yardsticks[i], .type = row->type, .n = row->n});
            if (!be_row_has_time(row) || strcmp(row->table, tables[i]) != 0 || !bare || bare == row)
                continue;
            const double share = row->bytes / bare->bytes * bare->seconds / row->seconds;
            worst = share < least ? row : worst;
            least = fmin(least, share);
        }
        if (!worst)
            return;
        be_append(conclusion, words[i], 100 * least, i == 0 ? worst->type : worst->variant,
                  (long long)worst->n);
    }
}

static void run(be_bench *bench, be_error *conclusion)
{
    static const int64_t sides[] = {64, 256, 1024};
    const int64_t batch_bytes = bench->quick ? BE_MIB : 512 * BE_MIB;
    be_row absent = {.variant = "breakeven"};
    if (!be_bench_needs_gpu(bench, &absent)) {
        be_bench_record(bench, absent);
        return;
    }
    for (be_type type = BE_FLOAT; type <= BE_DOUBLE; type++)
        for (int64_t n = bench->quick ? 128 : 1024; n <= (bench->quick ? 256 : 8192); n *= 2)
            be_bench_resident_gemm(bench, type, n);
    for (int i = 0; i < BE_COUNT(sides) - bench->quick; i++)
        be_bench_resident_batch(bench, sides[i],
                                batch_bytes / (sides[i] * sides[i] * be_element_bytes(BE_DOUBLE)));
    conclude(bench, conclusion);
}

const be_suite be_kernels_suite = {.name = "kernels",
                                   .summary = "the library's operations on data that is on the GPU",
                                   .flops_unit = "FLOP/s",
                                   .run = run};
