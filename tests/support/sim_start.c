/* The simulated device's settings, and a start with the hazards of CUDA's. */
#include "support/sim_parts.h"

#include "base/numbers.h"
#include "timing/clock.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic pid_t owner;   /* the process that began to open the device */
static _Atomic pid_t opening; /* the same, while it is at it */

void sim_abort(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "simulated device: %s\n", message);
    const char *path = be_sim_controls.settings.log;
    if (path)
        dprintf(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), "aborted: %s\n", message);
    abort();
}

void sim_log(const char *event)
{
    const char *path = be_sim_controls.settings.log;
    if (!path)
        return;
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0 || dprintf(file, "%s\n", event) < 0)
        sim_abort("cannot write to SIM_LOG = %s", path);
    close(file);
}

static double setting(const char *name, double otherwise)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return otherwise;
    char *end = NULL;
    const double value = strtod(text, &end);
    if (*end || !(value >= 0 && value < 0x1p63))
        sim_abort("%s = %s is not a plain number", name, text);
    return value;
}

__attribute__((constructor)) static void read_settings(void)
{
    be_sim_controls.settings =
        (be_sim_settings){.memory_bytes = (int64_t)setting("SIM_MEMORY_BYTES", 8.0 * BE_GIB),
                          .free_bytes = (int64_t)setting("SIM_FREE_BYTES", 0),
                          .fail_at = (int64_t)setting("SIM_FAIL_AT", 0),
                          .signal = (int)setting("SIM_SIGNAL", 0),
                          .gpus = (int)setting("SIM_GPUS", 1),
                          .exclusive = setting("SIM_EXCLUSIVE", 0) != 0,
                          .logs_peaks = setting("SIM_LOGS_PEAKS", 0) != 0,
                          .start_seconds = setting("SIM_START_SECONDS", 0),
                          .open_fails = setting("SIM_OPEN_FAILS", 0) != 0,
                          .float_flops = setting("SIM_FLOAT_FLOPS", 0),
                          .double_flops = setting("SIM_DOUBLE_FLOPS", 0),
                          .tf32_flops = setting("SIM_TF32_FLOPS", 0),
                          .emulated_flops = setting("SIM_EMULATED_FLOPS", 0),
                          .link_bytes = setting("SIM_LINK_BYTES", 0),
                          .seed = (uint64_t)setting("SIM_SEED", 0),
                          .wrong = (be_sim_wrong)setting("SIM_WRONG", 0),
                          .log = getenv("SIM_LOG")};
    sim_seed(be_sim_controls.settings.seed);
}

void sim_refuse_forked_child(void)
{
    if (owner && owner != getpid())
        sim_abort("used in a forked child");
}

void sim_suffer_signal(void)
{
    const int hang = 64;
    while (be_sim_controls.settings.signal == hang)
        pause();
    raise(be_sim_controls.settings.signal);
}

be_status sim_load(be_error *error)
{
    (void)error;
    sim_refuse_forked_child();
    sim_log("load");
    return BE_OK;
}

__attribute__((destructor)) static void refuse_teardown(void)
{
    if (opening == getpid())
        sim_abort("the process is being torn down while the device is still opening");
}

/* Takes the allocator's, the loader's and exit's locks, which a fork may then copy. */
static void stir_process(void)
{
    void *volatile scratch = malloc(100000);
    void *library = dlopen("libresolv.so.2", RTLD_NOW | RTLD_LOCAL);
    atexit(refuse_teardown);
    if (library)
        dlclose(library);
    free(scratch);
}

be_status sim_start(be_error *error)
{
    const be_sim_settings *settings = &be_sim_controls.settings;
    sim_refuse_forked_child();
    owner = getpid();
    if (atomic_exchange(&opening, owner))
        sim_abort("opened by two threads at once");
    be_sim_controls.counters.opens++;
    sim_log("open");
    const double end = be_now_seconds() + settings->start_seconds;
    while (be_now_seconds() < end) {
        stir_process();
        usleep(1000);
    }
    sim_log(settings->open_fails ? "refused" : "ready");
    opening = 0;
    return settings->open_fails
               ? BE_FAIL(error, BE_ERROR_UNAVAILABLE, "the simulated device was told not to open")
               : BE_OK;
}
