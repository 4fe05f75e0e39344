/* A slow BLAS that counts its calls. It is built once for each way in which real libraries spell
 * their names and size their integers. */
#include <complex.h>
#include <ctype.h>
#include <math.h>
#include <stdint.h>

#define PASTE(prefix, stem, suffix) prefix##stem##suffix
#define SPELL(prefix, stem, suffix) PASTE(prefix, stem, suffix)
#define FORTRAN(stem) SPELL(PREFIX, stem, FORTRAN_SUFFIX)
#define CBLAS(stem) SPELL(PREFIX, cblas_##stem, CBLAS_SUFFIX)

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111 };

typedef struct {
    const void *values;
    int64_t stride;
    int op;
} operand;

static int calls;

int toy_calls(void)
{
    return calls;
}

static double complex load(char type, const void *values, int64_t i)
{
    return type == 's'   ? ((const float *)values)[i]
           : type == 'd' ? ((const double *)values)[i]
           : type == 'c' ? ((const float complex *)values)[i]
                         : ((const double complex *)values)[i];
}

static void store(char type, void *values, int64_t i, double complex value)
{
    if (type == 's')
        ((float *)values)[i] = (float)creal(value);
    else if (type == 'd')
        ((double *)values)[i] = creal(value);
    else if (type == 'c')
        ((float complex *)values)[i] = (float complex)value;
    else
        ((double complex *)values)[i] = value;
}

static double complex element(char type, operand x, int64_t row, int64_t column)
{
    const double complex value =
        load(type, x.values, x.op == 'N' ? row + column * x.stride : column + row * x.stride);
    return x.op == 'C' ? conj(value) : value;
}

static void multiply(char type, int64_t m, int64_t n, int64_t k, const void *alpha, operand a,
                     operand b, const void *beta, void *c, int64_t ldc)
{
    calls++;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++) {
            double complex sum = 0;
            for (int64_t l = 0; l < k && load(type, alpha, 0) != 0; l++)
                sum += element(type, a, i, l) * element(type, b, l, j);
            sum *= load(type, alpha, 0);
            if (load(type, beta, 0) != 0)
                sum += load(type, beta, 0) * load(type, c, i + j * ldc);
            store(type, c, i + j * ldc, sum);
        }
}

/* `address` is & where CBLAS passes the scalars by value. */
#define DEFINE_GEMM(stem, scalar, address)                                                         \
    void FORTRAN(stem)(const char *op_a, const char *op_b, const INTEGER *m, const INTEGER *n,     \
                       const INTEGER *k, const void *alpha, const void *a, const INTEGER *lda,     \
                       const void *b, const INTEGER *ldb, const void *beta, void *c,               \
                       const INTEGER *ldc)                                                         \
    {                                                                                              \
        multiply(#stem[0], *m, *n, *k, alpha, (operand){a, *lda, toupper(*op_a)},                  \
                 (operand){b, *ldb, toupper(*op_b)}, beta, c, *ldc);                               \
    }                                                                                              \
    void CBLAS(stem)(int layout, int op_a, int op_b, INTEGER m, INTEGER n, INTEGER k,              \
                     scalar alpha, const void *a, INTEGER lda, const void *b, INTEGER ldb,         \
                     scalar beta, void *c, INTEGER ldc)                                            \
    {                                                                                              \
        const operand left = {a, lda, "NTC"[op_a - NO_TRANSPOSE]};                                 \
        const operand right = {b, ldb, "NTC"[op_b - NO_TRANSPOSE]};                                \
        if (layout == ROW_MAJOR)                                                                   \
            multiply(#stem[0], n, m, k, address(alpha), right, left, address(beta), c, ldc);       \
        else                                                                                       \
            multiply(#stem[0], m, n, k, address(alpha), left, right, address(beta), c, ldc);       \
    }

DEFINE_GEMM(sgemm, float, &)
DEFINE_GEMM(dgemm, double, &)
DEFINE_GEMM(cgemm, const void *, )
DEFINE_GEMM(zgemm, const void *, )

/* Every BLAS has this one, and it shows how wide the integers are. */
INTEGER FORTRAN(idamax)(const INTEGER *n, const double *x, const INTEGER *stride)
{
    int64_t best = 0;
    for (int64_t i = 1; i < *n; i++)
        if (fabs(x[i * *stride]) > fabs(x[best * *stride]))
            best = i;
    return *n > 0 ? (INTEGER)(best + 1) : 0;
}
