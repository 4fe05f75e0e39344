#include "backend/worker/join.h"

#include "base/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_START_SECONDS = 60 };

static void *map_for_this_process(int file, size_t bytes)
{
    void *memory = be_map_memory(file, bytes);
    if (memory)
        madvise(memory, bytes, MADV_DONTFORK);
    return memory;
}

/* A lock belongs to one opening of a file, and a mapping keeps that open. So this one lasts until
 * the process ends or calls exec, whatever it does with its descriptors. */
static be_channel *map_and_lock(int file)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", file);
    const int own = open(path, O_RDWR | O_CLOEXEC);
    if (own < 0)
        return NULL;
    be_channel *channel =
        flock(own, LOCK_EX) == 0 ? map_for_this_process(own, sizeof *channel) : NULL;
    close(own);
    return channel;
}

static int new_socket(void)
{
    return be_off_streams(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
}

/* Whoever can take the name starts the worker, and all may connect from that moment on. The name is
 * abstract, so it goes with the worker. The starter connects first, or the worker could send
 * another rank on and end before its own rank had called. */
static be_status call_up(const be_worker_address *address, int number, int line, be_error *error)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "breakeven-%016" PRIx64 "-%d",
             address->name, number);
    const socklen_t length =
        (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name.sun_path + 1));
    const struct timeval patience = {.tv_sec = LONGEST_START_SECONDS};
    setsockopt(line, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    const int listener = new_socket();
    const bool has_name =
        bind(listener, (struct sockaddr *)&name, length) == 0 && listen(listener, SOMAXCONN) == 0;
    be_status status = BE_OK;
    if (connect(line, (struct sockaddr *)&name, length) != 0)
        status = BE_FAIL(error, errno == ECONNREFUSED ? BE_ERROR_DEVICE : BE_ERROR_UNAVAILABLE,
                         "cannot reach the GPU's worker: %s", strerror(errno));
    else if (!be_peer_of(line, &(pid_t){0}))
        status = BE_FAIL(error, BE_ERROR_UNAVAILABLE, "another user holds the worker's socket");
    else if (has_name)
        status = be_spawn_worker(address, listener, error);
    close(listener);
    return status;
}

static be_status hear_welcome(int line, be_membership *membership, be_error *error)
{
    be_welcome *welcome = &membership->welcome;
    int staging = -1;
    bool is_heard = false;
    do {
        errno = 0;
        is_heard =
            be_receive_message(line, welcome, sizeof *welcome, &staging, &membership->worker);
    } while (!is_heard && errno == EINTR);
    if (!is_heard)
        return errno == EAGAIN
                   ? BE_FAIL(error, BE_ERROR_UNAVAILABLE, "the GPU did not start within %d s",
                             LONGEST_START_SECONDS)
                   : BE_FAIL(error, BE_ERROR_DEVICE, "the GPU's worker ended as it started");
    if (staging >= 0) {
        membership->staging = map_for_this_process(staging, (size_t)welcome->staging_bytes);
        close(staging);
    }
    if (welcome->status != BE_OK)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", welcome->error.message);
    return membership->staging || welcome->staging_bytes == 0
               ? BE_OK
               : BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot map the GPU's staging");
}

/* BE_ERROR_DEVICE means that the worker was not there after all. */
static be_status meet(const be_worker_address *address, int number, bool waits,
                      be_membership *membership, be_error *error)
{
    *membership = (be_membership){0};
    const int channel = be_make_memory("breakeven-channel", sizeof(be_channel), error);
    if (channel < 0)
        return BE_ERROR_UNAVAILABLE;
    const int line = new_socket();
    be_status status = line >= 0 && (membership->channel = map_and_lock(channel))
                           ? call_up(address, number, line, error)
                           : BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                                     "cannot reach the GPU's worker: %s", strerror(errno));
    if (status == BE_OK && !be_send_message(line, &address->hello, sizeof address->hello, channel))
        status = BE_FAIL(error, BE_ERROR_DEVICE, "the GPU's worker ended as it started");
    close(channel);
    if (status == BE_OK && waits)
        status = hear_welcome(line, membership, error);
    close(line);
    if (status != BE_OK || membership->welcome.is_other_gpu)
        be_quit_worker(membership);
    return status;
}

/* Only a worker can count the GPUs. Worker 0 has whichever GPU its first rank had, and sends the
 * other ranks on. One that we call may be just ending, or just beginning to listen. */
static be_status join(be_worker_address *address, bool waits, be_membership *membership,
                      be_error *error)
{
    be_status status = be_complete_address(address, error);
    const be_welcome *welcome = &membership->welcome;
    for (int number = 0, misses = 0; status == BE_OK;) {
        status = meet(address, number, waits, membership, error);
        if (status == BE_ERROR_DEVICE && ++misses < 4) {
            nanosleep(&(struct timespec){.tv_nsec = 250000L << 2 * misses}, NULL);
            status = BE_OK;
        } else if (status != BE_OK || !welcome->is_other_gpu) {
            break;
        } else if (number == 0) {
            number = 1 + address->hello.rank % welcome->info.count;
        } else {
            status = BE_FAIL(error, BE_ERROR_UNAVAILABLE, "the number of GPUs has changed");
        }
    }
    return status == BE_OK ? BE_OK : BE_ERROR_UNAVAILABLE;
}

be_status be_join_worker(be_worker_address *address, be_membership *membership, be_error *error)
{
    return join(address, true, membership, error);
}

void be_quit_worker(be_membership *membership)
{
    if (membership->staging)
        munmap(membership->staging, (size_t)membership->welcome.staging_bytes);
    if (membership->channel)
        munmap(membership->channel, sizeof(be_channel));
    membership->staging = NULL;
    membership->channel = NULL;
}

be_status be_hold_worker(bool insists, be_error *error)
{
    be_worker_address *address = be_note_environment(insists);
    if (!address)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    address->hello.only_holds = true;
    /* After each call they spin on every core, by default for a tenth of a second, and transfers
     * then take two or three times as long. This is 2^22 cycles. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "22", 0);
    const be_status status = join(address, insists, &(be_membership){0}, error);
    be_free_address(address);
    return status;
}
