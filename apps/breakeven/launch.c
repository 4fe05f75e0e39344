#include "launch.h"

#include "command.h"

#include "timing/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* The shell must see us stop along with the program, so job control keeps its default. */
static sigset_t forwarded_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    return signals;
}

static int wait_for(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        const int number = sigwaitinfo(signals, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* A terminal signals the whole group, so the program has that one already. A hang-up goes
         * to the leader of the session alone. */
        const bool from_process = info.si_code <= 0 && info.si_pid != child;
        if (from_process || (number == SIGHUP && getsid(0) == getpid()) || number == SIGALRM)
            kill(child, number);
    }
    return status;
}

be_ending be_launch(char **argv)
{
    const sigset_t signals = forwarded_signals();
    const struct sigaction reap = {.sa_handler = SIG_DFL};
    struct sigaction inherited_action;
    sigset_t inherited_mask;
    sigaction(SIGCHLD, &reap, &inherited_action);
    sigprocmask(SIG_BLOCK, &signals, &inherited_mask);

    int channel[2] = {-1, -1};
    const pid_t parent = getpid();
    const double start = be_now_seconds();
    const pid_t child = pipe2(channel, O_CLOEXEC) == 0 ? fork() : -1;
    int problem = child < 0 ? errno : 0;
    if (child == 0) {
        /* SIGKILL cannot be passed on in any other way. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigaction(SIGCHLD, &inherited_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        if (getppid() == parent)
            execvp(argv[0], argv);
        problem = errno;
        _exit(write(channel[1], &problem, sizeof problem) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
    }
    close(channel[1]);
    if (child > 0 && read(channel[0], &problem, sizeof problem) != sizeof problem)
        problem = 0;
    close(channel[0]);

    const int status = child > 0 ? wait_for(child, &signals) : 0;
    if (problem) {
        be_say("cannot run '%.500s': %s", argv[0], strerror(problem));
        return (be_ending){.exit_status = problem == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN};
    }
    const int killer = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return (be_ending){.started = true,
                       .exit_status = killer ? EXIT_SIGNALLED + killer : WEXITSTATUS(status),
                       .signal = killer,
                       .wall_seconds = be_now_seconds() - start};
}

int be_end_like(const be_ending *ending)
{
    if (ending->signal) {
        /* A core of ours would overwrite the program's. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        prctl(PR_SET_DUMPABLE, 0);
        fflush(NULL);
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, ending->signal);
        signal(ending->signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        raise(ending->signal);
    }
    return ending->exit_status;
}
