#include "routines/typical.h"

#include "base/numbers.h"
#include "routines/expand.h"
#include "routines/family.h"

#include <strings.h>

#define ARGUMENT_NAME(unused, KIND, name) #name,

static const char *const argument_names[BE_NETLIB_COUNT][BE_MOST_ARGUMENTS] = {
#define NETLIB(interface, NAME, family, names, volume, ...)                                        \
    {BE_EACH_ARGUMENT(ARGUMENT_NAME, , __VA_ARGS__)},
#include "routines/routines.def"
};

be_named_sizes be_named_sizes_of(const be_call *call)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    be_named_sizes sizes = {0};
    for (int i = 0; i < entry->count && sizes.count < BE_COUNT(sizes.values); i++) {
        if (entry->arguments[i].kind != BE_SIZE_ARGUMENT)
            continue;
        sizes.names[sizes.count] = argument_names[call->routine][i];
        sizes.values[sizes.count++] =
            *(const int64_t *)((const char *)call + entry->arguments[i].place);
    }
    return sizes;
}

static void choose_argument(be_call *call, be_argument argument)
{
    static const char letters[BE_OPTION_COUNT] = {
        [be_option_trans] = 'N', [be_option_transb] = 'N', [be_option_uplo] = 'L',
        [be_option_diag] = 'N',  [be_option_side] = 'L',   [be_option_jobz] = 'V',
        [be_option_jobu] = 'S',  [be_option_jobvt] = 'S',  [be_option_jobvl] = 'N',
        [be_option_jobvr] = 'V', [be_option_range] = 'A',  [be_option_balanc] = 'B',
        [be_option_sense] = 'N', [be_option_norm] = 'O'};
    static const int32_t first_kind = 1;
    /* Zero in either precision. */
    static const double zero = 0;
    char *field = (char *)call + argument.place;
    if (argument.kind == BE_OPTION_ARGUMENT)
        *field = letters[field - call->letters];
    else if (argument.kind == BE_GIVEN_INTEGER_ARGUMENT)
        *(const void **)field = &first_kind;
    else if (argument.kind == BE_GIVEN_REAL_ARGUMENT)
        *(const void **)field = &zero;
    else if (field == (char *)call->alpha)
        call->alpha[0] = 1;
}

void be_begin_typical_call(be_call *call, be_routine routine, be_type type)
{
    be_begin_call(call, routine, type, 1);
    for (int i = 0; i < be_routines[routine].count; i++)
        choose_argument(call, be_routines[routine].arguments[i]);
    if (routine == BE_GESDD || routine == BE_COMPLEX_GESDD)
        call->jobz = 'S';
}

bool be_begin_named_call(const char *name, be_call *call)
{
    for (be_routine routine = 0; be_routines[routine].interface <= BE_LAPACK; routine++) {
        for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
            if (*name && strcasecmp(name, be_routine_name(routine, type).text) == 0) {
                be_begin_typical_call(call, routine, type);
                return true;
            }
        }
    }
    return false;
}

bool be_leave_out_vectors(be_call *call)
{
    char *const jobs[] = {&call->jobz, &call->jobu, &call->jobvt, &call->jobvr};
    bool has_vectors = false;
    for (int i = 0; i < BE_COUNT(jobs); i++) {
        has_vectors |= *jobs[i] != 0;
        *jobs[i] = *jobs[i] ? 'N' : 0;
    }
    return has_vectors;
}

bool be_resize_call(be_call *call, const int64_t *values)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    for (const be_argument *argument = entry->arguments; argument < entry->arguments + entry->count;
         argument++) {
        char *field = (char *)call + argument->place;
        if (argument->kind == BE_SIZE_ARGUMENT)
            *(int64_t *)field = *values++;
        else if (argument->kind == BE_LENGTH_ARGUMENT)
            *(int64_t *)field = INT64_MAX;
        else if (be_operand_index(*argument) >= 0)
            *(be_block *)field = (be_block){.row_step = 1, .column_step = INT32_MAX};
    }
    if (!be_describe_call(call))
        return false;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        call->operands[i] = be_packed(NULL, call->operands[i].rows, call->operands[i].columns);
    return true;
}
