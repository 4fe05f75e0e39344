/* Turns a block of a transposed A into the columns that a tile reads. It moves squares of
 * SIDE x SIDE elements, 16 bytes wide; at an edge the last square moves back to fit. */

typedef real quarter __attribute__((vector_size(16)));
enum { SIDE = 16 / ELEMENT_BYTES };

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
typedef lane_bits quarter_indices __attribute__((vector_size(16)));
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quarter_indices){__VA_ARGS__})
#endif

BE_ALWAYS_INLINE void transpose_square(quarter out[SIDE], const quarter in[SIDE])
{
#if BE_KERNEL_DOUBLE && BE_KERNEL_COMPLEX
    out[0] = in[0];
#elif BE_KERNEL_DOUBLE
    out[0] = SHUFFLE(in[0], in[1], 0, 2);
    out[1] = SHUFFLE(in[0], in[1], 1, 3);
#elif BE_KERNEL_COMPLEX
    out[0] = SHUFFLE(in[0], in[1], 0, 1, 4, 5);
    out[1] = SHUFFLE(in[0], in[1], 2, 3, 6, 7);
#else
    const quarter low[2] = {SHUFFLE(in[0], in[1], 0, 1, 4, 5), SHUFFLE(in[2], in[3], 0, 1, 4, 5)};
    const quarter high[2] = {SHUFFLE(in[0], in[1], 2, 3, 6, 7), SHUFFLE(in[2], in[3], 2, 3, 6, 7)};
    out[0] = SHUFFLE(low[0], low[1], 0, 2, 4, 6);
    out[1] = SHUFFLE(low[0], low[1], 1, 3, 5, 7);
    out[2] = SHUFFLE(high[0], high[1], 0, 2, 4, 6);
    out[3] = SHUFFLE(high[0], high[1], 1, 3, 5, 7);
#endif
}

BE_ALWAYS_INLINE void move_square(real *target, int64_t pitch, const real *source, int64_t stride,
                                  bool conjugate)
{
    const vector all_signs = conjugator();
    quarter signs;
    quarter in[SIDE];
    quarter out[SIDE];
    memcpy(&signs, &all_signs, sizeof signs);
    UNROLLED for (int i = 0; i < SIDE; i++)
        memcpy(&in[i], source + i * stride, sizeof(quarter));
    transpose_square(out, in);
    UNROLLED for (int i = 0; i < SIDE; i++) {
        const quarter value = conjugate ? out[i] * signs : out[i];
        memcpy(target + i * pitch, &value, sizeof value);
    }
}

/* packed(i, l) = a(l, i), for `rows` values of i and `depth` of l. `pitch` and `stride` count
 * reals. */
BE_ALWAYS_INLINE void pack(real *packed, int64_t pitch, const real *a, int64_t stride, int64_t rows,
                           int64_t depth, bool conjugate)
{
    if (rows < SIDE || depth < SIDE) {
        for (int64_t i = 0; i < rows; i++) {
            for (int64_t l = 0; l < depth; l++) {
                real *target = packed + i * PARTS + l * pitch;
                memcpy(target, a + l * PARTS + i * stride, ELEMENT_BYTES);
                if (conjugate)
                    target[PARTS - 1] = -target[PARTS - 1];
            }
        }
        return;
    }
    for (int64_t next = 0; next < depth; next += SIDE) {
        const int64_t l = be_min(next, depth - SIDE);
        real *target = packed + l * pitch;
        const real *source = a + l * PARTS;
        const int64_t last = rows - SIDE;
        _Pragma("GCC unroll 2") for (int64_t i = 0; i < last; i += SIDE)
            move_square(target + i * PARTS, pitch, source + i * stride, stride, conjugate);
        move_square(target + last * PARTS, pitch, source + last * stride, stride, conjugate);
    }
}
