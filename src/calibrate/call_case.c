#include "calibrate/call_case.h"

#include "base/numbers.h"
#include "routines/typical.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

bool be_case_routine(int number, be_case_spec *spec)
{
    for (be_routine routine = BE_GEMM + 1; routine < BE_ROUTINE_COUNT; routine++)
        for (be_type type = 0; be_routines[routine].interface <= BE_LAPACK && type < BE_TYPE_COUNT;
             type++)
            if (be_routines[routine].symbols[type] && number-- == 0) {
                spec->routine = routine;
                spec->type = type;
                return true;
            }
    return false;
}

/* 0 as long as the state is. */
static int draw(uint64_t *state, int count)
{
    *state *= UINT64_C(0xd1342543de82ef95);
    *state ^= *state >> 29;
    return (int)((*state >> 33) % (uint64_t)count);
}

/* Those that the GPU serves. */
static const char *letters_for(const be_call *call, int option)
{
    static const char *const letters[BE_OPTION_COUNT] = {
        [be_option_trans] = "NTC", [be_option_transb] = "NTC", [be_option_uplo] = "LU",
        [be_option_diag] = "NU",   [be_option_side] = "LR",    [be_option_jobz] = "VVN",
        [be_option_jobu] = "SANO", [be_option_jobvt] = "SANO", [be_option_jobvl] = "N",
        [be_option_jobvr] = "VVN", [be_option_range] = "AVI",  [be_option_balanc] = "B",
        [be_option_sense] = "N",   [be_option_norm] = "OI"};
    const be_routine routine = call->routine;
    if (option == be_option_jobz && be_case_is_svd(call))
        return "SANO";
    if (option == be_option_jobvt && call->jobu == 'O')
        return "SAN";
    if (option != be_option_trans)
        return letters[option];
    if (routine == BE_HERK || routine == BE_HER2K || routine == BE_ORMQR || routine == BE_GELS)
        return be_is_complex(call->type) ? "NC" : "NT";
    return routine == BE_SYRK || routine == BE_SYR2K ? "NT" : letters[option];
}

/* Enough for every workspace to have its best length. What is not touched takes no memory. */
static int64_t ample_length(const be_call *call)
{
    const int64_t shorter = call->m ? be_min(call->m, call->n) : call->n;
    const int64_t squares = call->jobz || call->jobu ? 5 * shorter + 2 * call->m : 0;
    return 8192 + 256 * (call->m + call->n + call->k) + shorter * (squares + 2 * call->k);
}

/* They must last as long as the problem does. */
static const void *given_number(const be_call *call, const void *field, uint64_t *state)
{
    static const int64_t integers[] = {0, 1, 2, 3, 4, 5};
    static const double doubles[] = {-0.4, 0.6, 2, 1e-3, 0};
    static const float floats[] = {-0.4F, 0.6F, 2, 1e-3F, 0};
    if (field == &call->given.itype)
        return &integers[1 + draw(state, 3)];
    if (field == &call->given.il || field == &call->given.iu)
        return &integers[field == &call->given.il ? 1 + (call->n > 1) : be_min(call->n, 5)];
    const int index = field == &call->given.vl   ? 0
                      : field == &call->given.vu ? 1
                      : call->range              ? 4
                      : call->m                  ? 3
                                                 : 2;
    return be_is_double(call->type) ? (const void *)&doubles[index] : &floats[index];
}

static void draw_argument(be_call *call, be_argument argument, be_case_spec spec, uint64_t *state)
{
    void *field = (char *)call + argument.place;
    if (argument.kind == BE_OPTION_ARGUMENT && spec.seed != 0) {
        const char *values = letters_for(call, (int)((char *)field - call->letters));
        *(char *)field = values[draw(state, (int)strlen(values))];
    } else if (argument.kind == BE_GIVEN_REAL_ARGUMENT ||
               argument.kind == BE_GIVEN_INTEGER_ARGUMENT) {
        *(const void **)field = given_number(call, field, state);
    } else if (argument.kind == BE_SIZE_ARGUMENT) {
        *(int64_t *)field = field == &call->m ? spec.m : field == &call->n ? spec.n : spec.k;
    } else if (argument.kind == BE_SCALAR_ARGUMENT || argument.kind == BE_REAL_ARGUMENT) {
        const int choice = draw(state, field == call->alpha ? 2 : 3);
        double *parts = field;
        parts[0] = field == call->alpha ? 1 - 1.75 * choice : 0.5 * choice;
        parts[1] = argument.kind == BE_SCALAR_ARGUMENT && be_is_complex(call->type)
                       ? 0.5 * (choice == 1)
                       : 0;
    } else if (argument.kind == BE_LENGTH_ARGUMENT) {
        *(int64_t *)field = ample_length(call);
    } else if (argument.kind == BE_VECTOR_ARGUMENT) {
        ((be_block *)field)->row_step = (const int[]){1, 2, -1, -3}[draw(state, 4)];
    }
}

be_call be_case_describe(be_case_spec spec)
{
    uint64_t state = spec.seed;
    const be_routine_entry *entry = &be_routines[spec.routine];
    be_call call;
    be_begin_typical_call(&call, spec.routine, spec.type);
    call.is_ilp64 = spec.is_ilp64;
    if (spec.routine == BE_ORGQR) {
        spec.n = be_min(spec.m, spec.n);
        spec.k = be_min(spec.n, spec.k);
    }
    if (spec.routine == BE_ORMQR)
        spec.k = be_min(be_min(spec.m, spec.n), spec.k);
    for (int i = 0; i < entry->count; i++)
        draw_argument(&call, entry->arguments[i], spec, &state);
    /* The first gives the shapes, on which the leading dimensions depend. */
    be_describe_call(&call);
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (be_operand_kind(&call, i) == 't')
            call.operands[i].column_step = be_max(1, call.operands[i].rows) + draw(&state, 4);
    be_describe_call(&call);
    return call;
}

static void set(const be_call *call, int matrix, int64_t row, int64_t column, double value)
{
    const be_scalar scalar = be_scalar_make(call->type, value, isnan(value) ? NAN : 0);
    memcpy(be_case_element(call, matrix, row, column), &scalar,
           (size_t)be_element_bytes(call->type));
}

static void scale(be_type type, void *elements, int64_t count, double factor)
{
    for (int64_t i = 0; i < count * (1 + be_is_complex(type)); i++)
        if (be_is_double(type))
            ((double *)elements)[i] *= factor;
        else
            ((float *)elements)[i] *= (float)factor;
}

/* Spectra are those of random matrices, since the time depends on them. So are the commonest
 * systems of least squares, which benchmarks take. */
static bool needs_ruling(const be_call *call, int matrix, uint64_t seed)
{
    if (call->given.itype || call->routine == BE_ORMQR)
        return matrix == (call->given.itype != NULL);
    if (call->routine == BE_GELS || be_case_has_rank(call))
        return matrix == 0 && seed != 0;
    return matrix == 0 && !be_is_used(call, 2) && !call->jobz && !call->jobu && !call->jobvr;
}

/* One element rules each column of a matrix that is factored or solved with. For LU it lies off the
 * diagonal, so every step swaps rows, and no rounding can change which. */
static void fill(const be_call *call, int matrix, uint64_t seed)
{
    const be_block block = be_case_storage(call, matrix);
    const be_matrix_part read = call->read[matrix];
    const int64_t count = block.column_step * block.columns;
    const bool is_ruled = needs_ruling(call, matrix, seed);
    const int64_t shift =
        call->routine == BE_GETRF || call->routine == BE_GESV ? block.rows / 3 : 0;
    be_fill_random(call->type, block.elements, count, seed);
    if (is_ruled)
        scale(call->type, block.elements, count, 1 / (double)block.rows);
    for (int64_t j = 0; j < block.columns; j++) {
        if (j < block.rows && (is_ruled || read != BE_WHOLE))
            set(call, matrix, (j + shift) % block.rows, j,
                matrix == 0 && call->diag == 'U' ? NAN : 1 + (double)j / (double)block.columns);
        for (int64_t i = read == BE_WHOLE ? block.rows : 0; i < block.column_step; i++)
            if (i >= block.rows || !be_is_in_part(read, i, j))
                set(call, matrix, i, j, NAN);
    }
}

static be_scalar unitary_tau(const be_call *call, int64_t column)
{
    double squares = 1;
    for (int64_t i = column + 1; i < call->a.rows; i++)
        squares += pow(cabs(be_value_at(call->type, be_case_element(call, 0, i, column), 0)), 2);
    const double complex tau = be_is_complex(call->type) ? (1.8 + 0.6 * I) / squares : 2 / squares;
    return be_scalar_make(call->type, creal(tau), cimag(tau));
}

/* Pivots, or tau. */
static void fill_array(const be_call *call, int index)
{
    const be_block array = call->operands[index];
    const bool is_tau = be_operand_kind(call, index) == 'v';
    const int64_t size = is_tau ? be_element_bytes(call->type) : call->is_ilp64 ? 8 : 4;
    for (int64_t i = 0; i < array.rows; i++) {
        const be_scalar tau = call->routine == BE_ORMQR ? unitary_tau(call, i)
                                                        : be_scalar_make(call->type, 1.25, 0.25);
        const int64_t pivot = i + 1 + 7 * i % (array.rows - i);
        memcpy((char *)array.elements + i * size, is_tau ? (const void *)&tau : &pivot,
               (size_t)size);
    }
}

/* Returns the bytes, the workspaces' included. */
static int64_t lay_out(be_case *problem)
{
    be_call *call = &problem->call;
    const int64_t size = be_element_bytes(call->type);
    int64_t bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        be_block *operand = &call->operands[i];
        const int64_t stride = operand->row_step;
        if (problem->memory && be_is_used(call, i))
            operand->elements =
                problem->memory + bytes + (stride < 0 ? (1 - operand->rows) * stride * size : 0);
        const int64_t count =
            stride == 1 ? operand->column_step * operand->columns : operand->rows * llabs(stride);
        bytes += be_round_up(count * (be_operand_kind(call, i) == 'i' ? 8 : size), 16);
    }
    problem->bytes = bytes;
    void **const workspaces[] = {&call->work, &call->rwork, &call->iwork};
    const int64_t length =
        be_has_argument(call->routine, BE_WORK_ARGUMENT) ? ample_length(call) : 0;
    for (int i = 0; i < BE_COUNT(workspaces); i++) {
        *workspaces[i] = problem->memory && length > 0 ? problem->memory + bytes : NULL;
        bytes += be_round_up(length * be_max(size, 8), 16);
    }
    /* LAPACK sets it for n = 1 whatever the range. */
    if (call->range && !call->isuppz.elements)
        call->isuppz.elements = call->iwork;
    return bytes;
}

be_case be_case_make(be_case_spec spec)
{
    be_case problem = {be_case_describe(spec), .bytes = 0};
    const be_call *call = &problem.call;
    const int64_t bytes = lay_out(&problem);
    /* A small call's time changes by a third with its alignment, so two processes need the same. */
    const size_t line = 64;
    problem.allocation = calloc(1, (size_t)(bytes + problem.bytes) + line);
    if (!problem.allocation)
        return problem;
    problem.memory = problem.allocation + -(uintptr_t)problem.allocation % line;
    problem.original = problem.memory + lay_out(&problem);
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (be_operand_kind(call, i) == 't' && be_is_used(call, i))
            fill(call, i, spec.seed + (uint64_t)i);
        else if (call->read[i])
            fill_array(call, i);
    if (call->info.elements)
        memset(call->info.elements, 0x55, 8);
    memcpy(problem.original, problem.memory, (size_t)problem.bytes);
    return problem;
}

void be_case_reset(const be_case *problem)
{
    memcpy(problem->memory, problem->original, (size_t)problem->bytes);
}

void be_case_free(const be_case *problem)
{
    free(problem->allocation);
}
