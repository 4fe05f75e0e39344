/* The network on the public library, which is told nothing about places. */
#include "bench/network.h"

#include "routines/kernel_options.h"

#include <breakeven/breakeven.h>

#include <stdlib.h>

typedef struct {
    be_context *context;
    be_matrix *pieces[BE_NETWORK_PIECES];
} state;

static void note(be_network *net, be_status status)
{
    if (status != BE_OK && !net->error.message[0])
        be_describe(&net->error, "%s", be_error_message());
}

static void open_port(be_network *net)
{
    state *own = net->state = calloc(1, sizeof *own);
    if (!own) {
        be_describe(&net->error, "out of host memory");
        return;
    }
    note(net, be_context_create(&own->context));
    for (int i = 0; i < BE_NETWORK_PIECES; i++) {
        const be_piece *piece = &net->pieces[i];
        const be_matrix_shape shape = {.rows = piece->rows.count, .columns = piece->columns.count};
        note(net, i < BE_NETWORK_ARRAYS
                      ? be_matrix_create(own->context, shape, &own->pieces[i])
                      : be_matrix_view(own->pieces[piece->array], piece->rows.first,
                                       piece->columns.first, shape.rows, shape.columns,
                                       &own->pieces[i]));
    }
}

static void close_port(be_network *net)
{
    state *own = net->state;
    for (int i = 0; i < BE_NETWORK_PIECES; i++)
        be_matrix_destroy(own->pieces[i]);
    be_context_destroy(own->context);
    free(own);
}

static be_matrix *const *pieces_of(const be_network *net)
{
    return ((const state *)net->state)->pieces;
}

static float *replace(be_network *net, be_network_array array)
{
    void *elements = NULL;
    note(net, be_matrix_replace(pieces_of(net)[array], &elements));
    return elements;
}

static void send(be_network *net, be_network_array array)
{
    (void)net;
    (void)array;
}

static const float *read_array(be_network *net, be_network_array array)
{
    const void *elements = NULL;
    net->route = be_matrix_place(pieces_of(net)[BE_STATES]) == BE_ON_HOST ? "cpu" : "gpu";
    note(net, be_matrix_read(pieces_of(net)[array], &elements));
    return elements;
}

static void gemm(be_network *net, float alpha, be_op op_a, int a, be_op op_b, int b, float beta,
                 int c)
{
    be_matrix *const *pieces = pieces_of(net);
    note(net, be_gemm(alpha, op_a, pieces[a], op_b, pieces[b], beta, pieces[c]));
}

static void map(be_network *net, int formula, float alpha, int x, int y, int z)
{
    be_matrix *const *pieces = pieces_of(net);
    note(net, formula == BE_TANH    ? be_tanh(pieces[x], pieces[z])
              : formula == BE_SCALE ? be_matrix_copy(BE_OP_NONE, pieces[x], pieces[z])
              : formula == BE_ADD   ? be_add_bias(pieces[x], pieces[z])
                                    : be_multiply_elements(alpha, pieces[x], pieces[y],
                                                           formula == BE_TIMES_PLUS, pieces[z]));
}

const be_network_port be_library_port = {"breakeven", false,      open_port, close_port, replace,
                                         send,        read_array, gemm,      map};
