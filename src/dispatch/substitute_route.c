/* The substitute route: another driver of the program's LAPACK works on a copy of the input, and
 * its result is checked. All of it runs in our own floating-point state. */
#include "dispatch/decision.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/memory.h"
#include "dispatch/forward.h"
#include "routines/screen.h"

#include <math.h>
#include <stdlib.h>

bool be_rule_out_substitute(be_decision *decision, be_route route)
{
    const be_request *request = &decision->request;
    double *seconds = &decision->prediction.seconds[BE_ROUTE_SUBSTITUTE];
    if (route != BE_ROUTE_SUBSTITUTE || isinf(*seconds))
        return false;
    const bool exists = request->origin && request->origin->substitute;
    if (exists && !decision->is_screened) {
        double *sizes = malloc((size_t)request->call->a.rows * sizeof *sizes);
        decision->needs_own_driver = !sizes || !be_is_dense_and_even(request->call, sizes);
        decision->is_screened = true;
        free(sizes);
    }
    if (exists && !decision->needs_own_driver)
        return false;
    *seconds = INFINITY;
    return true;
}

/* The corner that two column-major blocks have in common. */
static void copy_part(be_block target, be_block source, int64_t element_bytes, be_matrix_part part)
{
    const int64_t rows = be_min(target.rows, source.rows);
    const int64_t columns = part == BE_NO_PART ? 0 : be_min(target.columns, source.columns);
    for (int64_t j = 0; j < columns; j++) {
        const int64_t first = part == BE_LOWER_PART ? j : 0;
        const int64_t count = (part == BE_UPPER_PART ? j + 1 : rows) - first;
        memcpy(be_part(target, element_bytes, first, j, count, 1).elements,
               be_part(source, element_bytes, first, j, count, 1).elements,
               (size_t)(count * element_bytes));
    }
}

static int64_t element_bytes_of(const be_call *call, int operand)
{
    return be_kind_bytes(be_operand_kind(call, operand), call->type);
}

static be_status run_probe(void *unused, const be_call *call)
{
    (void)unused;
    return be_cpu_run(call, NULL);
}

static be_status copy_probe(void *unused, bool is_upload, void *host, be_block block,
                            int64_t element_bytes)
{
    (void)unused;
    const be_block packed = be_packed(host, block.rows, block.columns);
    copy_part(is_upload ? block : packed, is_upload ? packed : block, element_bytes, BE_WHOLE);
    return BE_OK;
}

typedef struct {
    const be_call *call;
    be_callee callee;
    be_call other;
    be_checker checker;
    int64_t info, workspace_bytes;
} attempt;

static void *take(char *memory, int64_t *used, int64_t bytes)
{
    void *piece = memory ? memory + *used : NULL;
    *used += be_round_up(bytes, 64);
    return piece;
}

/* Returns the bytes, which is all that it is good for if `memory` is NULL. A result that is no
 * input too goes straight to the program's array, since the program's own driver would overwrite a
 * wrong one. OpenBLAS's complex gemv reads one stride past a row, so the check's room comes last.
 */
static int64_t lay_out(attempt *work, char *memory)
{
    const be_call *call = work->call;
    be_call *other = &work->other;
    int64_t used = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        be_block *operand = &other->operands[i];
        const be_block given = call->operands[i];
        if (operand == &other->info)
            operand->elements = &work->info;
        else if (call->written[i] && !call->read[i] && given.rows == operand->rows &&
                 given.columns == operand->columns)
            *operand = given;
        else if (be_is_used(other, i))
            operand->elements =
                take(memory, &used, operand->rows * operand->columns * element_bytes_of(other, i));
    }
    void *workspaces = take(memory, &used, work->workspace_bytes);
    if (workspaces)
        be_place_workspaces(other, workspaces);
    work->checker.device = take(memory, &used, be_check_device_bytes(other));
    work->checker.host = take(memory, &used, be_check_host_bytes(other));
    return used;
}

static bool compute(attempt *work, const be_check *check)
{
    const be_call *other = &work->other;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (other->read[i])
            copy_part(other->operands[i], work->call->operands[i], element_bytes_of(other, i),
                      other->read[i]);
    check->before(&work->checker);
    be_arguments arguments;
    be_write_words(&work->callee, other, &arguments);
    be_forward(&work->callee, arguments.words, be_mark_in(other->routine, arguments.words), false);
    if (work->info != 0)
        return false;
    check->after(&work->checker);
    return work->checker.status == BE_OK && work->checker.excess <= 1;
}

static void write_back(const attempt *work, const be_substitute *substitute)
{
    const be_call *call = work->call;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        const be_block *target = &call->operands[i];
        const be_block source =
            work->other.operands[substitute->source_of ? substitute->source_of(call, i) : i];
        if (call->written[i] && target != &call->info && source.elements != target->elements)
            copy_part(*target, source, element_bytes_of(call, i), call->written[i]);
    }
}

bool be_run_substitute(const be_decision *decision)
{
    /* To ask the system would be felt by a call that needs less. */
    const int64_t trifling_bytes = 16 * BE_MIB;
    const be_origin *origin = decision->request.origin;
    const be_substitute *substitute = be_substitute_for(decision->request.call->routine);
    attempt work = {decision->request.call, .callee = origin->callee};
    work.callee.function = origin->substitute;
    work.callee.routine = substitute->routine;
    work.checker = (be_checker){.link = {.run = run_probe, .copy = copy_probe},
                                .call = &work.other,
                                .on_host = &work.other};
    if (!be_describe_substitute(work.call, &work.other))
        return false;
    lay_out(&work, NULL);
    work.workspace_bytes = be_find_workspaces(&work.callee, &work.other);
    const int64_t bytes = lay_out(&work, NULL);
    char *memory = bytes < trifling_bytes || be_host_can_spare(bytes)
                       ? aligned_alloc(64, (size_t)bytes)
                       : NULL;
    if (!memory)
        return false;
    lay_out(&work, memory);
    const bool is_right = compute(&work, substitute->check);
    if (is_right) {
        write_back(&work, substitute);
        /* This leaves info = 0, and the best length in work, as the call would have. */
        be_query_workspaces(&origin->callee, work.call);
    }
    free(memory);
    return is_right;
}
