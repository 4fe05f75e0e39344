/* OpenBLAS maps a buffer for each thread that is inside it, and where that is refused it tries
 * again for ever. It keeps them in a pool, so a pool that is filled at the start rules that out. */
#include "dqmc/run/address_limit.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/memory.h"
#include "base/words.h"
#include "dqmc/run/archive.h"
#include "dqmc/run/state.h"

#include <malloc.h>

enum { MOST_BUFFERS = 128 };
static const int64_t library_bytes = 64 * BE_MIB, stack_bytes = 8 * BE_MIB;

static be_status refuse(int64_t lacking_bytes, be_error *error)
{
    return BE_FAIL(error, BE_ERROR_INPUT,
                   "'ulimit -v' or 'ulimit -d' leaves too little memory for the BLAS; raise it by "
                   "at least %s",
                   be_say_bytes((double)lacking_bytes).text);
}

/* Further threads leave half of the space for walkers and their results. */
static int count_threads(const be_job *job, int64_t buffer_bytes)
{
    const double left = (double)(be_address_space_bytes() - buffer_bytes);
    const double each = (double)(buffer_bytes + stack_bytes);
    const double walker = (double)be_batch_bytes(job, false, 1);
    int threads = 1;
    while (threads < be_min(job->threads, MOST_BUFFERS) && threads * each < left / 2 &&
           threads * each + (threads + 1) * walker + be_state_bytes(job, threads + 1) < 0.8 * left)
        threads++;
    return threads;
}

be_status be_fit_address_limit(be_job *job, be_error *error)
{
    const int64_t at_first = be_address_space_bytes();
    if (at_first == INT64_MAX)
        return BE_OK;
    /* A build of OpenBLAS for OpenMP takes a buffer even as it is loaded. */
    if (at_first < library_bytes + BE_BLAS_BUFFER_BYTES)
        return refuse(library_bytes + BE_BLAS_BUFFER_BYTES - at_first, error);
    /* Each thread's own arena would take 64 MiB. */
    mallopt(M_ARENA_MAX, 1);
    be_system_blas();
    be_procedure *take = NULL;
    be_procedure *give_back = NULL;
    const bool has_pool = be_lapack_routine("blas_memory_alloc", &take, NULL) == BE_OK &&
                          be_lapack_routine("blas_memory_free", &give_back, NULL) == BE_OK;
    be_have_hdf5(NULL);
    const int64_t buffer_bytes = has_pool ? BE_BLAS_BUFFER_BYTES : 0;
    const int64_t lacking_bytes = buffer_bytes + BE_MIB - be_address_space_bytes();
    if (lacking_bytes > 0)
        return refuse(lacking_bytes, error);
    job->threads = count_threads(job, buffer_bytes);
    void *buffers[MOST_BUFFERS];
    const int count = has_pool ? job->threads : 0;
    for (int i = 0; i < count; i++)
        buffers[i] = ((void *(*)(int))take)(0);
    for (int i = 0; i < count; i++)
        ((void (*)(void *))give_back)(buffers[i]);
    return BE_OK;
}
