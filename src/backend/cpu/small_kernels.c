/* GEMM for one instruction set and one type: the build compiles this file once for each pair, and
 * names the entry BE_KERNEL_NAME. There is a kernel for every shape of tile, found in a table. */
#include "backend/cpu/copy.h"
#include "backend/cpu/small.h"
#include "backend/cpu/vector.h"

enum { PARTS = 1 + BE_KERNEL_COMPLEX, ELEMENT_BYTES = PARTS * sizeof(real) };

#include "backend/cpu/small_tile.inc"

#include "backend/cpu/small_pack.inc"

typedef void tile_kernel(const be_gemm_call *call, const real *a, const real *b, real *c,
                         int64_t height);

/* A masked tile gives up two registers to its mask. */
#define ROOM(vectors) ((SUM_REGISTERS - 2 * ((vectors) == 1)) / ((vectors)*PARTS))
#define WIDEST(vectors) (ROOM(vectors) < MOST_COLUMNS ? ROOM(vectors) : MOST_COLUMNS)
#define FITS(vectors, columns) ((vectors) <= MOST_VECTORS && (columns) <= WIDEST(vectors))

#define EACH_WIDTH(X, v)                                                                           \
    X(v, 1)                                                                                        \
    X(v, 2) X(v, 3) X(v, 4) X(v, 5) X(v, 6) X(v, 7) X(v, 8) X(v, 9) X(v, 10) X(v, 11) X(v, 12)
#define EACH_TILE(X) EACH_WIDTH(X, 1) EACH_WIDTH(X, 2) EACH_WIDTH(X, 3) EACH_WIDTH(X, 4)

#define DEFINE_TILE(vectors, columns)                                                              \
    static inline void tile_##vectors##_##columns(const be_gemm_call *call, const real *a,         \
                                                  const real *b, real *c, int64_t height)          \
    {                                                                                              \
        if (FITS(vectors, columns))                                                                \
            multiply_tile(vectors, columns, call, a, b, c, height);                                \
    }
#define LIST_TILE(vectors, columns)                                                                \
    [vectors][columns] = FITS(vectors, columns) ? tile_##vectors##_##columns : NULL,

EACH_TILE(DEFINE_TILE)

static tile_kernel *const tiles[5][16] = {EACH_TILE(LIST_TILE)};
static const int8_t widest[5] = {0, WIDEST(1), WIDEST(2), WIDEST(3), WIDEST(4)};

/* A panel is the rows of one tile. With BLOCK_DEPTH columns it stays in the L1 cache, while a block
 * of B stays in L2. */
enum {
    PANEL_LANES = MOST_VECTORS * LANES,
    PACKED_DEPTH = 16384 / (PANEL_LANES * sizeof(real)),
    BLOCK_DEPTH = 128,
    BLOCK_COLUMNS = 192
};

BE_ALWAYS_INLINE int64_t vectors_in(int64_t height)
{
    return (int64_t)((uint64_t)(height + LANES - 1) / LANES);
}

/* How much of `left` to take next, so that the last two pieces come out even. */
BE_ALWAYS_INLINE int64_t next_piece(int64_t left, int64_t most)
{
    return left <= most ? left : left < 2 * most ? (left + 1) >> 1 : most;
}

BE_ALWAYS_INLINE void multiply_panel(const be_gemm_call *call, const real *a, real *c,
                                     int64_t height)
{
    const int64_t vectors = vectors_in(height);
    const int64_t b_next = (call->op_b == BE_OP_NONE ? call->ldb : 1) * PARTS;
    const real *b = call->b;
    for (int64_t left = call->n; left > 0;) {
        const int64_t columns = next_piece(left, widest[vectors]);
        tiles[vectors][columns](call, a, b, c, height);
        b += columns * b_next;
        c += columns * call->ldc * PARTS;
        left -= columns;
    }
}

BE_ALWAYS_INLINE int64_t next_height(int64_t left)
{
    return be_min(left, next_piece(vectors_in(left), MOST_VECTORS) * LANES);
}

__attribute__((noinline)) static void multiply_in_place(const be_gemm_call *call)
{
    const int64_t total = call->m * PARTS;
    for (int64_t done = 0; done < total;) {
        const int64_t height = next_height(total - done);
        multiply_panel(call, (const real *)call->a + done, (real *)call->c + done, height);
        done += height;
    }
}

__attribute__((noinline)) static void multiply_packed(const be_gemm_call *call)
{
    _Alignas(64) real packed[PANEL_LANES * PACKED_DEPTH];
    /* Field by field: a wide copy would stall on the caller's narrow stores. */
    be_gemm_call panel;
    panel.op_b = call->op_b;
    panel.n = *(const volatile int64_t *)&call->n;
    panel.k = *(const volatile int64_t *)&call->k;
    panel.lda = PANEL_LANES / PARTS;
    panel.ldb = *(const volatile int64_t *)&call->ldb;
    panel.ldc = *(const volatile int64_t *)&call->ldc;
    panel.alpha = *(const void *const volatile *)&call->alpha;
    panel.beta = *(const void *const volatile *)&call->beta;
    panel.b = call->b;

    const int64_t total = call->m * PARTS;
    const int64_t stride = call->lda * PARTS;
    for (int64_t done = 0; done < total;) {
        const int64_t height = next_height(total - done);
        const real *a = (const real *)call->a + done * call->lda;
        if (PARTS == 2 && call->op_a == BE_OP_ADJOINT)
            pack(packed, PANEL_LANES, a, stride, height / PARTS, panel.k, true);
        else
            pack(packed, PANEL_LANES, a, stride, height / PARTS, panel.k, false);
        multiply_panel(&panel, packed, (real *)call->c + done, height);
        done += height;
    }
}

BE_ALWAYS_INLINE int64_t deepest(const be_gemm_call *call)
{
    return call->op_a == BE_OP_NONE ? BLOCK_DEPTH : PACKED_DEPTH;
}

BE_ALWAYS_INLINE void multiply_block(const be_gemm_call *call)
{
    if (call->op_a != BE_OP_NONE) {
        multiply_packed(call);
        return;
    }
    const int64_t height = call->m * PARTS;
    const int64_t vectors = vectors_in(height);
    if (vectors <= MOST_VECTORS && call->n <= widest[vectors])
        tiles[vectors][call->n](call, call->a, call->b, call->c, height);
    else
        multiply_in_place(call);
}

__attribute__((noinline)) static void multiply_any(const be_gemm_call *call)
{
    if (!be_gemm_multiplies(call)) {
        be_scale_c(call);
        return;
    }
    for (be_range columns = {0, 0}; columns.first < call->n; columns.first += columns.count) {
        columns.count = next_piece(call->n - columns.first, BLOCK_COLUMNS);
        for (be_range depth = {0, 0}; depth.first < call->k; depth.first += depth.count) {
            depth.count = next_piece(call->k - depth.first, deepest(call));
            be_gemm_call block = be_gemm_part(call, (be_range){0, call->m}, columns, depth);
            if (depth.first > 0)
                block.beta = be_one(call->type);
            multiply_block(&block);
        }
    }
}

be_small_gemm BE_KERNEL_NAME;

void BE_KERNEL_NAME(const be_gemm_call *call)
{
    if (BE_UNLIKELY(call->m == 0 || (uint64_t)(call->n - 1) >= BLOCK_COLUMNS ||
                    (uint64_t)(call->k - 1) >= (uint64_t)deepest(call) ||
                    *(const real *)call->alpha == 0))
        multiply_any(call);
    else
        multiply_block(call);
}
