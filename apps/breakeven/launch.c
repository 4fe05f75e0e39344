#include "launch.h"

#include "command.h"
#include "descriptors.h"
#include "relay.h"

#include "base/ranks.h"
#include "timing/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

const char *be_prepare_report(const char *wanted, be_path *own)
{
    be_error error;
    if (!wanted)
        return NULL;
    if (!be_path_for_rank(own, wanted))
        be_refuse("cannot write %.200s...: the name is too long", wanted);
    be_require(be_check_writable(own->text, &error), &error);
    return own->text;
}

/* How often we look whether the program still has our standard error open. */
static const double look_seconds = 0.1;

/* The account goes to standard error at the end, so we hold that for as long as the program does.
 * Many close it as they exit, hence the second look. */
static int wait_for(be_relay *relay, bool keeps_error)
{
    bool is_watching = !keeps_error && be_is_error_awaited();
    bool had_dropped = false;
    double next_look = be_now_seconds() + look_seconds;
    for (;;) {
        be_relay_signals(relay, is_watching ? look_seconds : 3600);
        int status = 0;
        siginfo_t stop = {0};
        if (waitpid(relay->program, &status, WNOHANG) != 0)
            return status;
        waitid(P_PID, (id_t)relay->program, &stop, WSTOPPED | WNOHANG | WNOWAIT);
        if (stop.si_pid) {
            be_relay_stop(relay, stop.si_status);
        } else if (is_watching && be_now_seconds() >= next_look) {
            const bool has_dropped = be_has_dropped_error(relay->program);
            is_watching = !has_dropped || !had_dropped;
            had_dropped = has_dropped;
            next_look = be_now_seconds() + look_seconds;
            if (!is_watching)
                be_release(STDERR_FILENO);
        }
    }
}

be_ending be_launch(char **argv, const char *report)
{
    const struct sigaction reap = {.sa_handler = SIG_DFL};
    struct sigaction inherited_action;
    sigset_t signals;
    sigset_t inherited_mask;
    sigfillset(&signals);
    sigaction(SIGCHLD, &reap, &inherited_action);
    sigprocmask(SIG_BLOCK, &signals, &inherited_mask);

    /* The child waits for a byte, which says that the witness stands, and answers with errno. */
    int channel[2] = {-1, -1};
    const double start = be_now_seconds();
    const pid_t child =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 ? fork() : -1;
    if (child == 0) {
        /* SIGKILL cannot be passed on in any other way. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(channel[0]);
        if (read(channel[1], &(char){0}, 1) == 1) {
            sigaction(SIGCHLD, &inherited_action, NULL);
            sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
            execvp(argv[0], argv);
            send(channel[1], &errno, sizeof errno, MSG_NOSIGNAL);
        }
        _exit(EXIT_CANNOT_RUN);
    }
    static be_relay relay;
    relay.program = child;
    relay.witness = child > 0 ? be_witness_start(child, argv) : (be_witness){-1, -1};
    int problem = relay.witness.pid < 0 ? errno : 0;
    close(channel[1]);
    if (!problem && send(channel[0], "", 1, MSG_NOSIGNAL) == 1 &&
        read(channel[0], &problem, sizeof problem) != sizeof problem)
        problem = 0;
    close(channel[0]);

    const int kept = report ? be_descriptor_named(report) : -1;
    be_release_inherited(kept);
    const int status = child > 0 ? wait_for(&relay, kept == STDERR_FILENO) : 0;
    const double wall_seconds = be_now_seconds() - start;
    be_relay_finish(&relay);
    if (problem) {
        be_say("cannot run '%.500s': %s", argv[0], strerror(problem));
        return (be_ending){.exit_status = problem == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN};
    }
    const int killer = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return (be_ending){.started = true,
                       .exit_status = killer ? EXIT_SIGNALLED + killer : WEXITSTATUS(status),
                       .signal = killer,
                       .wall_seconds = wall_seconds};
}

int be_end_like(const be_ending *ending)
{
    if (ending->signal) {
        /* A core of ours would overwrite the program's. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        prctl(PR_SET_DUMPABLE, 0);
        fflush(NULL);
        be_suffer_signal(ending->signal);
    }
    return ending->exit_status;
}
