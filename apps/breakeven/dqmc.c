#include "command.h"
#include "dqmc_progress.h"

#include "base/words.h"
#include "dqmc/scan/scan.h"
#include "timing/clock.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_STOPPED = 3 };

enum {
    OPTION_SET = 256,
    OPTION_SCAN,
    OPTION_WALKERS,
    OPTION_DEVICE,
    OPTION_JSON,
    OPTION_PROFILE,
    OPTION_QUIET,
    OPTION_START_FROM,
    OPTION_RESUME,
    OPTION_RESTART,
    OPTION_CHECKPOINT_EVERY,
    OPTION_TIME_LIMIT,
    OPTION_NO_MPI
};

typedef struct {
    be_run_options options;
    be_scan_request keys;
    bool is_quiet, shuns_mpi;
} request;

static atomic_int asked_by_signal;

static void choose_start(be_run_options *options, be_start_option start)
{
    if (options->start != BE_RESUME_UNFINISHED && options->start != start)
        be_refuse("--resume and --restart exclude each other");
    options->start = start;
}

static be_device_option parse_device(const char *text)
{
    static const char *const devices[] = {"auto", "cpu", "gpu"};
    be_error error;
    int choice = 0;
    be_require(be_parse_choice("--device", text, devices, BE_COUNT(devices), &choice, &error),
               &error);
    return (be_device_option)choice;
}

static void add_word(const char *option, const char *word, const char **list, int *count)
{
    if (*count == BE_MOST_OVERRIDES)
        be_refuse("%s is given more than %d times", option, BE_MOST_OVERRIDES);
    list[(*count)++] = word;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    be_run_options *options = &asked->options;
    be_error error;
    switch (key) {
    case OPTION_SET:
        add_word("--set", argument, asked->keys.overrides, &asked->keys.override_count);
        return 0;
    case OPTION_SCAN:
        add_word("--scan", argument, asked->keys.axes, &asked->keys.axis_count);
        return 0;
    case OPTION_WALKERS:
        be_require(
            be_parse_count("--walkers", argument, 1, BE_MOST_WALKERS, &options->walkers, &error),
            &error);
        return 0;
    case OPTION_DEVICE:
        options->device = parse_device(argument);
        return 0;
    case OPTION_JSON:
        options->json_path = argument;
        return 0;
    case OPTION_PROFILE:
        options->profiles = true;
        return 0;
    case OPTION_QUIET:
        asked->is_quiet = true;
        return 0;
    case OPTION_START_FROM:
        options->fields_path = argument;
        return 0;
    case OPTION_RESUME:
    case OPTION_RESTART:
        choose_start(options, key == OPTION_RESUME ? BE_RESUME : BE_RESTART);
        return 0;
    case OPTION_CHECKPOINT_EVERY:
        be_require(
            be_parse_duration("--checkpoint-every", argument, &options->checkpoint_seconds, &error),
            &error);
        return 0;
    case OPTION_TIME_LIMIT:
        be_require(be_parse_duration("--time-limit", argument, &options->limit_seconds, &error),
                   &error);
        return 0;
    case OPTION_NO_MPI:
        asked->shuns_mpi = true;
        return 0;
    case ARGP_KEY_ARG:
        if (options->input_path)
            return ARGP_ERR_UNKNOWN;
        options->input_path = argument;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void die_of(int number)
{
    const struct sigaction plain = {.sa_handler = SIG_DFL};
    sigaction(number, &plain, NULL);
    raise(number);
}

/* A second Ctrl-C ends the run at once. One that follows closely is the same one: `timeout`, for
 * one, signals both the process and its group. */
static void on_signal(int number)
{
    static _Atomic int64_t first_nanoseconds;
    asked_by_signal |= number == SIGUSR1 ? BE_ASK_CHECKPOINT : BE_ASK_STOP;
    if (number == SIGUSR1)
        return;
    const int64_t now = be_now_nanoseconds();
    int64_t first = 0;
    if (!atomic_compare_exchange_strong(&first_nanoseconds, &first, now) && number == SIGINT &&
        now - first > 1000000000)
        die_of(number);
}

/* A closed pipe or a limit on file size must fail a write, and not end the run. */
static void catch_signals(void)
{
    const struct sigaction caught = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    const struct sigaction ignored = {.sa_handler = SIG_IGN};
    sigaction(SIGINT, &caught, NULL);
    sigaction(SIGTERM, &caught, NULL);
    sigaction(SIGUSR1, &caught, NULL);
    /* Schedulers warn with these. nohup has the hang-up ignored, and so it stays. */
    static const int warnings[] = {SIGHUP, SIGUSR2, SIGXCPU};
    struct sigaction inherited;
    for (int i = 0; i < BE_COUNT(warnings); i++)
        if (sigaction(warnings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(warnings[i], &caught, NULL);
    sigaction(SIGPIPE, &ignored, NULL);
    sigaction(SIGXFSZ, &ignored, NULL);
}

/* The threads that OMP_NUM_THREADS allows go to walkers, and the BLAS starts none of its own. */
static int take_threads(int cores)
{
    const char *limit = getenv("OMP_NUM_THREADS");
    const long threads = limit ? strtol(limit, NULL, 10) : 0;
    setenv("OMP_NUM_THREADS", "1", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    return threads > 0 ? (int)be_min(threads, cores) : cores;
}

static be_status simulate(request *asked, const be_ranks *ranks, bool *is_finished, be_error *error)
{
    static be_input input;
    be_run_options *options = &asked->options;
    options->reporter = be_terminal_reporter(asked->is_quiet);
    options->threads = take_threads(ranks->place.cores);
    if (asked->keys.axis_count > 0)
        return be_dqmc_scan(&asked->keys, options, ranks, is_finished, error);
    const be_status read = be_input_read(options->input_path, asked->keys.overrides,
                                         asked->keys.override_count, &input, error);
    be_status status = be_ranks_agree(ranks, read, error);
    if (status == BE_OK) {
        for (int i = 0; ranks->place.rank == 0 && i < input.notes.count; i++)
            options->reporter.warn(input.notes.lines[i].message);
        status = be_dqmc_run(&input, options, ranks, is_finished, error);
    }
    if (read == BE_OK)
        be_input_free(&input);
    return status;
}

static int dqmc(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"set", OPTION_SET, "KEY=VALUE", 0, "Override a key of the input; may be repeated", 0},
        {"scan", OPTION_SCAN, "KEY=V1,V2,...", 0,
         "Make a run for each value; several make a grid, and dtau is extrapolated to 0", 0},
        {"walkers", OPTION_WALKERS, "W", 0,
         "The number of Markov chains (default: what finishes soonest)", 0},
        {"device", OPTION_DEVICE, "DEVICE", 0, "auto (the default), cpu or gpu", 0},
        {"json", OPTION_JSON, "FILE", 0, "Write all results as JSON too, for 'report' or a script",
         0},
        {"profile", OPTION_PROFILE, NULL, 0, "Show the time by operation", 0},
        {"quiet", OPTION_QUIET, NULL, 0, "Show no progress; warnings still come", 0},
        {"start-from", OPTION_START_FROM, "FILE", 0,
         "Take the first fields from another run's checkpoint or HSFout file", 0},
        {"no-mpi", OPTION_NO_MPI, NULL, 0, "Under mpirun or srun, make a run of this process alone",
         0},
        {NULL, 0, NULL, 0,
         "Checkpoints, in OFILE.checkpoint.h5. An unfinished run resumes by itself.", 0},
        {"checkpoint-every", OPTION_CHECKPOINT_EVERY, "TIME", 0,
         "Like 90s, 30m or 2h (default: 10m)", 0},
        {"time-limit", OPTION_TIME_LIMIT, "TIME", 0,
         "Stop with a checkpoint before this time is up, with exit status 3", 0},
        {"resume", OPTION_RESUME, NULL, 0,
         "Go on from the checkpoint even if its run has finished, as with a larger npass", 0},
        {"restart", OPTION_RESTART, NULL, 0, "Start anew, and set any checkpoint aside", 0},
        {0}};
    static const struct argp parser = {
        flags, parse, "INPUT",
        .doc = "Simulates the Hubbard model by determinant quantum Monte Carlo, from an input file "
               "in QUEST's format.\vSIGINT, SIGTERM and SIGHUP stop the run with a checkpoint; "
               "SIGUSR1 "
               "writes one, and the run goes on. Under mpirun, walkers spread over the ranks."};
    request asked = {.options = {.checkpoint_seconds = 600,
                                 .limit_seconds = INFINITY,
                                 .started = be_now_seconds(),
                                 .asked = &asked_by_signal}};
    be_parse_arguments(&parser, argc, argv, &asked);
    if (!asked.options.input_path)
        be_refuse("no input file given; try 'breakeven dqmc examples/dqmc/square.in'");

    be_ranks ranks = be_ranks_alone();
    be_error error = {""};
    bool is_finished = false;
    catch_signals();
    be_status status = asked.shuns_mpi ? BE_OK : be_ranks_join(&ranks, &error);
    if (status == BE_OK)
        status = simulate(&asked, &ranks, &is_finished, &error);
    /* mpirun ends all ranks as soon as one exits with a failure, so rank 0 speaks before any can.
     */
    const int exit_status = ranks.place.rank == 0 ? be_conclude(status, &error) : BE_EXIT_DONE;
    fflush(stdout);
    be_ranks_leave(&ranks);
    if (status != BE_OK || is_finished)
        return exit_status;
    return ranks.place.rank == 0 ? EXIT_STOPPED : BE_EXIT_DONE;
}

const be_command be_dqmc_command = {"dqmc", "simulate the Hubbard model, from QUEST's input files",
                                    dqmc};
