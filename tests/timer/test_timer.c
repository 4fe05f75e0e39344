/* The public timer API, through libbreakeven.so alone, as far as it needs no GPU. */
#include "support/test.h"

#include <breakeven/timer.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define OK(call) assert_int_equal(call, BE_OK)
#define REFUSED(call, words)                                                                       \
    do {                                                                                           \
        assert_int_equal(call, BE_ERROR_INPUT);                                                    \
        assert_non_null(strstr(be_error_message(), words));                                        \
    } while (0)

static int make_regions(void **state)
{
    return be_regions_create((be_regions **)state) != BE_OK;
}

static int destroy_regions(void **state)
{
    be_regions_destroy(*state);
    return 0;
}

static void a_host_timer_covers_its_interval_and_no_more(void **state)
{
    (void)state;
    be_timer *timer = NULL;
    double seconds = 0;
    OK(be_timer_create_host(&timer));
    OK(be_timer_start(timer));
    usleep(2000);
    const double before = be_host_seconds();
    OK(be_timer_start(timer));
    usleep(2000);
    OK(be_timer_stop(timer));
    const double after = be_host_seconds();
    usleep(2000);
    OK(be_timer_seconds(timer, &seconds));
    assert_true(seconds >= 0.002 && seconds <= after - before + 1e-6);
    be_timer_destroy(timer);
}

static void a_timer_out_of_order_says_what_comes_first(void **state)
{
    (void)state;
    be_timer *timer = NULL;
    double seconds = 0;
    OK(be_timer_create_host(&timer));
    REFUSED(be_timer_stop(timer), "be_timer_stop: the timer is not running");
    REFUSED(be_timer_seconds(timer, &seconds), "call be_timer_start first");
    assert_true(isnan(seconds));
    OK(be_timer_start(timer));
    REFUSED(be_timer_seconds(timer, &seconds), "call be_timer_stop first");
    OK(be_timer_stop(timer));
    REFUSED(be_timer_stop(timer), "not running");
    OK(be_timer_seconds(timer, &seconds));
    be_timer_destroy(timer);
}

static void null_is_refused_by_name(void **state)
{
    double seconds = 0;
    const char *text = NULL;
    const be_region *first = NULL;
    REFUSED(be_timer_create_host(NULL), "be_timer_create_host: `timer` is NULL");
    REFUSED(be_timer_create_stream(NULL, NULL), "`timer`");
    REFUSED(be_timer_start(NULL), "`timer`");
    REFUSED(be_timer_stop(NULL), "`timer`");
    REFUSED(be_timer_seconds(NULL, &seconds), "`timer`");
    REFUSED(be_timer_seconds(NULL, NULL), "`seconds`");
    REFUSED(be_regions_create(NULL), "`regions`");
    REFUSED(be_regions_begin_host(NULL, "a", 0, 0), "`regions`");
    REFUSED(be_regions_begin_host(*state, NULL, 0, 0), "`name`");
    REFUSED(be_regions_begin_stream(NULL, "a", 0, 0, NULL), "`regions`");
    REFUSED(be_regions_begin_stream(*state, NULL, 0, 0, NULL), "`name`");
    REFUSED(be_regions_end(NULL, "a"), "`regions`");
    REFUSED(be_regions_end(*state, NULL), "`name`");
    REFUSED(be_regions_read(NULL, &first), "`regions`");
    REFUSED(be_regions_read(*state, NULL), "`first`");
    REFUSED(be_regions_table(NULL, &text), "`regions`");
    assert_string_equal(text, "");
    REFUSED(be_regions_table(*state, NULL), "`text`");
    REFUSED(be_regions_reset(NULL), "`regions`");
    be_timer_destroy(NULL);
    be_regions_destroy(NULL);
}

static void *fail_elsewhere(void *started_clean)
{
    *(bool *)started_clean = be_error_message()[0] == '\0';
    be_timer_stop(NULL);
    return NULL;
}

static void each_thread_has_its_own_message(void **state)
{
    (void)state;
    pthread_t thread;
    bool started_clean = false;
    be_timer_start(NULL);
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &started_clean), 0);
    pthread_join(thread, NULL);
    assert_true(started_clean);
    assert_string_equal(be_error_message(), "be_timer_start: `timer` is NULL");
}

static void misuse_of_regions_changes_nothing(void **state)
{
    be_regions *regions = *state;
    char long_name[BE_MOST_REGION_NAME_BYTES + 2] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    REFUSED(be_regions_end(regions, "two\nlines"), "cannot end 'two?lines': no region is open");
    OK(be_regions_begin_host(regions, "outer", 0, 0));
    REFUSED(be_regions_begin_host(regions, "", 0, 0), "has 0 bytes");
    REFUSED(be_regions_begin_host(regions, long_name, 0, 0), "has 256 bytes");
    REFUSED(be_regions_begin_host(regions, "inner", -1, 0), "flops = -1");
    REFUSED(be_regions_begin_host(regions, "inner", 0, NAN), "bytes = nan");
    REFUSED(be_regions_begin_host(regions, "inner", INFINITY, 0), "flops = inf");
    REFUSED(be_regions_end(regions, "inner"), "the innermost open region is 'outer'");
    REFUSED(be_regions_reset(regions), "'outer' is still open");
    OK(be_regions_end(regions, "outer"));
    const be_region *first = NULL;
    OK(be_regions_read(regions, &first));
    assert_int_equal(first->count, 1);
    assert_null(first->next);
}

static void limits_are_refused_and_a_reset_lifts_them(void **state)
{
    be_regions *regions = *state;
    for (int i = 0; i < BE_MOST_REGIONS; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        OK(be_regions_begin_host(regions, name, 0, 0));
        OK(be_regions_end(regions, name));
    }
    REFUSED(be_regions_begin_host(regions, "another", 0, 0), "4096 different regions");
    OK(be_regions_begin_host(regions, "step 7", 0, 0));
    OK(be_regions_end(regions, "step 7"));
    OK(be_regions_reset(regions));
    for (int i = 0; i < BE_MOST_REGION_DEPTH; i++)
        OK(be_regions_begin_host(regions, "deeper", 0, 0));
    REFUSED(be_regions_begin_host(regions, "deeper", 0, 0), "inside 64 open regions");
}

static void a_stream_is_timed_or_refused_with_the_reason(void **state)
{
    be_timer *timer = NULL;
    const be_region *first = NULL;
    const be_status status = be_timer_create_stream(&timer, NULL);
    assert_int_equal(be_regions_begin_stream(*state, "kernel", 0, 0, NULL), status);
    OK(be_regions_read(*state, &first));
    if (status == BE_OK) {
        assert_true(timer && first->on_stream);
    } else {
        assert_true(status == BE_ERROR_UNAVAILABLE && !timer && !first);
        assert_true(strstr(be_error_message(), "NVIDIA driver") ||
                    strstr(be_error_message(), "CUDA"));
    }
    be_timer_destroy(timer);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_regions, destroy_regions)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_host_timer_covers_its_interval_and_no_more),
                                       TEST(a_timer_out_of_order_says_what_comes_first),
                                       TEST(null_is_refused_by_name),
                                       TEST(each_thread_has_its_own_message),
                                       TEST(a_stream_is_timed_or_refused_with_the_reason),
                                       TEST(misuse_of_regions_changes_nothing),
                                       TEST(limits_are_refused_and_a_reset_lifts_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
