#include "witness.h"

#include "descriptors.h"

#include "base/processes.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It looks at the other two after each quiet interval, and believes what it has seen twice. */
enum { LOOK_MILLISECONDS = 100, LOOKS = 2 };

/* Any other message is the number of a signal. */
enum { EXPECT_STOP = 0 };

typedef struct {
    pid_t launcher, program;
    int seen[NSIG];
    bool has_program_stopped; /* since the launcher last ran */
    char launcher_state;
    int looks; /* that found it in that state */
} watch;

/* `killall breakeven` must miss us, and `pkill -f SCRIPT` hit us, as they do the program. */
static void disguise(char **words)
{
    static const char name[] = "(signals)";
    prctl(PR_SET_NAME, name);
    char *line = program_invocation_name;
    if (words[0] >= line + sizeof name) {
        memset(line, 0, (size_t)(words[0] - line));
        memcpy(line, name, sizeof name);
    }
}

static void look(watch *own)
{
    const char state = be_status_of(own->launcher).state;
    own->looks = state == own->launcher_state ? own->looks + (own->looks < LOOKS) : 1;
    own->launcher_state = state;
    if (own->looks < LOOKS)
        return;
    /* It sleeps and has not asked, so these never reached it. */
    if (state == 'S')
        memset(own->seen, 0, sizeof own->seen);
    if (state != 'T')
        return;
    const char program_state = be_status_of(own->program).state;
    if (program_state == 'T' || program_state == 't')
        own->has_program_stopped = true;
    else if (own->has_program_stopped)
        kill(own->launcher, SIGCONT);
    else
        own->has_program_stopped = kill(own->program, SIGSTOP) == 0;
    own->looks = program_state == 'T' ? LOOKS : 0;
}

static bool answer(watch *own, int channel)
{
    unsigned char number = 0;
    if (read(channel, &number, 1) != 1 || number >= NSIG)
        return false;
    own->has_program_stopped = number == EXPECT_STOP;
    if (number == EXPECT_STOP)
        return true;
    const bool saw = own->seen[number] > 0;
    own->seen[number] = saw && !be_signal_merges(number) ? own->seen[number] - 1 : 0;
    return write(channel, &saw, sizeof saw) == sizeof saw;
}

static void keep_watch(watch *own, int channel)
{
    sigset_t all;
    sigfillset(&all);
    struct pollfd sources[] = {{channel, POLLIN, 0}, {signalfd(-1, &all, SFD_NONBLOCK), POLLIN, 0}};
    for (bool is_needed = true; is_needed;) {
        if (poll(sources, 2, LOOK_MILLISECONDS) == 0) {
            look(own);
            continue;
        }
        own->looks = 0;
        struct signalfd_siginfo info;
        while (read(sources[1].fd, &info, sizeof info) == sizeof info)
            own->seen[info.ssi_signo] += (pid_t)info.ssi_pid != own->launcher;
        is_needed = !sources[0].revents || answer(own, channel);
    }
}

be_witness be_witness_start(pid_t program, char **words)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (be_witness){-1, -1};
    watch own = {.launcher = getpid(), .program = program};
    const pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        disguise(words);
        be_close_all_but(ends[1]);
        keep_watch(&own, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    return (be_witness){pid, ends[0]};
}

void be_witness_end(be_witness witness)
{
    if (witness.pid > 0 && kill(witness.pid, SIGKILL) == 0)
        waitpid(witness.pid, NULL, 0);
    close(witness.channel);
}

static bool tell(be_witness witness, int message)
{
    /* It may have been stopped with the group, and then left out of the SIGCONT. */
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)witness.pid, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
        kill(witness.pid, SIGCONT);
    return send(witness.channel, &(unsigned char){(unsigned char)message}, 1, MSG_NOSIGNAL) == 1;
}

bool be_witness_saw(be_witness witness, int number)
{
    bool saw = false;
    if (!tell(witness, number))
        return false;
    while (poll(&(struct pollfd){witness.channel, POLLIN, 0}, 1, 1000) == 0)
        kill(witness.pid, SIGCONT);
    return read(witness.channel, &saw, sizeof saw) == sizeof saw && saw;
}

void be_witness_expect_stop(be_witness witness)
{
    tell(witness, EXPECT_STOP);
}
