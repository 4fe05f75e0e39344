/* The network without the library: on the CPU, with each product sent to the GPU, and placed on
 * the GPU by hand. All call the BLAS or cuBLAS directly, and the library's element-wise kernels.
 */
#include "bench/network.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "device/resources.h"
#include "device/shared_gpu.h"
#include "matrix/context.h"

#include <stdlib.h>

typedef struct {
    be_gpu *gpu; /* entered for as long as the network is open */
    be_status status;
    const be_blas_gemm *sgemm;
    void *arrays[2][BE_NETWORK_ARRAYS]; /* by be_place */
    be_block blocks[2][BE_NETWORK_PIECES];
} state;

/* Does nothing once a step has failed. */
#define ON_GPU(operation, ...)                                                                     \
    (own->status == BE_OK ? note(net, own->gpu->backend->operation(__VA_ARGS__)) : (void)0)

static void note(be_network *net, be_status status)
{
    state *own = net->state;
    own->status = status;
    if (status != BE_OK)
        be_describe(&net->error, "%s", own->gpu->backend->fault(own->gpu->device));
}

static int64_t bytes_of(const be_network *net, be_network_array array)
{
    return net->pieces[array].rows.count * net->pieces[array].columns.count *
           (int64_t)sizeof(float);
}

/* A port by hand pins what crosses the link at every step. */
static bool is_pinned(const be_network *net, be_network_array array)
{
    return net->port == &be_hand_port && (array == BE_SEQUENCES || array == BE_LOSSES);
}

static void open_port(be_network *net)
{
    state *own = net->state = calloc(1, sizeof *own);
    if (own && net->port->needs_gpu && !(own->gpu = be_gpu_enter())) {
        net->error = be_gpu_absence();
        return;
    }
    bool has_room = own;
    for (be_network_array array = 0; has_room && array < BE_NETWORK_ARRAYS; array++) {
        void **on_host = &own->arrays[BE_ON_HOST][array];
        if (is_pinned(net, array))
            ON_GPU(allocate_pinned, own->gpu->device, bytes_of(net, array), on_host);
        else
            has_room = posix_memalign(on_host, 64, (size_t)bytes_of(net, array)) == 0;
        if (own->gpu)
            ON_GPU(allocate, own->gpu->device, bytes_of(net, array),
                   &own->arrays[BE_ON_CARD][array]);
    }
    if (!has_room)
        be_describe(&net->error, "out of host memory");
    if (!has_room || net->error.message[0])
        return;
    own->sgemm = &be_system_blas()->gemm[BE_FLOAT];
    for (be_place place = BE_ON_HOST; place <= (own->gpu ? BE_ON_CARD : BE_ON_HOST); place++)
        for (int i = 0; i < BE_NETWORK_PIECES; i++) {
            const be_piece *piece = &net->pieces[i];
            const be_piece *whole = &net->pieces[piece->array];
            own->blocks[place][i] = be_part(be_packed(own->arrays[place][piece->array],
                                                      whole->rows.count, whole->columns.count),
                                            sizeof(float), piece->rows.first, piece->columns.first,
                                            piece->rows.count, piece->columns.count);
        }
}

static void close_port(be_network *net)
{
    state *own = net->state;
    own->status = own->status == BE_ERROR_MEMORY ? BE_OK : own->status;
    if (own->gpu)
        ON_GPU(finish, own->gpu->device);
    for (be_network_array array = 0; array < BE_NETWORK_ARRAYS; array++) {
        if (!is_pinned(net, array))
            free(own->arrays[BE_ON_HOST][array]);
        else if (own->gpu && own->arrays[BE_ON_HOST][array])
            ON_GPU(release_pinned, own->gpu->device, own->arrays[BE_ON_HOST][array]);
        if (own->gpu && own->arrays[BE_ON_CARD][array])
            ON_GPU(release, own->gpu->device, own->arrays[BE_ON_CARD][array]);
    }
    if (own->gpu)
        be_gpu_leave(own->gpu, own->status, NULL);
    free(own);
}

static float *host_array(be_network *net, be_network_array array)
{
    return ((state *)net->state)->arrays[BE_ON_HOST][array];
}

static const float *read_in_place(be_network *net, be_network_array array)
{
    return host_array(net, array);
}

static void keep(be_network *net, be_network_array array)
{
    (void)net;
    (void)array;
}

/* An upload is queued before the next kernel. A download waits for all. */
static void move(be_network *net, int piece, be_place target)
{
    state *own = net->state;
    be_device *device = own->gpu->device;
    const be_block to = own->blocks[target][piece];
    const be_block from = own->blocks[target == BE_ON_CARD ? BE_ON_HOST : BE_ON_CARD][piece];
    const int64_t pitch = to.column_step * (int64_t)sizeof(float);
    const be_copy copy = {
        to.elements, pitch, from.elements, pitch, to.rows * (int64_t)sizeof(float), to.columns};
    if (target == BE_ON_CARD) {
        ON_GPU(upload, device, &copy);
        ON_GPU(mark, device, BE_QUEUE_UPLOAD, 0);
        ON_GPU(await, device, BE_QUEUE_COMPUTE, 0);
        return;
    }
    ON_GPU(mark, device, BE_QUEUE_COMPUTE, 0);
    ON_GPU(await, device, BE_QUEUE_DOWNLOAD, 0);
    ON_GPU(download, device, &copy);
    ON_GPU(finish, device);
}

static void send_to_gpu(be_network *net, be_network_array array)
{
    move(net, (int)array, BE_ON_CARD);
}

static const float *read_from_gpu(be_network *net, be_network_array array)
{
    move(net, (int)array, BE_ON_HOST);
    return host_array(net, array);
}

BE_ALWAYS_INLINE void gemm_at(be_place place, be_network *net, float alpha, be_op op_a, int a,
                              be_op op_b, int b, float beta, int c)
{
    state *own = net->state;
    const be_block *blocks = own->blocks[place];
    const be_gemm_args product = {BE_FLOAT,
                                  op_a,
                                  op_b,
                                  blocks[c].rows,
                                  blocks[c].columns,
                                  op_a == BE_OP_NONE ? blocks[a].columns : blocks[a].rows,
                                  blocks[a].column_step,
                                  blocks[b].column_step,
                                  blocks[c].column_step,
                                  &alpha,
                                  &beta,
                                  blocks[a].elements,
                                  blocks[b].elements,
                                  blocks[c].elements};
    if (place == BE_ON_HOST) {
        be_blas_call(own->sgemm, &product);
        return;
    }
    const be_call call = be_gemm_call(&product);
    ON_GPU(run, own->gpu->device, &call);
}

BE_ALWAYS_INLINE void map_at(be_place place, be_network *net, int formula, float alpha, int x,
                             int y, int z)
{
    state *own = net->state;
    const be_block *blocks = own->blocks[place];
    const be_call call = {
        BE_MAP,
        BE_FLOAT,
        .options = formula,
        .batch = 1,
        .alpha = {alpha},
        .beta = {1},
        .operands = {blocks[z],
                     formula == BE_ADD ? be_repeated(blocks[x], blocks[z].columns) : blocks[x],
                     blocks[y], blocks[z]}};
    if (place == BE_ON_HOST)
        be_cpu_map(&call, NULL);
    else
        ON_GPU(run, own->gpu->device, &call);
}

static void gemm_on_host(be_network *net, float alpha, be_op op_a, int a, be_op op_b, int b,
                         float beta, int c)
{
    gemm_at(BE_ON_HOST, net, alpha, op_a, a, op_b, b, beta, c);
}

static void gemm_on_gpu(be_network *net, float alpha, be_op op_a, int a, be_op op_b, int b,
                        float beta, int c)
{
    gemm_at(BE_ON_CARD, net, alpha, op_a, a, op_b, b, beta, c);
}

static void gemm_with_copies(be_network *net, float alpha, be_op op_a, int a, be_op op_b, int b,
                             float beta, int c)
{
    move(net, a, BE_ON_CARD);
    move(net, b, BE_ON_CARD);
    if (beta != 0)
        move(net, c, BE_ON_CARD);
    gemm_on_gpu(net, alpha, op_a, a, op_b, b, beta, c);
    move(net, c, BE_ON_HOST);
}

static void map_on_host(be_network *net, int formula, float alpha, int x, int y, int z)
{
    map_at(BE_ON_HOST, net, formula, alpha, x, y, z);
}

static void map_on_gpu(be_network *net, int formula, float alpha, int x, int y, int z)
{
    map_at(BE_ON_CARD, net, formula, alpha, x, y, z);
}

const be_network_port be_cpu_port = {"cpu", false,         open_port,    close_port, host_array,
                                     keep,  read_in_place, gemm_on_host, map_on_host};
const be_network_port be_plain_port = {"plain_port", true, open_port,     close_port,
                                       host_array,   keep, read_in_place, gemm_with_copies,
                                       map_on_host};
const be_network_port be_hand_port = {"by_hand",     true,        open_port,
                                      close_port,    host_array,  send_to_gpu,
                                      read_from_gpu, gemm_on_gpu, map_on_gpu};
