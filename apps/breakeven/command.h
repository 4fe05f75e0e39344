/* What the commands share. Each is one file, and is listed in main.c. */
#ifndef BE_APP_COMMAND_H
#define BE_APP_COMMAND_H

#include "base/error.h"

#include <argp.h>
#include <stdbool.h>

enum { BE_EXIT_DONE = 0, BE_EXIT_FAILED = 1, BE_EXIT_USAGE = 2 };

typedef struct {
    const char *name;
    const char *summary;
    /* argv[0] is "breakeven NAME". Returns the exit status. */
    int (*main)(int argc, char **argv);
} be_command;

/* Prints "breakeven: " and one line to standard error. */
void be_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints like be_say, and exits with BE_EXIT_USAGE. For use in place of argp_error. */
_Noreturn void be_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Like malloc, but if memory is short it says so and exits with BE_EXIT_FAILED. Files are replaced
 * whole, so that harms none. */
void *be_allocate_or_end(size_t bytes);

/* Refuses with the error's message, unless `status` is BE_OK. */
void be_require(be_status status, const be_error *error);

/* Prints the error's message, unless `status` is BE_OK, and returns the exit status for it. */
int be_conclude(be_status status, const be_error *error);

/* For be_calibrate_if_new. */
void be_announce_calibration(void);

/* Calibrates if that is due. Unless it is to be quiet, it says so, and what is amiss. */
void be_prepare_machine(bool is_quiet, bool is_route_forced);

/* Like argp_parse, in order, but wrong usage gets one line and BE_EXIT_USAGE. */
void be_parse_arguments(const struct argp *parser, int argc, char **argv, void *input);

#endif
