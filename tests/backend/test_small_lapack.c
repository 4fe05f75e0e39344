/* The tiny LAPACK kernels of one instruction set, CANDIDATE, against the reference LAPACK. */
#include "backend/cpu/arguments.h"
#include "backend/cpu/small_lapack.h"
#include "support/locate.h"
#include "support/test.h"
#include "support/verdict.h"

#include <complex.h>
#include <dlfcn.h>
#include <err.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LIST(NAME) BE_##NAME,
static const be_routine routines[] = {BE_EACH_SMALL_LAPACK(LIST)};
enum { LIMIT = BE_SMALL_LAPACK_LIMIT };

static void *reference;
static uint64_t chance = 1;

static int64_t draw(int64_t count)
{
    return (int64_t)(be_random(&chance) * (double)count);
}

static bool is_lu(const be_call *call)
{
    return call->routine == BE_GETRF || call->routine == BE_GESV;
}

static bool run_kernel(const be_call *call)
{
    const be_lapack_args args = be_as_lapack(call);
    assert_true(be_fits_small_lapack(&args));
    return be_small_lapack(CANDIDATE, call->type)(&args);
}

/* Returns what it leaves in the memory, which is then as it was. */
static char *run_reference(const be_case *problem)
{
    const be_call *call = &problem->call;
    const char *name = be_routines[call->routine].symbols[call->type];
    const size_t bytes = (size_t)problem->bytes;
    memcpy(problem->original, problem->memory, bytes);
    be_pass_call(
        &(be_callee){(be_procedure *)dlsym(reference, name), call->routine, .type = call->type},
        call);
    char *answer = memcpy(test_malloc(bytes), problem->memory, bytes);
    be_case_reset(problem);
    return answer;
}

static const void *in_answer(const be_case *problem, const char *answer, const void *own)
{
    return answer + ((const char *)own - problem->memory);
}

/* Calls the test for each routine and type, `rounds` times for each order. */
static void for_each_case(int rounds, void (*test)(const be_case *problem))
{
    for (int i = 0; i < BE_COUNT(routines) * BE_TYPE_COUNT; i++)
        for (int64_t n = 1; n <= LIMIT; n++)
            for (int round = 0; round < rounds; round++) {
                const be_case problem = be_case_make(
                    (be_case_spec){routines[i / BE_TYPE_COUNT], (be_type)(i % BE_TYPE_COUNT),
                                   .m = round % 2 ? 1 + draw(LIMIT) : n, .n = n,
                                   .k = round % 3   ? 1 + draw(LIMIT)
                                        : round % 2 ? LIMIT
                                                    : 1,
                                   .seed = 1 + (uint64_t)draw(1 << 30)});
                assert_non_null(problem.memory);
                test(&problem);
                be_case_free(&problem);
            }
}

static void expect_agreement(const be_case *problem)
{
    char *answer = run_reference(problem);
    feclearexcept(FE_ALL_EXCEPT);
    assert_true(run_kernel(&problem->call));
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
    be_error error;
    if (!be_case_agrees(problem, answer, &error))
        fail_msg("%s", error.message);
    test_free(answer);
}

static void every_size_agrees_and_raises_no_flag(void **state)
{
    (void)state;
    for_each_case(12, expect_agreement);
}

static void set(const be_call *call, int matrix, int64_t row, int64_t column, double complex value)
{
    const be_scalar scalar = be_scalar_make(call->type, creal(value), cimag(value));
    if (be_is_in_part(call->read[matrix], row, column))
        memcpy(be_case_element(call, matrix, row, column), &scalar,
               (size_t)be_element_bytes(call->type));
}

static double complex noise(be_type type, bool is_whole)
{
    double complex value = 0;
    for (int part = 0; part <= be_is_complex(type); part++)
        value += (part ? I : 1) * (is_whole ? (double)(draw(7) - 3) : be_random(&chance) - 0.5);
    return value;
}

/* A = X Y of that rank; for Cholesky Y = X'. */
static void fill_with_rank(const be_call *call, int64_t rank, bool is_whole)
{
    static double complex x[LIMIT][LIMIT];
    static double complex y[LIMIT][LIMIT];
    for (int i = 0; i < LIMIT; i++)
        for (int64_t k = 0; k < rank; k++) {
            x[i][k] = noise(call->type, is_whole);
            y[i][k] = is_lu(call) ? noise(call->type, is_whole) : conj(x[i][k]);
        }
    for (int64_t j = 0; j < call->n; j++)
        for (int64_t i = 0; i < call->a.rows; i++) {
            double complex sum = 0;
            for (int64_t k = 0; k < rank; k++)
                sum += x[i][k] * y[j][k];
            set(call, 0, i, j, sum);
        }
}

static int answered, refused;

/* Either nothing is written, or LAPACK too has info = 0, finite results, and those pivots. */
static void expect_no_other_verdict(const be_case *problem)
{
    const be_call *call = &problem->call;
    char *answer = run_reference(problem);
    if (!run_kernel(call)) {
        refused++;
        assert_memory_equal(problem->memory, problem->original, (size_t)problem->bytes);
        test_free(answer);
        return;
    }
    answered++;
    const void *info = call->info.elements;
    if (memcmp(info, in_answer(problem, answer, info), 8) != 0)
        fail_msg("%s at n = %d has another info", be_routine_name(call->routine, call->type).text,
                 (int)call->n);
    for (int matrix = 0; matrix < 2; matrix++)
        for (int64_t j = 0; call->written[matrix] && j < call->operands[matrix].columns; j++)
            for (int64_t i = 0; i < call->operands[matrix].rows; i++) {
                const char *own = be_case_element(call, matrix, i, j);
                assert_true(
                    !be_is_in_part(call->written[matrix], i, j) ||
                    isfinite(cabs(be_value_at(call->type, own, 0)) +
                             cabs(be_value_at(call->type, in_answer(problem, answer, own), 0))));
            }
    test_free(answer);
}

static void expect_same_pivots(const be_case *problem)
{
    const be_call *call = &problem->call;
    if (!is_lu(call))
        return;
    /* A first column of ties has no rounding to break them. */
    for (int64_t j = 0; j < call->n; j++)
        for (int64_t i = 0; i < call->a.rows; i++)
            set(call, 0, i, j, j == 0 ? (double)(draw(5) - 2) : noise(call->type, false));
    char *answer = run_reference(problem);
    const bool is_answered = run_kernel(call);
    *(is_answered ? &answered : &refused) += 1;
    if (is_answered)
        assert_memory_equal(call->ipiv.elements, in_answer(problem, answer, call->ipiv.elements),
                            (size_t)(8 * call->ipiv.rows));
    test_free(answer);
}

static void random_matrices_get_the_same_pivots(void **state)
{
    (void)state;
    answered = refused = 0;
    for_each_case(6, expect_same_pivots);
    assert_in_range(20 * refused, 0, answered);
}

static void try_low_rank(const be_case *problem)
{
    const be_call *call = &problem->call;
    const int64_t order = be_min(call->a.rows, call->n);
    if (!call->written[0])
        return;
    fill_with_rank(call, draw(4) ? order - 1 : draw(order + 2) % LIMIT, draw(2));
    expect_no_other_verdict(problem);
}

static void what_may_be_singular_is_handed_back(void **state)
{
    (void)state;
    answered = refused = 0;
    for_each_case(24, try_low_rank);
    assert_in_range(answered, 100, refused);
}

static void try_extremes(const be_case *problem)
{
    const be_call *call = &problem->call;
    const bool is_double = be_is_double(call->type);
    const double most = is_double ? DBL_MAX : FLT_MAX;
    const double least = is_double ? DBL_MIN : FLT_MIN;
    const double values[] = {NAN,      INFINITY,   -INFINITY, 0,         -1,         most,
                             most / 4, sqrt(most), least,     least / 8, sqrt(least)};
    const double value = values[draw(BE_COUNT(values))];
    const int matrix = be_is_used(call, 1) && draw(2);
    const be_block block = call->operands[matrix];
    const int64_t row = draw(block.rows);
    const int64_t column = draw(2) ? row % block.columns : draw(block.columns);
    const bool scales_all = draw(3) == 0;
    for (int64_t j = 0; j < block.columns; j++)
        for (int64_t i = 0; i < block.rows; i++)
            if (scales_all)
                set(call, matrix, i, j,
                    value * be_value_at(call->type, be_case_element(call, matrix, i, j), 0));
            else if (i == row && j == column)
                set(call, matrix, i, j,
                    be_is_complex(call->type) && draw(2) ? __builtin_complex(1.0, value) : value);
    expect_no_other_verdict(problem);
}

static void what_is_not_finite_or_is_extreme_is_handed_back(void **state)
{
    (void)state;
    answered = refused = 0;
    for_each_case(24, try_extremes);
    assert_in_range(answered, 1000, 3 * refused);
}

static void a_pivot_that_names_no_row_is_handed_back(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 16; seed++) {
        const be_case problem =
            be_case_make((be_case_spec){BE_GETRS, BE_DOUBLE, 5, 5, 2, .seed = seed});
        ((int32_t *)problem.call.ipiv.elements)[seed % 5] = seed % 2 ? 0 : 6;
        assert_false(run_kernel(&problem.call));
        be_case_free(&problem);
    }
}

/* Each array in turn lies against a page that faults, at its start or at its end. */
static void try_fences(const be_case *problem)
{
    const size_t room = 64 * BE_KIB;
    static char *pages;
    if (!pages) {
        pages = mmap(NULL, 3 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_equal(mprotect(pages + room, room, PROT_READ | PROT_WRITE), 0);
    }
    for (int i = 0; i < 2 * BE_MOST_OPERANDS; i++) {
        be_call call = problem->call;
        be_block *array = &call.operands[i / 2];
        if (!be_is_used(&call, i / 2))
            continue;
        const size_t bytes = (size_t)(((array->columns - 1) * array->column_step + array->rows) *
                                      be_kind_bytes(be_operand_kind(&call, i / 2), call.type));
        be_case_reset(problem);
        array->elements = memcpy(pages + (i % 2 ? room : 2 * room - bytes), array->elements, bytes);
        assert_true(run_kernel(&call));
    }
}

static void nothing_beyond_the_arrays_is_touched(void **state)
{
    (void)state;
    for_each_case(3, try_fences);
}

int main(void)
{
    if (CANDIDATE > be_best_simd()) {
        printf("SKIPPED: this processor lacks %s\n", be_simd_names[CANDIDATE]);
        return BE_TEST_SKIPPED;
    }
    /* They travel with the tests. The LAPACK finds by their names those that are loaded. */
    static const char *const libraries[] = {"../lapack/libquadmath.so.0",
                                            "../lapack/libgfortran.so.5", "../netlib/libblas.so.3",
                                            "../lapack/liblapack.so.3"};
    for (int i = 0; i < BE_COUNT(libraries); i++)
        if (!(reference = dlopen(be_beside_program(libraries[i]).text, RTLD_NOW)))
            errx(EXIT_FAILURE, "%s", dlerror());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_agrees_and_raises_no_flag),
        cmocka_unit_test(random_matrices_get_the_same_pivots),
        cmocka_unit_test(what_may_be_singular_is_handed_back),
        cmocka_unit_test(what_is_not_finite_or_is_extreme_is_handed_back),
        cmocka_unit_test(a_pivot_that_names_no_row_is_handed_back),
        cmocka_unit_test(nothing_beyond_the_arrays_is_touched)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
