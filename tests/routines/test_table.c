/* Every entry of the table has what its interface needs, and its arguments survive decoding. */
#include "backend/cpu/arguments.h"
#include "backend/cpu/kernels/kernels.h"
#include "calibrate/call_case.h"
#include "routines/family.h"
#include "support/test.h"

static void each_family_has_its_steps(void **state)
{
    (void)state;
    for (be_routine routine = 0; routine < BE_ROUTINE_COUNT; routine++) {
        const be_interface interface = be_routines[routine].interface;
        const be_family *family = be_routines[routine].family;
        assert_int_equal(interface == BE_KERNEL, (int)routine >= BE_NETLIB_COUNT);
        assert_int_equal(family->cost != NULL, interface != BE_TIMED);
        assert_int_equal(family->describe != NULL, interface == BE_BLAS || interface == BE_LAPACK);
        assert_int_equal(family->from_row_major != NULL, interface == BE_BLAS);
        assert_int_equal((family->check.before && family->check.after) || family->method,
                         interface == BE_LAPACK);
    }
}

/* Several names share a field of be_call. */
static void no_two_arguments_share_a_field(void **state)
{
    (void)state;
    for (const be_routine_entry *entry = be_routines; entry < be_routines + BE_NETLIB_COUNT;
         entry++)
        for (int i = 0; i < entry->count; i++) {
            const be_argument *argument = &entry->arguments[i];
            for (int j = 0; j < i && argument->place; j++)
                assert_int_not_equal(argument->place, entry->arguments[j].place);
            const int before = i > 0 ? argument[-1].kind : BE_OTHER_ARGUMENT;
            assert_int_equal(argument->kind == BE_LEADING_ARGUMENT, before == BE_MATRIX_ARGUMENT);
            assert_int_equal(argument->kind == BE_STRIDE_ARGUMENT, before == BE_VECTOR_ARGUMENT);
        }
}

/* Returns a bit for each operand that is used. */
static unsigned check_round_trip(be_case_spec spec, bool cblas)
{
    const be_case problem = be_case_make(spec);
    const be_call *call = &problem.call;
    const be_callee callee = {NULL, spec.routine, spec.type, cblas, spec.is_ilp64};
    be_arguments arguments;
    be_call read;
    be_write_words(&callee, call, &arguments);
    assert_true(be_read_words(&callee, arguments.words, &read));
    assert_memory_equal(read.letters, call->letters, sizeof read.letters);
    assert_memory_equal(read.alpha, call->alpha, sizeof read.alpha);
    assert_memory_equal(read.beta, call->beta, sizeof read.beta);
    assert_memory_equal(read.operands, call->operands, sizeof read.operands);
    assert_true(be_call_flops(&read) > 0);
    unsigned used = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        used |= (unsigned)be_is_used(&read, i) << i;
    be_case_free(&problem);
    return used;
}

static void a_call_is_the_same_after_encoding_and_decoding(void **state)
{
    (void)state;
    be_case_spec spec = {.m = 7, .n = 5, .k = 3};
    for (int number = 0; be_case_routine(number, &spec); number++) {
        const be_call shape = {spec.routine, .type = spec.type};
        unsigned used = 0;
        for (spec.seed = 0; spec.seed < 16; spec.seed++) {
            spec.is_ilp64 = spec.seed % 2;
            used |= check_round_trip(spec, spec.seed % 4 > 1 &&
                                               be_routines[spec.routine].interface == BE_BLAS);
        }
        /* An operand that `describe` forgets would never reach the GPU. No case has left vectors.
         */
        for (int i = 0; i < BE_MOST_OPERANDS; i++)
            if (i != 1 || !be_family_of(&shape)->lack)
                assert_int_equal(used >> i & 1, be_operand_kind(&shape, i) != 0);
    }
}

static bool is_accepted(be_call call, int64_t lwork)
{
    call.lwork = lwork;
    return be_describe_call(&call);
}

/* Else the GPU would answer a call that LAPACK refuses. */
static void lapack_accepts_the_shortest_workspace_that_we_do(void **state)
{
    (void)state;
    const int64_t sizes[][3] = {{1, 1, 1}, {40, 3, 2}, {3, 40, 9}, {30, 29, 1}, {28, 45, 50}};
    be_case_spec spec = {0};
    for (int number = 0; be_case_routine(number, &spec); number++)
        for (spec.seed = 0; be_has_argument(spec.routine, BE_LENGTH_ARGUMENT) && spec.seed < 20;
             spec.seed++) {
            spec.m = sizes[spec.seed % 5][0];
            spec.n = sizes[spec.seed % 5][1];
            spec.k = sizes[spec.seed % 5][2];
            be_case problem = be_case_make(spec);
            be_callee callee = {.routine = spec.routine, .type = spec.type};
            be_error error;
            assert_int_equal(be_lapack_routine(be_routines[spec.routine].symbols[spec.type],
                                               &callee.function, &error),
                             BE_OK);
            for (int64_t step = 1 << 20; step > 0; step /= 2)
                problem.call.lwork -=
                    is_accepted(problem.call, problem.call.lwork - step) ? step : 0;
            be_pass_call(&callee, &problem.call);
            assert_int_equal(*(const int32_t *)problem.call.info.elements, 0);
            be_case_free(&problem);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_family_has_its_steps),
        cmocka_unit_test(no_two_arguments_share_a_field),
        cmocka_unit_test(a_call_is_the_same_after_encoding_and_decoding),
        cmocka_unit_test(lapack_accepts_the_shortest_workspace_that_we_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
