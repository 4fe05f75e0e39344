#include "backend/cuda/routines/rows.h"

#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/solver_length.h"
#include "routines/family.h"

static const be_cuda_row *const rows[BE_ROUTINE_COUNT] = {
#define BLAS(NAME, family, ...) [BE_##NAME] = &be_cuda_##family##_row,
#define LAPACK(NAME, family, ...) [BE_##NAME] = &be_cuda_##family##_row,
#define KERNEL(NAME, name, ...) [BE_##NAME] = &(const be_cuda_row){.run = be_cuda_##name},
#include "routines/routines.def"
};

bool be_cuda_supports(const be_call *call)
{
    const be_cuda_row *row = rows[call->routine];
    return row && (!row->supports || row->supports(call));
}

/* No copy takes a pitch of 2 GiB, and cuSOLVER counts elements in 32 bits. */
static bool is_within_limits(const be_call *call, be_block operand)
{
    return (operand.column_step + 1) * be_element_bytes(call->type) <= INT32_MAX &&
           operand.columns <= INT32_MAX &&
           (!be_family_of(call)->needs_solver ||
            operand.column_step * operand.columns <= INT32_MAX);
}

typedef struct {
    be_device *device;
    const be_call *call;
} question;

static bool ask(const void *context, int m, int n, int k, int *length)
{
    const question *about = context;
    be_call call = *about->call;
    call.m = m;
    call.n = n;
    call.k = k;
    return rows[call.routine]->workspace(about->device, &call, length) == CUSOLVER_STATUS_SUCCESS;
}

be_status be_cuda_workspace(be_device *device, const be_call *call, int64_t *bytes)
{
    const be_cuda_row *row = rows[call->routine];
    const be_status status =
        be_family_of(call)->needs_solver ? be_cuda_start_solver(device) : BE_OK;
    if (status != BE_OK)
        return status;
    bool fits = true;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        fits = fits && is_within_limits(call, call->operands[i]);
    *bytes = fits && row->workspace
                 ? be_solver_length(ask, &(question){device, call},
                                    call->m ? call->m : call->a.rows, call->n, call->k) *
                       be_element_bytes(call->type)
                 : 0;
    return fits && *bytes >= 0
               ? BE_OK
               : BE_FAIL(&device->fault, BE_ERROR_MEMORY, "the matrices are too large for %s",
                         be_routine_name(call->routine, call->type).text);
}

be_status be_cuda_run(be_device *device, const be_call *call)
{
    const be_status status = be_routines[call->routine].interface == BE_LAPACK
                                 ? DRIVER(cuMemsetD8Async, (CUdeviceptr)call->info.elements, 0,
                                          sizeof(int), device->streams[BE_QUEUE_COMPUTE])
                                 : BE_OK;
    return status == BE_OK ? rows[call->routine]->run(device, call) : status;
}

be_status be_cuda_by_solver(be_device *device, const be_call *call)
{
    const int64_t info_bytes = 256;
    const int64_t size = be_element_bytes(call->type);
    be_call whole = be_netlib_call_of(call, NULL);
    int64_t bytes = 0;
    char *scratch = NULL;
    be_status status = be_cuda_workspace(device, &whole, &bytes);
    if (status == BE_OK)
        status = be_cuda_scratch(device, info_bytes + bytes, (void **)&scratch);
    if (status != BE_OK)
        return status;
    whole = be_netlib_call_of(call, (int32_t *)scratch);
    be_call one = whole;
    one.batch = 1;
    one.work = scratch + info_bytes;
    one.lwork = bytes;
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++) {
        one.a = be_from_member(whole.a, size, member);
        one.tau = be_from_member(
            whole.tau, whole.routine == BE_GETRF ? (int64_t)sizeof(int32_t) : size, member);
        one.info = be_from_member(whole.info, sizeof(int32_t), member);
        status = be_as_fault(rows[one.routine]->run(device, &one));
    }
    return status;
}

be_status be_cuda_set_diagonal(be_device *device, be_type type, be_block matrix, int64_t offset,
                               int64_t words, unsigned value)
{
    const int64_t pitch = (matrix.column_step + 1) * be_element_bytes(type);
    return DRIVER(cuMemsetD2D32Async, (CUdeviceptr)matrix.elements + (size_t)offset, (size_t)pitch,
                  value, (size_t)words, (size_t)matrix.rows, device->streams[BE_QUEUE_COMPUTE]);
}

be_status be_cuda_make_diagonal_real(be_device *device, const be_call *call)
{
    const int64_t size = be_element_bytes(call->type);
    return be_is_complex(call->type)
               ? be_cuda_set_diagonal(device, call->type, call->a, size / 2, size / 8, 0)
               : BE_OK;
}
