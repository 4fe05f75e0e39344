/* The simulated device must catch the mistakes that it is there to catch. */
#include "device_session.h"

#include "base/numbers.h"
#include "support/sim.h"
#include "support/test.h"
#include "timing/clock.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = sizeof(double), SEEDS = 32 };
static be_sim *sim;

static void touch_device_memory(void)
{
    *(volatile char *)device_memory(BYTES) = 1;
}

static void copy_out_of_bounds(void)
{
    queue_upload(device_memory(BYTES), pinned_memory(BYTES + 1), BYTES + 1);
}

static void upload_to_the_host(void)
{
    queue_upload(pinned_memory(BYTES), pinned_memory(BYTES), BYTES);
}

static void use_after_leaving(void)
{
    backend->leave(device);
    device_memory(BYTES);
}

static void *enter_device(void *unused)
{
    backend->enter(device);
    return unused;
}

static void enter_from_two_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, enter_device, NULL);
    pthread_join(thread, NULL);
}

static void release_while_in_use(void)
{
    void *memory = device_memory(BYTES);
    queue_upload(memory, pinned_memory(BYTES), BYTES);
    MUST(release, memory);
}

static void use_after_a_fault(void)
{
    sim->settings.fail_at = sim->counters.operations + 1;
    backend->mark(device, BE_QUEUE_UPLOAD, 0);
    backend->mark(device, BE_QUEUE_UPLOAD, 0);
}

static void use_in_a_forked_child(void)
{
    int status = 0;
    backend->leave(device);
    if (fork() == 0)
        backend->enter(device);
    else if (wait(&status) > 0 && WIFSIGNALED(status))
        raise(WTERMSIG(status));
}

static void *open_device(void *unused)
{
    backend->open(&device, &device_info, NULL);
    return unused;
}

static void exit_while_opening(void)
{
    pthread_t thread;
    sim->settings.start_seconds = 60;
    pthread_create(&thread, NULL, open_device, NULL);
    while (*(volatile int64_t *)&sim->counters.opens < 2)
        usleep(1000);
    exit(0);
}

static void expect_death(void (*misuse)(void), int signal_number, const char *words)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    if (fork() == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        if (start_session(NULL) == BE_OK)
            misuse();
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    char message[256] = "";
    wait(&status);
    assert_true(read(ends[0], message, sizeof message - 1) >= 0);
    close(ends[0]);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != signal_number || !strstr(message, words))
        fail_msg("expected '%s', but got status %#x and '%s'", words, status, message);
}

static void misuse_is_fatal(void **state)
{
    (void)state;
    expect_death(touch_device_memory, SIGSEGV, "");
    expect_death(copy_out_of_bounds, SIGABRT, "out of bounds");
    expect_death(upload_to_the_host, SIGABRT, "is not device memory");
    expect_death(use_after_leaving, SIGABRT, "outside enter and leave");
    expect_death(enter_from_two_threads, SIGABRT, "two threads");
    expect_death(release_while_in_use, SIGABRT, "a queued operation uses");
    expect_death(use_after_a_fault, SIGABRT, "after a fault");
    expect_death(use_in_a_forked_child, SIGABRT, "forked child");
    expect_death(exit_while_opening, SIGABRT, "still opening");
}

static void restart(uint64_t seed)
{
    sim->settings = (be_sim_settings){.memory_bytes = BE_GIB, .seed = seed};
    sim->reset();
}

typedef enum { NO_MISTAKE, READ_TOO_EARLY, OVERWRITE_TOO_EARLY, REUSE_PINNED } mistake;

/* Sends 1 through device memory, with a 2 on its heels. Returns what came back. */
static double send_one(uint64_t seed, mistake made)
{
    restart(seed);
    double *host = pinned_memory(3 * (int64_t)BYTES);
    void *memory = device_memory(BYTES);
    host[0] = 1;
    host[1] = 2;
    queue_upload(memory, &host[0], BYTES);
    if (made == REUSE_PINNED)
        host[0] = 3;
    if (made != READ_TOO_EARLY)
        order_after(BE_QUEUE_DOWNLOAD, BE_QUEUE_UPLOAD, 0);
    queue_download(&host[2], memory, BYTES);
    MUST(mark, BE_QUEUE_DOWNLOAD, 1);
    if (made != OVERWRITE_TOO_EARLY)
        MUST(await, BE_QUEUE_UPLOAD, 1);
    queue_upload(memory, &host[1], BYTES);
    assert_true(isnan(host[2]));
    poll_until(1);
    return host[2];
}

static void a_missing_await_or_an_early_reuse_gives_wrong_numbers(void **state)
{
    (void)state;
    int unwritten = 0;
    int overwritten = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        assert_true(send_one(seed, NO_MISTAKE) == 1);
        assert_true(send_one(seed, REUSE_PINNED) == 3);
        unwritten += isnan(send_one(seed, READ_TOO_EARLY)) != 0;
        overwritten += send_one(seed, OVERWRITE_TOO_EARLY) == 2;
    }
    assert_true(unwritten > 0 && overwritten > 0);
}

static void operations_are_counted_alike_for_every_seed(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        send_one(seed, NO_MISTAKE);
        assert_int_equal(sim->counters.operations, 10);
        assert_int_equal(sim->counters.uploaded_bytes, 2 * BYTES);
        assert_int_equal(sim->counters.downloaded_bytes, BYTES);
        assert_int_equal(sim->counters.peak_device_bytes, BYTES);
        assert_int_equal(sim->counters.peak_pinned_bytes, 3 * BYTES);
    }
}

static void a_fault_loses_queued_work_and_lasts(void **state)
{
    (void)state;
    restart(0);
    double *host = pinned_memory(BYTES);
    void *memory = device_memory(BYTES);
    *host = 1;
    queue_upload(memory, host, BYTES);
    finish_all();
    queue_download(host, memory, BYTES);
    MUST(mark, BE_QUEUE_DOWNLOAD, 0);
    sim->settings.fail_at = sim->counters.operations + 1;
    bool reached = true;
    assert_int_equal(backend->reached(device, 0, &reached), BE_ERROR_DEVICE);
    assert_true(!reached && isnan(*host));
    assert_int_equal(backend->finish(device), BE_ERROR_DEVICE);
    sim->clear_fault();
    MUST(release, memory);
}

static void free_memory_can_be_less_than_the_gpu_reports(void **state)
{
    (void)state;
    restart(0);
    sim->settings.free_bytes = 1000;
    void *first = device_memory(600);
    void *second = NULL;
    assert_int_equal(backend->allocate(device, 401, &second), BE_ERROR_MEMORY);
    MUST(release, first);
    device_memory(1000);
}

/* Only a lower bound, which no load on the machine can break. */
static void work_takes_at_least_its_time(void **state)
{
    (void)state;
    restart(0);
    sim->settings.link_bytes = BYTES / 0.01;
    sim->settings.double_flops = 2 / 0.02;
    double *memory = device_memory(2 * (int64_t)BYTES);
    be_gemm_args call = be_gemm_plain(BE_DOUBLE, 1, 1, 1);
    call.a = call.b = memory;
    call.c = memory + 1;
    const double start = be_now_seconds();
    queue_upload(memory, pinned_memory(BYTES), BYTES);
    order_after(BE_QUEUE_COMPUTE, BE_QUEUE_UPLOAD, 0);
    const be_call product = be_gemm_call(&call);
    MUST(run, &product);
    MUST(mark, BE_QUEUE_COMPUTE, 0);
    poll_until(0);
    assert_true(be_now_seconds() - start >= 0.0299);
}

static int start(void **state)
{
    (void)state;
    return (int)start_session(NULL);
}

int main(void)
{
    /* These come first: a child can open the device only if its parent has not. */
    const struct CMUnitTest in_children[] = {cmocka_unit_test(misuse_is_fatal)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_await_or_an_early_reuse_gives_wrong_numbers),
        cmocka_unit_test(operations_are_counted_alike_for_every_seed),
        cmocka_unit_test(a_fault_loses_queued_work_and_lasts),
        cmocka_unit_test(free_memory_can_be_less_than_the_gpu_reports),
        cmocka_unit_test(work_takes_at_least_its_time)};
    sim = be_sim_load();
    const int failures = cmocka_run_group_tests(in_children, NULL, NULL);
    return failures + cmocka_run_group_tests(tests, start, NULL);
}
