#include "command.h"

#include <stdarg.h>
#include <stdlib.h>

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
    if (argp_parse(&outer, argc, argv, ARGP_IN_ORDER, &unparsed, input) != 0)
        exit(BE_EXIT_USAGE);
    if (unparsed < argc)
        be_refuse("unexpected argument '%.200s'; see '%s --help'", argv[unparsed], argv[0]);
}
