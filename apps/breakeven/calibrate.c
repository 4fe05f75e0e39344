#include "command.h"
#include "describe.h"

#include "backend/plugin.h"
#include "base/files.h"
#include "calibrate/calibrate.h"
#include "dispatch/settings.h"
#include "store/named_profile.h"
#include "store/store.h"

#include <string.h>
#include <unistd.h>

enum { QUICK = 256, BLAS, EXPORT, IF_DUE };

typedef struct {
    be_calibration calibration;
    const char *export;
    bool if_due;
} request;

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *wanted = state->input;
    if (key == QUICK)
        wanted->calibration.quick = true;
    else if (key == BLAS && !argument[0])
        be_refuse("--blas needs the name of a library");
    else if (key == BLAS)
        wanted->calibration.blas = argument;
    else if (key == EXPORT)
        wanted->export = argument;
    else if (key == IF_DUE)
        wanted->if_due = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* A terminal gets one line, kept up to date, and a log one line for each subject. */
static void show_progress(double done, const char *subject)
{
    static const char *last_subject = "";
    if (isatty(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
        if (done < 1)
            fprintf(stderr, "%3.0f%% measuring %s", 100 * done, subject);
    } else if (done < 1 && strcmp(subject, last_subject) != 0) {
        fprintf(stderr, "%3.0f%% measuring %s\n", 100 * done, subject);
    }
    last_subject = subject;
}

static int calibrate_if_due(const request *wanted)
{
    if (wanted->calibration.blas || wanted->export)
        be_refuse("--if-due goes with neither --blas nor --export");
    be_settings settings;
    be_error error;
    be_require(be_read_settings(&settings, &error), &error);
    be_prepare_machine(settings.quiet, settings.forced);
    return BE_EXIT_DONE;
}

static int calibrate(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"quick", QUICK, NULL, 0, "Take under 10 s, in place of up to a minute", 0},
        {"blas", BLAS, "LIB", 0, "Measure this BLAS library, not the system's", 0},
        {"export", EXPORT, "FILE", 0, "Also write a copy for 'explain --profile'", 0},
        {"if-due", IF_DUE, NULL, 0, "Do only what 'run' would do before it starts a program", 0},
        {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse,
        .doc = "Measures the CPU, the BLAS and the GPU, and stores their profiles."};
    request wanted = {.calibration.progress = show_progress};
    be_parse_arguments(&parser, argc, argv, &wanted);
    if (wanted.if_due)
        return calibrate_if_due(&wanted);

    static be_profile profile;
    be_gaps gaps;
    be_error error;
    be_path path;
    if (wanted.export)
        be_require(be_check_writable(wanted.export, &error), &error);
    be_status status = be_calibrate(&wanted.calibration, &profile, &gaps, &error);
    if (status == BE_OK)
        status = be_store_path(NULL, &path, &error);
    if (status == BE_OK && wanted.export)
        status = be_export_profile(wanted.export, &profile, &error);
    if (status != BE_OK)
        return be_conclude(status, &error);
    be_print_profile(&profile);
    putchar('\n');
    be_toolkit_is_missing(&gaps.gpu);
    if (gaps.gpu.message[0])
        printf("No GPU was measured: %s.\n", gaps.gpu.message);
    if (gaps.blas.message[0])
        printf("No BLAS was measured: %s\n", gaps.blas.message);
    if (gaps.was_busy)
        puts("The machine was busy, so guesses stand in for some timings. Calibrate again when it "
             "is idle.");
    printf("Stored in %s\n", path.text);
    return BE_EXIT_DONE;
}

const be_command be_calibrate_command = {"calibrate", "measure this machine", calibrate};
