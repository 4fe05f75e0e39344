/* The kernels that methods use. backend/cpu/kernels/method.c is the plain reference. */
#include "backend/cuda/kernels/method_arguments.h"
#include "backend/cuda/kernels/probe_common.cuh"

__device__ inline complex as_complex(double a)
{
    return {a, 0};
}

__device__ inline complex as_complex(complex a)
{
    return a;
}

template <typename stored> __device__ inline complex get(const be_block &a, int64_t i, int64_t j)
{
    return as_complex(widen(BE_AT(stored, a, 0, i, j)));
}

template <typename real> __device__ inline void put(real &element, complex value)
{
    element = (real)value.re;
}

template <typename real> __device__ inline void put(pack<real, 2> &element, complex value)
{
    element = {{(real)value.re, (real)value.im}};
}

template <typename stored>
__device__ inline complex term_of(const be_rearrange_arguments &given, int64_t i, int64_t j)
{
    if (i == j && given.parts & BE_PART_ONES)
        return {1, 0};
    if (given.parts & BE_PART_RANDOM)
        return {be_probe_number(i + j * given.r.rows), 0};
    const complex x = get<stored>(given.x, given.row_order ? given.row_order[i] : i,
                                  given.column_order ? given.column_order[j] : j);
    if (given.parts & BE_PART_MODULI)
        return {hypot(x.re, x.im), 0};
    return with_imaginary_times(x, i == j && given.parts & BE_PART_REAL_DIAGONAL ? 0
                                   : given.parts & BE_PART_CONJUGATED            ? -1
                                                                                 : 1);
}

/* A thread has neighbouring columns, so that it uses all that it fetches of a transposed X. */
template <typename stored> __device__ inline void rearrange(const be_rearrange_arguments &given)
{
    constexpr int SIDE = BE_REARRANGED_SIDE, WIDTH = SIDE * SIDE / BE_METHOD_THREADS;
    const unsigned tiles = (given.r.rows + SIDE - 1) / SIDE;
    const int64_t i = (int64_t)(blockIdx.x % tiles) * SIDE + threadIdx.x % SIDE;
    const int64_t first = (int64_t)(blockIdx.x / tiles) * SIDE + threadIdx.x / SIDE * WIDTH;
    for (int64_t j = first; i < given.r.rows && j < first + WIDTH && j < given.r.columns; j++) {
        const bool counts = given.parts & be_parts_at(i, j);
        if (!counts && given.parts & BE_REST_STAYS)
            continue;
        const double factor = given.alpha * (given.row_factors ? given.row_factors[i] : 1) *
                              (given.column_factors ? given.column_factors[j] : 1);
        const complex term = counts ? factor * term_of<stored>(given, i, j) : complex{};
        put(BE_AT(stored, given.r, 0, i, j),
            given.beta == 0 ? term : term + given.beta * get<stored>(given.r, i, j));
    }
}

/* Of some of a vector's elements. Among equals, the first is the largest. */
struct survey {
    double squares, largest;
    int64_t place;

    __device__ void merge(const survey &other)
    {
        squares += other.squares;
        if (other.largest > largest || (other.largest == largest && other.place < place)) {
            largest = other.largest;
            place = other.place;
        }
    }
};

template <typename stored, typename real>
__device__ inline void normalise(const be_normalise_arguments &given)
{
    __shared__ survey shares[BE_METHOD_THREADS];
    const be_block &v = given.v;
    const int64_t j = blockIdx.x;
    const real wi = given.wi ? static_cast<const real *>(given.wi)[j] : 0;
    if (wi < 0)
        return;
    const auto element = [&](int64_t i) {
        const complex x = get<stored>(v, i, j);
        return wi > 0 ? complex{x.re, get<stored>(v, i, j + 1).re} : x;
    };
    survey own = {};
    for (int64_t i = threadIdx.x; i < v.rows; i += BE_METHOD_THREADS)
        own.merge({square_of(element(i)), square_of(element(i)), i});
    shares[threadIdx.x] = own;
    for (int distance = BE_METHOD_THREADS / 2; distance > 0; distance /= 2) {
        __syncthreads();
        if (threadIdx.x < distance)
            shares[threadIdx.x].merge(shares[threadIdx.x + distance]);
    }
    __syncthreads();
    const survey all = shares[0];
    const complex largest = element(all.place);
    __syncthreads();
    const complex turn =
        largest.im == 0 ? complex{1, 0} : 1 / sqrt(all.largest) * with_imaginary_times(largest, -1);
    for (int64_t i = threadIdx.x; i < v.rows; i += BE_METHOD_THREADS) {
        const complex x =
            with_imaginary_times(1 / sqrt(all.squares) * turn * element(i), i == all.place ? 0 : 1);
        put(BE_AT(stored, v, 0, i, j), x);
        if (wi > 0)
            put(BE_AT(stored, v, 0, i, j + 1), {x.im, 0});
    }
}

#define ENTRIES(letter, stored, real)                                                              \
    ENTRY(rearrange_##letter, be_rearrange_arguments, BE_METHOD_THREADS, rearrange<stored>)        \
    ENTRY(normalise_##letter, be_normalise_arguments, BE_METHOD_THREADS, normalise<stored, real>)

ENTRIES(s, float, float)
ENTRIES(d, double, double)
ENTRIES(c, complex_float, float)
ENTRIES(z, complex_double, double)
