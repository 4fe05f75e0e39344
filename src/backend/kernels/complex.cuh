/* A complex double for kernels, laid out as C's is. It has no constructor to run, so it can live in
 * shared memory; and its arithmetic takes no care of infinities, or of squares that overflow. */
#ifndef BE_BACKEND_KERNELS_COMPLEX_CUH
#define BE_BACKEND_KERNELS_COMPLEX_CUH

#include <math.h>

#define BE_COMPLEX_MEMBER inline __host__ __device__

struct alignas(16) be_complex {
    double re, im;

    be_complex() = default;
    BE_COMPLEX_MEMBER be_complex(double real, double imaginary = 0) : re(real), im(imaginary)
    {
    }
};

BE_COMPLEX_MEMBER be_complex operator-(be_complex a)
{
    return {-a.re, -a.im};
}

BE_COMPLEX_MEMBER be_complex operator+(be_complex a, be_complex b)
{
    return {a.re + b.re, a.im + b.im};
}

BE_COMPLEX_MEMBER be_complex operator-(be_complex a, be_complex b)
{
    return {a.re - b.re, a.im - b.im};
}

BE_COMPLEX_MEMBER be_complex operator*(be_complex a, be_complex b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

BE_COMPLEX_MEMBER be_complex operator*(be_complex a, double b)
{
    return {a.re * b, a.im * b};
}

BE_COMPLEX_MEMBER be_complex operator*(double a, be_complex b)
{
    return b * a;
}

BE_COMPLEX_MEMBER be_complex operator/(be_complex a, be_complex b)
{
    return a * be_complex(b.re, -b.im) * (1 / (b.re * b.re + b.im * b.im));
}

BE_COMPLEX_MEMBER be_complex operator/(be_complex a, double b)
{
    return {a.re / b, a.im / b};
}

BE_COMPLEX_MEMBER bool operator==(be_complex a, be_complex b)
{
    return a.re == b.re && a.im == b.im;
}

BE_COMPLEX_MEMBER bool operator!=(be_complex a, be_complex b)
{
    return !(a == b);
}

#define BE_COMPLEX_ASSIGNMENT(sign)                                                                \
    template <typename operand>                                                                    \
    BE_COMPLEX_MEMBER be_complex &operator sign##=(be_complex &a, operand b)                       \
    {                                                                                              \
        return a = a sign b;                                                                       \
    }

BE_COMPLEX_ASSIGNMENT(+)
BE_COMPLEX_ASSIGNMENT(-)
BE_COMPLEX_ASSIGNMENT(*)
BE_COMPLEX_ASSIGNMENT(/)

/* The size by which LAPACK chooses a pivot. */
BE_COMPLEX_MEMBER double be_pivot_size(be_complex a)
{
    return fabs(a.re) + fabs(a.im);
}

BE_COMPLEX_MEMBER double be_pivot_size(double a)
{
    return fabs(a);
}

#endif
