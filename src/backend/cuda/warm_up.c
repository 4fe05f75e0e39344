/* CUDA loads a kernel at its first use, which takes far longer than running it. */
#include "backend/cuda/device.h"

#include "backend/cuda/routines/rows.h"
#include "base/numbers.h"
#include "routines/probe.h"

typedef struct {
    be_routine routine;
    char trans, transb;
    int64_t m, n, k;
} usual_call;

/* cuBLAS chooses a kernel by the sizes. These are the likes of the strips of a large product. */
static const usual_call usual_calls[] = {
    {BE_GEMM, 'N', 'N', 64, 64, 64},      {BE_GEMM, 'N', 'N', 256, 256, 2048},
    {BE_GEMM, 'N', 'N', 256, 1024, 2048}, {BE_GEMM, 'N', 'N', 2048, 256, 2048},
    {BE_GEMM, 'N', 'N', 256, 2048, 2048}, {BE_GEMM, 'T', 'N', 2048, 256, 2048},
    {BE_GEMM, 'N', 'T', 2048, 256, 2048}, {BE_GEMV, 'N', 0, 2048, 2048, 0},
    {BE_GEMV, 'T', 0, 2048, 2048, 0},     {BE_SYRK, 'N', 0, 0, 2048, 2048},
    {BE_PROBE_RANDOM, 0, 0, 0, 0, 0},     {BE_GETRF, 0, 0, 2048, 2048, 0},
    {BE_POTRF, 0, 0, 0, 2048, 0},         {BE_TRSM, 'N', 0, 2048, 256, 0},
    {BE_GEQRF, 0, 0, 2048, 512, 0},       {BE_SYEVD, 0, 0, 0, 512, 0}};

/* The values play no part, so all the inputs are one matrix of zeros. */
static be_call call_for(const usual_call *usual, be_type type, char *zeros, char *results,
                        int64_t side)
{
    be_call call = {usual->routine, type,       .m = usual->m, .n = usual->n,
                    .k = usual->k,  .batch = 1, .alpha = {1}};
    if (usual->routine == BE_PROBE_RANDOM) {
        call.a = be_packed(results, side, BE_PROBE_COLUMNS);
        return call;
    }
    call.trans = usual->trans;
    call.transb = usual->transb;
    call.uplo = call.side = 'L';
    call.diag = 'U';
    call.jobz = 'V';
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        call.operands[i] = be_packed(zeros, side, side);
    be_describe_call(&call);
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (call.written[i]) {
            call.operands[i].elements = results;
            results += be_round_up(side * call.operands[i].columns * be_element_bytes(type), 256);
        }
    return call;
}

be_status be_cuda_warm_up(be_device *device, int step)
{
    if (step >= BE_COUNT(usual_calls))
        return BE_ERROR_INPUT;
    const usual_call *usual = &usual_calls[step];
    const int64_t side = step == 0 ? usual->m : 2048;
    const int64_t bytes = side * side * (int64_t)sizeof(double);
    CUstream stream = device->streams[BE_QUEUE_COMPUTE];
    char *memory = NULL;
    be_status status = be_cuda_allocate(device, 4 * bytes, (void **)&memory);
    if (status != BE_OK)
        return status;
    status = DRIVER(cuMemsetD8Async, (CUdeviceptr)memory, 0, (size_t)(4 * bytes), stream);
    for (be_type type = BE_FLOAT; status == BE_OK && type <= BE_DOUBLE; type++) {
        be_call call = call_for(usual, type, memory, memory + bytes, side);
        call.work = memory + 5 * bytes / 2;
        status = be_cuda_workspace(device, &call, &call.lwork);
        if (status == BE_OK && call.lwork <= 3 * bytes / 2)
            status = be_cuda_run(device, &call);
    }
    if (status != BE_ERROR_DEVICE && (DRIVER(cuStreamSynchronize, stream) != BE_OK ||
                                      DRIVER(cuMemFree, (CUdeviceptr)memory) != BE_OK))
        status = BE_ERROR_DEVICE;
    return status;
}
