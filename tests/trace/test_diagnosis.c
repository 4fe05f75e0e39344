#include "traces.h"

#include "base/numbers.h"
#include "support/locate.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

#define assert_holds(text, words) assert_non_null(strstr(text, words))

static be_finding first_finding(void)
{
    return diagnose().findings[0];
}

/* The files hold the first records of a program on an H100. */
static be_diagnosis diagnose_file(const char *name)
{
    be_path path;
    be_path_format(&path, "../trace/records/%s.txt", name);
    add_file(be_beside_program(path.text).text);
    return diagnose();
}

static void records_from_the_gpu_show_their_planted_cause(void **state)
{
    static const struct {
        const char *file, *cause, *words;
    } cases[] = {
        {"copies", "copies", "pageable memory"},
        {"launches", "launches", "short gaps"},
        {"threads", "too_few_threads", "1 block of 256 threads, on a GPU that holds 270336"},
        {"healthy", "healthy", "kept the GPU busy"}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        start_trace(state);
        const be_diagnosis diagnosis = diagnose_file(cases[i].file);
        const be_finding *finding = diagnosis.findings;
        while (finding->once)
            finding++;
        assert_string_equal(finding->cause, cases[i].cause);
        assert_holds(finding->text, cases[i].words);
        assert_int_equal(diagnosis.note_count, 0);
    }
}

/* cuBLAS's kernel has half as many threads as the GPU holds, because each takes 254 registers. The
 * records stop early, so the host's setting up of cuBLAS still counts. */
static void a_matrix_product_from_pytorch_fills_the_gpu(void **state)
{
    (void)state;
    const be_diagnosis diagnosis = diagnose_file("torch_products");
    assert_holds(summary.kernels[0].name, "gemm");
    assert_true(summary.kernels[0].fill == 1 && summary.kernels[0].unused_seconds == 0);
    assert_int_equal(diagnosis.finding_count, 2);
    assert_string_equal(diagnosis.findings[0].cause, "outside");
    assert_string_equal(diagnosis.findings[1].cause, "host");
}

static void causes_are_ranked_by_the_time_they_cost(void **state)
{
    (void)state;
    add_kernel("wide", 0, 50 * MILLISECOND, 9999, 256);
    add_kernel("narrow", 50 * MILLISECOND, 40 * MILLISECOND, 33, 1024);
    add_record(BE_RECORD_ALLOCATION, 90 * MILLISECOND, 20 * MILLISECOND);
    add_copy(150 * MILLISECOND, 15 * MILLISECOND, 1 << 30, BE_COPY_DEVICE_TO_HOST,
             BE_MEMORY_PINNED);
    add_kernel("brief", 165 * MILLISECOND + MICROSECOND, MICROSECOND, 1, 1);
    const be_diagnosis diagnosis = diagnose();
    static const char *const causes[] = {"host", "too_few_threads", "allocation", "copies"};
    static const int milliseconds[] = {40, 30, 20, 15};
    assert_int_equal(diagnosis.finding_count, BE_COUNT(causes));
    for (int i = 0; i < BE_COUNT(causes); i++) {
        assert_string_equal(diagnosis.findings[i].cause, causes[i]);
        assert_seconds(diagnosis.findings[i].seconds, milliseconds[i] * MILLISECOND);
    }
    assert_holds(diagnosis.findings[1].text, "narrow launches 33 blocks");
}

static void what_overlaps_is_not_blamed(void **state)
{
    (void)state;
    add_copy(0, MILLISECOND, 1 << 30, BE_COPY_HOST_TO_DEVICE, BE_MEMORY_PINNED);
    add_kernel("quarter", 0, MILLISECOND, 33, 1024);
    assert_string_equal(first_finding().cause, "too_few_threads");
    for (int stream = 1; stream < 4; stream++)
        add_kernel("quarter", 0, MILLISECOND, 33, 1024);
    assert_string_equal(first_finding().cause, "healthy");
}

static void the_remedy_fits_the_case(void **state)
{
    static const struct {
        int64_t bytes;
        be_copy_direction direction;
        be_memory_kind memory;
        const char *words;
    } cases[] = {{1 << 20, BE_COPY_HOST_TO_DEVICE, BE_MEMORY_PAGEABLE, "cudaMallocHost"},
                 {1 << 20, BE_COPY_HOST_TO_DEVICE, BE_MEMORY_PINNED, "little work per byte"},
                 {4, BE_COPY_DEVICE_TO_HOST, BE_MEMORY_PAGEABLE, "Gather them"},
                 {1 << 20, BE_COPY_DEVICE_TO_DEVICE, BE_MEMORY_DEVICE, "in place"},
                 {1 << 20, BE_COPY_PEER_TO_PEER, BE_MEMORY_DEVICE, "on one GPU"}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        start_trace(state);
        for (int copy = 0; copy < 2; copy++)
            add_copy(50 * MICROSECOND * copy, MICROSECOND, cases[i].bytes, cases[i].direction,
                     cases[i].memory);
        assert_holds(first_finding().remedy, cases[i].words);
    }
    start_trace(state);
    add_kernel("one thread each", 0, MILLISECOND, 1000000, 1);
    assert_holds(first_finding().remedy, "blocks are too small");
}

static void start_up_leads_only_if_it_dwarfs_the_work(void **state)
{
    (void)state;
    add_record(BE_RECORD_START_UP, 0, 500 * MILLISECOND);
    add_kernel("wide", 500 * MILLISECOND, 40 * MILLISECOND, 9999, 256);
    assert_string_equal(first_finding().cause, "start_up");
    add_kernel("wide", 540 * MILLISECOND, 40 * MILLISECOND, 9999, 256);
    trace.end_nanoseconds = 800 * MILLISECOND;
    const be_diagnosis diagnosis = diagnose();
    assert_string_equal(diagnosis.findings[0].cause, "healthy");
    assert_string_equal(diagnosis.findings[1].cause, "start_up");
    assert_string_equal(diagnosis.findings[2].cause, "outside");
    assert_seconds(diagnosis.findings[2].seconds, 220 * MILLISECOND);
}

static void an_empty_trace_says_why(void **state)
{
    (void)state;
    assert_holds(first_finding().text, "started CUDA, but ran no kernel");
    trace.unfinished_processes = 1;
    assert_string_equal(first_finding().cause, "not_traced");
    trace.problem = "no CUPTI";
    assert_string_equal(first_finding().text, "Nothing was traced: no CUPTI.");
    trace = (be_trace){.gpus = gpus, .problem = ""};
    assert_holds(first_finding().text, "no process started CUDA");
}

static void what_is_missing_is_noted(void **state)
{
    (void)state;
    add_kernel("any", 0, MILLISECOND, 1, 1)->gpu = 0;
    assert_holds(diagnose().notes[0].message, "did not describe the GPU");
    assert_holds(first_finding().text, "kernels kept the GPU busy");
    gpus[0] = gpus[H100];
    add_kernel("any", 0, MILLISECOND, 1, 1);
    trace.full = true;
    trace.end_nanoseconds = 9 * MILLISECOND;
    trace.unfinished_processes = 1;
    trace.problem = "no CUPTI";
    const be_diagnosis diagnosis = diagnose();
    assert_holds(diagnosis.notes[0].message, "the last 8.00 ms are not in it");
    assert_holds(diagnosis.notes[1].message, "1 of 1");
    assert_holds(diagnosis.notes[2].message, "The 2 GPUs");
    assert_holds(diagnosis.notes[3].message, "not traced: no CUPTI");
    assert_int_equal(diagnosis.finding_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(records_from_the_gpu_show_their_planted_cause),
                                       TEST(a_matrix_product_from_pytorch_fills_the_gpu),
                                       TEST(causes_are_ranked_by_the_time_they_cost),
                                       TEST(what_overlaps_is_not_blamed),
                                       TEST(the_remedy_fits_the_case),
                                       TEST(start_up_leads_only_if_it_dwarfs_the_work),
                                       TEST(an_empty_trace_says_why),
                                       TEST(what_is_missing_is_noted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
