#include "command.h"
#include "launch.h"
#include "trace_print.h"

#include "backend/plugin.h"
#include "base/files.h"
#include "timing/clock.h"
#include "trace/journal.h"
#include "trace/names.h"
#include "trace/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define INJECTION_LIBRARY "libbreakeven_trace.so"

enum { OPTION_REPORT = 256 };

typedef struct {
    const char *report;
    char **program;
} request;

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *wanted = state->input;
    switch (key) {
    case OPTION_REPORT:
        wanted->report = argument;
        return 0;
    case ARGP_KEY_ARG:
        wanted->program = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Has the driver load our library into the program. False if it was not built. */
static bool inject(void)
{
    const char *other = getenv(INJECTION_VARIABLE);
    if (other && *other && strcmp(basename(other), INJECTION_LIBRARY) != 0)
        be_refuse(INJECTION_VARIABLE " already names %.500s, and CUDA loads one such tool only; "
                                     "unset it",
                  other);
    be_path library;
    return be_own_library(&library, INJECTION_LIBRARY) && access(library.text, R_OK) == 0 &&
           setenv(INJECTION_VARIABLE, library.text, 1) == 0;
}

/* Why no program can be traced here, or NULL. */
static const char *prepare_driver(be_error *why)
{
    const bool injected = inject();
    if (!be_backend_may_work(why))
        return why->message;
    return injected ? NULL
                    : "breakeven was built without CUPTI; install it with 'sudo apt-get install "
                      "libcupti-dev', then run scripts/build again";
}

static be_status conclude(const request *wanted, const be_ending *ending, be_journal *journal,
                          be_trace *trace, const char *obstacle, be_error *error)
{
    be_summary summary;
    be_status status = be_summarise(trace, be_demangled_name, journal, &summary, error);
    if (status == BE_OK) {
        const be_diagnosis diagnosis = be_diagnose(trace, &summary, obstacle);
        be_print_trace(ending, trace, &summary, &diagnosis);
        if (wanted->report)
            status = be_json_write(
                wanted->report,
                be_trace_report(wanted->program, ending->exit_status, trace, &summary, &diagnosis),
                error);
    }
    be_summary_free(&summary);
    return status;
}

static int trace_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"report", OPTION_REPORT, "FILE", 0, "Also write the result as JSON", 0}, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse,
        .args_doc = "-- CUDA_PROGRAM [ARGUMENT...]",
        .doc = "Runs an unmodified CUDA program, and says on standard error where its time went "
               "and what to change."};
    request wanted = {0};
    be_error error;
    be_parse_arguments(&parser, argc, argv, &wanted);
    if (!wanted.program)
        be_refuse("no program given; use 'breakeven trace -- CUDA_PROGRAM [ARGUMENT...]'");
    be_path report;
    wanted.report = be_prepare_report(wanted.report, &report);

    be_error why;
    const char *obstacle = prepare_driver(&why);
    be_journal *journal = NULL;
    be_status status = be_journal_create(BE_JOURNAL_RECORDS, &journal, &error);
    if (status != BE_OK)
        return be_conclude(status, &error);
    if (obstacle)
        be_say("%s; running the program all the same", obstacle);

    const int64_t start_nanoseconds = be_now_nanoseconds();
    const be_ending ending = be_launch(wanted.program, wanted.report);
    if (!ending.started)
        return ending.exit_status;
    be_trace trace = be_journal_close(journal);
    trace.start_nanoseconds = start_nanoseconds;
    trace.end_nanoseconds = be_now_nanoseconds();

    status = conclude(&wanted, &ending, journal, &trace, obstacle, &error);
    const int own_status = be_conclude(status, &error);
    return ending.exit_status ? be_end_like(&ending) : own_status;
}

const be_command be_trace_command = {"trace", "find what holds a CUDA program back", trace_main};
