/* Stands in for a CUDA program where there is no GPU.
 *
 *   trace_stand_in kernels NAME COUNT   writes that many kernel records, and never leaves
 *   trace_stand_in inject [LIBRARY]     loads LIBRARY, and then the tracer as the driver would */
#include "timing/clock.h"
#include "trace/journal.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The leak check of a forked child can deadlock on a lock that the tracer's thread held. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

static int write_kernels(const char *name, int64_t count)
{
    be_journal *journal = be_journal_attach();
    if (!journal)
        return EXIT_FAILURE;
    const be_experiments gpu = {"Stand-in", 10, 1000, 32, 65536, 65536};
    be_record record = {
        .kind = BE_RECORD_KERNEL,
        .gpu = be_journal_add_gpu(journal, "0123456789abcdef", &gpu),
        .blocks = 3,
        .kernel = {.name = be_journal_add_name(journal, name), .block_threads = 32}};
    be_journal_enter(journal);
    for (int64_t i = 0; i < count; i++) {
        record.start_nanoseconds = be_now_nanoseconds();
        record.end_nanoseconds = record.start_nanoseconds + 1;
        be_journal_add(journal, &record);
    }
    return EXIT_SUCCESS;
}

static int inject(const char *own_library)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path || (own_library && !dlopen(own_library, RTLD_NOW)))
        return EXIT_FAILURE;
    void *tracer = dlopen(path, RTLD_NOW);
    int (*initialise)(void) = NULL;
    *(void **)&initialise = tracer ? dlsym(tracer, "InitializeInjection") : NULL;
    if (!initialise || initialise() != 1)
        return EXIT_FAILURE;
    /* The child returns from main too, and so runs the tracer's exit handler. */
    if (fork() > 0)
        wait(NULL);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "kernels") == 0)
        return write_kernels(argv[2], strtoll(argv[3], NULL, 10));
    return argc >= 2 && strcmp(argv[1], "inject") == 0 ? inject(argv[2]) : EXIT_FAILURE;
}
