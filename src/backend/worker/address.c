#include "backend/worker/address.h"

#include "base/numbers.h"
#include "base/processes.h"
#include "base/ranks.h"
#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char drop_in[] = "libbreakeven_blas.so";

void be_begin_job(void)
{
    if (be_is_in_job())
        return;
    uint64_t random[2] = {(uint64_t)getpid(), be_status_of(getpid()).start_ticks};
    be_job_key key;
    (void)!getrandom(random, sizeof random, GRND_NONBLOCK);
    snprintf(key.text, sizeof key.text, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    setenv(BE_JOB_VARIABLE, key.text, 1);
}

bool be_is_in_job(void)
{
    return secure_getenv(BE_JOB_VARIABLE) != NULL;
}

static uint64_t mix(uint64_t hash, const char *bytes, size_t count)
{
    return 31 * hash + be_hash(bytes, count);
}

static bool is_variable(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

/* Other preloads stay: a cluster may ration its GPUs with one. */
static void remove_drop_in(char *list)
{
    for (char *item = list; *item;) {
        const size_t length = strcspn(item, " :");
        if (memmem(item, length, drop_in, strlen(drop_in)))
            memset(item, ' ', length);
        item += length + (item[length] != '\0');
    }
}

be_worker_address *be_note_environment(bool insists)
{
    /* A process with other values of these needs another worker. */
    static const char *const deciding[] = {"BREAKEVEN_BACKEND", "CUDA_VISIBLE_DEVICES",
                                           "CUDA_DEVICE_ORDER"};
    size_t count = 0;
    while (environ && environ[count])
        count++;
    be_worker_address *address = calloc(1, sizeof *address);
    char **copies = address ? calloc(count + 2, sizeof *copies) : NULL;
    if (!copies) {
        free(address);
        return NULL;
    }
    address->environment = copies++;
    for (size_t i = 0; i < count && environ[i]; i++) {
        if (is_variable(environ[i], BE_JOB_VARIABLE) || !(*copies = strdup(environ[i])))
            continue;
        if (is_variable(*copies, "LD_PRELOAD"))
            remove_drop_in(strchr(*copies, '=') + 1);
        copies++;
    }
    for (int i = 0; i < BE_COUNT(deciding); i++) {
        const char *value = getenv(deciding[i]);
        address->name = mix(address->name, value, value ? strlen(value) + 1 : 0);
    }
    address->hello = (be_hello){.version = BE_BACKEND_VERSION,
                                .routine_count = BE_ROUTINE_COUNT,
                                .channel_bytes = sizeof(be_channel),
                                .rank = be_local_rank().rank,
                                .insists = insists};
    const char *key = secure_getenv(BE_JOB_VARIABLE);
    snprintf(address->hello.key.text, sizeof address->hello.key.text, "%s", key ? key : "");
    return address;
}

void be_free_address(be_worker_address *address)
{
    for (char **entry = address->environment + 1; *entry; entry++)
        free(*entry);
    free(address->environment);
    free(address);
}

static bool find_drop_in(const be_mapping *mapping, void *is_found)
{
    return !(*(bool *)is_found = strstr(mapping->name, drop_in) != NULL);
}

/* Under a bare preload, the job is named after the first ancestor that had the drop-in. */
static void name_job(be_job_key *key)
{
    pid_t first = getpid();
    be_process_status status = be_status_of(first);
    for (bool has_it = true; has_it && status.parent > 0;) {
        has_it = false;
        be_each_mapping(status.parent, find_drop_in, &has_it);
        if (has_it)
            status = be_status_of(first = status.parent);
    }
    /* Containers that share a network each have a process 1. */
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    snprintf(key->text, sizeof key->text, "%d:%" PRIu64 ":%ju", (int)first, status.start_ticks,
             (uintmax_t)space.st_ino);
}

be_status be_complete_address(be_worker_address *address, be_error *error)
{
    struct stat file;
    if (!be_own_library(&address->program, "breakeven-worker") ||
        stat(address->program.text, &file) != 0)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot find breakeven-worker beside %s: %s",
                       drop_in, strerror(errno));
    be_job_key *key = &address->hello.key;
    if (!key->text[0])
        name_job(key);
    char identity[160];
    snprintf(identity, sizeof identity, "%ju %ju %u %s", (uintmax_t)file.st_dev,
             (uintmax_t)file.st_ino, geteuid(), key->text);
    address->name = mix(address->name, identity, strlen(identity));
    return BE_OK;
}

typedef struct {
    const be_worker_address *address;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int problem;
} birth;

__attribute__((no_sanitize("address", "thread"))) static int go_between(void *argument)
{
    birth *plan = argument;
    const be_worker_address *address = plan->address;
    char *words[] = {(char *)address->program.text, NULL};
    pid_t worker = 0;
    plan->problem = posix_spawn(&worker, words[0], &plan->actions, &plan->attributes, words,
                                address->environment);
    return 0;
}

/* glibc's clone, under the name that no sanitizer takes for a fork. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __clone(int (*body)(void *), void *stack, int flags, void *argument, ...);

/* A child that signals nothing when it ends is hidden from `wait`, but only until it calls exec. So
 * such a child starts the worker, and leaves it an orphan. It borrows this thread's memory, which
 * runs no fork handler of the program's, and copies no page table. */
be_status be_spawn_worker(const be_worker_address *address, int listener, be_error *error)
{
    _Alignas(16) char stack[128 * BE_KIB];
    char key[sizeof BE_JOB_VARIABLE + sizeof(be_job_key)];
    snprintf(key, sizeof key, BE_JOB_VARIABLE "=%s", address->hello.key.text);
    address->environment[0] = key;

    birth plan = {.address = address};
    sigset_t signals;
    posix_spawn_file_actions_init(&plan.actions);
    posix_spawn_file_actions_adddup2(&plan.actions, listener, BE_WORKER_LISTENER);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&plan.actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&plan.attributes);
    posix_spawnattr_setflags(&plan.attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&plan.attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&plan.attributes, &signals);

    signals = be_block_signals();
    const pid_t child = __clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &plan);
    if (child < 0)
        plan.problem = errno;
    else
        waitpid(child, NULL, __WALL);
    be_restore_signals(&signals);
    posix_spawn_file_actions_destroy(&plan.actions);
    posix_spawnattr_destroy(&plan.attributes);
    address->environment[0] = NULL;
    return plan.problem ? BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot start %.300s: %s",
                                  address->program.text, strerror(plan.problem))
                        : BE_OK;
}
