/* How many Monte Carlo sweeps does each processor do in a second, and what limits them? */
#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "bench/sweep_load.h"
#include "bench/sweeps.h"
#include "bench/task.h"

enum {
    ON_CPU = 1 << BE_ONE_CORE | 1 << BE_ALL_CORES,
    /* A full GPU has about this many sites of walkers for each of an H100's multiprocessors. */
    MULTIPROCESSORS = 132,
    SITES_FOR_EACH = 1024
};

static const be_sweep_options in_full = {
    {{.side = 8},
     {.side = 8, .changes = "channel=complex"},
     {.side = 10},
     {.side = 14},
     {.side = 16},
     {.side = 16, .changes = "channel=complex"},
     {.side = 16, .changes = "tp=-0.25"},
     {.side = 16, .changes = "L=160", .left_out = 1 << BE_ALL_CORES},
     {.side = 18},
     {.side = 32, .walkers = MULTIPROCESSORS / 2},
     {.side = 32, .walkers = MULTIPROCESSORS / 2, .changes = "channel=complex", .left_out = ON_CPU},
     {.side = 64, .left_out = ON_CPU | 1 << BE_FULL_GPU}},
    .count = 12};
static const be_sweep_options in_brief = {{{.side = 8}, {.side = 16, .left_out = ON_CPU}},
                                          .count = 2};

typedef struct {
    be_bench *bench;
    be_processor *gpu;
    be_error no_gpu;
    be_roof gpu_roof;
} setup;

static bool has_gpu(setup *with, be_row *row)
{
    if (!with->gpu && !with->no_gpu.message[0] &&
        be_processor_open_gpu(&with->gpu, &with->no_gpu) == BE_OK)
        with->gpu_roof = be_gpu_roof(with->bench, with->gpu);
    if (!with->gpu) {
        be_row_skip(row, "%s", with->no_gpu.message);
        row->absent = true;
    }
    return with->gpu;
}

static int64_t walkers_of(const be_bench *bench, const be_sweep_case *lattice, int variant)
{
    const int64_t halves = be_divide_up(SITES_FOR_EACH, lattice->side * lattice->side / 2);
    if (variant == BE_FULL_GPU)
        return lattice->walkers ? lattice->walkers : be_min(halves, 64) * MULTIPROCESSORS / 2;
    return variant == BE_ALL_CORES ? bench->cores : 1;
}

/* The model holds a few dense matrices, and a walker some forty. */
static bool model_fits(const be_bench *bench, be_row *row)
{
    if (!be_task_fits(bench, 4 * row->n * row->n * (int64_t)sizeof(double), &row->note))
        row->status = BE_ROW_SKIPPED;
    return be_row_has_time(row);
}

static void run_lattice(setup *with, const be_sweep_case *lattice, const char *name)
{
    be_bench *bench = with->bench;
    const be_ranks ranks = be_ranks_alone();
    be_input input = {0};
    be_job job = {0};
    for (int variant = 0; variant < BE_SWEEP_VARIANT_COUNT; variant++) {
        const bool on_gpu = !(ON_CPU >> variant & 1);
        be_row row = {.variant = be_sweep_variants[variant],
                      .table = "sweeps",
                      .lattice = name,
                      .n = lattice->side * lattice->side,
                      .batch = walkers_of(bench, lattice, variant)};
        if ((lattice->left_out | bench->sweeps.left_out) >> variant & 1)
            continue;
        if ((!on_gpu || has_gpu(with, &row)) && model_fits(bench, &row) && !job.plan &&
            ((!input.model.sites && be_sweep_input(lattice, &input, &row.note) != BE_OK) ||
             be_job_create(&job, &input, &ranks, bench->cores, &row.note) != BE_OK))
            row.status = BE_ROW_SKIPPED;
        if (!be_row_has_time(&row)) {
            be_bench_record(bench, row);
            continue;
        }
        be_job own = job;
        own.gpu = on_gpu ? with->gpu : NULL;
        if (bench->memory_bytes)
            own.host_bytes = be_min(own.host_bytes, bench->memory_bytes);
        be_record_sweeps(bench, &own, with->gpu_roof, row);
    }
    be_job_free(&job);
    be_input_free(&input);
}

static const be_row *row_of(const be_bench *bench, const char *lattice, int variant)
{
    return be_bench_find(
        bench,
        (be_row){.variant = be_sweep_variants[variant], .table = "sweeps", .lattice = lattice});
}

/* On the largest of the lattices that have the most variants. */
static void conclude(const be_bench *bench, be_error *conclusion)
{
    static const char *const subjects[] = {"one core does", "all cores do",
                                           "one walker on the GPU does", "the full GPU does"};
    const be_row *best = NULL;
    int most = 0;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++) {
        int count = 0;
        for (int variant = 0; row->sweeps_per_second > 0 && variant < BE_SWEEP_VARIANT_COUNT;
             variant++)
            count += row_of(bench, row->lattice, variant) != NULL;
        if (count > most || (count > 0 && count == most && row->n > best->n)) {
            best = row;
            most = count;
        }
    }
    const be_row *core = best ? row_of(bench, best->lattice, BE_ONE_CORE) : NULL;
    for (int variant = 0; best && variant < BE_SWEEP_VARIANT_COUNT; variant++) {
        const be_row *row = row_of(bench, best->lattice, variant);
        if (row && !conclusion->message[0])
            be_append(conclusion, "At %s, %s %.4g sweeps a second", best->lattice,
                      subjects[variant], row->sweeps_per_second);
        else if (row)
            be_append(conclusion, "; %s %.4g", subjects[variant], row->sweeps_per_second);
        if (row && row == core)
            be_append(conclusion, ", each in the time of %.0f DGEMMs", row->dgemms);
        else if (row && core)
            be_append(conclusion, ", or %.4g times that",
                      row->sweeps_per_second / core->sweeps_per_second);
    }
}

static void set_threads(const be_blas *blas, int threads)
{
    if (blas->info.set_threads && threads > 0)
        blas->info.set_threads(threads);
}

static void run(be_bench *bench, be_error *conclusion)
{
    static be_error names[BE_MOST_SWEEP_CASES];
    const be_sweep_options *options = bench->sweeps.count ? &bench->sweeps
                                      : bench->quick      ? &in_brief
                                                          : &in_full;
    /* A walker has a core to itself. The suites that follow need the threads back. */
    const be_blas *libraries[] = {&bench->blas, be_system_blas()};
    int threads[BE_COUNT(libraries)];
    for (int i = 0; i < BE_COUNT(libraries); i++)
        threads[i] = libraries[i]->info.get_threads ? libraries[i]->info.get_threads() : 0;
    set_threads(&bench->blas, 1);
    setup with = {.bench = bench};
    for (int i = 0; i < options->count; i++) {
        const be_sweep_case *lattice = &options->cases[i];
        be_describe(&names[i], "%lldx%lld%s%s", (long long)lattice->side, (long long)lattice->side,
                    lattice->changes[0] ? " " : "", lattice->changes);
        run_lattice(&with, lattice, names[i].message);
    }
    be_processor_close(with.gpu);
    for (int i = 0; i < BE_COUNT(libraries); i++)
        set_threads(libraries[i], threads[i]);
    conclude(bench, conclusion);
}

const be_suite be_dqmc_suite = {.name = "dqmc",
                                .summary = "Monte Carlo sweeps of the Hubbard model",
                                .flops_unit = "FLOP/s",
                                .run = run};
