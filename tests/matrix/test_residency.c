/* What crosses the link, what is evicted, and what a lost GPU does. On the simulated device, with
 * the guessed profile. */
#include "base/numbers.h"
#include "must.h"
#include "support/sim.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 256, BYTES = N * N * (int)sizeof(double), COUNT = 5 };

static be_sim *sim;
static be_context *context;
static be_matrix *matrices[COUNT];

/* Matrix i is i + 1 times the identity. */
static int set_up(void **state)
{
    (void)state;
    MUST(be_context_create(&context));
    for (int i = 0; i < COUNT; i++) {
        void *elements = NULL;
        matrices[i] = make_matrix(context, BE_DOUBLE, N, N, 1);
        MUST(be_matrix_write(matrices[i], &elements));
        for (int64_t j = 0; j < N; j++)
            ((double *)elements)[j * (N + 1)] = i + 1;
    }
    be_matrix *starter = make_matrix(context, BE_DOUBLE, 1, 1, 1);
    MUST(be_matrix_pin(starter, BE_ON_CARD));
    MUST(be_matrix_destroy(starter));
    sim->counters.uploaded_bytes = sim->counters.downloaded_bytes = sim->counters.gemms = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT; i++)
        MUST(be_matrix_destroy(matrices[i]));
    be_context_destroy(context);
    sim->settings.free_bytes = 0;
    return sim->counters.device_bytes == 0 ? 0 : -1;
}

static be_status multiply(int a, int b, double beta, int c)
{
    return be_gemm(1, BE_OP_NONE, matrices[a], BE_OP_NONE, matrices[b], beta, matrices[c]);
}

static bool holds(int index, double diagonal)
{
    const void *elements = NULL;
    return be_matrix_read(matrices[index], &elements) == BE_OK &&
           ((const double *)elements)[N * N - 1] == diagonal;
}

static void a_loop_moves_its_data_once(void **state)
{
    (void)state;
    for (int i = 0; i < 30; i++)
        MUST(multiply(0, 1, 1, 2));
    assert_int_equal(sim->counters.uploaded_bytes, 3 * BYTES);
    assert_int_equal(sim->counters.downloaded_bytes, 0);
    assert_int_equal(be_matrix_place(matrices[2]), BE_ON_CARD);
    assert_true(holds(2, 63));
    assert_true(holds(2, 63));
    assert_int_equal(sim->counters.downloaded_bytes, BYTES);
}

static void tiny_products_stay_on_the_host(void **state)
{
    (void)state;
    be_matrix *a = make_matrix(context, BE_FLOAT, 8, 8, 1);
    be_matrix *c = make_matrix(context, BE_FLOAT, 8, 8, 1);
    for (int i = 0; i < 10000; i++)
        MUST(be_gemm(1, BE_OP_NONE, a, BE_OP_NONE, a, 0, c));
    assert_int_equal(sim->counters.gemms + sim->counters.uploaded_bytes, 0);
    MUST(be_matrix_destroy(a));
    MUST(be_matrix_destroy(c));
}

static void the_least_recently_used_is_evicted(void **state)
{
    (void)state;
    MUST(be_context_limit_card(context, INT64_C(4) * BYTES));
    MUST(be_matrix_pin(matrices[0], BE_ON_CARD));
    for (int result = 1; result <= 3; result++)
        MUST(multiply(0, 0, 1, result));
    MUST(multiply(0, 0, 1, 1));
    MUST(multiply(0, 0, 1, 4));
    for (int i = 1; i < COUNT; i++)
        assert_int_equal(be_matrix_place(matrices[i]), i == 2 ? BE_ON_HOST : BE_ON_CARD);
    assert_int_equal(sim->counters.downloaded_bytes, BYTES);
    assert_true(holds(2, 4));
    assert_int_equal(be_context_limit_card(context, BYTES - 1), BE_ERROR_MEMORY);
}

static void a_full_gpu_means_the_cpu(void **state)
{
    (void)state;
    MUST(be_matrix_pin(matrices[0], BE_ON_CARD));
    sim->settings.free_bytes = BYTES + 1000;
    MUST(multiply(0, 1, 1, 2));
    assert_int_equal(be_matrix_place(matrices[2]), BE_ON_HOST);
    assert_true(holds(2, 5));
    assert_int_equal(be_matrix_pin(matrices[1], BE_ON_CARD), BE_ERROR_MEMORY);
}

static void long_columns_and_wrapped_memory_come_back(void **state)
{
    (void)state;
    const int64_t rows = 300000;
    double *column = test_calloc((size_t)rows, sizeof *column);
    be_matrix *wrapped = NULL;
    be_matrix *two = NULL;
    void *elements = NULL;
    be_matrix *tall = make_matrix(context, BE_DOUBLE, rows, 1, 1);
    MUST(be_matrix_write(tall, &elements));
    for (int64_t i = 0; i < rows; i++)
        ((double *)elements)[i] = (double)i;
    MUST(be_matrix_wrap(context, be_matrix_shape_of(tall), column, &wrapped));
    MUST(be_matrix_view(matrices[1], 0, 0, 1, 1, &two));
    MUST(be_matrix_pin(wrapped, BE_ON_CARD));
    MUST(be_gemm(1, BE_OP_NONE, tall, BE_OP_NONE, two, 0, wrapped));
    assert_true(column[1] == 0);
    MUST(be_matrix_destroy(wrapped));
    for (int64_t i = 0; i < rows; i++)
        assert_true(column[i] == 2 * (double)i);
    MUST(be_matrix_destroy(two));
    MUST(be_matrix_destroy(tall));
    test_free(column);
}

static bool is_lost(int index)
{
    return be_matrix_read(matrices[index], NULL) == BE_ERROR_DEVICE &&
           strstr(be_error_message(), "lost");
}

/* A lost GPU stays lost, so each fault gets a process. Exits with 0 if a result was lost, 1 if all
 * were right, 2 if the fault never came, and 3 if a number was wrong. */
static _Noreturn void fail_at(int64_t step)
{
    set_up(NULL);
    sim->settings.fail_at = sim->counters.operations + step;
    be_matrix_pin(matrices[1], BE_ON_CARD);
    multiply(1, 1, 1, 2);
    multiply(2, 1, 1, 3);
    be_add(-7, matrices[1], 1, matrices[3]);
    be_cholesky(BE_LOWER_TRIANGLE, matrices[3], NULL);
    const bool lost = is_lost(3);
    const bool sound = (lost || holds(3, 2)) && (is_lost(2) || holds(2, 7)) && holds(1, 2) &&
                       multiply(1, 1, 0, 3) == BE_OK && (holds(3, 4) || is_lost(3));
    _exit(!sound ? 3 : lost ? 0 : sim->counters.operations < sim->settings.fail_at ? 2 : 1);
}

/* Comes first, since a child forked after the start would have no GPU. */
static void a_lost_gpu_gives_errors_and_never_stale_numbers(void **state)
{
    (void)state;
    int endings[4] = {0};
    for (int64_t step = 1; !endings[2]; step++) {
        const pid_t child = fork();
        if (child == 0)
            fail_at(step);
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status));
        assert_in_range(WEXITSTATUS(status), 0, 2);
        endings[WEXITSTATUS(status)]++;
    }
    assert_true(endings[0] > 3 && endings[1] > 3);
}

int main(void)
{
    /* One thread, and no stored profile, so that the predictions are the same everywhere. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("XDG_CACHE_HOME", "/nonexistent", 1);
    sim = be_sim_load();
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lost_gpu_gives_errors_and_never_stale_numbers),
        TEST(a_loop_moves_its_data_once),
        TEST(tiny_products_stay_on_the_host),
        TEST(the_least_recently_used_is_evicted),
        TEST(a_full_gpu_means_the_cpu),
        TEST(long_columns_and_wrapped_memory_come_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
