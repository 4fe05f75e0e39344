#include "device_session.h"

#include "backend/plugin.h"
#include "base/numbers.h"
#include "support/test.h"

const be_backend *backend;
be_device *device;
be_device_info device_info;

void must_succeed(be_status status, const char *step)
{
    if (status != BE_OK)
        fail_msg("%s gave status %d: %s", step, (int)status, backend->fault(device));
}

be_status start_session(be_error *error)
{
    be_status status = be_backend_load(&backend, error);
    if (status == BE_OK)
        status = backend->open(&device, &device_info, error);
    if (status == BE_OK && backend->enter(device) != BE_OK)
        return BE_FAIL(error, BE_ERROR_DEVICE, "%s", backend->fault(device));
    return status;
}

void *device_memory(int64_t bytes)
{
    void *memory = NULL;
    MUST(allocate, bytes, &memory);
    return memory;
}

void *pinned_memory(int64_t bytes)
{
    void *memory = NULL;
    MUST(allocate_pinned, bytes, &memory);
    return memory;
}

void queue_upload(void *target, const void *source, int64_t bytes)
{
    MUST(upload, &(be_copy){target, bytes, source, bytes, bytes, 1});
}

void queue_download(void *target, const void *source, int64_t bytes)
{
    MUST(download, &(be_copy){target, bytes, source, bytes, bytes, 1});
}

void order_after(be_queue queue, be_queue earlier, int marker)
{
    MUST(mark, earlier, marker);
    MUST(await, queue, marker);
}

void poll_until(int marker)
{
    for (bool reached = false; !reached;)
        MUST(reached, marker, &reached);
}

void finish_all(void)
{
    must_succeed(backend->finish(device), "finish");
}

static int64_t span_bytes(be_type type, int64_t leading, int64_t rows, int64_t columns)
{
    return rows && columns ? ((columns - 1) * leading + rows) * be_element_bytes(type) : 0;
}

void multiply_on_device(const be_gemm_args *call)
{
    const int64_t room = 16 * BE_MIB;
    static char *arena;
    if (!arena)
        arena = device_memory(3 * room);
    const void *const matrices[] = {call->a, call->b, call->c};
    const int64_t bytes[] = {
        span_bytes(call->type, call->lda, be_stored_rows_a(call), be_stored_columns_a(call)),
        span_bytes(call->type, call->ldb, be_stored_rows_b(call), be_stored_columns_b(call)),
        span_bytes(call->type, call->ldc, call->m, call->n)};
    for (int i = 0; i < 3; i++) {
        assert_true(bytes[i] <= room);
        queue_upload(arena + i * room, matrices[i], bytes[i]);
    }
    be_gemm_args moved = *call;
    moved.a = arena;
    moved.b = arena + room;
    moved.c = arena + 2 * room;
    order_after(BE_QUEUE_COMPUTE, BE_QUEUE_UPLOAD, 0);
    const be_call product = be_gemm_call(&moved);
    MUST(run, &product);
    order_after(BE_QUEUE_DOWNLOAD, BE_QUEUE_COMPUTE, 0);
    queue_download(call->c, moved.c, bytes[2]);
    finish_all();
}
