/* The profile on a scripted device, whose streams reach their events only when told to. */
#include "support/test.h"

#include "timing/regions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) assert_int_equal(call, BE_OK)

typedef struct {
    void *context;
    double queued_seconds, reached_seconds;
} fake_stream;

typedef struct {
    void *context;
    fake_stream *stream;
    double seconds;
} fake_event;

static struct {
    int events, waits;
    int calls_until_fault; /* the call that takes this to zero fails */
} device;

static be_status step(be_error *error)
{
    return --device.calls_until_fault ? BE_OK : BE_FAIL(error, BE_ERROR_DEVICE, "planted fault");
}

static be_status locate(void *stream, void **context, be_error *error)
{
    *context = ((fake_stream *)stream)->context;
    return step(error);
}

static be_status create(void *context, void **event, be_error *error)
{
    if (step(error) != BE_OK)
        return BE_ERROR_DEVICE;
    fake_event *created = malloc(sizeof *created);
    *created = (fake_event){.context = context};
    *event = created;
    device.events++;
    return BE_OK;
}

static be_status record(void *context, void *event, void *stream, be_error *error)
{
    fake_event *mark = event;
    mark->stream = stream;
    mark->seconds = mark->stream->queued_seconds;
    assert_true(mark->context == context && mark->stream->context == context);
    return step(error);
}

static be_status elapsed(void *context, void *start, void *stop, bool wait, double *seconds,
                         be_error *error)
{
    const fake_event *end = stop;
    assert_ptr_equal(end->context, context);
    if (wait && end->stream->reached_seconds < end->seconds) {
        end->stream->reached_seconds = end->seconds;
        device.waits++;
    }
    const bool reached = end->stream->reached_seconds >= end->seconds;
    *seconds = reached ? end->seconds - ((fake_event *)start)->seconds : NAN;
    return step(error);
}

static void destroy(void *context, void *event)
{
    assert_ptr_equal(((fake_event *)event)->context, context);
    device.events--;
    free(event);
}

static const be_events events = {locate, create, record, elapsed, destroy};

static be_status spend(be_regions *regions, const char *name, fake_stream *stream, double seconds)
{
    const be_status status =
        be_account_begin(regions, name, 4e9, 1e6, (be_clock){&events, stream}, NULL);
    stream->queued_seconds += seconds;
    return status == BE_OK ? be_account_end(regions, name, NULL) : status;
}

static const be_region *read_all(be_regions *regions)
{
    const be_region *first = NULL;
    OK(be_account_read(regions, &first, NULL));
    return first;
}

static int start_device(void **state)
{
    memset(&device, 0, sizeof device);
    *state = be_account_create();
    return !*state;
}

static int expect_no_events(void **state)
{
    be_account_destroy(*state);
    return device.events;
}

static void totals_follow_the_tree(void **state)
{
    be_regions *regions = *state;
    fake_stream stream = {0};
    const be_clock clock = {&events, &stream};
    for (int round = 1; round <= 2; round++) {
        OK(be_account_begin(regions, "step", 0, 0, clock, NULL));
        OK(spend(regions, "gemm", &stream, round));
        if (round == 2)
            OK(spend(regions, "late\n", &stream, 5));
        OK(be_account_end(regions, "step", NULL));
        OK(spend(regions, "gemm", &stream, 0.25));
    }
    assert_int_equal(device.waits, 0);

    const char *table = NULL;
    OK(be_account_table(regions, &table, NULL));
    assert_string_equal(table,
                        "clock       count      time      each       compute    traffic  region\n"
                        "stream          2    8.00 s    4.00 s             -          -  step\n"
                        "stream          2    3.00 s    1.50 s  2.67 GFLOP/s   667 kB/s    gemm\n"
                        "stream          1    5.00 s    5.00 s   800 MFLOP/s   200 kB/s    late?\n"
                        "stream          2    500 ms    250 ms  16.0 GFLOP/s  4.00 MB/s  gemm\n");
    const be_region *step_region = read_all(regions);
    const be_region *gemm = step_region->next;
    assert_true(gemm->parent == step_region && gemm->depth == 1 && !step_region->parent);
    assert_true(gemm->least_seconds == 1 && gemm->most_seconds == 2);
    assert_true(gemm->flops == 8e9 && gemm->bytes == 2e6);
}

static void one_name_on_two_clocks_is_two_regions(void **state)
{
    fake_stream stream = {0};
    OK(spend(*state, "work", &stream, 1));
    OK(be_account_begin(*state, "work", 0, 0, (be_clock){0}, NULL));
    OK(be_account_end(*state, "work", NULL));
    const be_region *first = read_all(*state);
    assert_true(first->on_stream && !first->next->on_stream);
    assert_true(first->count == 1 && first->next->count == 1);
}

static void a_stalled_stream_holds_nothing_up(void **state)
{
    fake_stream stalled = {0};
    fake_stream brisk = {.context = &brisk, .reached_seconds = INFINITY};
    for (int i = 0; i < 100000; i++)
        OK(i % 100 ? spend(*state, "brisk", &brisk, 1) : spend(*state, "stalled", &stalled, 2));
    assert_int_equal(device.waits, 0);
    assert_in_range(device.events, 2, 2 * (BE_MOST_REGIONS_IN_FLIGHT + 1));
    const be_region *first = read_all(*state);
    assert_true(first->seconds == 2000 && first->next->seconds == 99000);
}

static void past_the_limit_it_waits_for_one_interval(void **state)
{
    fake_stream stream = {0};
    for (int i = 0; i < BE_MOST_REGIONS_IN_FLIGHT + 3; i++)
        OK(spend(*state, "work", &stream, 1));
    assert_true(device.waits == 3 && stream.reached_seconds == 3);
    assert_int_equal(read_all(*state)->count, BE_MOST_REGIONS_IN_FLIGHT + 3);
}

static void a_reset_forgets_what_is_in_flight(void **state)
{
    fake_stream stream = {0};
    OK(spend(*state, "work", &stream, 100));
    OK(be_account_reset(*state, NULL));
    assert_null(read_all(*state));
    assert_int_equal(device.waits, 0);
    OK(spend(*state, "work", &stream, 1));
    assert_true(read_all(*state)->seconds == 1);
}

static void a_fault_at_any_call_costs_one_interval(void **state)
{
    (void)state;
    for (int call = 1;; call++) {
        be_regions *regions = be_account_create();
        fake_stream stream = {0};
        const be_region *first = NULL;
        int failures = 0;
        device.calls_until_fault = call;
        for (int i = 0; i < 3; i++)
            failures += spend(regions, "work", &stream, 1) == BE_ERROR_DEVICE;
        failures += be_account_read(regions, &first, NULL) == BE_ERROR_DEVICE;
        const bool faulted = device.calls_until_fault <= 0;
        assert_int_equal(failures, faulted);
        assert_true(first->count == 3 - failures && first->seconds == 3 - failures);
        OK(be_account_reset(regions, NULL));
        be_account_destroy(regions);
        assert_int_equal(device.events, 0);
        if (!faulted)
            break;
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_device, expect_no_events)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(totals_follow_the_tree),
                                       TEST(one_name_on_two_clocks_is_two_regions),
                                       TEST(a_stalled_stream_holds_nothing_up),
                                       TEST(past_the_limit_it_waits_for_one_interval),
                                       TEST(a_reset_forgets_what_is_in_flight),
                                       TEST(a_fault_at_any_call_costs_one_interval)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
