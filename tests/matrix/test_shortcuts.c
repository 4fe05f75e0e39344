/* Small work that repeats skips the checks and the placement. It must not differ for that. */
#include "must.h"
#include "support/sim.h"

#include <math.h>
#include <string.h>

enum { N = 4, PANELS = 4, ROUNDS = 3000 };

static be_context *context;
static double numbers[PANELS][N][N];
static be_matrix *whole, *panels[PANELS];
static be_layout layout;

static double *entry(int panel, be_op op, int i, int j)
{
    return (layout == BE_ROW_MAJOR) == (op == BE_OP_NONE) ? &numbers[panel][i][j]
                                                          : &numbers[panel][j][i];
}

static void fill(int seed)
{
    MUST(be_matrix_write(whole, NULL));
    for (int i = 0; i < PANELS * N * N; i++)
        numbers[i / N / N][i / N % N][i % N] = (i * i + seed) % 7 - 3;
}

static be_matrix *view_from(int line)
{
    be_matrix *view = NULL;
    const bool by_rows = layout == BE_ROW_MAJOR;
    MUST(be_matrix_view(whole, by_rows ? line : 0, by_rows ? 0 : line, N, N, &view));
    return view;
}

static void play(int round)
{
    const int a = round % PANELS;
    const int b = (a + 1) % PANELS;
    const int c = (a + 2 + round / 7 % 2) % PANELS;
    const be_op op_a = (be_op)(round / 3 % 2);
    const be_op op_b = (be_op)(round / 5 % 2);
    const double alpha = round % 5 - 2;
    const double beta = round % 3 - 1;
    double wanted[N][N];
    fill(round);
    for (int i = 0; i < N * N; i++) {
        double sum = 0;
        for (int l = 0; l < N; l++)
            sum += *entry(a, op_a, i / N, l) * *entry(b, op_b, l, i % N);
        const double product = alpha * sum + beta * *entry(c, BE_OP_NONE, i / N, i % N);
        const double x = *entry(a, BE_OP_NONE, i / N, i % N);
        wanted[i / N][i % N] = beta * x + alpha * (alpha * x * product + beta * product);
    }
    MUST(be_gemm(alpha, op_a, panels[a], op_b, panels[b], beta, panels[c]));
    MUST(be_multiply_elements(alpha, panels[a], panels[c], beta, panels[c]));
    MUST(be_add(beta, panels[a], alpha, panels[c]));
    MUST(be_matrix_read(whole, NULL));
    for (int i = 0; i < N * N; i++)
        assert_true(*entry(c, BE_OP_NONE, i / N, i % N) == wanted[i / N][i % N]);
}

/* Leaves every product known. */
static int set_up(void **state)
{
    (void)state;
    layout = layout == BE_ROW_MAJOR ? BE_COLUMN_MAJOR : BE_ROW_MAJOR;
    const be_matrix_shape shape = {.type = BE_DOUBLE,
                                   .layout = layout,
                                   .rows = layout == BE_ROW_MAJOR ? PANELS * N : N,
                                   .columns = layout == BE_ROW_MAJOR ? N : PANELS * N};
    MUST(be_context_create(&context));
    MUST(be_matrix_wrap(context, shape, numbers, &whole));
    for (int i = 0; i < PANELS; i++)
        panels[i] = view_from(i * N);
    for (int round = 0; round < ROUNDS; round++)
        play(round);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (int i = 0; i < PANELS; i++)
        MUST(be_matrix_destroy(panels[i]));
    be_context_destroy(context);
    return (int)be_matrix_destroy(whole);
}

static be_status multiply(be_matrix *a, be_matrix *c)
{
    return be_gemm(1, BE_OP_NONE, a, BE_OP_NONE, a, 0, c);
}

static void what_was_refused_is_still_refused(void **state)
{
    (void)state;
    be_context *other = NULL;
    be_matrix *foreign = NULL;
    be_matrix *astride = view_from(1);
    MUST(be_context_create(&other));
    MUST(be_matrix_create(other, be_matrix_shape_of(panels[0]), &foreign));
    MUST(be_matrix_pin(foreign, BE_ON_HOST));
    for (int round = 0; round < 3; round++) {
        MUST(multiply(panels[0], panels[1]));
        assert_int_equal(multiply(astride, panels[0]), BE_ERROR_INPUT);
        assert_int_equal(multiply(panels[0], panels[0]), BE_ERROR_INPUT);
        assert_int_equal(multiply(foreign, panels[0]), BE_ERROR_INPUT);
        assert_int_equal(be_tanh(astride, panels[0]), BE_ERROR_INPUT);
        assert_int_equal(be_tanh(foreign, panels[0]), BE_ERROR_INPUT);
        assert_int_equal(be_tanh(NULL, panels[0]), BE_ERROR_INPUT);
    }
    MUST(be_matrix_destroy(astride));
    MUST(be_matrix_destroy(foreign));
    be_context_destroy(other);
}

static void a_factor_of_zero_still_leaves_its_matrices_unread(void **state)
{
    (void)state;
    MUST(be_fill(NAN, panels[0]));
    MUST(be_fill(NAN, panels[1]));
    MUST(be_fill(2, panels[2]));
    MUST(be_add(1, panels[2], 0, panels[1]));
    MUST(be_add(0, panels[0], 3, panels[1]));
    MUST(be_gemm(0, BE_OP_NONE, panels[0], BE_OP_NONE, panels[0], 2, panels[1]));
    MUST(be_matrix_read(whole, NULL));
    assert_true(numbers[1][N - 1][N - 1] == 12);
}

static void a_result_on_the_gpu_is_not_passed_over(void **state)
{
    (void)state;
    for (int round = 1; round <= 4; round++) {
        MUST(be_matrix_pin(whole, BE_ON_CARD));
        MUST(be_fill(round, panels[0]));
        assert_int_equal(be_matrix_place(whole), BE_ON_CARD);
        MUST(be_matrix_pin(whole, BE_ANYWHERE));
        MUST(round % 2 ? multiply(panels[0], panels[1])
                       : be_add(N * round, panels[0], 0, panels[1]));
        MUST(be_matrix_read(whole, NULL));
        assert_true(numbers[1][0][0] == N * round * round);
    }
}

static void a_profile_counts_every_call(void **state)
{
    (void)state;
    be_regions *regions = NULL;
    const be_region *region = NULL;
    MUST(be_regions_create(&regions));
    MUST(be_context_profile(context, regions));
    /* Placement goes by observed times. */
    MUST(be_matrix_pin(whole, BE_ON_HOST));
    for (int round = 0; round < 10; round++) {
        MUST(multiply(panels[0], panels[1]));
        MUST(be_tanh(panels[1], panels[1]));
    }
    MUST(be_matrix_pin(whole, BE_ON_CARD));
    MUST(multiply(panels[0], panels[1]));
    MUST(be_matrix_read(whole, NULL));
    MUST(be_context_profile(context, NULL));
    MUST(be_regions_read(regions, &region));
    const be_region wanted[] = {
        {.name = "gemm on the host", .count = 10, .flops = 10 * 2 * N * N * N},
        {.name = "tanh on the host", .count = 10},
        {.name = "transfer to the card", .count = 1},
        {.name = "gemm on the card", .count = 1, .flops = 2 * N * N * N},
        {.name = "transfer to the host", .count = 1}};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++, region = region->next) {
        assert_non_null(region);
        assert_string_equal(region->name, wanted[i].name);
        assert_int_equal(region->count, wanted[i].count);
        assert_true(region->flops == wanted[i].flops && region->seconds > 0);
        assert_true(!strstr(region->name, "transfer") || region->bytes >= sizeof numbers);
    }
    assert_null(region);
    be_regions_destroy(regions);
}

int main(void)
{
    be_sim_load();
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {TEST(what_was_refused_is_still_refused),
                                       TEST(a_factor_of_zero_still_leaves_its_matrices_unread),
                                       TEST(a_result_on_the_gpu_is_not_passed_over),
                                       TEST(a_profile_counts_every_call)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
