/* An ordinary BLAS program that carries out the steps on its command line, such as
 * `multiply 64 10 fork multiply 8 1 _exit`. It fails if any product is wrong. */
#include "exact.h"

#include <fenv.h>
#include <glob.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 64, MOST_NUMBERS = 3 };

/* Size, count. */
static void multiply(const int *numbers)
{
    const exact_product product = exact_create(numbers[0]);
    for (int i = 0; i < numbers[1]; i++)
        exact_multiply(&product);
    exact_finish(&product);
}

static void *multiply_each_checked(void *argument)
{
    const int *numbers = argument;
    for (int i = 0; i < numbers[1]; i++)
        multiply((const int[]){numbers[0], 1});
    return NULL;
}

/* Size, count in each thread, threads. */
static void in_threads(const int *numbers)
{
    pthread_t threads[MOST_THREADS];
    const int count = numbers[2];
    require(count <= MOST_THREADS, "too many threads");
    for (int i = 0; i < count; i++)
        require(!pthread_create(&threads[i], NULL, multiply_each_checked, (void *)numbers),
                "no thread");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Size. A thread multiplies for as long as the process lives. */
static void in_background(const int *numbers)
{
    static int endless[2] = {0, INT32_MAX};
    pthread_t thread;
    endless[0] = numbers[0];
    require(!pthread_create(&thread, NULL, multiply_each_checked, endless), "no thread");
    pthread_detach(thread);
}

/* Size, count, KiB of stack. */
static void on_small_stack(const int *numbers)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)numbers[2] * 1024);
    pthread_attr_setguardsize(&attributes, 1 << 20);
    require(!pthread_create(&thread, &attributes, multiply_each_checked, (void *)numbers),
            "no thread");
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static int last_product[2] = {0, 1};

static void multiply_last(void)
{
    multiply(last_product);
}

/* Size. */
static void at_exit(const int *numbers)
{
    last_product[0] = numbers[0];
    require(!atexit(multiply_last), "no exit handler");
}

static void *exit_now(void *unused)
{
    (void)unused;
    multiply((const int[]){4, 1});
    exit(EXIT_SUCCESS);
}

static void exit_in_thread(const int *numbers)
{
    (void)numbers;
    pthread_t thread;
    require(!pthread_create(&thread, NULL, exit_now, NULL), "no thread");
    pthread_join(thread, NULL);
}

/* The process ends with its last thread, as in a program whose main only starts the workers. */
static void end_main_thread(const int *numbers)
{
    (void)numbers;
    pthread_exit(NULL);
}

static void on_tick(int number)
{
    (void)number;
}

/* Microseconds. A timer interrupts system calls, as a profiler's does. */
static void tick(const int *numbers)
{
    const struct timeval interval = {.tv_usec = numbers[0]};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}

/* Size. Prints a hash of a product whose every entry depends on the order of summation. */
static void print_bits(const int *numbers)
{
    const exact_product product = exact_create(numbers[0]);
    for (size_t i = 0; i < 4 * product.count; i++)
        product.a[i] = (i % 3 ? 1 : -2) / (double)(i % 1009 + 3);
    exact_multiply(&product);
    uint64_t hash = 0;
    for (size_t i = 0; i < product.count * sizeof(double); i++)
        hash = (hash ^ ((const unsigned char *)product.c)[i]) * UINT64_C(1099511628211);
    printf("%016" PRIx64 "\n", hash);
    free(product.a);
}

static void round_upward(const int *numbers)
{
    (void)numbers;
    fesetround(FE_UPWARD);
}

/* Size. C is also B. */
static void in_place(const int *numbers)
{
    const exact_product product = exact_create(numbers[0]);
    const double one = 1;
    dgemm_("N", "N", numbers, numbers, numbers, &one, product.a, numbers, product.b, numbers, &one,
           product.b, numbers, 1, 1);
    free(product.a);
}

/* The child takes the remaining steps first, and then the parent. */
static void wait_for_child(pid_t child)
{
    int status = 0;
    require(child >= 0, "cannot fork");
    if (child > 0)
        require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

static void fork_and_wait(const int *numbers)
{
    (void)numbers;
    wait_for_child(fork());
}

static void fork_without_handlers(const int *numbers)
{
    (void)numbers;
    wait_for_child(_Fork());
}

static void expect_no_child(const int *numbers)
{
    (void)numbers;
    require(waitpid(-1, NULL, WNOHANG | __WALL) < 0, "there is a child");
}

static void close_descriptors(const int *numbers)
{
    closefrom(numbers[0]);
}

/* Says so, and waits for a line. */
static void pause_for_input(const int *numbers)
{
    (void)numbers;
    printf("paused %d\n", (int)getpid());
    fflush(stdout);
    require(getchar() == '\n', "no line came");
}

static int print_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return printf("library %s\n", object->dlpi_name) < 0;
}

/* Prints the names of the threads and of the loaded libraries. */
static void inspect(const int *numbers)
{
    (void)numbers;
    glob_t paths;
    require(glob("/proc/self/task/*/comm", 0, NULL, &paths) == 0, "cannot list the threads");
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(paths.gl_pathv[i], "r");
        if (!file) /* the thread has just ended */
            continue;
        if (fgets(name, sizeof name, file))
            printf("thread %s", name);
        fclose(file);
    }
    globfree(&paths);
    dl_iterate_phdr(print_library, NULL);
}

/* Microseconds. */
static void rest(const int *numbers)
{
    usleep((useconds_t)numbers[0]);
}

static void raise_signal(const int *numbers)
{
    raise(numbers[0]);
}

static void exit_at_once(const int *numbers)
{
    _exit(numbers[0]);
}

static const struct {
    const char *name;
    int number_count;
    void (*take)(const int *numbers);
} steps[] = {{"multiply", 2, multiply},
             {"threads", 3, in_threads},
             {"background", 1, in_background},
             {"stack", 3, on_small_stack},
             {"at-exit", 1, at_exit},
             {"exit-in-thread", 0, exit_in_thread},
             {"pthread_exit", 0, end_main_thread},
             {"tick", 1, tick},
             {"bits", 1, print_bits},
             {"upward", 0, round_upward},
             {"in-place", 1, in_place},
             {"fork", 0, fork_and_wait},
             {"bare-fork", 0, fork_without_handlers},
             {"childless", 0, expect_no_child},
             {"close-from", 1, close_descriptors},
             {"pause", 0, pause_for_input},
             {"inspect", 0, inspect},
             {"sleep", 1, rest},
             {"raise", 1, raise_signal},
             {"_exit", 1, exit_at_once}};

int main(int argc, char **argv)
{
    for (int next = 1; next < argc;) {
        size_t step = 0;
        while (strcmp(argv[next], steps[step].name) != 0)
            require(++step < sizeof steps / sizeof *steps, "unknown step");
        require(++next + steps[step].number_count <= argc, "a number is missing");
        int numbers[MOST_NUMBERS] = {0};
        for (int i = 0; i < steps[step].number_count; i++)
            numbers[i] = (int)strtol(argv[next++], NULL, 10);
        steps[step].take(numbers);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
