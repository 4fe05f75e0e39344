/* The launcher and the program share a process group, so a signal to the group reaches both, and
 * must not be passed on. Nothing in a signal says where it was aimed. So a third process stands in
 * the group, and says whether it got the signal too. It also keeps the other two stopped or running
 * together, which a stopped launcher cannot do. */
#ifndef BE_APP_WITNESS_H
#define BE_APP_WITNESS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int channel;
} be_witness;

/* All signals must be blocked. `words` are the program's, and end our own command line. The pid is
 * -1 after a failure, which errno explains. */
be_witness be_witness_start(pid_t program, char **words);
void be_witness_end(be_witness witness);

/* Whether it has got this signal since it was last asked about it. */
bool be_witness_saw(be_witness witness, int number);

/* Says that we are about to stop because the program has. */
void be_witness_expect_stop(be_witness witness);

/* Standard signals that are pending together count as one. */
static inline bool be_signal_merges(int number)
{
    return number < SIGRTMIN;
}

#endif
