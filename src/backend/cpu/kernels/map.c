#include "backend/kernels/map.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/loops.h"
#include "base/numbers.h"

enum { CHUNK = 256 };

static void copy_strided(be_type type, int64_t count, void *target, int64_t target_step,
                         const void *source, int64_t source_step)
{
    if (type == BE_FLOAT)
        for (int64_t i = 0; i < count; i++)
            ((float *)target)[i * target_step] = ((const float *)source)[i * source_step];
    else
        for (int64_t i = 0; i < count; i++)
            ((double *)target)[i * target_step] = ((const double *)source)[i * source_step];
}

/* A column whose elements are not neighbours in some block passes through buffers. */
static void map_strided(const be_call *call, be_formula_loop *loop, const be_block *blocks,
                        int count, char *const *columns)
{
    const int64_t size = be_element_bytes(call->type);
    union {
        _Alignas(64) float floats[CHUNK];
        double doubles[CHUNK];
    } buffers[4];
    for (int64_t first = 0; first < blocks[0].rows; first += CHUNK) {
        const int64_t length = be_min(CHUNK, blocks[0].rows - first);
        void *runs[4] = {0};
        for (int i = 0; i < count; i++) {
            const int64_t step = blocks[i].row_step;
            char *start = columns[i] + first * step * size;
            runs[i] = step == 1 ? (void *)start : &buffers[i];
            if (i > 0 && step != 1 && (step != 0 || first == 0))
                copy_strided(call->type, length, runs[i], 1, start, step);
        }
        loop(length, runs[0], runs[1], runs[2], runs[3], call->alpha[0], call->beta[0]);
        if (blocks[0].row_step != 1)
            copy_strided(call->type, length, columns[0] + first * blocks[0].row_step * size,
                         blocks[0].row_step, runs[0], 1);
    }
}

be_status be_cpu_map(const be_call *call, be_error *error)
{
    (void)error;
    be_formula_loop *loop = BE_IN_BEST_SIMD(be_element_loops)->formulas[call->type][call->options];
    const int64_t size = be_element_bytes(call->type);
    const int count = 1 + BE_INPUTS_OF(call->options);
    be_block blocks[4];
    for (int i = 0; i < count; i++)
        blocks[i] = call->operands[i];
    const int64_t batch = be_lengthen_columns(blocks, count, call->batch);
    bool are_neighbours = true;
    for (int i = 0; i < count; i++)
        are_neighbours &= blocks[i].row_step == 1;
    for (int64_t member = 0; member < batch; member++)
        for (int64_t j = 0; j < blocks[0].columns; j++) {
            char *columns[4] = {0};
            for (int i = 0; i < count; i++)
                columns[i] = (char *)blocks[i].elements +
                             (member * blocks[i].member_step + j * blocks[i].column_step) * size;
            if (are_neighbours)
                loop(blocks[0].rows, columns[0], columns[1], columns[2], columns[3], call->alpha[0],
                     call->beta[0]);
            else
                map_strided(call, loop, blocks, count, columns);
        }
    return BE_OK;
}
