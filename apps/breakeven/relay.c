#include "relay.h"

#include "timing/clock.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* systemd and Slurm signal a job's processes one by one, and `timeout` signals its child and then
 * the group. This is their time to reach the witness. */
static const double hold_seconds = 0.02;

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void forget(be_relay *relay, int number)
{
    int kept = 0;
    for (int i = 0; i < relay->count; i++)
        if (relay->held[i].info.si_signo != number)
            relay->held[kept++] = relay->held[i];
    relay->count = kept;
}

static void hold(be_relay *relay, const siginfo_t *info)
{
    const int number = info->si_signo;
    if (info->si_code > 0 ? number == SIGCHLD : info->si_pid == relay->witness.pid)
        return;
    /* As in the kernel, a stop and a SIGCONT cancel each other. */
    for (int other = 1; other < SIGRTMIN; other++)
        if (number == SIGCONT ? is_stop(other) : other == SIGCONT && is_stop(number))
            forget(relay, other);
    relay->held[relay->count].info = *info;
    relay->held[relay->count++].due_seconds = be_now_seconds() + hold_seconds;
}

static void collect(be_relay *relay, double seconds)
{
    sigset_t all;
    sigfillset(&all);
    struct timespec patience = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    siginfo_t info;
    while (relay->count < BE_MOST_HELD_SIGNALS && sigtimedwait(&all, &info, &patience) > 0) {
        hold(relay, &info);
        patience = (struct timespec){0};
    }
    /* With no room for more, there was nothing else to wait on. */
    if (relay->count == BE_MOST_HELD_SIGNALS)
        nanosleep(&patience, NULL);
}

/* Started directly, it would have led our group, and its setpgid(0, 0) have changed nothing. */
static bool has_left_own_group(pid_t program)
{
    return getpgrp() == getpid() && getpgid(program) == program;
}

static bool is_from_program(const be_relay *relay, const siginfo_t *info)
{
    return info->si_code <= 0 && info->si_pid == relay->program;
}

static void drop_oldest(be_relay *relay)
{
    memmove(relay->held, relay->held + 1, (size_t)--relay->count * sizeof relay->held[0]);
}

static void pass_on_oldest(be_relay *relay)
{
    const siginfo_t info = relay->held[0].info;
    const int number = info.si_signo;
    drop_oldest(relay);
    /* What it sends to its parent is meant for ours. */
    const pid_t target = is_from_program(relay, &info) ? getppid() : relay->program;
    if (info.si_code != SI_QUEUE && be_witness_saw(relay->witness, number)) {
        if (be_signal_merges(number)) {
            collect(relay, 0);
            forget(relay, number);
        }
        if (has_left_own_group(relay->program))
            killpg(relay->program, number);
    } else if (target > 0 && info.si_code == SI_QUEUE) {
        sigqueue(target, number, info.si_value);
    } else if (target > 0) {
        kill(target, number);
    }
}

void be_relay_signals(be_relay *relay, double seconds)
{
    collect(relay, relay->count ? fmax(0, relay->held[0].due_seconds - be_now_seconds()) : seconds);
    while (relay->count && relay->held[0].due_seconds <= be_now_seconds())
        pass_on_oldest(relay);
}

/* Its last act may have been to signal its parent. */
void be_relay_finish(be_relay *relay)
{
    collect(relay, 0);
    while (relay->count)
        if (is_from_program(relay, &relay->held[0].info))
            pass_on_oldest(relay);
        else
            drop_oldest(relay);
    be_witness_end(relay->witness);
}

void be_suffer_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static bool hand_over_terminal(pid_t group)
{
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0)
        return false;
    const bool is_done = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, group) == 0;
    close(terminal);
    return is_done;
}

void be_relay_stop(be_relay *relay, int number)
{
    /* A signal that is still on its way may be the one that continues it. */
    collect(relay, 0);
    if (relay->count)
        return;
    if ((number == SIGTTIN || number == SIGTTOU) && has_left_own_group(relay->program) &&
        hand_over_terminal(relay->program)) {
        killpg(relay->program, SIGCONT);
        return;
    }
    be_witness_expect_stop(relay->witness);
    be_suffer_signal(number);
}
