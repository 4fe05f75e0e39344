/* One step of training a recurrent network in float, written once over a table of operations. */
#ifndef BE_BENCH_NETWORK_H
#define BE_BENCH_NETWORK_H

#include "base/error.h"
#include "routines/block.h"
#include "routines/gemm_args.h"

enum { BE_NETWORK_STEPS = 16, BE_NETWORK_SIGNALS = 16 };

/* The whole arrays, column-major. A column of the last five is one sequence at one step. */
typedef enum {
    BE_INPUT_WEIGHTS,
    BE_LOOP_WEIGHTS,
    BE_OUTPUT_WEIGHTS,
    BE_BIASES,
    BE_ONES,
    BE_LOSSES,
    BE_SEQUENCES, /* inputs above targets; new at each step of training */
    BE_ERRORS,
    BE_STATES,
    BE_SQUARES,
    BE_DELTAS,
    BE_NETWORK_ARRAYS
} be_network_array;

/* A rectangle of an array. The first pieces are the whole arrays. */
typedef struct {
    be_network_array array;
    be_range rows, columns;
} be_piece;

enum { BE_NETWORK_PIECES = BE_NETWORK_ARRAYS + 4 + 3 * BE_NETWORK_STEPS };

typedef struct be_network be_network;

/* Where and how the work is done. Numbers name pieces. A failure goes into the network's `error`.
 */
typedef struct {
    const char *name;
    bool needs_gpu;
    void (*open)(be_network *net);
    void (*close)(be_network *net);
    /* Each gives host memory, for the whole of an array. `send` follows the writing. */
    float *(*replace)(be_network *net, be_network_array array);
    void (*send)(be_network *net, be_network_array array);
    const float *(*read)(be_network *net, be_network_array array);
    void (*gemm)(be_network *net, float alpha, be_op op_a, int a, be_op op_b, int b, float beta,
                 int c);
    /* BE_SCALE, BE_TANH, BE_TIMES or BE_TIMES_PLUS into z; or BE_ADD, of the column x to z. */
    void (*map)(be_network *net, int formula, float alpha, int x, int y, int z);
} be_network_port;

extern const be_network_port be_cpu_port, be_plain_port, be_hand_port, be_library_port;

struct be_network {
    const be_network_port *port;
    void *state; /* the port's */
    int64_t hidden, batch;
    be_piece pieces[BE_NETWORK_PIECES];
    float *sequences;
    be_error error; /* empty while all is well */
    const char *route;
};

/* Close it whatever the outcome. */
void be_network_open(be_network *net, const be_network_port *port, int64_t hidden, int64_t batch);
void be_network_close(be_network *net);

/* Gives the weights their first values, which depend on the sizes alone. */
void be_network_reset(be_network *net);

/* Returns the loss before the step. */
double be_network_train(be_network *net);

double be_network_flops(int64_t hidden, int64_t batch);
int64_t be_network_bytes(int64_t hidden, int64_t batch);

#endif
