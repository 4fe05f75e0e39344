/* Runs the user's program as a child that nobody can tell from a direct start. */
#ifndef BE_APP_LAUNCH_H
#define BE_APP_LAUNCH_H

#include "base/files.h"

typedef struct {
    bool started;
    int exit_status; /* 127 if the program was not found, and 126 if it could not be run */
    int signal;      /* what killed it, or 0 */
    double wall_seconds;
} be_ending;

/* The file that this rank writes for --report, kept in `own`; NULL for NULL. Ends the command if it
 * cannot be written. */
const char *be_prepare_report(const char *wanted, be_path *own);

/* Blocks until the program ends, and meanwhile stands in for it: signals are passed on, and we stop
 * when it does. It inherits our environment. If it cannot start, this says why. Signals stay
 * blocked afterwards, so that what has been learnt can still be written. Of the inherited
 * descriptors we keep only standard error, and the one that `report` may name, like /dev/stdout.
 * `argv` is the end of our own command line. */
be_ending be_launch(char **argv, const char *report);

/* Dies by the program's signal, or returns its exit status. */
int be_end_like(const be_ending *ending);

#endif
