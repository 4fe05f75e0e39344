/* The bell by which a program and its worker wake each other. */
#include "backend/worker/protocol.h"
#include "base/threads.h"
#include "support/test.h"
#include "timing/clock.h"

#include <pthread.h>

/* A sleep lasts this long only if no ring can end it. */
static const double hang_seconds = 10;

static be_bell bell;
static atomic_bool is_over;

/* The pauses vary, so that rings meet the listener at each step of falling asleep. */
static void *ring_without_end(void *unused)
{
    for (unsigned count = 0; !is_over; count++) {
        be_ring(&bell);
        for (unsigned i = 0; i < count % 16; i++)
            be_relax();
    }
    return unused;
}

static void a_ring_wakes_a_listener_that_is_falling_asleep(void **state)
{
    (void)state;
    pthread_t ringer;
    assert_int_equal(pthread_create(&ringer, NULL, ring_without_end, NULL), 0);
    bool has_overslept = false;
    for (const double end = be_now_seconds() + 3; !has_overslept && be_now_seconds() < end;) {
        const double start = be_now_seconds();
        be_listen(&bell, bell.rings, 0, hang_seconds);
        has_overslept = be_now_seconds() - start >= hang_seconds;
    }
    is_over = true;
    pthread_join(ringer, NULL);
    assert_false(has_overslept);
}

static void only_a_ring_is_heard(void **state)
{
    (void)state;
    be_bell own = {0};
    assert_false(be_listen(&own, 0, 1e-4, 1e-3));
    be_ring(&own);
    assert_true(be_listen(&own, 0, 0, hang_seconds));
    assert_false(be_listen(&own, own.rings, 0, 1e-3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_wakes_a_listener_that_is_falling_asleep),
        cmocka_unit_test(only_a_ring_is_heard)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
