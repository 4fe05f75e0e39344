#include "calibrate/calibrate.h"

#include "base/numbers.h"
#include "base/threads.h"
#include "policy/trust.h"
#include "store/store.h"
#include "timing/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A hung driver, or a stopped process that holds the lock, must not keep the program waiting. */
enum { LONGEST_SECONDS = 60 };

enum { MOST_SETBACKS = 6 };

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

/* What the lock file holds. Parsing a profile would double what `run` adds to a program's start, so
 * the note describes the last one that was found sound. */
typedef struct {
    stamp sound;
    int32_t usable_cores, is_provisional;
    /* Of the attempts in a row that failed or gave a provisional profile, and of the last one. */
    int64_t setbacks, time;
    uint64_t limits;
} note;

typedef struct {
    be_path path, lock_path;
    note kept;
    be_status status; /* of loading the profile */
} cache;

static bool exchange_note(cache *store, bool is_write)
{
    struct rlimit limit;
    if (is_write && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(note))
        return false;
    const int file =
        open(store->lock_path.text,
             O_CLOEXEC | O_NONBLOCK | (is_write ? O_WRONLY | O_CREAT : O_RDONLY), 0600);
    if (file < 0)
        return false;
    const ssize_t bytes =
        is_write ? write(file, &store->kept, sizeof(note)) : read(file, &store->kept, sizeof(note));
    close(file);
    return bytes == sizeof(note);
}

static uint64_t hash_limits(void)
{
    static const unsigned resources[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CPU,
                                         RLIMIT_NPROC};
    uint64_t values[1 + BE_COUNT(resources)] = {(uint64_t)be_usable_cores()};
    struct rlimit limit;
    for (int i = 0; i < BE_COUNT(resources); i++)
        values[1 + i] = getrlimit(resources[i], &limit) == 0 ? limit.rlim_cur : 0;
    return be_hash((const char *)values, sizeof values);
}

static void record_setback(note *kept)
{
    kept->setbacks = be_clamp(kept->setbacks, 0, MOST_SETBACKS - 1) + 1;
    kept->time = time(NULL);
    kept->limits = hash_limits();
}

static void inspect(cache *store, be_error *error)
{
    note *kept = &store->kept;
    const stamp current = stamp_of(store->path.text);
    if (!exchange_note(store, false))
        *kept = (note){0};
    store->status = BE_OK;
    if (current.text[0] && memcmp(&current, &kept->sound, sizeof current) == 0)
        return;
    store->status = be_load_machine(&profile.machine, error);
    if (store->status != BE_OK) {
        /* Whoever removes or damages a profile gets a new one at once. */
        if (kept->sound.text[0])
            *kept = (note){0};
        return;
    }
    kept->sound = current;
    kept->usable_cores = profile.machine.usable_cores;
    kept->is_provisional = profile.machine.is_provisional;
    if (kept->is_provisional)
        record_setback(kept);
    else
        kept->setbacks = 0;
    exchange_note(store, true);
}

static bool is_due(const cache *store)
{
    const note *kept = &store->kept;
    be_calibration_facts facts = {.has_profile = store->status == BE_OK,
                                  .is_provisional = kept->is_provisional,
                                  .measured_cores = kept->usable_cores,
                                  .usable_cores = be_usable_cores(),
                                  .setbacks = (int)be_clamp(kept->setbacks, 0, MOST_SETBACKS),
                                  .seconds_since = difftime(time(NULL), kept->time),
                                  .had_same_limits = kept->limits == hash_limits()};
    if (facts.is_provisional)
        getloadavg(&facts.load, 1);
    const bool is_replaceable = store->status == BE_OK || store->status == BE_ERROR_UNAVAILABLE ||
                                store->status == BE_ERROR_INPUT;
    return is_replaceable && be_is_calibration_due(&facts);
}

/* For when no calibration is due. */
static be_status conclude(const cache *store, be_error *error)
{
    if (store->status == BE_OK || store->kept.setbacks == 0)
        return store->status;
    return BE_FAIL(error, store->status,
                   "the last calibration failed, and 'breakeven calibrate' tries again");
}

static be_status calibrate_and_note(cache *store, void (*announce)(void), be_error *error)
{
    if (announce)
        announce();
    const be_status status = calibrate_apart(error);
    if (status == BE_OK) {
        inspect(store, error);
        return store->status;
    }
    record_setback(&store->kept);
    exchange_note(store, true);
    return status;
}

static be_status calibrate_in_turn(cache *store, void (*announce)(void), be_error *error)
{
    const char *lock_path = store->lock_path.text;
    if (be_check_calibration(true, error) != BE_OK)
        return BE_ERROR_SYSTEM;
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot lock %s: %s", lock_path, strerror(errno));
    be_status status = BE_FAIL(error, BE_ERROR_SYSTEM, "another process holds %s", lock_path);
    if (take_turn(lock)) {
        inspect(store, error);
        status =
            is_due(store) ? calibrate_and_note(store, announce, error) : conclude(store, error);
    }
    close(lock);
    return status;
}

be_status be_calibrate_if_new(void (*announce)(void), be_error *error)
{
    cache store;
    if (be_store_path(NULL, &store.path, error) != BE_OK)
        return BE_ERROR_SYSTEM;
    if (!be_path_format(&store.lock_path, "%s.lock", store.path.text))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "the path of the cache is too long");
    inspect(&store, error);
    if (!is_due(&store))
        return conclude(&store, error);
    const be_status status = calibrate_in_turn(&store, announce, error);
    /* A profile that could not be bettered is still there. */
    return store.status == BE_OK ? BE_OK : status;
}
