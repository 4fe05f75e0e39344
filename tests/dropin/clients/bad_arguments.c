/* Makes calls that BLAS does not allow, and prints what its own error handlers are told and what
 * becomes of C. The output must be the same with and without the drop-in. */
#include "exact.h"

#include <cblas.h>

#define VISIBLE __attribute__((visibility("default")))

enum { ROOM = 64 };

VISIBLE void xerbla_(const char *routine, const int *parameter, size_t length)
{
    printf("xerbla_ %.*s %d\n", (int)(length < 6 ? length : 6), routine, *parameter);
}

/* Reference CBLAS reports to this one. Its declaration differs between headers. */
VISIBLE void on_cblas_error(int parameter, const char *routine) __asm__("cblas_xerbla");
void on_cblas_error(int parameter, const char *routine)
{
    printf("cblas_xerbla %s %d\n", routine, parameter);
}

static const struct {
    char op_a, op_b;
    int m, n, k, lda, ldb, ldc;
    double alpha;
} calls[] = {
    {'X', 'N', 3, 3, 3, 3, 3, 3, 1},  {'N', 'X', 3, 3, 3, 3, 3, 3, 1},
    {'N', 'N', -1, 3, 3, 3, 3, 3, 1}, {'N', 'N', 3, -1, 3, 3, 3, 3, 1},
    {'N', 'N', 3, 3, -1, 3, 3, 3, 1}, {'N', 'N', 3, 3, 3, 2, 3, 3, 1},
    {'N', 'N', 3, 3, 3, 3, 2, 3, 1},  {'N', 'N', 3, 3, 3, 3, 3, 2, 1},
    {'T', 'N', 4, 2, 4, 3, 4, 4, 1},  {'N', 'T', 2, 4, 4, 4, 3, 4, 1},
    {'N', 'N', 3, 3, 3, -3, 3, 3, 1}, {'N', 'N', 3, 3, 3, 3, 3, 2, 0},
    {'N', 'N', 3, 3, 0, 3, 3, 2, 1},  {'N', 'N', 0, -1, 0, 1, 1, 1, 1},
};

static CBLAS_TRANSPOSE cblas_op(char op)
{
    return op == 'N' ? CblasNoTrans : op == 'T' ? CblasTrans : (CBLAS_TRANSPOSE)0;
}

int main(void)
{
    static const CBLAS_ORDER layouts[] = {CblasColMajor, CblasRowMajor, (CBLAS_ORDER)0};
    double ones[ROOM], c[ROOM];
    for (int i = 0; i < ROOM; i++)
        ones[i] = c[i] = 1;
    const double beta = 2;
    int count = 0;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const __typeof__(*calls) *call = &calls[i];
        dgemm_(&call->op_a, &call->op_b, &call->m, &call->n, &call->k, &call->alpha, ones,
               &call->lda, ones, &call->ldb, &beta, c, &call->ldc, 1, 1);
        count++;
        for (size_t layout = 0; layout < sizeof layouts / sizeof *layouts; layout++, count++)
            cblas_dgemm(layouts[layout], cblas_op(call->op_a), cblas_op(call->op_b), call->m,
                        call->n, call->k, call->alpha, ones, call->lda, ones, call->ldb, beta, c,
                        call->ldc);
    }
    /* The layout alone is wrong. */
    cblas_dgemm(layouts[2], CblasNoTrans, CblasNoTrans, 3, 3, 3, 1, ones, 3, ones, 3, beta, c, 3);
    for (int i = 0; i < ROOM; i++)
        require(c[i] == 1, "C changed");
    printf("%d\n", count + 1);
    return EXIT_SUCCESS;
}
