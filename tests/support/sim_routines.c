/* The simulated device's level 3 and LAPACK, by the system's. */
#include "support/sim_parts.h"

#include "backend/cpu/arguments.h"
#include "backend/cpu/kernels/kernels.h"
#include "base/floats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

be_status sim_load_solver(be_error *error)
{
    be_routine *routine = NULL;
    sim_log("solver");
    return be_lapack_routine("dgetrf_", &routine, error);
}

enum { VECTOR = BE_MATRIX_COUNT, INFO, WORK };

sim_work sim_describe_routine(const be_call *call)
{
    if (!be_call_computes(call))
        sim_abort("%s has nothing to compute", be_routine_name(call->family, call->type));
    const int64_t size = be_element_bytes(call->type);
    sim_work work = {.kind = SIM_ROUTINE, .routine = *call};
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const be_use use = be_use_of(call, i);
        if (use.rows > 0)
            work.sources[i] = sim_find(true, call->matrices[i], call->leading[i] * size,
                                       use.rows * size, use.columns);
    }
    if (be_vector_length(call) > 0)
        work.sources[VECTOR] = sim_find(true, call->vector, 0, 4 * be_vector_length(call), 1);
    work.sources[INFO] = sim_find(true, call->info, 0, 2 * sizeof(int32_t), 1);
    if (call->work_lengths[0] > 0)
        work.sources[WORK] = sim_find(true, call->work[0], 0, call->work_lengths[0], 1);
    return work;
}

/* As cuSOLVER may. */
static void spoil_other_half(const be_call *call)
{
    const int64_t size = be_element_bytes(call->type);
    const bool is_upper = call->uplo == 'U';
    for (int64_t j = 0; j < call->n; j++)
        memset((char *)call->matrices[0] + (j * call->leading[0] + (is_upper ? j + 1 : 0)) * size,
               SIM_POISON, (size_t)((is_upper ? call->n - j - 1 : j) * size));
}

void sim_perform_routine(const sim_work *work)
{
    be_call call = work->routine;
    be_callee callee = {.family = call.family, .type = call.type};
    be_error error;
    char name[16];
    snprintf(name, sizeof name, "%s_", be_routine_name(call.family, call.type));
    if (be_lapack_routine(name, &callee.routine, &error) != BE_OK)
        sim_abort("%s", error.message);
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        call.matrices[i] = work->sources[i].content;
    call.vector = work->sources[VECTOR].content;
    call.info = work->sources[INFO].content;
    const int64_t length = 1000 + 100 * call.n + (call.jobz ? 2 * call.n * call.n : 0);
    for (int i = 0; i < 3; i++) {
        call.work_lengths[i] = length;
        call.work[i] =
            be_is_lapack(call.family) ? malloc((size_t)length * sizeof(be_scalar)) : NULL;
    }
    const be_float_state state = be_floats_hold();
    be_pass_call(&callee, &call);
    sim_spoil_result(&call);
    be_floats_set(state);
    if (call.family == BE_POTRF || call.family == BE_POSV)
        spoil_other_half(&call);
    for (int i = 0; i < 3; i++)
        free(call.work[i]);
}
