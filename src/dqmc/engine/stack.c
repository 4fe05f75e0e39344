/* Stable products of slices, and G from them.
 *
 * Let [W1; W2] be the graph of the slices below some point, and [V1; V2] that of the transpose of
 * those above it. With Z = V1' W1 + V2' W2,
 *
 *   G(l, l) = I - W2 inverse(Z) V2',   G(l, 0) = W2 inverse(Z) V1',   G(0, l) = -W1 inverse(Z) V2',
 *
 * and det(I + B_L ... B_1) = det Z / (det W1 det V1). Any basis of a graph gives the same, so after
 * every few slices LU with row pivoting replaces it by its L, whose entries are at most 1. A
 * projector has the same G(l, l), and its weight is det Z. */
#include "base/numbers.h"
#include "dqmc/engine/batch.h"

#include <math.h>

static be_range piece_of(be_range slices, int64_t count, int64_t number)
{
    const int64_t first = number * slices.count / count;
    return (be_range){slices.first + first, (number + 1) * slices.count / count - first};
}

/* A segment is the slices between two places where a projector measures. At a finite temperature,
 * the middle segment has all the slices. */
enum { SEGMENTS = 5 };

static be_range segment_of(const be_walkers *walkers, int number)
{
    const int theta = walkers->projection;
    const int all = walkers->slices;
    const int marks[SEGMENTS + 1] = {0, theta / 2, theta, all - theta, all - theta / 2, all};
    return (be_range){marks[number], marks[number + 1] - marks[number]};
}

int be_stretch_count(const be_walkers *walkers, int interval)
{
    int64_t count = 0;
    for (int i = 0; i < SEGMENTS; i++)
        count += be_divide_up(segment_of(walkers, i).count, interval);
    return (int)count;
}

be_range be_stretch(const be_walkers *walkers, int interval, int number)
{
    for (int i = 0; i < SEGMENTS; i++) {
        const int count = (int)be_divide_up(segment_of(walkers, i).count, interval);
        if (number < count)
            return piece_of(segment_of(walkers, i), count, number);
        number -= count;
    }
    return (be_range){walkers->slices, 0};
}

/* To save memory, the stretches are grouped into blocks of this length. The stack keeps the graphs
 * between the blocks, and the graphs inside one block. */
static int block_length(const be_walkers *walkers, int interval)
{
    return walkers->settings.keeps_few_products
               ? (int)ceil(sqrt(be_stretch_count(walkers, interval)))
               : 1;
}

static int graphs_between_blocks(const be_walkers *walkers, int interval)
{
    return (be_stretch_count(walkers, interval) - 1) / block_length(walkers, interval);
}

static int stack_size(const be_walkers *walkers, int interval)
{
    return graphs_between_blocks(walkers, interval) + block_length(walkers, interval);
}

/* The index of the graph that follows `boundary` stretches. */
static int place_in_stack(const be_walkers *walkers, int interval, int boundary)
{
    const int length = block_length(walkers, interval);
    return boundary % length == 0 ? boundary / length
                                  : graphs_between_blocks(walkers, interval) + boundary % length;
}

static int64_t graph_bytes(const be_walkers *walkers)
{
    const int64_t elements = walkers->capacity * walkers->spins * (walkers->tall.member_step + 2);
    return be_round_up(elements * walkers->number_bytes, 256);
}

int64_t be_stack_bytes(const be_walkers *walkers, int interval)
{
    return stack_size(walkers, interval) * graph_bytes(walkers);
}

void be_release_stack(be_walkers *walkers)
{
    for (int i = 0; i < walkers->stack_size; i++)
        be_processor_release(walkers->processor, walkers->stack[i].basis.elements);
    walkers->stack_size = 0;
}

void be_reserve_stack(be_walkers *walkers, int interval)
{
    while (walkers->stack_size < stack_size(walkers, interval)) {
        be_block basis = walkers->tall;
        basis.elements = be_processor_allocate(walkers->processor, graph_bytes(walkers));
        if (!basis.elements)
            return;
        void *end = be_from_member(basis, walkers->number_bytes, walkers->capacity * walkers->spins)
                        .elements;
        walkers->stack[walkers->stack_size++] = (be_graph){basis, be_packed(end, 2, 1)};
    }
}

static be_block upper(const be_walkers *walkers, be_block basis)
{
    return be_rows_of(walkers, basis, 0, walkers->upper_rows);
}

static be_block lower(const be_walkers *walkers, be_block basis)
{
    return be_rows_of(walkers, basis, walkers->upper_rows, walkers->sites);
}

static void run_algebra(const be_walkers *walkers, be_routine routine, int options,
                        const be_block *blocks)
{
    be_call call = {routine, walkers->type, .options = options, .batch = be_matrices(walkers)};
    be_set_operands(&call, be_routines[routine].kinds, blocks);
    be_processor_run(walkers->processor, &call);
}

/* determinant = that of U, times `first` and `second`. */
static void factorise(const be_walkers *walkers, be_block matrix, be_block determinant,
                      be_block first, be_block second)
{
    run_algebra(walkers, BE_GETRF_BATCHED, 0,
                (const be_block[]){matrix, walkers->pivots, walkers->info});
    be_run(walkers, be_kernel_sweep_pivots, 0, be_matrices(walkers),
           (const be_block[]){walkers->rows, determinant, matrix, walkers->pivots, first, second},
           NULL);
}

bool be_can_eliminate(const be_walkers *walkers)
{
    const be_block tall = be_packed(NULL, 2 * walkers->sites, walkers->sites);
    return walkers->projection == 0 && walkers->sites <= BE_MOST_ELIMINATED &&
           be_processor_can_run(walkers->processor, be_kernel_sweep_eliminate,
                                &(be_call){.type = walkers->type, .operands = {tall}});
}

static be_block order_of(const be_walkers *walkers)
{
    return be_part(walkers->rows, sizeof(int32_t), 0, 0, walkers->columns, 1);
}

/* `result` becomes a basis of [top; bottom]. Its determinant takes in the other two. */
static void eliminate(const be_walkers *walkers, int options, be_graph result, be_block top,
                      be_block bottom, be_block first, be_block second)
{
    be_run(walkers, be_kernel_sweep_eliminate, options, be_matrices(walkers),
           (const be_block[]){result.basis, order_of(walkers), result.determinant, top, bottom,
                              first, second},
           NULL);
}

/* Multiplies a graph by more slices, and leaves the result in the spare graph. The last product of
 * a sweep is needed only once, so if it `is_final`, it stays in `tall` without stabilisation. */
static be_graph extend(const be_walkers *walkers, be_graph graph, be_range slices, bool goes_up,
                       bool is_final)
{
    const be_graph spare = walkers->stack[0];
    const be_block tall = walkers->tall;
    const int longest = walkers->settings.longest_product;
    const int count = (int)be_divide_up(slices.count, longest);
    const double width = (double)walkers->columns / (double)walkers->sites;
    const double height = (double)tall.rows / (double)walkers->sites;
    for (int i = 0; i < count; i++) {
        const be_range part = piece_of(slices, count, goes_up ? i : count - 1 - i);
        be_begin(walkers, "products of slices",
                 (double)part.count * width * be_propagation_cubes(walkers), 2 * height * width);
        const bool is_kept = !is_final || i < count - 1;
        if (walkers->upper_rows > 0 && (!is_kept || !walkers->eliminates))
            be_copy_matrices(walkers, upper(walkers, tall), upper(walkers, graph.basis));
        be_propagate(walkers, goes_up ? BE_TIMES_B : BE_TIMES_B_TRANSPOSED, lower(walkers, tall),
                     lower(walkers, graph.basis), part);
        be_processor_end(walkers->processor, "products of slices");
        if (!is_kept)
            return (be_graph){tall, graph.determinant};

        be_begin(walkers, "stabilisation", (height - width / 3) * width * width,
                 4 * height * width);
        if (walkers->eliminates) {
            eliminate(walkers, 0, spare, upper(walkers, graph.basis), lower(walkers, tall),
                      graph.determinant, walkers->ends[0].determinant);
        } else {
            factorise(walkers, tall, spare.determinant, graph.determinant,
                      walkers->ends[0].determinant);
            be_run(walkers, be_kernel_sweep_basis, 0, be_matrices(walkers),
                   (const be_block[]){spare.basis, tall, walkers->rows}, NULL);
        }
        be_processor_end(walkers->processor, "stabilisation");
        graph = spare;
    }
    return graph;
}

/* The graph at the end of that many stretches. */
static be_graph graph_at(const be_walkers *walkers, int interval, int boundary)
{
    if (boundary % be_stretch_count(walkers, interval) == 0)
        return walkers->ends[boundary > 0];
    return walkers->stack[place_in_stack(walkers, interval, boundary)];
}

static bool is_last(const be_walkers *walkers, int interval, int stretch, bool goes_up)
{
    return stretch == (goes_up ? be_stretch_count(walkers, interval) - 1 : 0);
}

static be_graph cross(const be_walkers *walkers, int interval, int stretch, bool goes_up)
{
    return extend(walkers, graph_at(walkers, interval, stretch + !goes_up),
                  be_stretch(walkers, interval, stretch), goes_up,
                  is_last(walkers, interval, stretch, goes_up));
}

/* Puts the spare graph in the place of the one at the far end of the stretch. */
static void keep(be_walkers *walkers, int interval, int stretch, bool goes_up)
{
    if (is_last(walkers, interval, stretch, goes_up))
        return;
    be_graph *place = &walkers->stack[place_in_stack(walkers, interval, stretch + goes_up)];
    const be_graph used = *place;
    *place = walkers->stack[0];
    walkers->stack[0] = used;
}

/* If the stretch is the first of a block, recomputes the graphs inside the block from its far end.
 * The block at the start of a sweep still has its graphs. */
static void enter_block(be_walkers *walkers, int interval, int stretch, bool goes_up)
{
    const int length = block_length(walkers, interval);
    const int count = be_stretch_count(walkers, interval);
    const int near = stretch + !goes_up;
    if (near % length != 0 || near % count == 0)
        return;
    const int farthest = goes_up ? (int)be_min(near + length, count) - 1 : near - length;
    for (int other = farthest; other != stretch; other += goes_up ? -1 : 1) {
        cross(walkers, interval, other, !goes_up);
        keep(walkers, interval, other, !goes_up);
    }
}

static bool is_identity(const be_walkers *walkers, be_graph graph)
{
    return walkers->projection == 0 && graph.basis.elements == walkers->ends[0].basis.elements;
}

/* The room for Z, in `other_g`. */
static be_block z_of(const be_walkers *walkers)
{
    return be_part(walkers->other_g, walkers->number_bytes, 0, 0, walkers->columns,
                   walkers->columns);
}

/* z = fresh' old. */
static void overlap(const be_walkers *walkers, be_block z, be_graph fresh, be_graph old)
{
    if (is_identity(walkers, old))
        be_combine(walkers, be_matrices(walkers), BE_ADD, 1, 1,
                   (const be_block[]){z, be_transposed(upper(walkers, fresh.basis)),
                                      be_transposed(lower(walkers, fresh.basis))});
    else
        be_processor_multiply(walkers->processor, walkers->type, be_matrices(walkers), z, 1,
                              be_transposed(fresh.basis), old.basis, 0);
}

/* Leaves the LU of fresh' old in `other_g`. */
static void join(const be_walkers *walkers, be_graph fresh, be_graph old, be_block determinant)
{
    overlap(walkers, z_of(walkers), fresh, old);
    factorise(walkers, z_of(walkers), determinant, fresh.determinant, old.determinant);
}

/* In the place of `join`: leaves Z = old' fresh in `other_g`, and eliminates [Z; W2] in `tall`. */
static void join_by_elimination(const be_walkers *walkers, be_graph fresh, be_graph old,
                                be_block determinant)
{
    overlap(walkers, be_transposed(walkers->other_g), fresh, old);
    eliminate(walkers, BE_PIVOTS_ABOVE, (be_graph){walkers->tall, determinant}, walkers->other_g,
              lower(walkers, fresh.basis), fresh.determinant, old.determinant);
}

/* result = beta I + alpha W inverse(Z) v', once [Z; W] has been eliminated. */
static void complete(const be_walkers *walkers, be_block result, double beta, double alpha,
                     be_block v, be_block error)
{
    const be_block blocks[] = {result, error, walkers->tall, order_of(walkers), be_transposed(v)};
    be_processor_run_own(
        walkers->processor, be_kernel_sweep_complement,
        &(be_call){
            .type = walkers->type, .batch = be_matrices(walkers), .alpha = {alpha}, .beta = {beta}},
        blocks);
}

/* Views complex numbers as real ones, with the real and imaginary parts in alternate rows. */
static be_block as_doubles(const be_walkers *walkers, be_block block)
{
    const int64_t parts = walkers->number_bytes / (int64_t)sizeof(double);
    block.rows *= parts;
    block.column_step *= parts;
    block.member_step *= parts;
    return block;
}

/* x = b inverse(old' fresh), after `join`. */
static void solve(const be_walkers *walkers, be_block x, be_block b)
{
    const be_block order = order_of(walkers);
    const be_block system[] = {be_transposed(x), z_of(walkers)};
    be_processor_run(walkers->processor, &(be_call){.routine = BE_PERMUTE_COLUMNS,
                                                    .type = BE_DOUBLE,
                                                    .batch = be_matrices(walkers),
                                                    .operands = {as_doubles(walkers, x),
                                                                 as_doubles(walkers, b), order}});
    run_algebra(walkers, BE_TRSM_BATCHED, BE_UNIT_DIAGONAL, system);
    run_algebra(walkers, BE_TRSM_BATCHED, BE_UPPER, system);
}

static void renew(const be_walkers *walkers, be_block complement, be_block error)
{
    be_run(walkers, be_kernel_sweep_renew, 0, be_matrices(walkers),
           (const be_block[]){walkers->g, error, complement}, NULL);
}

static void recompute_by_lu(const be_walkers *walkers, be_graph fresh, be_graph old, be_block error)
{
    const bool is_final = is_identity(walkers, old);
    const bool is_in_tall = fresh.basis.elements == walkers->tall.elements;
    be_block x = walkers->projection > 0 ? lower(walkers, walkers->tall) : walkers->g;
    x.elements = is_in_tall ? walkers->stack[0].basis.elements : walkers->tall.elements;
    join(walkers, fresh, old, walkers->determinant);
    solve(walkers, x, lower(walkers, fresh.basis));
    if (!is_final)
        be_processor_multiply(walkers->processor, walkers->type, be_matrices(walkers),
                              walkers->other_g, 1, x, be_transposed(lower(walkers, old.basis)), 0);
    renew(walkers, is_final ? x : walkers->other_g, error);
}

/* Going down, the two graphs change roles, and the same steps give the transpose of G. */
static void recompute(be_walkers *walkers, int interval, int stretch, bool goes_up, be_block error)
{
    enter_block(walkers, interval, stretch, goes_up);
    const be_graph fresh = cross(walkers, interval, stretch, goes_up);
    const be_graph old = graph_at(walkers, interval, stretch + goes_up);
    const double width = (double)walkers->columns / (double)walkers->sites;
    const double height = (double)walkers->tall.rows / (double)walkers->sites;
    const bool is_final = is_identity(walkers, old);
    be_begin(walkers, "recomputation",
             is_final ? 8.0 / 3 : 2 * width * (1 + width * (1 + height + width / 3)),
             is_final ? 14 : 4 + 15 * width);
    if (walkers->eliminates) {
        join_by_elimination(walkers, fresh, old, walkers->determinant);
        complete(walkers, walkers->g, 1, -1, lower(walkers, old.basis), error);
    } else {
        recompute_by_lu(walkers, fresh, old, error);
    }
    be_processor_end(walkers->processor, "recomputation");
}

void be_recompute(be_walkers *walkers, int interval, int stretch, bool goes_up, be_block error)
{
    if (be_processor_status(walkers->processor, NULL) != BE_OK)
        return;
    recompute(walkers, interval, stretch, goes_up, error);
    keep(walkers, interval, stretch, goes_up);
}

void be_pass_stretch(be_walkers *walkers, int interval, int stretch)
{
    enter_block(walkers, interval, stretch, true);
    cross(walkers, interval, stretch, true);
    keep(walkers, interval, stretch, true);
}

void be_preview(be_walkers *walkers, int interval, int stretch)
{
    recompute(walkers, interval, stretch, true, (be_block){0});
}

static void recompute_unequal_by_lu(const be_walkers *walkers, be_graph fresh, be_graph old)
{
    const be_block x = walkers->tall;
    const be_block v1 = be_transposed(upper(walkers, old.basis));
    const be_block v2 = be_transposed(lower(walkers, old.basis));
    be_processor *processor = walkers->processor;
    const int64_t batch = be_matrices(walkers);
    join(walkers, fresh, old, walkers->proposed_determinant);
    solve(walkers, x, fresh.basis);
    be_processor_multiply(processor, walkers->type, batch, walkers->unequal[BE_FORWARD], 1,
                          lower(walkers, x), v1, 0);
    be_processor_multiply(processor, walkers->type, batch, walkers->unequal[BE_BACKWARD], -1,
                          upper(walkers, x), v2, 0);
    be_processor_multiply(processor, walkers->type, batch, walkers->other_g, 1, lower(walkers, x),
                          v2, 0);
    renew(walkers, walkers->other_g, (be_block){0});
}

static void recompute_unequal_by_elimination(const be_walkers *walkers, be_graph fresh,
                                             be_graph old)
{
    const be_block none = {0};
    join_by_elimination(walkers, fresh, old, walkers->proposed_determinant);
    complete(walkers, walkers->g, 1, -1, lower(walkers, old.basis), none);
    complete(walkers, walkers->unequal[BE_FORWARD], 0, 1, upper(walkers, old.basis), none);
    eliminate(walkers, BE_PIVOTS_ABOVE, (be_graph){walkers->tall, walkers->proposed_determinant},
              walkers->other_g, upper(walkers, fresh.basis), fresh.determinant, old.determinant);
    complete(walkers, walkers->unequal[BE_BACKWARD], 0, -1, lower(walkers, old.basis), none);
}

void be_recompute_unequal(be_walkers *walkers, int interval, int stretch)
{
    enter_block(walkers, interval, stretch, true);
    const be_graph fresh = cross(walkers, interval, stretch, true);
    const be_graph old = graph_at(walkers, interval, stretch + 1);
    be_begin(walkers, "recomputation", 44.0 / 3, 29);
    (walkers->eliminates ? recompute_unequal_by_elimination : recompute_unequal_by_lu)(walkers,
                                                                                       fresh, old);
    be_processor_end(walkers->processor, "recomputation");
    keep(walkers, interval, stretch, true);
}

void be_rebuild(be_walkers *walkers, int interval, bool goes_up)
{
    be_reserve_stack(walkers, interval);
    if (be_processor_status(walkers->processor, NULL) != BE_OK)
        return;
    const int last = be_stretch_count(walkers, interval) - 1;
    for (int i = 0; i < last; i++) {
        cross(walkers, interval, goes_up ? i : last - i, goes_up);
        keep(walkers, interval, goes_up ? i : last - i, goes_up);
    }
    be_recompute(walkers, interval, goes_up ? last : 0, goes_up, (be_block){0});
    if (!goes_up)
        be_transpose_g(walkers);
}

void be_make_current(be_walkers *walkers)
{
    if (!walkers->is_valid)
        be_rebuild(walkers, walkers->state.interval, walkers->state.sweeps % 2 != 0);
    walkers->is_valid = be_processor_status(walkers->processor, NULL) == BE_OK;
}

void be_weigh(be_walkers *walkers)
{
    const int interval = walkers->state.interval;
    const int count = be_stretch_count(walkers, interval);
    be_graph graph = walkers->ends[0];
    for (int i = 0; i < count; i++)
        graph = extend(walkers, graph, be_stretch(walkers, interval, i), true, i == count - 1);
    (walkers->eliminates ? join_by_elimination : join)(walkers, graph, walkers->ends[1],
                                                       walkers->proposed_determinant);
}
