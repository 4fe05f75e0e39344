#include "bench/harness.h"

#include "backend/plugin.h"
#include "base/files.h"
#include "base/threads.h"
#include "bench/host.h"
#include "bench/results.h"
#include "policy/trust.h"
#include "store/machine.h"
#include "timing/clock.h"
#include "timing/waiting.h"

#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

extern const be_suite be_gemm_suite, be_precision_suite, be_vector_suite, be_transfer_suite,
    be_intensity_suite, be_scale_suite, be_hybrid_suite, be_kernels_suite, be_rnn_suite,
    be_dqmc_suite;

const be_suite *const be_suites[] = {&be_gemm_suite,     &be_precision_suite, &be_vector_suite,
                                     &be_transfer_suite, &be_intensity_suite, &be_scale_suite,
                                     &be_hybrid_suite,   &be_kernels_suite,   &be_rnn_suite,
                                     &be_dqmc_suite};

be_status be_bench_open_blas(be_bench *bench, be_error *error)
{
    bench->cores = be_usable_cores();
    /* Unlike the others, BLIS uses one core unless it is told otherwise. */
    char cores[16];
    snprintf(cores, sizeof cores, "%d", bench->cores);
    if (!getenv("OMP_NUM_THREADS"))
        setenv("BLIS_NUM_THREADS", cores, 0);
    /* A suite repeats its calls on the same operands, and the drop-in is to copy them as its peers
     * do. */
    setenv("BREAKEVEN_NO_REUSE", "1", 1);
    return be_blas_open(bench->blas_name, &bench->blas, error);
}

static const be_experiments *load_experiments(be_error *error)
{
    be_path own;
    const char *path = secure_getenv("BREAKEVEN_EXPERIMENTS");
    if (!path || !*path) {
        if (!be_backend_may_work(error))
            return NULL;
        path = be_own_library(&own, "libbreakeven_experiments.so") ? own.text : "/";
    }
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const be_experiments *table = handle ? dlsym(handle, "be_experiments_table") : NULL;
    if (table && table->version == BE_EXPERIMENTS_VERSION)
        return table;
    if (handle)
        be_describe(error, "%s is not a plug-in of this release; run scripts/build again", path);
    else
        be_describe(error, "cannot load the benchmarks' GPU plug-in: %s", dlerror());
    return NULL;
}

json_t *be_bench_open_gpu(be_bench *bench)
{
    const be_experiments *gpu = load_experiments(&bench->no_gpu);
    if (gpu && gpu->open(&bench->gpu_info))
        bench->gpu = gpu;
    else if (gpu)
        be_describe(&bench->no_gpu, "cannot start the GPU: %s", gpu->fault());

    be_machine machine;
    be_describe_machine(&machine);
    const be_blas_info *info = &bench->blas.info;
    return json_pack("{so si so so? so?}", "cpu", be_json_text(machine.cpu), "cores", bench->cores,
                     "blas", be_json_text(be_host_blas(&bench->blas).message), "threads",
                     info->get_threads ? json_integer(info->get_threads()) : NULL, "gpu",
                     bench->gpu ? be_json_text(bench->gpu_info.name) : NULL);
}

be_error be_bench_noise(const be_bench *bench, double elapsed_seconds, double waited_seconds)
{
    const double wide_spread = 0.25;
    int repeated = 0;
    int wide = 0;
    for (const be_row *row = bench->rows; row < bench->rows + bench->row_count; row++) {
        const bool has_spread = be_row_has_time(row) && row->samples > 1;
        repeated += has_spread;
        wide += has_spread && row->spread > wide_spread;
    }
    be_error cause = {""};
    if (be_is_disturbed(elapsed_seconds, waited_seconds))
        be_describe(&cause, "the benchmark waited for a core for %.0f%% of its time",
                    100 * waited_seconds / elapsed_seconds);
    else if (5 * wide > repeated)
        be_describe(&cause, "%d of %d have a spread of over %.0f%%", wide, repeated,
                    100 * wide_spread);
    if (cause.message[0])
        be_describe(&cause,
                    "These timings are too noisy for a conclusion: %s. Run the suite again on an "
                    "idle machine.",
                    cause.message);
    return cause;
}

void be_bench_run(be_bench *bench, const be_suite *suite, be_error *conclusion, be_error *noise)
{
    const double start = be_now_seconds();
    const double waited_before = be_thread_waited_seconds();
    bench->suite = suite;
    bench->row_count = 0;
    conclusion->message[0] = '\0';
    suite->run(bench, conclusion);
    if (!conclusion->message[0])
        be_append(conclusion, "Too little was measured for a conclusion");
    be_append(conclusion, ".");
    *noise =
        be_bench_noise(bench, be_now_seconds() - start, be_thread_waited_seconds() - waited_before);
    be_results_add_conclusion(suite->name, conclusion->message, noise->message);
}

static bool name_fits(const char *name, const char *wanted)
{
    return !wanted || (name && strcmp(name, wanted) == 0);
}

static bool size_fits(double size, double wanted)
{
    return wanted == 0 || size == wanted;
}

static bool is_like(const be_row *row, const be_row *like)
{
    return name_fits(row->lattice, like->lattice) && name_fits(row->variant, like->variant) &&
           name_fits(row->table, like->table) && name_fits(row->type, like->type) &&
           name_fits(row->direction, like->direction) &&
           size_fits((double)row->n, (double)like->n) &&
           size_fits((double)row->batch, (double)like->batch) &&
           size_fits(row->bytes, like->bytes) &&
           size_fits((double)row->operations, (double)like->operations) &&
           size_fits((double)row->threads, (double)like->threads) &&
           size_fits((double)row->block, (double)like->block);
}

void be_bench_record(be_bench *bench, be_row row)
{
    if (row.absent) {
        row = (be_row){
            .variant = row.variant, .status = BE_ROW_SKIPPED, .absent = true, .note = row.note};
        for (int i = 0; i < bench->row_count; i++)
            if (bench->rows[i].absent && is_like(&bench->rows[i], &row))
                return;
    }
    row.suite = bench->suite->name;
    assert(bench->row_count < BE_MOST_ROWS);
    bench->rows[bench->row_count++] = row;
    bench->failures += row.failed;
    be_results_add_row(&row);
    bench->on_row(bench->suite, &row);
}

bool be_bench_needs_gpu(const be_bench *bench, be_row *row)
{
    if (!bench->gpu) {
        be_row_skip(row, "%s", bench->no_gpu.message);
        row->absent = true;
    }
    return bench->gpu;
}

const be_row *be_bench_find(const be_bench *bench, be_row like)
{
    for (int i = bench->row_count - 1; i >= 0; i--)
        if (be_row_has_time(&bench->rows[i]) && is_like(&bench->rows[i], &like))
            return &bench->rows[i];
    return NULL;
}

const be_row *be_bench_first_win(const be_bench *bench, be_row like, const char *rival)
{
    const be_row *first = NULL;
    for (int i = 0; i < bench->row_count; i++) {
        const be_row *row = &bench->rows[i];
        if (!be_row_has_time(row) || !is_like(row, &like))
            continue;
        const be_row *other = be_bench_find(bench, (be_row){.variant = rival,
                                                            .table = row->table,
                                                            .type = row->type,
                                                            .n = row->n,
                                                            .operations = row->operations});
        if (other && row->seconds >= other->seconds)
            first = NULL;
        else if (other && !first)
            first = row;
    }
    return first;
}
