#include "backend/cpu/arguments.h"

#include "routines/family.h"

#include <complex.h>
#include <math.h>

static const struct {
    unsigned first;
    char values[6];
} options[] = {
#define OPTION(name, first, values) {first, values},
    BE_OPTIONS(OPTION)};

static int option_of(be_argument argument)
{
    return (int)(argument.place - offsetof(be_call, letters));
}

static char read_letter(bool cblas, int option, be_word word)
{
    if (!cblas && option == be_option_norm && *(const char *)word.address == '1')
        return 'O';
    if (!cblas)
        return (char)(*(const char *)word.address & ~' ');
    const unsigned number = (unsigned)word.value - options[option].first;
    return options[option].values[number < 3 ? number : 3];
}

static be_type type_of(be_argument argument, be_type type)
{
    return argument.kind == BE_REAL_ARGUMENT ? be_real_type(type) : type;
}

/* With a negative stride, BLAS takes the address of a vector's last element. */
static void *other_end(const be_block *vector, be_type type, int64_t direction)
{
    const int64_t elements =
        vector->row_step < 0 && vector->rows > 0 ? (1 - vector->rows) * vector->row_step : 0;
    return elements ? (char *)vector->elements + direction * elements * be_element_bytes(type)
                    : vector->elements;
}

static void read_word(const be_callee *callee, const be_argument *argument, be_word word,
                      be_call *call)
{
    void *field = (char *)call + argument->place;
    switch ((be_argument_kind)argument->kind) {
    case BE_OPTION_ARGUMENT:
        *(char *)field = read_letter(callee->cblas, option_of(*argument), word);
        break;
    case BE_SIZE_ARGUMENT:
    case BE_LENGTH_ARGUMENT:
        *(int64_t *)field = be_integer_in(callee->cblas, callee->is_ilp64, word);
        break;
    case BE_SCALAR_ARGUMENT:
    case BE_REAL_ARGUMENT: {
        const double complex value = be_value_at(type_of(*argument, call->type), word.address, 0);
        memcpy(field, &value, sizeof value);
        break;
    }
    case BE_LEADING_ARGUMENT:
    case BE_STRIDE_ARGUMENT: {
        be_block *operand = (be_block *)((char *)call + argument[-1].place);
        *(argument->kind == BE_LEADING_ARGUMENT ? &operand->column_step : &operand->row_step) =
            be_integer_in(callee->cblas, callee->is_ilp64, word);
        break;
    }
    case BE_MATRIX_ARGUMENT:
    case BE_VECTOR_ARGUMENT:
    case BE_ARRAY_ARGUMENT:
    case BE_REALS_ARGUMENT:
    case BE_INTEGERS_ARGUMENT:
    case BE_GIVEN_REAL_ARGUMENT:
    case BE_GIVEN_INTEGER_ARGUMENT:
    case BE_WORK_ARGUMENT:
        *(void **)field = word.address;
        break;
    case BE_LETTER_ARGUMENT:
    case BE_OTHER_ARGUMENT:
        break;
    }
}

/* LAPACK's manual gives lengths that always do. The best length, which programs ask for, can be
 * shorter. Between the two, only the library knows what it would accept. */
static bool has_queried_length(const be_callee *callee, be_call *call)
{
    const int64_t length = call->lwork;
    call->lwork = INT64_MAX;
    const bool is_otherwise_valid = length > 1 && be_describe_call(call);
    call->lwork = length;
    if (!is_otherwise_valid)
        return false;
    be_scalar answers[4] = {be_scalar_make(call->type, INFINITY, 0)};
    be_call query = *call;
    query.work = &answers[0];
    query.rwork = &answers[1];
    query.iwork = &answers[2];
    query.info.elements = &answers[3];
    be_query_workspaces(callee, &query);
    return (double)length >= creal(be_value_at(call->type, &answers[0], 0));
}

bool be_read_words(const be_callee *callee, const be_word *words, be_call *call)
{
    const be_routine_entry *entry = &be_routines[callee->routine];
    *call = (be_call){callee->routine, callee->type, .is_ilp64 = callee->is_ilp64, .batch = 1};
    for (int i = 0; i < entry->count; i++)
        read_word(callee, &entry->arguments[i], words[i], call);
    const int layout = callee->cblas ? (int)words[entry->count].value : BE_CBLAS_COLUMN_MAJOR;
    if (layout == BE_CBLAS_ROW_MAJOR)
        entry->family->from_row_major(call);
    else if (layout != BE_CBLAS_COLUMN_MAJOR)
        return false;
    if (entry->interface == BE_TIMED ||
        !(be_describe_call(call) || has_queried_length(callee, call)))
        return false;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        call->operands[i].elements = other_end(&call->operands[i], call->type, 1);
    return true;
}

void be_pass_words(const be_callee *callee, const be_word *words)
{
#define PASS(interface, NAME)                                                                      \
    case BE_##NAME:                                                                                \
        be_pass_##interface##_##NAME(callee->function, callee->type, (const void *)words);         \
        return;
    if (callee->cblas)
        switch ((int)callee->routine) {
#define BLAS(NAME, ...) PASS(cblas, NAME)
#include "routines/routines.def"
        }
    switch ((int)callee->routine) {
#define NETLIB(interface, NAME, ...) PASS(fortran, NAME)
#include "routines/routines.def"
    }
}

static be_word integer_word(const be_callee *callee, const int64_t *integer)
{
    return callee->cblas ? (be_word){.value = *integer} : (be_word){(void *)integer};
}

static be_word word_for(const be_callee *callee, const be_argument *argument, const be_call *call,
                        be_arguments *room)
{
    const void *field = (const char *)call + argument->place;
    switch ((be_argument_kind)argument->kind) {
    case BE_OPTION_ARGUMENT: {
        const char *values = options[option_of(*argument)].values;
        return callee->cblas ? (be_word){.value = options[option_of(*argument)].first +
                                                  (strchr(values, *(const char *)field) - values)}
                             : (be_word){(void *)field};
    }
    case BE_SIZE_ARGUMENT:
    case BE_LENGTH_ARGUMENT:
        return integer_word(callee, field);
    case BE_SCALAR_ARGUMENT:
    case BE_REAL_ARGUMENT:
        return (be_word){field == call->alpha ? &room->alpha : &room->beta};
    case BE_LEADING_ARGUMENT:
    case BE_STRIDE_ARGUMENT: {
        const be_block *operand = (const be_block *)((const char *)call + argument[-1].place);
        return integer_word(callee, argument->kind == BE_LEADING_ARGUMENT ? &operand->column_step
                                                                          : &operand->row_step);
    }
    case BE_VECTOR_ARGUMENT:
        return (be_word){other_end(field, call->type, -1)};
    case BE_MATRIX_ARGUMENT:
    case BE_ARRAY_ARGUMENT:
    case BE_REALS_ARGUMENT:
    case BE_INTEGERS_ARGUMENT:
    case BE_GIVEN_REAL_ARGUMENT:
    case BE_GIVEN_INTEGER_ARGUMENT:
    case BE_WORK_ARGUMENT:
        return (be_word){*(void *const *)field};
    case BE_LETTER_ARGUMENT:
    case BE_OTHER_ARGUMENT:
        break;
    }
    return (be_word){NULL};
}

void be_write_words(const be_callee *callee, const be_call *call, be_arguments *arguments)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    arguments->alpha = be_scalar_make(call->type, call->alpha[0], call->alpha[1]);
    arguments->beta = be_scalar_make(call->type, call->beta[0], call->beta[1]);
    for (int i = 0; i < entry->count; i++)
        arguments->words[i] = word_for(callee, &entry->arguments[i], call, arguments);
    arguments->words[entry->count].value = BE_CBLAS_COLUMN_MAJOR;
}

void be_pass_call(const be_callee *callee, const be_call *call)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    be_arguments arguments;
    be_write_words(callee, call, &arguments);
    be_pass_words(callee, arguments.words);
    if (call->batch <= 1)
        return;
    int64_t steps[BE_MOST_ARGUMENTS] = {0};
    for (int i = 0; i < entry->count; i++) {
        const int index = be_operand_index(entry->arguments[i]);
        steps[i] = index < 0 ? 0
                             : call->operands[index].member_step *
                                   be_kind_bytes(be_operand_kind(call, index), call->type);
    }
    for (int64_t member = 1; member < call->batch; member++) {
        for (int i = 0; i < entry->count; i++)
            arguments.words[i].value += steps[i];
        be_pass_words(callee, arguments.words);
    }
}

void be_query_workspaces(const be_callee *callee, const be_call *call)
{
    if (!be_has_argument(call->routine, BE_LENGTH_ARGUMENT))
        return;
    be_call query = *call;
    query.batch = 1;
    query.lwork = query.lrwork = query.liwork = -1;
    be_pass_call(callee, &query);
}

/* A float rounds a long length down. */
static int64_t length_in(be_type type, const be_scalar *answer)
{
    return (int64_t)(creal(be_value_at(type, answer, 0)) * (1 + 0x1p-22));
}

static int64_t bytes_before_iwork(const be_call *call)
{
    return be_round_up(call->lwork * be_element_bytes(call->type) +
                           call->lrwork * be_element_bytes(be_real_type(call->type)),
                       sizeof(int64_t));
}

int64_t be_find_workspaces(const be_callee *callee, be_call *call)
{
    be_scalar answers[2] = {{.doubles = {0, 0}}, {.doubles = {0, 0}}};
    int64_t liwork = 0;
    call->work = &answers[0];
    call->rwork = &answers[1];
    call->iwork = &liwork;
    be_query_workspaces(callee, call);
    call->work = call->rwork = call->iwork = NULL;
    call->lwork =
        be_min(callee->is_ilp64 ? INT64_MAX : INT32_MAX, length_in(call->type, &answers[0]));
    call->lrwork = be_max(call->lrwork, length_in(be_real_type(call->type), &answers[1]));
    call->liwork = be_max(call->liwork, liwork);
    return bytes_before_iwork(call) + (call->liwork + 1) * (int64_t)sizeof(int64_t);
}

void be_place_workspaces(be_call *call, void *memory)
{
    call->work = memory;
    call->rwork = (char *)memory + call->lwork * be_element_bytes(call->type);
    call->iwork = (char *)memory + bytes_before_iwork(call);
}
