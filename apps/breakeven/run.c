#include "command.h"
#include "describe.h"
#include "launch.h"

#include "account/json.h"
#include "backend/plugin.h"
#include "backend/worker/join.h"
#include "base/files.h"
#include "base/ranks.h"
#include "dispatch/preload.h"
#include "dispatch/settings.h"
#include "dispatch/what_if.h"
#include "store/named_profile.h"

#include <stdlib.h>

/* The key of a setting's flag is SETTING + the setting. */
enum { REPORT = 256, PROFILE, VERBOSE, SETTING };

static const struct argp_option options[] = {
    {"device", SETTING + BE_SETTING_DEVICE, "ROUTE", 0,
     "auto (the default), or one route at every size: cpu, small, gpu, hybrid or substitute", 0},
    {"deterministic", SETTING + BE_SETTING_DETERMINISTIC, NULL, 0,
     "Route by the stored profile alone, for the same bits on every run", 0},
    {"report", REPORT, "FILE", 0, "Write the account as JSON", 0},
    {"profile", PROFILE, "NAME|FILE|SHEET", 0,
     "Also predict the wall time with another GPU beside this CPU: a profile's, such as h100, or a "
     "data sheet's in TFLOP/s and GB/s, like fp64=9.7,fp32=19.5,link=32",
     0},
    {"verbose", VERBOSE, NULL, 0, "Print every row of the account, and not only the ten longest",
     0},
    {"quiet", SETTING + BE_SETTING_QUIET, NULL, 0, "Print nothing but errors", 0},
    {"device-memory", SETTING + BE_SETTING_DEVICE_MEMORY, "SIZE", 0,
     "The most that matrices may take on the GPU, like 256MiB (default: half of it)", 0},
    {"threads", SETTING + BE_SETTING_THREADS, "N", 0,
     "Threads that copy for the GPU (default: as many as the program's BLAS uses, up to 12)", 0},
    {"tf32", SETTING + BE_SETTING_TF32, NULL, 0,
     "Let the GPU multiply floats in TF32, which keeps 11 of their 24 bits", 0},
    {"emulate-fp64", SETTING + BE_SETTING_EMULATE_FP64, "WHEN", 0,
     "Let the GPU emulate double: never (the default), auto (where the profile shows it to be "
     "faster) or always",
     0},
    {"plain-numpy", SETTING + BE_SETTING_PLAIN_NUMPY, NULL, 0,
     "Leave NumPy its own loops and memory, and serve only its calls of BLAS and LAPACK", 0},
    {"no-reuse", SETTING + BE_SETTING_NO_REUSE, NULL, 0,
     "Upload every matrix at every call, and keep none on the GPU", 0},
    {0}};

typedef struct {
    const char *report, *profile;
    char **program;
    bool is_verbose;
} request;

static void export_setting(int key, const char *text)
{
    const be_setting setting = (be_setting)(key - SETTING);
    const struct argp_option *option = options;
    while (option->key != key)
        option++;
    char flag[32];
    snprintf(flag, sizeof flag, "--%s", option->name);
    be_settings checked = {0};
    be_error error;
    be_require(be_parse_setting(setting, flag, text, &checked, &error), &error);
    setenv(be_setting_variables[setting], text, 1);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *wanted = state->input;
    if (key >= SETTING && key < SETTING + BE_SETTING_COUNT) {
        export_setting(key, argument ? argument : "1");
    } else if (key == REPORT) {
        wanted->report = argument;
    } else if (key == PROFILE) {
        wanted->profile = argument;
    } else if (key == VERBOSE) {
        wanted->is_verbose = true;
    } else if (key == ARGP_KEY_ARG) {
        wanted->program = state->argv + state->next - 1;
        state->next = state->argc;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static be_status insist_on_gpu(be_error *error)
{
    return be_toolkit_is_missing(error) || !be_backend_may_work(error)
               ? BE_ERROR_UNAVAILABLE
               : be_hold_worker(true, error);
}

/* The worker starts the GPU while the program starts. If it cannot, the account says why. */
static be_status prepare(const be_settings *settings, be_error *error)
{
    be_error trouble = {""};
    be_begin_job();
    if (settings->forced && be_uses_gpu(settings->route) && insist_on_gpu(&trouble) != BE_OK)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot use the GPU: %s", trouble.message);
    be_prepare_machine(settings->quiet, settings->forced);
    if (!settings->forced && be_backend_may_work(&trouble))
        be_hold_worker(false, &trouble);
    return be_preload_drop_in(error);
}

/* Ranks that the program starts on other machines cannot reach our ledger, and write their own. */
static void offer_report_to_ranks(const char *report)
{
    be_path absolute;
    if (report && !be_is_one_of_many(be_world_rank()) && !be_is_stream(report) &&
        be_path_absolute(&absolute, report))
        setenv("BREAKEVEN_REPORT", absolute.text, 1);
    else
        unsetenv("BREAKEVEN_REPORT");
}

static int run(int argc, char **argv)
{
    static const struct argp parser = {.options = options,
                                       .parser = parse,
                                       .args_doc = "-- PROGRAM [ARGUMENT...]",
                                       .doc = "Runs PROGRAM with each BLAS and LAPACK call on the "
                                              "fastest route, and gives an account."};
    request wanted = {.report = be_report_variable()};
    be_parse_arguments(&parser, argc, argv, &wanted);
    if (!wanted.program)
        be_refuse("no program given; the usage is: breakeven run [OPTION...] -- PROGRAM");
    be_settings settings;
    be_error error;
    be_require(be_read_settings(&settings, &error), &error);
    static be_gpu_profile other_gpu;
    if (wanted.profile)
        be_require(be_load_named_gpu(wanted.profile, &other_gpu, &error), &error);
    be_path report;
    wanted.report = be_prepare_report(wanted.report, &report);
    offer_report_to_ranks(wanted.report);

    const be_status status = prepare(&settings, &error);
    if (status != BE_OK)
        return be_conclude(status, &error);
    be_ledger *ledger = NULL;
    if (be_ledger_publish(&ledger, &error) != BE_OK)
        be_say("%s", error.message);
    be_what_if *what_if = NULL;
    if (wanted.profile && be_what_if_publish(&other_gpu, &what_if, &error) != BE_OK)
        be_say("%s", error.message);

    const be_ending ending = be_launch(wanted.program, wanted.report);
    if (ending.started && ledger) {
        static be_account account;
        account.wall_seconds = ending.wall_seconds;
        be_ledger_close(ledger, wanted.program[0], &account);
        if (what_if)
            be_what_if_close(what_if, &account);
        if (!settings.quiet)
            be_print_account(stderr, &account, wanted.is_verbose);
        if (wanted.report &&
            be_conclude(be_write_account(wanted.report, &account, wanted.program, &error),
                        &error) == BE_EXIT_DONE &&
            !settings.quiet && be_is_one_of_many(be_world_rank()))
            be_say("the account of rank %d is in %s", be_world_rank().rank, wanted.report);
    }
    return be_end_like(&ending);
}

const be_command be_run_command = {"run", "speed up the BLAS calls of a program", run};
