/* Gives the program each signal that was meant for it and reached only us. */
#ifndef BE_APP_RELAY_H
#define BE_APP_RELAY_H

#include "witness.h"

enum { BE_MOST_HELD_SIGNALS = 256 };

typedef struct {
    pid_t program;
    be_witness witness;
    int count;
    struct {
        siginfo_t info;
        double due_seconds;
    } held[BE_MOST_HELD_SIGNALS]; /* oldest first */
} be_relay;

/* Waits for a signal, for `seconds` at most, and passes on those that are due. All signals must be
 * blocked. */
void be_relay_signals(be_relay *relay, double seconds);

/* For when the program has been reaped. Ends the witness. */
void be_relay_finish(be_relay *relay);

/* Stops us as the program was stopped, for the shell to see, and returns when we are continued.
 * While any signal is held, this does nothing. */
void be_relay_stop(be_relay *relay, int number);

/* Takes the default action of a blocked signal. */
void be_suffer_signal(int number);

#endif
