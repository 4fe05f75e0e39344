#include "command.h"

#include "backend/plugin.h"
#include "calibrate/calibrate.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static void say(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

static void say(const char *format, va_list arguments)
{
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stderr, "breakeven: %s\n", line);
}

void be_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void be_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(BE_EXIT_USAGE);
}

static _Noreturn void end_out_of_memory(void)
{
    be_say("out of memory; free some, or raise 'ulimit -v'");
    _exit(BE_EXIT_FAILED);
}

void *be_allocate_or_end(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        end_out_of_memory();
    return memory;
}

void be_require(be_status status, const be_error *error)
{
    if (status != BE_OK)
        be_refuse("%s", error->message);
}

int be_conclude(be_status status, const be_error *error)
{
    if (status == BE_OK)
        return BE_EXIT_DONE;
    be_say("%s", error->message);
    return status == BE_ERROR_INPUT || status == BE_ERROR_VERSION ? BE_EXIT_USAGE : BE_EXIT_FAILED;
}

void be_announce_calibration(void)
{
    be_say("calibrating this machine, once; it takes under 10 s");
}

void be_prepare_machine(bool is_quiet, bool is_route_forced)
{
    be_error trouble = {""};
    if (!is_quiet && !is_route_forced && be_toolkit_is_missing(&trouble))
        be_say("%s", trouble.message);
    if (be_calibrate_if_new(is_quiet ? NULL : be_announce_calibration, &trouble) != BE_OK &&
        !is_quiet)
        be_say("%s; going on without a profile", trouble.message);
}

static error_t prepare(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    /* getopt names a bad option itself. Without a stream, argp adds no second line. */
    state->err_stream = NULL;
    state->child_inputs[0] = state->input;
    return 0;
}

void be_parse_arguments(const struct argp *parser, int argc, char **argv, void *input)
{
    const struct argp_child children[] = {{.argp = parser}, {0}};
    const struct argp outer = {.parser = prepare, .children = children};
    int unparsed = 0;
    const error_t problem = argp_parse(&outer, argc, argv, ARGP_IN_ORDER, &unparsed, input);
    if (problem == ENOMEM)
        end_out_of_memory();
    if (problem)
        exit(BE_EXIT_USAGE);
    if (unparsed < argc)
        be_refuse("unexpected argument '%.200s'; see '%s --help'", argv[unparsed], argv[0]);
}
