#include "routines/call.h"

#include "base/numbers.h"
#include "routines/family.h"

static const void *field_of(const be_call *call, be_argument argument)
{
    return (const char *)call + argument.place;
}

void be_use(be_call *call, be_block *operand, int64_t rows, int64_t columns, be_matrix_part read,
            be_matrix_part written)
{
    operand->rows = rows;
    operand->columns = columns;
    call->read[operand - call->operands] = (uint8_t)read;
    call->written[operand - call->operands] = (uint8_t)written;
}

static bool is_in_range(const be_call *call, be_argument argument)
{
#define VALUES(name, first, values) values,
    static const char *const values[] = {BE_OPTIONS(VALUES)};
    const void *field = field_of(call, argument);
    if (argument.kind == BE_OPTION_ARGUMENT)
        return *(const char *)field &&
               strchr(values[argument.place - offsetof(be_call, letters)], *(const char *)field);
    return (argument.kind != BE_SIZE_ARGUMENT && argument.kind != BE_LENGTH_ARGUMENT) ||
           *(const int64_t *)field >= 0;
}

/* Fills in the steps that no argument gives. */
static bool has_valid_steps(be_call *call, be_argument argument)
{
    if (be_operand_index(argument) < 0)
        return true;
    be_block *operand = &call->operands[be_operand_index(argument)];
    if (argument.kind != BE_VECTOR_ARGUMENT)
        operand->row_step = 1;
    if (argument.kind == BE_MATRIX_ARGUMENT)
        return operand->column_step >= be_max(1, operand->rows);
    operand->column_step = be_max(1, operand->rows);
    return operand->row_step != 0;
}

bool be_describe_call(be_call *call)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    call->batch = be_max(1, call->batch);
    bool is_valid = true;
    for (int i = 0; is_valid && i < entry->count; i++)
        is_valid = is_in_range(call, entry->arguments[i]);
    is_valid = is_valid && entry->family->describe(call);
    if (entry->interface == BE_LAPACK)
        be_use(call, &call->info, 1, 1, BE_NO_PART, BE_WHOLE);
    for (int i = 0; is_valid && i < entry->count; i++)
        is_valid = has_valid_steps(call, entry->arguments[i]);
    return is_valid;
}

be_call be_netlib_call_of(const be_call *batched, int32_t *info)
{
    const bool is_lu = batched->routine == BE_GETRF_BATCHED;
    const bool is_q = batched->routine == BE_ORGQR_BATCHED;
    const be_block *operands = batched->operands;
    return (be_call){is_lu  ? BE_GETRF
                     : is_q ? BE_ORGQR
                            : BE_GEQRF,
                     batched->type,
                     .m = operands[0].rows,
                     .n = operands[0].columns,
                     .k = is_q ? operands[1].rows : 0,
                     .batch = batched->batch,
                     .a = be_as_stored(operands[0]),
                     .tau = operands[1],
                     .info = is_lu ? operands[2] : (be_block){info, 1, 1, 1, 1, 0}};
}

bool be_call_computes(const be_call *call)
{
    const be_routine_entry *entry = &be_routines[call->routine];
    for (const be_argument *argument = entry->arguments; argument < entry->arguments + entry->count;
         argument++)
        if (argument->kind == BE_SIZE_ARGUMENT ? *(const int64_t *)field_of(call, *argument) == 0
                                               : argument->place == offsetof(be_call, alpha) &&
                                                     call->alpha[0] == 0 && call->alpha[1] == 0)
            return false;
    return true;
}

be_cost be_add_costs(be_cost one, be_cost other)
{
    const double flops = one.flops + other.flops;
    const double on_cpu[] = {one.flops / one.cpu_efficiency, other.flops / other.cpu_efficiency};
    return (be_cost){flops,
                     flops / (on_cpu[0] + on_cpu[1]),
                     flops / (one.flops / one.gpu_efficiency + other.flops / other.gpu_efficiency),
                     (one.serial_share * on_cpu[0] + other.serial_share * on_cpu[1]) /
                         (on_cpu[0] + on_cpu[1]),
                     one.barriers + other.barriers,
                     one.passes + other.passes,
                     one.launches + other.launches,
                     one.gpu_bytes + other.gpu_bytes,
                     one.cpu_seconds + other.cpu_seconds,
                     one.gpu_seconds + other.gpu_seconds};
}

double be_scalar_slowness(be_type type)
{
    return (be_is_double(type) ? 1.4 : 1) * (be_is_complex(type) ? 3 : 1);
}

double be_call_flops(const be_call *call)
{
    return (be_is_complex(call->type) ? 4 : 1) * (double)call->batch *
           be_family_of(call)->cost(call).flops;
}

char be_operand_kind(const be_call *call, int index)
{
    static const char kinds[BE_OTHER_ARGUMENT + 1] = {[BE_MATRIX_ARGUMENT] = 't',
                                                      [BE_VECTOR_ARGUMENT] = 't',
                                                      [BE_ARRAY_ARGUMENT] = 'v',
                                                      [BE_REALS_ARGUMENT] = 'r',
                                                      [BE_INTEGERS_ARGUMENT] = 'i'};
    const be_routine_entry *entry = &be_routines[call->routine];
    if (entry->kinds)
        return entry->kinds[index];
    for (int i = 0; i < entry->count; i++)
        if (be_operand_index(entry->arguments[i]) == index)
            return kinds[entry->arguments[i].kind];
    return 0;
}

double be_operand_bytes(const be_call *call, int index, be_matrix_part part)
{
    if (part == BE_NO_PART)
        return 0;
    const be_block *operand = &call->operands[index];
    const int64_t columns = operand->column_step ? operand->columns : 1;
    return (part == BE_WHOLE ? 1 : 0.55) * (double)(operand->row_step ? operand->rows : 1) *
           (double)columns * (double)(operand->member_step ? call->batch : 1) *
           (double)be_kind_bytes(be_operand_kind(call, index), call->type);
}

double be_call_bytes(const be_call *call)
{
    double bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        bytes += be_operand_bytes(call, i, be_is_used(call, i) ? BE_WHOLE : BE_NO_PART);
    return bytes;
}

double be_call_traffic(const be_call *call)
{
    double bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        bytes +=
            be_operand_bytes(call, i, call->read[i]) + be_operand_bytes(call, i, call->written[i]);
    return bytes;
}
