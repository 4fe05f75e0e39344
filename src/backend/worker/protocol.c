#include "backend/worker/protocol.h"

#include "base/threads.h"
#include "timing/clock.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

void be_ring(be_bell *bell)
{
    bell->rings++;
    if (!bell->has_sleeper || !atomic_exchange(&bell->has_sleeper, false))
        return;
    /* The flag may be that of a listener which has heard this ring, and has not yet reached the
     * kernel. No later ring would wake it, so a second ring keeps it from falling asleep. */
    bell->rings++;
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE, 1, NULL, NULL, 0);
}

bool be_listen(be_bell *bell, uint32_t heard, double spin_seconds, double sleep_seconds)
{
    /* A yield would hand the core to a spinning thread of the BLAS's, for milliseconds. */
    const double end = be_now_seconds() + spin_seconds;
    while (bell->rings == heard && be_now_seconds() < end)
        be_relax();
    if (bell->rings == heard && sleep_seconds > 0) {
        const time_t whole = (time_t)sleep_seconds;
        const struct timespec span = {whole, (long)((sleep_seconds - (double)whole) * 1e9)};
        bell->has_sleeper = true;
        syscall(SYS_futex, &bell->rings, FUTEX_WAIT, heard, &span, NULL, 0);
        bell->has_sleeper = false;
    }
    return bell->rings != heard;
}

typedef union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
} enclosures;

bool be_send_message(int socket, const void *message, size_t bytes, int file)
{
    enclosures room = {.bytes = {0}};
    struct msghdr letter = {.msg_iov = &(struct iovec){(void *)message, bytes}, .msg_iovlen = 1};
    if (file >= 0) {
        letter.msg_control = &room;
        letter.msg_controllen = CMSG_SPACE(sizeof file);
        room.alignment = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&room.alignment), &file, sizeof file);
    }
    return sendmsg(socket, &letter, MSG_NOSIGNAL) == (ssize_t)bytes;
}

bool be_receive_message(int socket, void *message, size_t bytes, int *file, pid_t *sender)
{
    enclosures room;
    struct ucred credentials = {0};
    struct msghdr letter = {.msg_iov = &(struct iovec){message, bytes},
                            .msg_iovlen = 1,
                            .msg_control = &room,
                            .msg_controllen = sizeof room};
    *file = -1;
    const ssize_t received = recvmsg(socket, &letter, MSG_CMSG_CLOEXEC | MSG_TRUNC);
    for (struct cmsghdr *item = received < 0 ? NULL : CMSG_FIRSTHDR(&letter); item;
         item = CMSG_NXTHDR(&letter, item))
        if (item->cmsg_type == SCM_RIGHTS)
            memcpy(file, CMSG_DATA(item), sizeof *file);
        else if (item->cmsg_type == SCM_CREDENTIALS)
            memcpy(&credentials, CMSG_DATA(item), sizeof credentials);
    *sender = credentials.pid;
    if (received == (ssize_t)bytes)
        return true;
    if (*file >= 0)
        close(*file);
    *file = -1;
    return false;
}

bool be_peer_of(int socket, pid_t *peer)
{
    struct ucred credentials;
    socklen_t bytes = sizeof credentials;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &bytes) != 0)
        return false;
    *peer = credentials.pid;
    return credentials.uid == geteuid();
}
