#include "base/numbers.h"
#include "base/words.h"
#include "dispatch/settings.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static void sizes_are_read_as_people_type_them(void **state)
{
    (void)state;
    static const char *const same[] = {"268435456", "256M", "256MiB", " 256 mb\r\n", "262144k"};
    static const char *const bad[] = {"", "M", "-1G", "1.5G", "1,024M", "256MM", "99999999999T"};
    int64_t bytes = 0;
    for (int i = 0; i < BE_COUNT(same); i++) {
        assert_int_equal(be_parse_bytes("--size", same[i], &bytes, NULL), BE_OK);
        assert_int_equal(bytes, 256 * BE_MIB);
    }
    for (int i = 0; i < BE_COUNT(bad); i++) {
        be_error error;
        assert_int_equal(be_parse_bytes("--size", bad[i], &bytes, &error), BE_ERROR_INPUT);
        assert_non_null(strstr(error.message, "--size"));
    }
}

static void figures_keep_three_digits(void **state)
{
    (void)state;
    assert_string_equal(be_say_seconds(0.00125).text, "1.25 ms");
    assert_string_equal(be_say_seconds(0.9997).text, "1.00 s");
    assert_string_equal(be_say_seconds(-12.34e-6).text, "-12.3 us");
    assert_string_equal(be_say_bytes(256 * (double)BE_MIB).text, "256 MiB");
    assert_string_equal(be_say_rate(53.7e9, "B/s").text, "53.7 GB/s");
}

static void a_bad_variable_spoils_no_other(void **state)
{
    (void)state;
    setenv("BREAKEVEN_DEVICE", "GPU\r", 1);
    setenv("BREAKEVEN_DETERMINISTIC", "maybe", 1);
    setenv("BREAKEVEN_QUIET", "", 1);
    setenv("BREAKEVEN_DEVICE_MEMORY", "256", 1);
    setenv("BREAKEVEN_THREADS", "3", 1);
    be_settings settings;
    be_error error;
    assert_int_equal(be_read_settings(&settings, &error), BE_ERROR_INPUT);
    assert_non_null(strstr(error.message, "BREAKEVEN_DETERMINISTIC: 'maybe'"));
    assert_true(settings.forced && settings.route == BE_ROUTE_GPU && settings.threads == 3);
    assert_true(!settings.deterministic && !settings.quiet && settings.device_bytes == 0);
}

static void times_are_read_as_people_type_them(void **state)
{
    (void)state;
    const char *const good[] = {"5400", "90m", " 1.5 H\r\n", "1:30:00 ", "0.0625d"};
    const char *const bad[] = {"1,5h", "h", "", "-1s", "1:30", "inf", "nan", "1hs", "1:30:00h"};
    double seconds = 0;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_int_equal(be_parse_duration("--limit", good[i], &seconds, NULL), BE_OK);
        assert_true(seconds == 5400);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(be_parse_duration("--limit", bad[i], &seconds, NULL), BE_ERROR_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes_are_read_as_people_type_them),
                                       cmocka_unit_test(times_are_read_as_people_type_them),
                                       cmocka_unit_test(figures_keep_three_digits),
                                       cmocka_unit_test(a_bad_variable_spoils_no_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
