/* Runs the user's program as a child that nobody can tell from a direct start. */
#ifndef BE_APP_LAUNCH_H
#define BE_APP_LAUNCH_H

#include <stdbool.h>

typedef struct {
    bool started;
    int exit_status; /* 127 if the program was not found, and 126 if it could not be run */
    int signal;      /* what killed it, or 0 */
    double wall_seconds;
} be_ending;

/* Blocks until the program ends, and passes on the signals sent to us meanwhile. It inherits our
 * environment. If it cannot start, this says why. Signals stay blocked afterwards, so that what
 * has been learnt can still be written. */
be_ending be_launch(char **argv);

/* Dies by the program's signal, or returns its exit status. */
int be_end_like(const be_ending *ending);

#endif
