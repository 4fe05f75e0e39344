/* The scratch copy of a matrix is made of lines: its rows, or its columns. Each is whole vectors,
 * filled up with zeros. */

enum { PARTS = 1 + BE_KERNEL_COMPLEX, WIDTH = LANES / PARTS };

typedef struct {
    real part[PARTS];
} element;

/* A strip is as much of a line as stays in registers. X(vectors) for each length of one. */
enum { STRIP = 4 };
#define IN_STRIP_OF(vectors, X)                                                                    \
    ((vectors) == 1 ? X(1) : (vectors) == 2 ? X(2) : (vectors) == 3 ? X(3) : X(4))

BE_ALWAYS_INLINE int64_t vectors_for(int64_t elements)
{
    return (int64_t)((uint64_t)(elements + WIDTH - 1) / WIDTH);
}

BE_ALWAYS_INLINE vector vector_at(const element *line, int64_t index)
{
    return load(line[index * WIDTH].part);
}

BE_ALWAYS_INLINE void set_vector(element *line, int64_t index, vector value)
{
    store(line[index * WIDTH].part, value);
}

/* All bits in the lanes from `first` on, which is at most LANES. */
BE_ALWAYS_INLINE vector_bits lanes_from(int64_t first)
{
#define ONES ~(real_bits)0
    static const real_bits window[] = {[8] = ONES, ONES, ONES, ONES, ONES, ONES, ONES, ONES};
    _Static_assert(LANES <= 8, "the window is too short");
    vector_bits mask;
    memcpy(&mask, window + 8 - first, sizeof mask);
    return mask;
}

BE_ALWAYS_INLINE vector masked(vector value, vector_bits mask)
{
    return (vector)((vector_bits)value & mask);
}

/* Element i of the result is source[(i - first) * step] from `first` to before `end`, or else 0. */
BE_ALWAYS_INLINE vector gather_some(const element *source, int64_t step, int64_t first, int64_t end)
{
    vector value = {0};
    doubles pairs = {0};
    foreach (i, WIDTH) {
        if (i < first || i >= end)
            continue;
        const element *from = source + (i - first) * step;
        if (sizeof(element) == sizeof(double)) {
            double pair;
            memcpy(&pair, from, sizeof pair);
            pairs[i] = pair;
        } else {
            foreach (part, PARTS)
                value[i * PARTS + part] = from->part[part];
        }
    }
    return sizeof(element) == sizeof(double) ? (vector)pairs : value;
}

BE_ALWAYS_INLINE vector gather(const element *source, int64_t step)
{
    if (sizeof(element) == SEGMENT_BYTES)
        return load_segments((const void *const[]){source, source + (WIDTH - 1) * step});
    return gather_some(source, step, 0, WIDTH);
}

/* Fills a column of the program's. Its last vector moves up to end at the last element. */
BE_ALWAYS_INLINE void write_column(element *target, const element *source, int64_t step,
                                   int64_t count)
{
    if (count < WIDTH) {
        foreach (i, WIDTH - 1)
            if (i < count)
                target[i] = source[i * step];
        return;
    }
    const int64_t last = count - WIDTH;
    for (int64_t i = 0; i < last; i += WIDTH)
        store(target[i].part, step == 1 ? load(source[i].part) : gather(source + i * step, step));
    store(target[last].part,
          step == 1 ? load(source[last].part) : gather(source + last * step, step));
}

/* The largest magnitude so far in each lane, roughly. As integers, NaN is largest of all. */
typedef int32_t magnitudes __attribute__((vector_size(BE_KERNEL_BYTES)));

BE_ALWAYS_INLINE magnitudes with_magnitudes_of(magnitudes largest, vector value)
{
    const magnitudes bits = (magnitudes)((vector_bits)value & ~(real_bits)0 >> 1);
#if BE_KERNEL_BYTES == 32
    return (magnitudes)_mm256_max_epi32((__m256i)largest, (__m256i)bits);
#else
    const magnitudes grows = bits > largest;
    return (bits & grows) | (largest & ~grows);
#endif
}

BE_ALWAYS_INLINE real largest_of(magnitudes largest)
{
    real_bits most = 0;
    foreach (i, LANES)
        most = ((vector_bits)largest)[i] > most ? ((vector_bits)largest)[i] : most;
    real value;
    memcpy(&value, &most, sizeof value);
    return value;
}

/* A column-major matrix of the program's, and its rows as lines that lie `step` apart. */
typedef struct {
    element *matrix;
    int64_t leading, rows, columns;
    element *lines;
    int64_t step;
} copy;

BE_ALWAYS_INLINE magnitudes read_rows(copy of)
{
    magnitudes largest = {0};
    for (int64_t j = 0; j < of.columns; j += WIDTH) {
        const element *source = of.matrix + j * of.leading;
        const int64_t left = of.columns - j;
        for (int64_t i = 0; i < of.rows; i++) {
            const vector value = left >= WIDTH ? gather(source + i, of.leading)
                                               : gather_some(source + i, of.leading, 0, left);
            store(of.lines[i * of.step + j].part, value);
            largest = with_magnitudes_of(largest, value);
        }
    }
    return largest;
}

BE_ALWAYS_INLINE void write_rows(copy of)
{
    for (int64_t j = 0; j < of.columns; j++)
        write_column(of.matrix + j * of.leading, of.lines + j, of.step, of.rows);
}

BE_ALWAYS_INLINE void swap_lines(element *one, element *other, int64_t vectors)
{
    for (int64_t v = 0; v < vectors; v++) {
        const vector first = vector_at(one, v);
        set_vector(one, v, vector_at(other, v));
        set_vector(other, v, first);
    }
}

/* The imaginary part of a real element is never used. */
BE_ALWAYS_INLINE real imaginary(element x)
{
    return x.part[PARTS - 1];
}

/* |re| + |im|, by which LAPACK chooses pivots. */
BE_ALWAYS_INLINE real size_of(element x)
{
    return BE_KERNEL_COMPLEX ? fabs(x.part[0]) + fabs(imaginary(x)) : fabs(x.part[0]);
}

BE_ALWAYS_INLINE vector times_i(vector x)
{
    return swap_parts(x) * alternate(-1, 1);
}

BE_ALWAYS_INLINE vector times(vector x, element factor)
{
    return BE_KERNEL_COMPLEX ? x * factor.part[0] + times_i(x) * imaginary(factor)
                             : x * factor.part[0];
}

BE_ALWAYS_INLINE vector minus_product(vector from, vector x, element factor)
{
    from -= x * factor.part[0];
    return BE_KERNEL_COMPLEX ? from - times_i(x) * imaginary(factor) : from;
}

BE_ALWAYS_INLINE element scaled(element x, real factor)
{
    foreach (part, PARTS)
        x.part[part] *= factor;
    return x;
}

BE_ALWAYS_INLINE element conjugate(element x)
{
    x.part[PARTS - 1] *= BE_KERNEL_COMPLEX ? -1 : 1;
    return x;
}

BE_ALWAYS_INLINE element product(element x, element y)
{
    element result = scaled(x, y.part[0]);
    if (BE_KERNEL_COMPLEX) {
        result.part[0] -= imaginary(x) * imaginary(y);
        result.part[PARTS - 1] += x.part[0] * imaginary(y);
    }
    return result;
}

BE_ALWAYS_INLINE element sum_of(element x, element y)
{
    foreach (part, PARTS)
        x.part[part] += y.part[part];
    return x;
}

/* Of a moderate number. */
BE_ALWAYS_INLINE element reciprocal(element x)
{
    return BE_KERNEL_COMPLEX ? scaled(conjugate(x), 1 / product(x, conjugate(x)).part[0])
                             : (element){{1 / x.part[0]}};
}

/* A strip, less multiples of other strips. The imaginary parts of the factors are summed apart. */
typedef struct {
    vector rest[STRIP], crossed[STRIP];
} difference;

BE_ALWAYS_INLINE void subtract(difference *from, int v, vector x, element factor)
{
    from->rest[v] -= x * factor.part[0];
    if (BE_KERNEL_COMPLEX)
        from->crossed[v] += x * imaginary(factor);
}

/* `sign` is -1 if the factors were to be conjugated, or else 1. */
BE_ALWAYS_INLINE vector value_of(const difference *of, int v, real sign)
{
    return BE_KERNEL_COMPLEX ? of->rest[v] - times_i(of->crossed[v]) * sign : of->rest[v];
}
