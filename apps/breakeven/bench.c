#include "command.h"

#include "base/files.h"
#include "base/numbers.h"
#include "base/text_stream.h"
#include "base/threads.h"
#include "base/words.h"
#include "bench/harness.h"
#include "bench/results.h"
#include "calibrate/calibrate.h"
#include "report/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { JSON, CSV, HTML, OUTPUT_COUNT };
enum {
    KEY_OUTPUT = 256,
    KEY_QUICK = KEY_OUTPUT + OUTPUT_COUNT,
    KEY_BLAS,
    KEY_MEMORY,
    KEY_LATTICES,
    KEY_VARIANTS
};

typedef struct {
    be_bench bench;
    const be_suite *suites[BE_SUITE_COUNT];
    int suite_count;
    const char *paths[OUTPUT_COUNT];
    sigset_t interruptions;
} request;

static const struct argp_option options[] = {
    {"quick", KEY_QUICK, NULL, 0, "Fewer sizes and samples", 0},
    {"json", KEY_OUTPUT + JSON, "FILE", 0, "Write the results as JSON", 0},
    {"csv", KEY_OUTPUT + CSV, "FILE", 0, "Write the rows as CSV", 0},
    {"html", KEY_OUTPUT + HTML, "FILE", 0, "Write a page with plots", 0},
    {"blas", KEY_BLAS, "LIB", 0, "Measure this BLAS, by path or soname, not the system's", 0},
    {"host-memory", KEY_MEMORY, "SIZE", 0, "Skip sizes that need more than this, like 4GiB", 0},
    {"lattices", KEY_LATTICES, "LIST", 0, "For dqmc: sides, like 8,16,16:tp=-0.25:walkers=64", 0},
    {"variants", KEY_VARIANTS, "LIST", 0, "For dqmc: only these, like cpu_one_core", 0},
    {0}};

static void add_suite(request *asked, const be_suite *suite)
{
    for (int i = 0; i < asked->suite_count; i++)
        if (asked->suites[i] == suite)
            return;
    asked->suites[asked->suite_count++] = suite;
}

static void choose_suite(request *asked, const char *word)
{
    const char *names[BE_SUITE_COUNT + 1] = {[BE_SUITE_COUNT] = "all"};
    for (int i = 0; i < BE_SUITE_COUNT; i++)
        names[i] = be_suites[i]->name;
    be_error error = {"no suite given; the suites are"};
    if (!word) {
        for (int i = 0; i < BE_SUITE_COUNT; i++)
            be_append(&error, " %s,", names[i]);
        be_refuse("%s or all", error.message);
    }
    int choice = 0;
    be_require(be_parse_choice("unknown suite", word, names, BE_COUNT(names), &choice, &error),
               &error);
    for (int i = 0; i < BE_SUITE_COUNT; i++)
        if (choice == i || choice == BE_SUITE_COUNT)
            add_suite(asked, be_suites[i]);
}

static void choose_output(request *asked, int output, const char *path)
{
    be_error error;
    be_require(be_check_writable(path, &error), &error);
    for (int other = 0; other < OUTPUT_COUNT; other++)
        if (other != output && asked->paths[other] && be_same_file(asked->paths[other], path))
            be_refuse("%s is named for two outputs; give each its own file", path);
    asked->paths[output] = path;
}

static void check_sweep_wishes(const request *asked)
{
    for (int i = 0; i < asked->suite_count; i++)
        if (strcmp(asked->suites[i]->name, "dqmc") == 0)
            return;
    if (asked->bench.sweeps.count || asked->bench.sweeps.left_out)
        be_refuse("--lattices and --variants are for the suite dqmc, which is not named");
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    be_error error;
    if (key == ARGP_KEY_ARG || key == ARGP_KEY_NO_ARGS)
        choose_suite(asked, argument);
    else if (key >= KEY_OUTPUT && key < KEY_OUTPUT + OUTPUT_COUNT)
        choose_output(asked, key - KEY_OUTPUT, argument);
    else if (key == KEY_QUICK)
        asked->bench.quick = true;
    else if (key == KEY_BLAS && !*argument)
        be_refuse("--blas: the library's name is empty");
    else if (key == KEY_BLAS)
        asked->bench.blas_name = argument;
    else if (key == KEY_MEMORY)
        be_require(be_parse_bytes("--host-memory", argument, &asked->bench.memory_bytes, &error),
                   &error);
    else if (key == KEY_LATTICES)
        be_require(be_choose_lattices(&asked->bench.sweeps, argument, &error), &error);
    else if (key == KEY_VARIANTS)
        be_require(be_choose_sweep_variants(&asked->bench.sweeps, argument, &error), &error);
    else if (key == ARGP_KEY_END)
        check_sweep_wishes(asked);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static char *list_suites(int key, const char *text, void *input)
{
    (void)input;
    if (key != ARGP_KEY_HELP_POST_DOC)
        return (char *)text;
    char *list = NULL;
    FILE *stream = be_open_text(&list);
    if (!stream)
        return NULL;
    fputs("A SUITE is 'all', or one of:", stream);
    for (int i = 0; i < BE_SUITE_COUNT; i++)
        fprintf(stream, "\n  %-10s %s", be_suites[i]->name, be_suites[i]->summary);
    fclose(stream);
    return list;
}

/* Only the first caller writes. A second one waits here until the process ends. */
static int write_outputs(const request *asked, bool interrupted)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    json_t *document = be_results_copy(interrupted);
    const char *name = "bench";
    int exit_status = BE_EXIT_DONE;
    for (int output = 0; document && output < OUTPUT_COUNT; output++) {
        const char *path = asked->paths[output];
        be_error error;
        if (!path)
            continue;
        const be_status status = output == JSON ? be_json_write(path, json_incref(document), &error)
                                 : output == CSV
                                     ? be_results_write_csv(document, path, &error)
                                     : be_report_write(&document, &name, 1, path, &error);
        if (be_conclude(status, &error) != BE_EXIT_DONE)
            exit_status = BE_EXIT_FAILED;
        else if (interrupted)
            be_say("interrupted; the rows so far are in %s", path);
    }
    json_decref(document);
    return exit_status;
}

/* In a thread of its own, so that it need not wait for a product that takes seconds. */
static void *await_interruption(void *argument)
{
    const request *asked = argument;
    int number = SIGINT;
    sigwait(&asked->interruptions, &number);
    write_outputs(asked, true);
    pthread_sigmask(SIG_UNBLOCK, &asked->interruptions, NULL);
    raise(number);
    _exit(BE_EXIT_FAILED);
}

/* Call this before any thread or child exists, since they inherit the signal mask. A signal that is
 * ignored, as under nohup, stays ignored. */
static void hold_interruptions(request *asked)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    sigemptyset(&asked->interruptions);
    for (int i = 0; i < BE_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&asked->interruptions, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &asked->interruptions, NULL);
}

/* The SIGPIPE of a failed write goes to the writing thread alone, which has it blocked. */
static void flush(void)
{
    if (fflush(stdout) != 0 && errno == EPIPE)
        kill(getpid(), SIGPIPE);
}

static be_error describe_case(const be_row *row)
{
    be_error text = {""};
    if (row->lattice) {
        be_append(&text, "%s walkers=%lld", row->lattice, (long long)row->batch);
        return text;
    }
    if (row->direction)
        be_append(&text, "%s %s", row->direction, be_say_bytes(row->bytes).text);
    if (row->memory)
        be_append(&text, "%s %s", row->table, row->memory);
    else if (row->n)
        be_append(&text, "%s n=%lld", row->type, (long long)row->n);
    if (row->gpu_share > 0)
        be_append(&text, " gpu=%.0f%%", 100 * row->gpu_share);
    if (row->batch)
        be_append(&text, " batch=%lld", (long long)row->batch);
    if (row->repeats)
        be_append(&text, " x %lld", (long long)row->repeats);
    if (row->block)
        be_append(&text, " block=%lld", (long long)row->block);
    else if (row->operations)
        be_append(&text, " ops=%lld", (long long)row->operations);
    if (row->threads > 1 && !row->block)
        be_append(&text, " threads=%lld", (long long)row->threads);
    if (row->route)
        be_append(&text, " on %s", row->route);
    return text;
}

#define COLUMNS "  %-17s %-35s %9s %6s %12s %7s"

static void print_phase(const be_row *row)
{
    printf("  %17s   %-33s %9s", "", row->phase, be_say_seconds(row->seconds).text);
    if (row->bound_seconds > 0)
        printf(" %5.1f x its bound of %-9s", row->seconds / row->bound_seconds,
               be_say_seconds(row->bound_seconds).text);
    printf(" %s\n", row->note.message);
}

static void print_row(const be_suite *suite, const be_row *row)
{
    if (row->phase) {
        print_phase(row);
    } else if (be_row_has_time(row)) {
        char spread[16] = "-";
        char error[16] = "exact";
        if (row->samples > 1)
            snprintf(spread, sizeof spread, "%.1f%%", 100 * row->spread);
        if (row->error > 0)
            snprintf(error, sizeof error, "%.1e", row->error);
        const be_words rate = suite->flops_unit && row->flops > 0
                                  ? be_say_rate(row->flops / row->seconds, suite->flops_unit)
                                  : be_say_rate(row->bytes / row->seconds, "B/s");
        printf(COLUMNS, row->variant, describe_case(row).message, be_say_seconds(row->seconds).text,
               spread, rate.text, error);
        if (row->compute_seconds > 0 && row->compute_seconds < row->seconds)
            printf("  copies %.1f%%", 100 * (1 - row->compute_seconds / row->seconds));
        if (row->sweeps_per_second > 0)
            printf("  %.5g sweeps/s, acceptance %.3f", row->sweeps_per_second, row->acceptance);
        if (row->dgemms > 0)
            printf(", %.0f DGEMMs", row->dgemms);
        if (row->note.message[0])
            printf("  %s%s", row->status == BE_ROW_EXTRAPOLATED ? "extrapolated: " : "",
                   row->note.message);
        putchar('\n');
    } else {
        printf("  %-17s %-35s %s%s\n", row->variant, describe_case(row).message,
               row->failed ? "" : "skipped: ", row->note.message);
    }
    flush();
}

static void print_machine(const be_bench *bench, const json_t *machine)
{
    const json_t *threads = json_object_get(machine, "threads");
    printf("CPU   %s, %d cores\n", json_string_value(json_object_get(machine, "cpu")),
           bench->cores);
    printf("BLAS  %s", json_string_value(json_object_get(machine, "blas")));
    if (json_is_integer(threads))
        printf(", %lld threads", (long long)json_integer_value(threads));
    printf("\nGPU   %s%s\n",
           bench->gpu ? "" : "none: ", bench->gpu ? bench->gpu_info.name : bench->no_gpu.message);
    flush();
    if (getenv("OPENBLAS_CORETYPE"))
        be_say("OPENBLAS_CORETYPE is set; a slow kernel would flatter every speed-up");
}

static void announce_calibration(void)
{
    be_say("calibrating this machine, once, for the 'breakeven' variant");
}

/* Before the GPU is started, since it forks. */
static void calibrate_if_needed(const request *asked)
{
    bool needed = false;
    be_error error;
    for (int i = 0; i < asked->suite_count; i++)
        needed |= asked->suites[i]->uses_drop_in;
    if (needed && be_calibrate_if_new(announce_calibration, &error) != BE_OK)
        be_say("%s; going on without a profile", error.message);
}

static be_status set_up(request *asked, be_error *error)
{
    be_bench *bench = &asked->bench;
    hold_interruptions(asked);
    for (int i = 0; i < asked->suite_count; i++)
        if (asked->suites[i]->prepare)
            asked->suites[i]->prepare(bench);
    if (!be_spawn(await_interruption, asked, "breakeven-stop"))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot start a thread");
    const be_status status = be_bench_open_blas(bench, error);
    if (status != BE_OK)
        return status;
    calibrate_if_needed(asked);
    json_t *machine = be_bench_open_gpu(bench);
    print_machine(bench, machine);
    be_results_begin(machine, bench->quick);
    return BE_OK;
}

static int bench_main(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse,
        .args_doc = "SUITE...",
        .doc = "Measures where the GPU starts to pay on this machine, and why not sooner.\v",
        .help_filter = list_suites};
    static request asked;
    be_error error;
    asked.bench.on_row = print_row;
    be_parse_arguments(&parser, argc, argv, &asked);
    const be_status status = set_up(&asked, &error);
    if (status != BE_OK)
        return be_conclude(status, &error);

    for (int i = 0; i < asked.suite_count; i++) {
        const be_suite *suite = asked.suites[i];
        be_error conclusion;
        be_error noise;
        printf("\n%s: %s\n" COLUMNS "\n", suite->name, suite->summary, "variant", "case", "time",
               "spread", "rate", "error");
        be_bench_run(&asked.bench, suite, &conclusion, &noise);
        puts(conclusion.message);
        if (noise.message[0])
            puts(noise.message);
        flush();
    }
    const int exit_status = write_outputs(&asked, false);
    if (!asked.bench.failures)
        return exit_status;
    be_say("%d of the rows failed, and have no time", asked.bench.failures);
    return BE_EXIT_FAILED;
}

const be_command be_bench_command = {"bench", "measure where the GPU starts to pay", bench_main};
