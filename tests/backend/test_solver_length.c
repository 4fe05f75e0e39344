/* A workspace's length that has wrapped round is never believed. */
#include "backend/cuda/solver_length.h"
#include "support/test.h"

/* A vendor that needs `matrices` copies of the matrix and `panel` of its longest side, unless it
 * has fewer than 8 columns. */
typedef struct {
    int64_t matrices, panel;
} vendor;

static int64_t true_length(const vendor *needs, int64_t m, int64_t n)
{
    return n < 8 ? 0 : needs->matrices * m * n + needs->panel * (be_max(m, n) + needs->panel);
}

static bool ask(const void *context, int m, int n, int k, int *length)
{
    assert_true(0 < k && k <= n);
    *length = (int)(uint32_t)true_length(context, m, n);
    return true;
}

static void lengths_are_true_or_refused(void **state)
{
    (void)state;
    const vendor vendors[] = {{0, 32}, {0, 256}, {1, 128}, {3, 64}, {6, 1024}};
    int wrapped_to_positive = 0;
    for (const vendor *needs = vendors; needs < vendors + BE_COUNT(vendors); needs++)
        for (int64_t m = 1; m <= INT32_MAX; m += 1 + m / 16)
            for (int64_t n = 1; m * n <= INT32_MAX; n += 1 + n / 4) {
                const int64_t truth = true_length(needs, m, n);
                const int64_t length = be_solver_length(ask, needs, m, n, 1);
                assert_true(length == truth || (length == -1 && truth > 1 << 29));
                wrapped_to_positive += truth > INT32_MAX && (int32_t)(uint32_t)truth > 0;
            }
    assert_true(wrapped_to_positive > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lengths_are_true_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
