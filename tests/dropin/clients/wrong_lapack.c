/* OpenBLAS's dgesvd and dsyev, beside a dgesdd and a dsyevd that have the fault which WRONG names.
 */
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libopenblas.so.0", RTLD_NOW), #name))

int idamax_(void *n, void *x, void *incx)
{
    return REAL(idamax_)(n, x, incx);
}

void dgesvd_(void *jobu, void *jobvt, void *m, void *n, void *a, void *lda, void *s, void *u,
             void *ldu, void *vt, void *ldvt, void *work, void *lwork, void *info)
{
    REAL(dgesvd_)(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, info);
}

void dsyev_(void *jobz, void *uplo, void *n, void *a, void *lda, void *w, void *work, void *lwork,
            void *info)
{
    REAL(dsyev_)(jobz, uplo, n, a, lda, w, work, lwork, info);
}

#ifndef LACKS_SUBSTITUTES

static int is(const char *fault)
{
    return strcmp(getenv("WRONG"), fault) == 0;
}

/* `last` lies in the last vector. */
static void spoil(double *values, double *last, int *info)
{
    *info = is("info");
    values[1] *= is("value") ? 1 + 1e-9 : is("nan") ? NAN : 1;
    *last += is("vector") ? 1e-9 : 0;
}

static void swap(double *one, double *other, int count, int step)
{
    for (long i = 0; i < count; i++) {
        const double first = one[i * step];
        one[i * step] = other[i * step];
        other[i * step] = first;
    }
}

/* For jobz = 'A' and m > n, where the residual does not show U's last column. */
void dgesdd_(void *jobz, int *m, int *n, void *a, void *lda, double *s, double *u, int *ldu,
             double *vt, int *ldvt, void *work, int *lwork, void *iwork, int *info)
{
    REAL(dgesdd_)(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info);
    if (*lwork == -1)
        return;
    spoil(s, &u[(long)*ldu * (*m - 1)], info);
    if (is("order")) {
        swap(s, s + 1, 1, 1);
        swap(u, u + *ldu, *m, 1);
        swap(vt, vt + 1, *n, *ldvt);
    }
    if (is("length")) {
        s[0] *= 2;
        for (long j = 0; j < *n; j++)
            vt[j * *ldvt] /= 2;
    }
}

void dsyevd_(void *jobz, void *uplo, int *n, double *a, int *lda, double *w, void *work, int *lwork,
             void *iwork, void *liwork, int *info)
{
    REAL(dsyevd_)(jobz, uplo, n, a, lda, w, work, lwork, iwork, liwork, info);
    if (*lwork == -1)
        return;
    spoil(w, &a[(long)*lda * (*n - 1)], info);
    if (is("order")) {
        swap(w, w + 1, 1, 1);
        swap(a, a + *lda, *n, 1);
    }
    if (is("length")) {
        w[0] *= 4;
        for (int i = 0; i < *n; i++)
            a[i] /= 2;
    }
}

#endif
