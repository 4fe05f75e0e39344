/* GEMM for one width of vector and one type: the build compiles this file once for each pair, and
 * names the entry BE_KERNEL_NAME. There is a kernel for every shape of tile, found in a table. A
 * column that fills at most half a vector is left to BE_KERNEL_NARROWER. */
#include "backend/cpu/copy.h"
#include "backend/cpu/small_plan.h"
#include "backend/cpu/vector.h"

enum { PARTS = 1 + BE_KERNEL_COMPLEX, ELEMENT_BYTES = PARTS * sizeof(real) };

/* A tile is at most MOST_VECTORS high, and keeps its sums in at most SUM_REGISTERS registers. An A
 * of SHALLOW_DEPTH vectors fits in registers. */
#if BE_KERNEL_BYTES == 64
enum { MOST_VECTORS = 4, MOST_COLUMNS = 16, SUM_REGISTERS = 28, SHALLOW_DEPTH = 16 };
#elif BE_KERNEL_BYTES == 32
enum { MOST_VECTORS = 3, MOST_COLUMNS = 12, SUM_REGISTERS = 12, SHALLOW_DEPTH = 10 };
#elif defined(__FMA__) /* only ever the narrower one */
enum { MOST_VECTORS = 1, MOST_COLUMNS = 8, SUM_REGISTERS = 12, SHALLOW_DEPTH = 8 };
#else
enum { MOST_VECTORS = 3, MOST_COLUMNS = 4, SUM_REGISTERS = 6, SHALLOW_DEPTH = 4 };
#endif
_Static_assert(MOST_VECTORS != 2,
               "three vectors would split into two and one, which may be too short");

#include "backend/cpu/small_tile.inc"

#include "backend/cpu/small_shallow.inc"

#include "backend/cpu/small_pack.inc"

/* Four vectors of A and a value of B leave AVX-512 only 27 registers. */
#define ROOM(vectors) ((SUM_REGISTERS - ((vectors) == 4)) / ((vectors)*PARTS))
#define WIDEST(vectors) (ROOM(vectors) < MOST_COLUMNS ? ROOM(vectors) : MOST_COLUMNS)
#define FITS(vectors, columns) ((vectors) <= MOST_VECTORS && (columns) <= WIDEST(vectors))

#define EACH_HEIGHT(X, columns) X(1, columns) X(2, columns) X(3, columns) X(4, columns)
#define FOUR_WIDTHS(X, a, b, c, d)                                                                 \
    EACH_HEIGHT(X, a) EACH_HEIGHT(X, b) EACH_HEIGHT(X, c) EACH_HEIGHT(X, d)
#define EACH_TILE(X)                                                                               \
    FOUR_WIDTHS(X, 1, 2, 3, 4)                                                                     \
    FOUR_WIDTHS(X, 5, 6, 7, 8) FOUR_WIDTHS(X, 9, 10, 11, 12) FOUR_WIDTHS(X, 13, 14, 15, 16)

#define DEFINE_TILE(vectors, columns)                                                              \
    static inline void tile_##vectors##_##columns(const be_gemm_args *call, const void *a,         \
                                                  const void *b, void *c, int64_t height,          \
                                                  bool packed)                                     \
    {                                                                                              \
        if (FITS(vectors, columns))                                                                \
            multiply_tile(vectors, columns, call, a, b, c, height, packed);                        \
    }
#define LIST_TILE(vectors, columns)                                                                \
    [(vectors)-1][(columns)-1] = FITS(vectors, columns) ? tile_##vectors##_##columns : NULL,

EACH_TILE(DEFINE_TILE)

static be_small_tile *const tiles[4][16] = {EACH_TILE(LIST_TILE)};
static const int8_t widest[4] = {WIDEST(1), WIDEST(2), WIDEST(3), WIDEST(4)};

#define EACH_DEPTH(X)                                                                              \
    X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)
#define DEFINE_SHALLOW(depth)                                                                      \
    static inline void shallow_##depth(const be_gemm_args *call, const void *a, const void *b,     \
                                       void *c, int64_t height, bool packed)                       \
    {                                                                                              \
        if ((depth) <= MOST_DEPTH)                                                                 \
            multiply_shallow(depth, call, a, b, c, height, packed);                                \
    }
#define LIST_SHALLOW(depth) (depth) <= MOST_DEPTH ? shallow_##depth : NULL,

EACH_DEPTH(DEFINE_SHALLOW)

static be_small_tile *const shallows[16] = {EACH_DEPTH(LIST_SHALLOW)};

/* A panel is the rows of one tile. With BLOCK_DEPTH columns it stays in the L1 cache, while a block
 * of B stays in L2. */
enum { PANEL_LANES = MOST_VECTORS * LANES, BLOCK_DEPTH = 128, BLOCK_COLUMNS = 192 };

BE_ALWAYS_INLINE int64_t vectors_in(int64_t height)
{
    return MOST_VECTORS == 1 ? 1 : (int64_t)((uint64_t)(height + LANES - 1) / LANES);
}

/* How much of `left` to take next, so that the last two pieces come out even. */
BE_ALWAYS_INLINE int64_t next_piece(int64_t left, int64_t most)
{
    return left <= most ? left : left < 2 * most ? (left + 1) >> 1 : most;
}

/* An A that is not transposed is worth packing if it is read often, and its columns fall into few
 * sets of the L1 cache or each into a page of its own. */
BE_ALWAYS_INLINE bool is_worth_packing(const be_gemm_args *call)
{
    const int64_t stride_bytes = call->lda * ELEMENT_BYTES;
    return MOST_VECTORS > 1 && call->n * PARTS >= 32 && call->m * PARTS >= LANES &&
           (stride_bytes % 512 == 0 || stride_bytes > 4096) && stride_bytes * call->k > 32 * BE_KIB;
}

BE_ALWAYS_INLINE void multiply_panels(const be_gemm_args *call, real *packed)
{
    const int64_t total = call->m * PARTS;
    const int64_t b_next = (call->op_b == BE_OP_NONE ? call->ldb : 1) * PARTS;
    for (int64_t done = 0; done < total;) {
        const int64_t vectors = next_piece(vectors_in(total - done), MOST_VECTORS);
        const int64_t height = be_min(total - done, vectors * LANES);
        if (vectors < 1 || vectors > MOST_VECTORS)
            __builtin_unreachable();
        const real *a = packed ? packed : (const real *)call->a + done;
        const real *b = call->b;
        real *c = (real *)call->c + done;
        if (packed)
            pack(packed, call, done, height, vectors);
        for (int64_t left = call->n; left > 0;) {
            const int64_t columns = next_piece(left, widest[vectors - 1]);
            tiles[vectors - 1][columns - 1](call, a, b, c, height, packed);
            b += columns * b_next;
            c += columns * call->ldc * PARTS;
            left -= columns;
        }
        done += height;
    }
}

__attribute__((noinline)) static void multiply_in_place(const be_gemm_args *call)
{
    multiply_panels(call, NULL);
}

_Static_assert(sizeof(real) * PANEL_LANES * BLOCK_DEPTH <= BE_SMALL_PANEL_BYTES, "a panel fits");
enum { STACK_DEPTH = BE_SMALL_STACK_BYTES / sizeof(real) / PANEL_LANES };

__attribute__((noinline)) static void multiply_through(const be_gemm_args *call, real *packed)
{
    if (!packed)
        __builtin_unreachable();
    multiply_panels(call, packed);
}

/* Without memory for a whole panel, it takes as much of k at a time as the stack holds. */
__attribute__((noinline)) static void multiply_deep(const be_gemm_args *call, real *on_stack)
{
    real *packed = be_small_panel();
    if (packed) {
        multiply_through(call, packed);
        return;
    }
    for (int64_t first = 0; first < call->k; first += STACK_DEPTH) {
        be_gemm_args part = be_gemm_part(call, (be_range){0, call->m}, (be_range){0, call->n},
                                         (be_range){first, be_min(STACK_DEPTH, call->k - first)});
        part.beta = first > 0 ? be_one(call->type) : call->beta;
        multiply_through(&part, on_stack);
    }
}

__attribute__((noinline)) static void multiply_packed(const be_gemm_args *call)
{
    _Alignas(64) real on_stack[PANEL_LANES * STACK_DEPTH];
    (call->k <= STACK_DEPTH ? multiply_through : multiply_deep)(call, on_stack);
}

BE_ALWAYS_INLINE bool is_shallow(const be_gemm_args *call)
{
    return MOST_DEPTH > 0 && call->m <= LANES && call->k <= MOST_DEPTH && call->op_b == BE_OP_NONE;
}

/* The smallest transposed products, without the loops. */
__attribute__((noinline)) static void multiply_packed_tile(const be_gemm_args *call)
{
    _Alignas(64) real packed[LANES * BLOCK_DEPTH];
    if (call->op_a == BE_OP_NONE)
        __builtin_unreachable();
    pack(packed, call, 0, call->m * PARTS, 1);
    if (is_shallow(call))
        shallows[call->k - 1](call, packed, call->b, call->c, call->m, true);
    else
        tiles[0][call->n - 1](call, packed, call->b, call->c, call->m * PARTS, true);
}

BE_ALWAYS_INLINE void multiply_block(const be_gemm_args *call)
{
    const int64_t height = call->m * PARTS;
    const int64_t vectors = vectors_in(height);
    if (call->op_a == BE_OP_NONE && is_shallow(call))
        shallows[call->k - 1](call, call->a, call->b, call->c, height, false);
    else if (call->op_a == BE_OP_NONE && vectors <= MOST_VECTORS && call->n <= widest[vectors - 1])
        tiles[vectors - 1][call->n - 1](call, call->a, call->b, call->c, height, false);
    else if (vectors == 1 && call->n <= WIDEST(1))
        multiply_packed_tile(call);
    else if (call->op_a != BE_OP_NONE || is_worth_packing(call))
        multiply_packed(call);
    else
        multiply_in_place(call);
}

__attribute__((noinline)) static void multiply_any(const be_gemm_args *call)
{
    if (!be_gemm_multiplies(call)) {
        be_scale_c(call);
        return;
    }
    for (be_range columns = {0, 0}; columns.first < call->n; columns.first += columns.count) {
        columns.count = next_piece(call->n - columns.first, BLOCK_COLUMNS);
        for (be_range depth = {0, 0}; depth.first < call->k; depth.first += depth.count) {
            depth.count = next_piece(call->k - depth.first, BLOCK_DEPTH);
            be_gemm_args block = be_gemm_part(call, (be_range){0, call->m}, columns, depth);
            if (depth.first > 0)
                block.beta = be_one(call->type);
            multiply_block(&block);
        }
    }
}

/* The narrowest vector also takes a column that fills just half of it. */
BE_ALWAYS_INLINE bool is_short(const be_gemm_args *call)
{
    return call->m <= (HALF_BYTES - (SEGMENTS == 1)) / ELEMENT_BYTES;
}

BE_ALWAYS_INLINE bool is_one_block(const be_gemm_args *call)
{
    return (uint64_t)(call->n - 1) < BLOCK_COLUMNS && (uint64_t)(call->k - 1) < BLOCK_DEPTH &&
           !is_zero(call->alpha);
}

be_small_gemm BE_KERNEL_NAME, BE_KERNEL_NARROWER;

void BE_KERNEL_NAME(const be_gemm_args *call)
{
    if (is_short(call))
        BE_KERNEL_NARROWER(call);
    else if (BE_UNLIKELY(!is_one_block(call)))
        multiply_any(call);
    else
        multiply_block(call);
}

#include "backend/cpu/small_plan.inc"
