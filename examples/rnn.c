/* A recurrent network learns to repeat what it was shown two steps earlier. It is trained by
 * backpropagation through time, after its gradient has been checked against finite differences.
 *
 * Usage: example_rnn [HIDDEN_UNITS [BATCH]]
 * Nothing here says where a matrix lives. A large network moves to the GPU by itself. */
#include <breakeven/breakeven.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIGNALS = 4, STEPS = 10, DELAY = 2, UPDATES = 400 };
enum { INPUT_WEIGHTS, LOOP_WEIGHTS, OUTPUT_WEIGHTS, BIAS, PARAMETERS };

/* A column is one sequence at one step, and the columns of a step are neighbours. */
typedef struct {
    be_context *context;
    int64_t hidden, batch;
    be_matrix *parameters[PARAMETERS], *gradients[PARAMETERS];
    be_matrix *inputs, *targets, *errors, *ones;
    be_matrix *states, *squares, *deltas;
    be_matrix *state_at[STEPS], *square_at[STEPS], *delta_at[STEPS];
    be_matrix *earlier_states, *later_deltas;
    be_matrix *all[64];
    int count;
} network;

static void must(be_status status)
{
    if (status != BE_OK) {
        fprintf(stderr, "%s\n", be_error_message());
        exit(1);
    }
}

static be_matrix *make(network *net, int64_t rows, int64_t columns, double spread)
{
    const be_matrix_shape shape = {.type = BE_DOUBLE, .rows = rows, .columns = columns};
    be_matrix **matrix = &net->all[net->count++];
    void *elements = NULL;
    must(be_matrix_create(net->context, shape, matrix));
    must(be_matrix_replace(*matrix, &elements));
    for (int64_t i = 0; i < rows * columns; i++)
        ((double *)elements)[i] = spread * (2 * drand48() - 1);
    return *matrix;
}

static be_matrix *steps_of(network *net, be_matrix *matrix, int64_t first, int64_t count)
{
    be_matrix **view = &net->all[net->count++];
    must(be_matrix_view(matrix, 0, first * net->batch, net->hidden, count * net->batch, view));
    return *view;
}

static void build(network *net)
{
    const int64_t hidden = net->hidden;
    const int64_t columns = STEPS * net->batch;
    const int64_t shapes[PARAMETERS][2] = {
        {hidden, SIGNALS}, {hidden, hidden}, {SIGNALS, hidden}, {hidden, 1}};
    must(be_context_create(&net->context));
    for (int p = 0; p < PARAMETERS; p++) {
        const double spread = 1 / sqrt((double)(p == BIAS ? hidden : shapes[p][1]));
        net->parameters[p] = make(net, shapes[p][0], shapes[p][1], spread);
        net->gradients[p] = make(net, shapes[p][0], shapes[p][1], 0);
    }
    net->inputs = make(net, SIGNALS, columns, 0);
    net->targets = make(net, SIGNALS, columns, 0);
    net->errors = make(net, SIGNALS, columns, 0);
    net->ones = make(net, columns, 1, 0);
    must(be_fill(1, net->ones));
    net->states = make(net, hidden, columns, 0);
    net->squares = make(net, hidden, columns, 0);
    net->deltas = make(net, hidden, columns, 0);
    for (int t = 0; t < STEPS; t++) {
        net->state_at[t] = steps_of(net, net->states, t, 1);
        net->square_at[t] = steps_of(net, net->squares, t, 1);
        net->delta_at[t] = steps_of(net, net->deltas, t, 1);
    }
    net->earlier_states = steps_of(net, net->states, 0, STEPS - 1);
    net->later_deltas = steps_of(net, net->deltas, 1, STEPS - 1);
}

static void draw_sequences(const network *net)
{
    const int64_t per_step = SIGNALS * net->batch;
    void *inputs = NULL;
    void *targets = NULL;
    must(be_matrix_replace(net->inputs, &inputs));
    must(be_matrix_replace(net->targets, &targets));
    for (int64_t i = 0; i < STEPS * per_step; i++) {
        const int64_t earlier = i - DELAY * per_step;
        ((double *)inputs)[i] = 2 * drand48() - 1;
        ((double *)targets)[i] = earlier < 0 ? 0 : ((double *)inputs)[earlier];
    }
}

/* Returns the loss: half the squared error of a column, on average. */
static double forward(const network *net)
{
    be_matrix *const *w = net->parameters;
    must(be_gemm(1, BE_OP_NONE, w[INPUT_WEIGHTS], BE_OP_NONE, net->inputs, 0, net->states));
    must(be_add_bias(w[BIAS], net->states));
    for (int t = 0; t < STEPS; t++) {
        be_matrix *state = net->state_at[t];
        if (t > 0)
            must(be_gemm(1, BE_OP_NONE, w[LOOP_WEIGHTS], BE_OP_NONE, net->state_at[t - 1], 1,
                         state));
        must(be_tanh(state, state));
    }
    must(be_gemm(1, BE_OP_NONE, w[OUTPUT_WEIGHTS], BE_OP_NONE, net->states, 0, net->errors));
    must(be_add(-1, net->targets, 1, net->errors));

    const int64_t columns = STEPS * net->batch;
    const void *errors = NULL;
    double sum = 0;
    must(be_matrix_read(net->errors, &errors));
    for (int64_t i = 0; i < SIGNALS * columns; i++)
        sum += pow(((const double *)errors)[i], 2);
    return sum / 2 / (double)columns;
}

static void backward(const network *net)
{
    be_matrix *const *w = net->parameters;
    be_matrix *const *g = net->gradients;
    const double mean = 1 / (double)(STEPS * net->batch);
    must(be_gemm(1, BE_OP_TRANSPOSE, w[OUTPUT_WEIGHTS], BE_OP_NONE, net->errors, 0, net->deltas));
    must(be_multiply_elements(1, net->states, net->states, 0, net->squares));
    for (int t = STEPS - 1; t >= 0; t--) {
        be_matrix *delta = net->delta_at[t];
        if (t < STEPS - 1)
            must(be_gemm(1, BE_OP_TRANSPOSE, w[LOOP_WEIGHTS], BE_OP_NONE, net->delta_at[t + 1], 1,
                         delta));
        /* The slope of tanh is 1 - tanh^2. */
        must(be_multiply_elements(-1, net->square_at[t], delta, 1, delta));
    }
    must(
        be_gemm(mean, BE_OP_NONE, net->errors, BE_OP_TRANSPOSE, net->states, 0, g[OUTPUT_WEIGHTS]));
    must(be_gemm(mean, BE_OP_NONE, net->later_deltas, BE_OP_TRANSPOSE, net->earlier_states, 0,
                 g[LOOP_WEIGHTS]));
    must(be_gemm(mean, BE_OP_NONE, net->deltas, BE_OP_TRANSPOSE, net->inputs, 0, g[INPUT_WEIGHTS]));
    must(be_gemm(mean, BE_OP_NONE, net->deltas, BE_OP_NONE, net->ones, 0, g[BIAS]));
}

static double loss_after_nudge(const network *net, be_matrix *parameter, int64_t index, double by)
{
    void *elements = NULL;
    must(be_matrix_write(parameter, &elements));
    ((double *)elements)[index] += by;
    return forward(net);
}

/* The worst relative error among the parameters, each tried at some of its elements. */
static double gradient_error(const network *net)
{
    const double nudge = 1e-5;
    double worst = 0;
    draw_sequences(net);
    forward(net);
    backward(net);
    for (int p = 0; p < PARAMETERS; p++) {
        const be_matrix_shape shape = be_matrix_shape_of(net->parameters[p]);
        const void *gradient = NULL;
        double error = 0;
        double size = 0;
        must(be_matrix_read(net->gradients[p], &gradient));
        for (int trial = 0; trial < 8; trial++) {
            const int64_t index = lrand48() % (shape.rows * shape.columns);
            const double above = loss_after_nudge(net, net->parameters[p], index, nudge);
            const double below = loss_after_nudge(net, net->parameters[p], index, -2 * nudge);
            const double slope = (above - below) / (2 * nudge);
            loss_after_nudge(net, net->parameters[p], index, nudge);
            error += fabs(slope - ((const double *)gradient)[index]);
            size += fabs(slope);
        }
        worst = error / size <= worst || isnan(worst) ? worst : error / size;
    }
    return worst;
}

int main(int argc, char **argv)
{
    network net = {.hidden = argc > 1 ? strtol(argv[1], NULL, 10) : 32,
                   .batch = argc > 2 ? strtol(argv[2], NULL, 10) : 16};
    if (net.hidden < 1 || net.hidden > 8192 || net.batch < 1 || net.batch > 8192) {
        fprintf(stderr, "usage: %s [HIDDEN_UNITS [BATCH]], each from 1 to 8192\n", argv[0]);
        return 2;
    }
    build(&net);
    const double error = gradient_error(&net);
    printf("gradient against finite differences: relative error %.1e\n", error);

    be_regions *profile = NULL;
    const double rate = fmin(0.2, 6 / (double)net.hidden);
    const double first_loss = forward(&net);
    double loss = first_loss;
    must(be_regions_create(&profile));
    for (int update = 0; update <= UPDATES; update++) {
        must(be_context_profile(net.context, update == UPDATES ? profile : NULL));
        draw_sequences(&net);
        loss = forward(&net);
        backward(&net);
        for (int p = 0; p < PARAMETERS; p++)
            must(be_add(-rate, net.gradients[p], 1, net.parameters[p]));
        if (update % (UPDATES / 4) == 0)
            printf("update %3d: loss %.4f\n", update, loss);
    }

    const char *table = NULL;
    must(be_regions_table(profile, &table));
    printf("\nThe last update:\n%s", table);
    be_context_destroy(net.context);
    be_regions_destroy(profile);
    while (net.count > 0)
        must(be_matrix_destroy(net.all[--net.count]));
    return error < 1e-6 && loss < first_loss / 10 ? 0 : 1;
}
