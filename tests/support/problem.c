#include "support/problem.h"

#include "base/numbers.h"

#include <err.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MARGIN_BYTES = 128, GRID = 64 };
static const char op_letters[] = "NTC";

typedef struct {
    int64_t rows, columns, leading;
    char *data;
    char *first, *end; /* the data with its margins */
    char *mapping;     /* NULL if `first` comes from malloc */
    size_t mapped_bytes;
} matrix;

typedef struct {
    be_problem public;
    be_scalar alpha, beta;
    matrix a, b, c;
    char *old_c; /* a copy from c.first to c.end */
    uint64_t input_digest, seed;
} whole_problem;

typedef struct {
    long double real, imaginary;
} number;

static void *need(void *memory)
{
    if (!memory || memory == MAP_FAILED)
        errx(EXIT_FAILURE, "out of memory for a test problem");
    return memory;
}

static int64_t draw(uint64_t *state, int64_t limit)
{
    return (int64_t)(be_random(state) * (double)limit);
}

static be_op draw_op(const char *ops, int index, uint64_t *state)
{
    return (be_op)(ops ? strchr(op_letters, ops[index]) - op_letters : draw(state, 3));
}

/* `zeros` sets how often the factor is 0, against 7 for all else. */
static be_scalar draw_factor(be_type type, const double *given, int zeros, uint64_t *state)
{
    if (given)
        return be_scalar_make(type, given[0], given[1]);
    const double x = 0.25 + be_random(state);
    const double y = -0.25 - be_random(state);
    const double choices[][2] = {{1, 0}, {1, 0}, {-1, 0}, {x, 0}, {y, x}, {1, y}, {0, x}};
    const int64_t choice = draw(state, BE_COUNT(choices) + zeros);
    if (choice >= BE_COUNT(choices))
        return be_scalar_make(type, 0, 0);
    if (!be_is_complex(type) && choices[choice][0] == 0)
        return be_scalar_make(type, x, 0);
    return be_scalar_make(type, choices[choice][0], choices[choice][1]);
}

static void place(matrix *x, int64_t bytes, be_fence fence)
{
    const int64_t before = fence == BE_FENCE_BEFORE ? 0 : MARGIN_BYTES;
    const int64_t total = before + bytes + (fence == BE_FENCE_AFTER ? 0 : MARGIN_BYTES);
    if (fence == BE_FENCE_NONE) {
        x->first = need(malloc((size_t)total));
    } else {
        const int64_t page = sysconf(_SC_PAGESIZE);
        const int64_t usable = be_round_up(total, page);
        x->mapped_bytes = (size_t)(usable + 2 * page);
        x->mapping =
            need(mmap(NULL, x->mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        if (mprotect(x->mapping + page, (size_t)usable, PROT_READ | PROT_WRITE) != 0)
            err(EXIT_FAILURE, "mprotect");
        x->first = x->mapping + page + (fence == BE_FENCE_AFTER ? usable - total : 0);
    }
    x->data = x->first + before;
    x->end = x->first + total;
}

static void fill_guards(be_type type, char *first, const char *end)
{
    const uint64_t double_guard = UINT64_C(0x7ff4badbadbadbad);
    const uint32_t float_guard = UINT32_C(0x7fa0bad1);
    for (; be_is_double(type) && first < end; first += sizeof double_guard)
        memcpy(first, &double_guard, sizeof double_guard);
    for (; first < end; first += sizeof float_guard)
        memcpy(first, &float_guard, sizeof float_guard);
}

static matrix make_matrix(const be_problem_spec *spec, int64_t rows, int64_t columns, bool unread,
                          uint64_t *state)
{
    const int64_t size = be_element_bytes(spec->type);
    const int64_t padding = spec->unpadded ? 0 : be_max(0, draw(state, 8) - 2);
    matrix x = {.rows = rows, .columns = rows ? columns : 0, .leading = be_max(1, rows) + padding};
    place(&x, x.columns ? ((columns - 1) * x.leading + rows) * size : 0, spec->fence);
    char *filled = x.first;
    for (int64_t j = 0; j < x.columns; j++) {
        char *column = x.data + j * x.leading * size;
        fill_guards(spec->type, filled, column);
        if (unread)
            memset(column, 0xff, (size_t)(rows * size));
        else
            be_fill_random(spec->type, column, rows, (uint64_t)draw(state, INT64_C(1) << 53));
        filled = column + rows * size;
    }
    fill_guards(spec->type, filled, x.end);
    return x;
}

static uint64_t digest(const matrix *x, uint64_t sum)
{
    for (const char *next = x->first; next < x->end; next += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, next, sizeof word);
        sum = (sum ^ word) * UINT64_C(0x100000001b3);
    }
    return sum;
}

BE_ALWAYS_INLINE number element(be_type type, const void *elements, int64_t index)
{
    const float *floats = elements;
    const double *doubles = elements;
    switch (type) {
    case BE_FLOAT:
        return (number){floats[index], 0};
    case BE_DOUBLE:
        return (number){doubles[index], 0};
    case BE_COMPLEX_FLOAT:
        return (number){floats[2 * index], floats[2 * index + 1]};
    default:
        return (number){doubles[2 * index], doubles[2 * index + 1]};
    }
}

static void name_problem(whole_problem *whole)
{
    const be_gemm_args *call = &whole->public.call;
    const number alpha = element(call->type, call->alpha, 0);
    const number beta = element(call->type, call->beta, 0);
    snprintf(whole->public.name, sizeof whole->public.name,
             "%s %c%c m=%" PRId64 " n=%" PRId64 " k=%" PRId64
             " alpha=%.3g%+.3gi beta=%.3g%+.3gi seed=%" PRIu64,
             be_routine_name(BE_GEMM, call->type).text, op_letters[call->op_a],
             op_letters[call->op_b], call->m, call->n, call->k, (double)alpha.real,
             (double)alpha.imaginary, (double)beta.real, (double)beta.imaginary, whole->seed);
}

be_problem *be_problem_make(be_problem_spec spec)
{
    whole_problem *whole = need(calloc(1, sizeof *whole));
    be_gemm_args *call = &whole->public.call;
    uint64_t state = (spec.seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    state ^= state >> 29;
    *call = be_gemm_plain(spec.type, spec.m, spec.n, spec.k);
    call->op_a = draw_op(spec.ops, 0, &state);
    call->op_b = draw_op(spec.ops, 1, &state);
    whole->alpha = draw_factor(spec.type, spec.alpha, 1, &state);
    whole->beta = draw_factor(spec.type, spec.beta, 3, &state);
    call->alpha = &whole->alpha;
    call->beta = &whole->beta;

    const bool unread = be_scalar_is(spec.type, call->alpha, 0);
    whole->a =
        make_matrix(&spec, be_stored_rows_a(call), be_stored_columns_a(call), unread, &state);
    whole->b =
        make_matrix(&spec, be_stored_rows_b(call), be_stored_columns_b(call), unread, &state);
    whole->c = make_matrix(&spec, spec.m, spec.n, be_scalar_is(spec.type, call->beta, 0), &state);
    call->a = whole->a.data;
    call->b = whole->b.data;
    call->c = whole->c.data;
    call->lda = whole->a.leading;
    call->ldb = whole->b.leading;
    call->ldc = whole->c.leading;

    const size_t c_bytes = (size_t)(whole->c.end - whole->c.first);
    whole->old_c = memcpy(need(malloc(c_bytes)), whole->c.first, c_bytes);
    whole->input_digest = digest(&whole->a, digest(&whole->b, 0));
    whole->seed = spec.seed;
    name_problem(whole);
    return &whole->public;
}

void be_problem_free(be_problem *problem)
{
    whole_problem *whole = (whole_problem *)problem;
    const matrix *const all[] = {&whole->a, &whole->b, &whole->c};
    for (int i = 0; i < BE_COUNT(all); i++) {
        if (all[i]->mapping)
            munmap(all[i]->mapping, all[i]->mapped_bytes);
        else
            free(all[i]->first);
    }
    free(whole->old_c);
    free(whole);
}

void be_problem_reset(be_problem *problem)
{
    const whole_problem *whole = (whole_problem *)problem;
    memcpy(whole->c.first, whole->old_c, (size_t)(whole->c.end - whole->c.first));
}

static bool guards_are_intact(const whole_problem *whole)
{
    const matrix *c = &whole->c;
    const int64_t size = be_element_bytes(whole->public.call.type);
    const char *guard = c->first;
    for (int64_t j = 0; j <= c->columns; j++) {
        const char *end = j < c->columns ? c->data + j * c->leading * size : c->end;
        if (memcmp(guard, whole->old_c + (guard - c->first), (size_t)(end - guard)) != 0)
            return false;
        if (j < c->columns)
            guard = end + c->rows * size;
    }
    return true;
}

BE_ALWAYS_INLINE number multiply_add(number x, number y, number sum)
{
    return (number){sum.real + x.real * y.real - x.imaginary * y.imaginary,
                    sum.imaginary + x.real * y.imaginary + x.imaginary * y.real};
}

BE_ALWAYS_INLINE long double magnitude(number x)
{
    return fabsl(x.real) + fabsl(x.imaginary);
}

/* Row i of op(A) times column j of op(B), and in `scale` the same over magnitudes. */
static number dot(const be_gemm_args *call, int64_t i, int64_t j, long double *scale)
{
    const be_gemm_args part =
        be_gemm_part(call, (be_range){i, 1}, (be_range){j, 1}, (be_range){0, call->k});
    const int64_t a_step = call->op_a == BE_OP_NONE ? call->lda : 1;
    const int64_t b_step = call->op_b == BE_OP_NONE ? 1 : call->ldb;
    number sum = {0, 0};
    long double magnitudes = 0;
    for (int64_t l = 0; l < call->k; l++) {
        number x = element(call->type, part.a, l * a_step);
        number y = element(call->type, part.b, l * b_step);
        x.imaginary = call->op_a == BE_OP_ADJOINT ? -x.imaginary : x.imaginary;
        y.imaginary = call->op_b == BE_OP_ADJOINT ? -y.imaginary : y.imaginary;
        sum = multiply_add(x, y, sum);
        magnitudes += magnitude(x) * magnitude(y);
    }
    *scale = magnitudes;
    return sum;
}

static bool check_entry(const whole_problem *whole, int64_t i, int64_t j, be_error *error)
{
    const be_gemm_args *call = &whole->public.call;
    const be_type type = call->type;
    const number alpha = element(type, call->alpha, 0);
    const number beta = element(type, call->beta, 0);
    number exact = {0, 0};
    long double scale = 0;
    if (be_gemm_multiplies(call)) {
        exact = multiply_add(alpha, dot(call, i, j, &scale), exact);
        scale *= magnitude(alpha);
    }
    if (magnitude(beta) != 0) {
        const char *old_data = whole->old_c + (whole->c.data - whole->c.first);
        const number old = element(type, old_data, i + j * call->ldc);
        exact = multiply_add(beta, old, exact);
        scale += magnitude(beta) * magnitude(old);
    }
    /* A term meets at most k + 3 roundings of relative size epsilon / 2, and twice as many in a
     * complex product. One more pays for the second-order terms and for the reference's own. */
    const long double epsilon = be_is_double(type) ? DBL_EPSILON : FLT_EPSILON;
    const long double bound = (call->k + 4) * (be_is_complex(type) ? epsilon : epsilon / 2) * scale;
    const number got = element(type, call->c, i + j * call->ldc);
    if (fabsl(got.real - exact.real) <= bound && fabsl(got.imaginary - exact.imaginary) <= bound)
        return true;
    be_describe(error, "C(%" PRId64 ", %" PRId64 ") is %.17Lg%+.17Lgi, not %.17Lg%+.17Lgi +- %.2Lg",
                i, j, got.real, got.imaginary, exact.real, exact.imaginary, bound);
    return false;
}

static bool check_entries(const whole_problem *whole, be_error *error)
{
    const be_gemm_args *call = &whole->public.call;
    const int64_t m = call->m;
    const int64_t n = call->n;
    const bool all = m * n * call->k <= INT64_C(1) << 22 || m * n <= (int64_t)GRID * GRID;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < m; i++) {
            const bool on_edge = i == 0 || j == 0 || i == m - 1 || j == n - 1;
            const bool finite =
                isfinite(magnitude(element(call->type, call->c, i + j * call->ldc)));
            if ((all || on_edge || !finite) && !check_entry(whole, i, j, error))
                return false;
        }
    }
    uint64_t state = whole->seed;
    for (int64_t cell = 0; !all && cell < (int64_t)GRID * GRID; cell++) {
        const int64_t i = (cell % GRID * m + draw(&state, m)) / GRID;
        const int64_t j = (cell / GRID * n + draw(&state, n)) / GRID;
        if (!check_entry(whole, i, j, error))
            return false;
    }
    return true;
}

bool be_problem_check(const be_problem *problem, be_error *error)
{
    const whole_problem *whole = (const whole_problem *)problem;
    be_error cause;
    if (digest(&whole->a, digest(&whole->b, 0)) != whole->input_digest)
        be_describe(&cause, "A or B was changed");
    else if (!guards_are_intact(whole))
        be_describe(&cause, "a guard around C was overwritten");
    else if (check_entries(whole, &cause))
        return true;
    be_describe(error, "%s: %s", problem->name, cause.message);
    return false;
}
