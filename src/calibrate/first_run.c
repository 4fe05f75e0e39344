#include "calibrate/calibrate.h"

#include "runtime/store.h"
#include "timing/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A hung driver, or a stopped process that holds the lock, must not keep the program waiting. */
enum { LONGEST_SECONDS = 60 };

typedef struct {
    bool has_ended;
    be_status status;
    be_error error;
} verdict;

static be_profile profile;

static _Noreturn void calibrate_in_child(verdict *result)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGALRM, SIG_DFL);
    alarm(LONGEST_SECONDS);
    /* Standard output is the program's. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    be_gaps gaps;
    result->status =
        be_calibrate(&(be_calibration){.quick = true}, &profile, &gaps, &result->error);
    result->has_ended = true;
    _exit(0);
}

static be_status calibrate_apart(be_error *error)
{
    verdict *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return BE_FAIL(error, BE_ERROR_MEMORY, "cannot calibrate: %s", strerror(errno));
    const pid_t child = fork();
    if (child == 0)
        calibrate_in_child(result);
    be_status status = BE_FAIL(error, BE_ERROR_SYSTEM, "cannot calibrate: %s", strerror(errno));
    if (child > 0) {
        int ending = 0;
        while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
        }
        if (result->has_ended)
            status = BE_FAIL(error, result->status, "%s", result->error.message);
        else
            be_describe(error, "calibration did not finish: %s",
                        WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "a library exited");
    }
    munmap(result, sizeof *result);
    return status;
}

/* On a file system without locks everyone measures, which is slower but still right. */
static bool take_turn(int lock)
{
    const double deadline = be_now_seconds() + LONGEST_SECONDS;
    while (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (be_now_seconds() > deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
    return true;
}

static bool is_worth_replacing(be_status status)
{
    return status == BE_ERROR_UNAVAILABLE || status == BE_ERROR_INPUT;
}

static be_status calibrate_in_turn(const char *path, const char *lock_path, void (*announce)(void),
                                   be_error *error)
{
    be_path folder;
    if (be_store_prepare(&folder, error) != BE_OK || be_check_writable(path, error) != BE_OK)
        return BE_ERROR_SYSTEM;
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot lock %s: %s", path, strerror(errno));
    be_status status = take_turn(lock)
                           ? be_load_machine(&profile.machine, error)
                           : BE_FAIL(error, BE_ERROR_SYSTEM, "another process holds %s", lock_path);
    if (is_worth_replacing(status)) {
        if (announce)
            announce();
        status = calibrate_apart(error);
    }
    close(lock);
    return status;
}

/* Parsing a profile would double what `run` adds to a program's start. So the lock file keeps the
 * stamp of the last one that was found sound. */
typedef struct {
    char text[96];
} stamp;

static stamp stamp_of(const char *path)
{
    stamp mark = {""};
    struct stat file;
    if (stat(path, &file) == 0)
        snprintf(mark.text, sizeof mark.text, BE_VERSION " %llu %lld %lld.%ld",
                 (unsigned long long)file.st_ino, (long long)file.st_size,
                 (long long)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    return mark;
}

static bool exchange_stamp(const char *lock_path, stamp *mark, bool is_write)
{
    const int file =
        open(lock_path, O_CLOEXEC | O_NONBLOCK | (is_write ? O_WRONLY | O_CREAT : O_RDONLY), 0600);
    if (file < 0)
        return false;
    const ssize_t bytes =
        is_write ? write(file, mark, sizeof *mark) : read(file, mark, sizeof *mark);
    close(file);
    return bytes == sizeof *mark;
}

be_status be_calibrate_if_new(void (*announce)(void), be_error *error)
{
    be_path path;
    be_path lock_path;
    if (be_store_path(NULL, &path, error) != BE_OK)
        return BE_ERROR_SYSTEM;
    if (!be_path_format(&lock_path, "%s.lock", path.text))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "the path of the cache is too long");
    stamp current = stamp_of(path.text);
    stamp sound;
    if (exchange_stamp(lock_path.text, &sound, false) &&
        memcmp(&current, &sound, sizeof sound) == 0)
        return BE_OK;
    const be_status status = be_load_machine(&profile.machine, error);
    if (status == BE_OK)
        exchange_stamp(lock_path.text, &current, true);
    return is_worth_replacing(status)
               ? calibrate_in_turn(path.text, lock_path.text, announce, error)
               : status;
}
