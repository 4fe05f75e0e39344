#include "bench/network.h"

#include "routines/kernel_options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = BE_NETWORK_STEPS,
    SIGNALS = BE_NETWORK_SIGNALS,
    INPUTS = BE_NETWORK_ARRAYS,
    TARGETS,
    EARLIER_STATES,
    LATER_DELTAS,
    STATE_AT,
    SQUARE_AT = STATE_AT + STEPS,
    DELTA_AT = SQUARE_AT + STEPS
};

double be_network_flops(int64_t hidden, int64_t batch)
{
    return 2.0 * (double)(hidden * batch) *
           (double)(3 * hidden * (STEPS - 1) + INT64_C(5) * SIGNALS * STEPS);
}

int64_t be_network_bytes(int64_t hidden, int64_t batch)
{
    return (hidden + 4 * batch * STEPS) * (hidden + 2 * (int64_t)SIGNALS) * (int64_t)sizeof(float);
}

static int64_t elements_of(const be_network *net, be_network_array array)
{
    return net->pieces[array].rows.count * net->pieces[array].columns.count;
}

static void lay_out(be_network *net)
{
    const int64_t hidden = net->hidden;
    const int64_t batch = net->batch;
    const int64_t columns = STEPS * batch;
    const int64_t shapes[BE_NETWORK_ARRAYS][2] = {{hidden, SIGNALS},
                                                  {hidden, hidden},
                                                  {SIGNALS, hidden},
                                                  {hidden, 1},
                                                  {columns, 1},
                                                  {SIGNALS, 1},
                                                  {2 * (int64_t)SIGNALS, columns},
                                                  {SIGNALS, columns},
                                                  {hidden, columns},
                                                  {hidden, columns},
                                                  {hidden, columns}};
    be_piece *pieces = net->pieces;
    for (be_network_array array = 0; array < BE_NETWORK_ARRAYS; array++)
        pieces[array] = (be_piece){array, {0, shapes[array][0]}, {0, shapes[array][1]}};
    pieces[INPUTS] = (be_piece){BE_SEQUENCES, {0, SIGNALS}, {0, columns}};
    pieces[TARGETS] = (be_piece){BE_SEQUENCES, {SIGNALS, SIGNALS}, {0, columns}};
    pieces[EARLIER_STATES] = (be_piece){BE_STATES, {0, hidden}, {0, columns - batch}};
    pieces[LATER_DELTAS] = (be_piece){BE_DELTAS, {0, hidden}, {batch, columns - batch}};
    for (int i = 0; i < 3 * STEPS; i++)
        pieces[STATE_AT + i] = (be_piece){
            (be_network_array)(BE_STATES + i / STEPS), {0, hidden}, {i % STEPS * batch, batch}};
}

void be_network_open(be_network *net, const be_network_port *port, int64_t hidden, int64_t batch)
{
    *net = (be_network){.port = port, .hidden = hidden, .batch = batch};
    lay_out(net);
    net->sequences = malloc((size_t)elements_of(net, BE_SEQUENCES) * sizeof(float));
    if (!net->sequences) {
        be_describe(&net->error, "out of host memory");
        return;
    }
    be_fill_random(BE_FLOAT, net->sequences, elements_of(net, BE_SEQUENCES), 1);
    port->open(net);
}

void be_network_close(be_network *net)
{
    if (net->state)
        net->port->close(net);
    free(net->sequences);
}

void be_network_reset(be_network *net)
{
    for (be_network_array array = 0; array <= BE_ONES && !net->error.message[0]; array++) {
        const int64_t count = elements_of(net, array);
        const float spread = 2 / sqrtf((float)(array == BE_INPUT_WEIGHTS ? SIGNALS : net->hidden));
        float *values = net->port->replace(net, array);
        be_fill_random(BE_FLOAT, values, count, 2 + array);
        for (int64_t i = 0; i < count; i++)
            values[i] = array == BE_ONES ? 1 : spread * values[i];
        net->port->send(net, array);
    }
}

double be_network_train(be_network *net)
{
    const be_op same = BE_OP_NONE;
    const be_op transposed = BE_OP_TRANSPOSE;
    const be_network_port *port = net->port;
    const float step = -1 / (float)(STEPS * net->batch * net->hidden);
    if (net->error.message[0])
        return NAN;
    memcpy(port->replace(net, BE_SEQUENCES), net->sequences,
           (size_t)elements_of(net, BE_SEQUENCES) * sizeof(float));
    port->send(net, BE_SEQUENCES);

    port->gemm(net, 1, same, BE_INPUT_WEIGHTS, same, INPUTS, 0, BE_STATES);
    port->map(net, BE_ADD, 1, BE_BIASES, BE_STATES, BE_STATES);
    for (int t = 0; t < STEPS; t++) {
        if (t > 0)
            port->gemm(net, 1, same, BE_LOOP_WEIGHTS, same, STATE_AT + t - 1, 1, STATE_AT + t);
        port->map(net, BE_TANH, 1, STATE_AT + t, STATE_AT + t, STATE_AT + t);
    }
    port->map(net, BE_SCALE, 1, TARGETS, TARGETS, BE_ERRORS);
    port->gemm(net, 1, same, BE_OUTPUT_WEIGHTS, same, BE_STATES, -1, BE_ERRORS);

    port->gemm(net, 1, transposed, BE_OUTPUT_WEIGHTS, same, BE_ERRORS, 0, BE_DELTAS);
    port->map(net, BE_TIMES, 1, BE_STATES, BE_STATES, BE_SQUARES);
    for (int t = STEPS - 1; t >= 0; t--) {
        if (t < STEPS - 1)
            port->gemm(net, 1, transposed, BE_LOOP_WEIGHTS, same, DELTA_AT + t + 1, 1,
                       DELTA_AT + t);
        port->map(net, BE_TIMES_PLUS, -1, SQUARE_AT + t, DELTA_AT + t, DELTA_AT + t);
    }
    port->gemm(net, step, same, BE_ERRORS, transposed, BE_STATES, 1, BE_OUTPUT_WEIGHTS);
    port->gemm(net, step, same, LATER_DELTAS, transposed, EARLIER_STATES, 1, BE_LOOP_WEIGHTS);
    port->gemm(net, step, same, BE_DELTAS, transposed, INPUTS, 1, BE_INPUT_WEIGHTS);
    port->gemm(net, step, same, BE_DELTAS, same, BE_ONES, 1, BE_BIASES);

    port->map(net, BE_TIMES, 1, BE_ERRORS, BE_ERRORS, BE_ERRORS);
    port->gemm(net, 1, same, BE_ERRORS, same, BE_ONES, 0, BE_LOSSES);
    const float *losses = port->read(net, BE_LOSSES);
    double loss = net->error.message[0] ? NAN : 0;
    for (int i = 0; losses && i < SIGNALS; i++)
        loss += losses[i];
    return loss / (double)(2 * net->batch * STEPS);
}
