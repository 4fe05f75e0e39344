#include "device_session.h"

#include "base/numbers.h"
#include "support/test.h"

#include <pthread.h>
#include <string.h>

static void describes_itself(void **state)
{
    (void)state;
    assert_in_range(strnlen(device_info.name, sizeof device_info.name), 1,
                    sizeof device_info.name - 1);
    assert_true(device_info.memory_bytes >= 256 * BE_MIB);
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    void *memory = &memory;
    assert_int_equal(backend->allocate(device, 2 * device_info.memory_bytes, &memory),
                     BE_ERROR_MEMORY);
    assert_null(memory);
    assert_true(strlen(backend->fault(device)) > 0);
    memory = device_memory(1);
    assert_int_equal((uintptr_t)memory % 256, 0);
    MUST(release, memory);
}

enum { WIDTH = 37, COLUMNS = 11, PITCH = 53, DEVICE_PITCH = 41, AREA = COLUMNS * PITCH };

/* `host` holds two areas. The gaps between columns must stay as they were, on both sides. */
static void copy_there_and_back(unsigned char *host)
{
    unsigned char *back = host + AREA;
    unsigned char *memory = device_memory(AREA);
    for (int i = 0; i < AREA; i++)
        host[i] = (unsigned char)(1 + i % 199);
    memset(back, 0, AREA);
    queue_upload(memory, back, AREA);
    MUST(upload, &(be_copy){memory + 1, DEVICE_PITCH, host, PITCH, WIDTH, COLUMNS});
    order_after(BE_QUEUE_DOWNLOAD, BE_QUEUE_UPLOAD, 0);
    queue_download(back, memory, AREA);
    finish_all();
    for (int i = 0; i < COLUMNS * DEVICE_PITCH; i++)
        assert_int_equal(back[1 + i], i % DEVICE_PITCH < WIDTH
                                          ? host[i / DEVICE_PITCH * PITCH + i % DEVICE_PITCH]
                                          : 0);

    memset(back, 0xee, AREA);
    MUST(download, &(be_copy){back, PITCH, memory + 1, DEVICE_PITCH, WIDTH, COLUMNS});
    finish_all();
    for (int i = 0; i < AREA; i++)
        assert_int_equal(back[i], i % PITCH < WIDTH ? host[i] : 0xee);
    MUST(release, memory);
}

static void copies_columns_of_pageable_and_pinned_memory(void **state)
{
    (void)state;
    unsigned char pageable[2 * AREA];
    unsigned char *pinned = pinned_memory(sizeof pageable);
    copy_there_and_back(pageable);
    copy_there_and_back(pinned);
    MUST(release_pinned, pinned);
}

static void an_unused_marker_holds_nothing(void **state)
{
    (void)state;
    bool reached = false;
    MUST(reached, BE_MARKER_COUNT - 1, &reached);
    assert_true(reached);
    MUST(await, BE_QUEUE_COMPUTE, BE_MARKER_COUNT - 1);
    finish_all();
}

/* Every round goes through the same device memory, the same marker and the same alpha, and all are
 * queued before any is waited for. */
static void markers_order_the_queues_even_when_they_move(void **state)
{
    (void)state;
    enum { ROUNDS = 8, N = 256, COUNT = N * N, BYTES = COUNT * sizeof(double) };
    double(*host)[COUNT] = pinned_memory((int64_t)ROUNDS * BYTES);
    double(*memory)[COUNT] = device_memory(2 * (int64_t)BYTES);
    double alpha = 0;
    be_gemm_args call = be_gemm_plain(BE_DOUBLE, N, N, N);
    call.alpha = &alpha;
    call.a = call.b = memory[0];
    call.c = memory[1];
    for (int i = 0; i < ROUNDS * COUNT; i++)
        host[i / COUNT][i % COUNT] = (double)(i - i % COUNT) / COUNT + 1;
    for (int round = 0; round < ROUNDS; round++) {
        order_after(BE_QUEUE_UPLOAD, BE_QUEUE_COMPUTE, 1);
        queue_upload(memory[0], host[round], BYTES);
        order_after(BE_QUEUE_COMPUTE, BE_QUEUE_UPLOAD, 1);
        order_after(BE_QUEUE_COMPUTE, BE_QUEUE_DOWNLOAD, 1);
        alpha = round + 1;
        const be_call product = be_gemm_call(&call);
        MUST(run, &product);
        alpha = -1;
        order_after(BE_QUEUE_DOWNLOAD, BE_QUEUE_COMPUTE, 1);
        queue_download(host[round], memory[1], BYTES);
        MUST(mark, BE_QUEUE_DOWNLOAD, 2 + round);
    }
    for (int round = 0; round < ROUNDS; round++) {
        poll_until(2 + round);
        const double value = round + 1;
        for (int i = 0; i < COUNT; i++)
            assert_true(host[round][i] == N * value * value * value);
    }
    finish_all();
    MUST(release, memory);
    MUST(release_pinned, host);
}

typedef struct {
    be_copy copy;
    be_status status;
} thread_task;

static void *download_in_turn(void *argument)
{
    thread_task *task = argument;
    task->status = backend->enter(device);
    if (task->status != BE_OK)
        return NULL;
    task->status = backend->download(device, &task->copy);
    if (task->status == BE_OK)
        task->status = backend->finish(device);
    backend->leave(device);
    return NULL;
}

static void threads_take_turns(void **state)
{
    (void)state;
    const char sent[8] = "a word";
    char received[8] = "";
    void *memory = device_memory(sizeof sent);
    queue_upload(memory, sent, sizeof sent);
    order_after(BE_QUEUE_DOWNLOAD, BE_QUEUE_UPLOAD, 0);
    backend->leave(device);

    thread_task task = {.copy = {received, 0, memory, 0, sizeof sent, 1}};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, download_in_turn, &task), 0);
    pthread_join(thread, NULL);
    must_succeed(task.status, "the other thread");
    assert_string_equal(received, sent);
    must_succeed(backend->enter(device), "enter");
    MUST(release, memory);
}

int sit_device_exam(const char *name)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_itself),
        cmocka_unit_test(survives_running_out_of_memory),
        cmocka_unit_test(copies_columns_of_pageable_and_pinned_memory),
        cmocka_unit_test(an_unused_marker_holds_nothing),
        cmocka_unit_test(markers_order_the_queues_even_when_they_move),
        cmocka_unit_test(threads_take_turns)};
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}
