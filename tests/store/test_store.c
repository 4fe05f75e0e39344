#include "store/profile_json.h"
#include "support/test.h"

#include <string.h>

static be_profile written, read_back;

static int invent_profile(void **state)
{
    (void)state;
    be_guess_machine(&written.machine, 6);
    be_guess_blas(&written.blas, &written.machine);
    written.machine.gpu.measured = true;
    return 0;
}

static void a_profile_comes_back_as_it_was(void **state)
{
    (void)state;
    json_t *before =
        json_pack("[oo]", be_machine_to_json(&written.machine), be_blas_to_json(&written.blas));
    assert_int_equal(be_machine_from_json("p", json_array_get(before, 0), &read_back.machine, NULL),
                     BE_OK);
    assert_int_equal(be_blas_from_json("p", json_array_get(before, 1), &read_back.blas, NULL),
                     BE_OK);
    json_t *after =
        json_pack("[oo]", be_machine_to_json(&read_back.machine), be_blas_to_json(&read_back.blas));
    assert_true(json_equal(before, after));
    assert_true(read_back.machine.gpu.measured && read_back.machine.cores == 6);
    json_decref(before);
    json_decref(after);
}

static void expect_refusal(const char *text, const char *key)
{
    json_t *machine = be_machine_to_json(&written.machine);
    json_t *link = json_object_get(json_object_get(machine, "gpu"), "link");
    json_object_set_new(json_object_get(link, "staged"), "down",
                        json_loads(text, JSON_DECODE_ANY, NULL));
    be_error error;
    assert_int_equal(be_machine_from_json("p.json", machine, &read_back.machine, &error),
                     BE_ERROR_INPUT);
    assert_non_null(strstr(error.message, key));
    assert_false(read_back.machine.measured);
    json_decref(machine);
}

static void a_bad_curve_is_named(void **state)
{
    (void)state;
    static const char *const curves[] = {
        "[]",           "null",        "[[1, 0]]",         "[[1, -2]]",
        "[[1, \"2\"]]", "[[1, 2, 3]]", "[[2, 1], [1, 1]]", "[[1, 1e300]]"};
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
        expect_refusal(curves[i], "p.json: \"link.staged.down\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_profile_comes_back_as_it_was),
                                       cmocka_unit_test(a_bad_curve_is_named)};
    return cmocka_run_group_tests(tests, invent_profile, NULL);
}
