/* The GPU worker: it holds the GPU for the processes of one job, and ends with the last of them. */
#include "session.h"

#include "base/shared_memory.h"
#include "base/threads.h"
#include "dispatch/settings.h"
#include "timing/clock.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static be_job_key key;
static double idle_seconds = 120;
static int news; /* wakes the main thread */
static atomic_int callers, holders, users;
static atomic_bool is_gpu_lost;
static _Atomic double last_use; /* as far as sessions that have ended go */

/* One process. Its watcher waits for it to end, while its server may be busy or stuck. */
typedef struct {
    int line;
    pid_t process;
    be_hello hello;
    be_channel *channel;
    atomic_flag is_counted_out;
    atomic_int threads;
} client;

static void count_out(client *own)
{
    if (atomic_flag_test_and_set(&own->is_counted_out))
        return;
    --*(own->hello.only_holds ? &holders : &users);
    eventfd_write(news, 1);
}

static void let_go(client *own)
{
    if (--own->threads > 0)
        return;
    if (own->channel)
        munmap(own->channel, sizeof *own->channel);
    free(own);
}

/* A rank that is bound to its cores must not have its work done on another rank's. */
static void move_beside(pid_t process)
{
    cpu_set_t cores;
    if (process > 0 && sched_getaffinity(process, sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof cores, &cores);
}

static void *serve(void *argument)
{
    client *own = argument;
    be_welcome welcome;
    be_seat *seat = be_take_seat(&own->hello, &welcome);
    be_send_message(own->line, &welcome, sizeof welcome, seat ? seat->staging_file : -1);
    close(own->line);
    if (seat) {
        move_beside(own->process);
        const be_session_end end = be_serve_session(seat, own->channel, idle_seconds);
        /* A process that is still there may yet read the staging. */
        if (end == BE_SESSION_GPU_LOST)
            is_gpu_lost = true;
        else if (own->channel->occupancy == BE_CLOSED)
            be_leave_seat(seat);
        if (end != BE_SESSION_IDLE)
            last_use = be_now_seconds();
        count_out(own);
    }
    let_go(own);
    return NULL;
}

static bool is_of_this_job(const be_hello *hello)
{
    return memcmp(&hello->key, &key, sizeof key) == 0 && hello->version == BE_BACKEND_VERSION &&
           hello->routine_count == BE_ROUTINE_COUNT && hello->channel_bytes == sizeof(be_channel) &&
           hello->rank >= 0;
}

static void *watch(void *argument)
{
    client *own = argument;
    int file = -1;
    const bool is_heard =
        be_peer_of(own->line, &own->process) &&
        be_receive_message(own->line, &own->hello, sizeof own->hello, &file, &(pid_t){0}) &&
        is_of_this_job(&own->hello) && (own->channel = be_map_memory(file, sizeof(be_channel)));
    ++*(own->hello.only_holds ? &holders : &users);
    callers--;
    own->threads = 2;
    if (is_heard && be_spawn(serve, own, "session")) {
        while (flock(file, LOCK_EX) != 0 && errno == EINTR) {
        }
        if (atomic_exchange(&own->channel->occupancy, BE_CLOSED) != BE_CLOSED &&
            !own->hello.only_holds)
            last_use = be_now_seconds();
        be_ring(&own->channel->for_worker);
    } else {
        own->threads--;
        close(own->line);
    }
    close(file);
    count_out(own);
    let_go(own);
    return NULL;
}

static void answer(void)
{
    const int line = accept4(BE_WORKER_LISTENER, NULL, NULL, SOCK_CLOEXEC);
    if (line < 0) {
        /* Out of descriptors: the caller stays in the queue. */
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        return;
    }
    setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 10},
               sizeof(struct timeval));
    client *own = calloc(1, sizeof *own);
    callers++;
    if (own)
        own->line = line;
    if (own && be_spawn(watch, own, "watcher"))
        return;
    callers--;
    free(own);
    close(line);
}

static double seconds_left(void)
{
    if (callers > 0 || users > 0)
        return 3600;
    const double patience = holders > 0 && !is_gpu_lost ? idle_seconds : 0;
    return fmin(last_use + patience - be_now_seconds(), 3600);
}

int main(void)
{
    const char *job = getenv(BE_JOB_VARIABLE);
    int listens = 0;
    getsockopt(BE_WORKER_LISTENER, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof(int)});
    if (!job || !listens) {
        fputs("breakeven-worker is started by breakeven itself; try 'breakeven run -- PROGRAM'\n",
              stderr);
        return 2;
    }
    closefrom(BE_WORKER_LISTENER + 1);
    snprintf(key.text, sizeof key.text, "%s", job);
    be_settings settings;
    be_read_settings(&settings, NULL);
    if (settings.idle_seconds)
        idle_seconds = (double)settings.idle_seconds;
    /* A nap between polls is a delay of the result. */
    prctl(PR_SET_TIMERSLACK, 5000);
    last_use = be_now_seconds();
    news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct pollfd sources[] = {{BE_WORKER_LISTENER, POLLIN, 0}, {news, POLLIN, 0}};
    for (bool is_needed = news >= 0 && be_spawn(be_start_gpu, NULL, "start"); is_needed;) {
        poll(sources, 2, (int)ceil(1000 * fmax(seconds_left(), 0)));
        eventfd_read(news, &(eventfd_t){0});
        /* The next process then starts a worker with a fresh context. */
        if (is_gpu_lost && sources[0].fd >= 0) {
            close(sources[0].fd);
            sources[0] = (struct pollfd){.fd = -1};
        }
        /* Whoever started us is in the queue already, perhaps behind others. */
        const bool has_caller = sources[0].revents & POLLIN;
        if (has_caller)
            answer();
        is_needed = has_caller || seconds_left() > 0;
    }
    /* CUDA's handlers crash if it is still starting, and the kernel releases all that we hold. */
    close(BE_WORKER_LISTENER);
    _exit(0);
}
