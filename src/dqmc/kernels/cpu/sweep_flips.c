/* The kernels that decide flips, and bring them into G. */
#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "dqmc/kernels/cpu/sweep_loops.h"
#include "dqmc/kernels/kernels.h"
#include "dqmc/kernels/sweep_rules.h"

#include <stdlib.h>

static void copy_matrix(be_block to, be_block from)
{
    for (int64_t j = 0; j < from.columns; j++)
        memcpy(&BE_AT(be_number, to, 0, 0, j), &BE_AT(be_number, from, 0, 0, j),
               (size_t)from.rows * sizeof(be_number));
}

static be_block member_of(be_block block, int64_t member)
{
    return be_from_member(block, sizeof(be_number), member);
}

static void decide(const be_call *call, int64_t walker, const be_block squares[2], int spins)
{
    const be_sweep_loops *loops = BE_SWEEP_LOOPS;
    const be_draw draw = *(const be_draw *)call->parameters;
    const be_block *blocks = call->operands;
    const int64_t size = blocks[0].rows;
    /* Apart, so that no decision waits for its random number. */
    double uniforms[BE_MOST_DECIDED];
    for (int64_t i = 0; i < size; i++)
        uniforms[i] = be_uniform(draw, BE_FOR_FLIP, walker, i);
    for (int64_t i = 0; i < size; i++) {
        int8_t *field = &BE_AT(int8_t, blocks[6], walker, i, 0);
        be_number changes[2] = {0};
        be_number ratios[2] = {0};
        for (int spin = 0; spin < spins; spin++) {
            changes[spin] = be_change(blocks[5], i, *field * be_coupling(call->options, spin));
            ratios[spin] = 1 + changes[spin] * (1 - BE_AT(be_number, squares[spin], 0, i, i));
        }
        const bool is_accepted = be_threshold(uniforms[i], call->options, changes[0]) <
                                 be_size(ratios[0] * ratios[spins == 2]);
        for (int spin = 0; spin < spins; spin++)
            BE_AT(be_number, blocks[4], walker, i, spin) = is_accepted ? changes[spin] : 0;
        if (!is_accepted)
            continue;
        *field *= -1;
        BE_AT(double, blocks[7], walker, 0, 0) += 1;
        for (int spin = 0; spin < spins; spin++)
            loops->flip(squares[spin].elements, squares[spin].column_step, size, i, changes[spin],
                        ratios[spin]);
    }
}

be_status BE_TYPED(be_cpu_sweep_decide)(const be_call *call, be_error *error)
{
    (void)error;
    const be_block *blocks = call->operands;
    const int spins = blocks[1].rows > 0 ? 2 : 1;
    const int64_t size = blocks[0].rows;
    const int64_t leading = be_round_up(size, BE_SQUARE_ROWS);
    _Alignas(64) be_number memory[2 * BE_MOST_DECIDED * BE_MOST_DECIDED];
    const be_block squares[2] = {{memory, size, size, 1, leading, 0},
                                 {memory + leading * size, size, size, 1, leading, 0}};
    if (leading > size)
        memset(memory, 0, (size_t)(spins * leading * size) * sizeof *memory);
    for (int64_t walker = 0; walker < call->batch; walker++) {
        for (int spin = 0; spin < spins; spin++)
            copy_matrix(squares[spin], member_of(blocks[2 + spin], walker));
        decide(call, walker, squares, spins);
        for (int spin = 0; spin < spins; spin++)
            copy_matrix(member_of(blocks[spin], walker), squares[spin]);
    }
    return BE_OK;
}

static void multiply(be_block c, be_block a, be_block b, double beta)
{
    const be_call call =
        be_product_call(BE_PARTS == 2 ? BE_COMPLEX_DOUBLE : BE_DOUBLE, 1, c, 1, a, b, beta, 0);
    be_cpu_gemm(&call, NULL);
}

/* R += panel[:, flipped] M (R - I)[flipped, :], where M_ij = c_i / (1 + c_i) (I + S' diag(c))_ij.
 */
static void update(be_block r, be_block panel, be_block square, const be_number *changes,
                   be_update_place place, be_number *work)
{
    const int64_t first = place.first_site;
    int flipped[BE_MOST_UPDATED] = {0};
    int64_t count = 0;
    for (int i = 0; i < square.rows; i++) {
        flipped[count] = i;
        count += changes[i] != 0;
    }
    if (count == 0)
        return;
    const int64_t sites = r.rows;
    const int64_t leading = be_round_up(sites, 8) | 8;
    const be_block columns = {work, sites, count, 1, leading, 0};
    const be_block mixed = {work + leading * count, sites, count, 1, leading, 0};
    const be_block middle = be_packed(work + 2 * leading * count, count, count);
    be_number weights[BE_MOST_UPDATED];
    for (int64_t i = 0; i < count; i++)
        weights[i] = changes[flipped[i]] / (1 + changes[flipped[i]]);
    for (int64_t j = 0; j < count; j++) {
        memcpy(&BE_AT(be_number, columns, 0, 0, j), &BE_AT(be_number, panel, 0, 0, flipped[j]),
               (size_t)sites * sizeof(be_number));
        const be_number *source = &BE_AT(be_number, square, 0, 0, flipped[j]);
        const be_number change = changes[flipped[j]];
        be_number *target = &BE_AT(be_number, middle, 0, 0, j);
        for (int64_t i = 0; i < count; i++)
            target[i] = weights[i] * change * source[flipped[i]];
        target[j] += weights[j];
    }
    multiply(mixed, columns, middle, 0);

    const be_block rows = be_packed(work, count, r.columns);
    for (int64_t j = 0; j < r.columns; j++) {
        const be_number *source = &BE_AT(be_number, r, 0, first, j);
        be_number *target = work + j * count;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            target[i] = source[flipped[i]];
    }
    const bool holds_square = place.first_column <= first;
    const int64_t column = first - place.first_column;
    for (int64_t i = 0; holds_square && i < count; i++)
        BE_AT(be_number, rows, 0, i, column + flipped[i]) -= 1;
    multiply(r, mixed, rows, 1);
    if (holds_square)
        copy_matrix(be_part(r, sizeof(be_number), first, column, square.rows, square.rows), square);
}

static be_block columns_of(be_block block, int64_t first, int64_t count)
{
    return be_part(block, sizeof(be_number), 0, first, block.rows, count);
}

/* One square at a time. */
static void update_member(const be_call *call, int64_t member, be_number *work)
{
    const be_block *blocks = call->operands;
    be_update_place place = *(const be_update_place *)call->parameters;
    const be_block r = member_of(blocks[0], member);
    const be_block g = member_of(blocks[1], member);
    const int64_t width = blocks[3].rows;
    if (r.elements != g.elements)
        copy_matrix(r, columns_of(g, place.first_column, r.columns));
    for (int64_t done = 0; done < blocks[4].rows; done += width) {
        const int64_t sites = be_min(width, blocks[4].rows - done);
        const be_block panel = done == 0
                                   ? columns_of(g, place.first_site, sites)
                                   : columns_of(member_of(blocks[2], member), done - width, sites);
        if (done > 0 && place.first_column <= place.first_site)
            copy_matrix(columns_of(r, place.first_site - place.first_column, sites), panel);
        update(r, panel,
               be_part(member_of(blocks[3], member), sizeof(be_number), 0, done, sites, sites),
               &BE_AT(be_number, blocks[4], member, done, 0), place, work);
        place.first_site += (int32_t)sites;
    }
}

be_status BE_TYPED(be_cpu_sweep_update)(const be_call *call, be_error *error)
{
    const be_block *blocks = call->operands;
    const int64_t size = blocks[3].rows;
    const int64_t elements = be_round_up(size * (2 * (blocks[0].rows + 16) + size), 8);
    be_number *work = aligned_alloc(64, (size_t)elements * sizeof *work);
    if (!work)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (int64_t member = 0; member < call->batch; member++)
        update_member(call, member, work);
    free(work);
    return BE_OK;
}

be_status BE_TYPED(be_cpu_sweep_global)(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t walker = 0; walker < call->batch; walker++)
        be_move_globally(call->operands, *(const be_draw *)call->parameters, call->options, walker);
    return BE_OK;
}
