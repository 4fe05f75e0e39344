/* Usage: client_changing HOME SEED STEPS [refuse|alone]
 *
 * Calls BLAS on one matrix again and again, and changes it between the calls in every way that a
 * process can. All numbers are small integers, so it fails unless each result is exact. HOME says
 * where the matrix lives. With `refuse`, userfaultfd fails, as it does in a container. With
 * `alone`, no child makes calls. */
#include "changes.h"
#include "exact.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void dgemv_(const char *trans, const int *m, const int *n, const double *alpha, const double *a,
            const int *lda, const double *x, const int *incx, const double *beta, double *y,
            const int *incy, size_t);
void dsymv_(const char *uplo, const int *n, const double *alpha, const double *a, const int *lda,
            const double *x, const int *incx, const double *beta, double *y, const int *incy,
            size_t);
void dsyrk_(const char *uplo, const char *trans, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *beta, double *c, const int *ldc, size_t,
            size_t);
void dtrmm_(const char *side, const char *uplo, const char *trans, const char *diag, const int *m,
            const int *n, const double *alpha, const double *a, const int *lda, double *b,
            const int *ldb, size_t, size_t, size_t, size_t);

enum { THIN = 2, LONGEST = 2048 };

static const double one = 1, zero = 0;
static const int unit = 1;
static double x[LONGEST * THIN], y[LONGEST * THIN];

typedef struct {
    double *elements;
    int rows, columns, leading;
} view;

/* Mostly the whole matrix. The others overlap it and each other, in another shape too. */
static view some_view(const matrix *home)
{
    const int n = home->order;
    const int cut = 1 + below(3) * n / 9;
    const view views[] = {{home->elements + (size_t)cut * (size_t)n, n, n - cut, n},
                          {home->elements, n, n - cut, n},
                          {home->elements + cut, n - cut, n, n},
                          {home->elements + 3, n / 2, 2 * n - 1, n / 2}};
    return below(3) ? (view){home->elements, n, n, n} : views[below(4)];
}

static void fill_vectors(void)
{
    for (int i = 0; i < LONGEST * THIN; i++)
        x[i] = 1 + below(3);
}

/* y = op(A) x, in `count` columns, where op is 'N', 'T', or 'L' for a symmetric lower half. */
static void expect_product(view a, char op, int count)
{
    static double wanted[LONGEST * THIN];
    memset(wanted, 0, sizeof wanted);
    for (size_t c = 0; c < (size_t)count * LONGEST; c += LONGEST)
        for (size_t j = 0; j < (size_t)a.columns; j++)
            for (size_t i = op == 'L' ? j : 0; i < (size_t)a.rows; i++) {
                const double element = a.elements[i + j * (size_t)a.leading];
                if (op != 'T')
                    wanted[c + i] += element * x[c + j];
                if (op == 'T' || (op == 'L' && i != j))
                    wanted[c + j] += element * x[c + i];
            }
    for (int c = 0; c < count; c++)
        for (int i = 0; i < (op == 'T' ? a.columns : a.rows); i++)
            require(y[c * LONGEST + i] == wanted[c * LONGEST + i], "a result is stale");
}

static void read_matrix(const matrix *home)
{
    view a = some_view(home);
    const char *op = below(2) ? "N" : "T";
    const int thin = THIN;
    const int longest = LONGEST;
    const int way = below(3);
    fill_vectors();
    if (way == 0) {
        dgemv_(op, &a.rows, &a.columns, &one, a.elements, &a.leading, x, &unit, &zero, y, &unit, 1);
    } else if (way == 1) {
        dgemm_(op, "N", *op == 'N' ? &a.rows : &a.columns, &thin, *op == 'N' ? &a.columns : &a.rows,
               &one, a.elements, &a.leading, x, &longest, &zero, y, &longest, 1, 1);
    } else {
        op = "L";
        a.rows = a.columns = a.rows < a.columns ? a.rows : a.columns;
        dsymv_(op, &a.rows, &one, a.elements, &a.leading, x, &unit, &zero, y, &unit, 1);
    }
    expect_product(a, *op, way == 1 ? THIN : 1);
}

/* As a result: whole, with gaps between its columns, a triangle, or in place. It is read at once,
 * first in the way that it was written. */
static void write_matrix(const matrix *home)
{
    static double *triangle;
    view c = some_view(home);
    const int way = below(3);
    const int longest = LONGEST;
    for (int i = 0; i < LONGEST; i++)
        x[i] = below(home->is_sparse ? 30 : 2) == 0;
    if (way == 0) {
        dgemm_("N", "T", &c.rows, &c.columns, &unit, &one, x, &longest, x, &longest, &zero,
               c.elements, &c.leading, 1, 1);
    } else if (way == 1) {
        c.rows = c.columns = c.rows < c.columns ? c.rows : c.columns;
        dsyrk_("L", "N", &c.rows, &unit, &one, x, &longest, &zero, c.elements, &c.leading, 1, 1);
    } else if (home->order < 400) {
        /* Minus the identity. */
        require(triangle || (triangle = calloc(400, 400 * sizeof *triangle)), "out of memory");
        dtrmm_("L", "U", "N", "U", &c.rows, &c.columns, &(double){-1}, triangle, &c.rows,
               c.elements, &c.leading, 1, 1, 1, 1);
    }
    fill_vectors();
    if (way == 1)
        dsymv_("L", &c.rows, &one, c.elements, &c.leading, x, &unit, &zero, y, &unit, 1);
    else
        dgemv_("N", &c.rows, &c.columns, &one, c.elements, &c.leading, x, &unit, &zero, y, &unit,
               1);
    expect_product(c, way == 1 ? 'L' : 'N', 1);
}

static void go_on_in_child(matrix *home)
{
    int status = 0;
    const pid_t child = fork();
    require(child >= 0, "cannot fork");
    for (int i = 0; child == 0 && i < 4; i++) {
        store_one(home);
        read_matrix(home);
    }
    if (child == 0)
        _exit(0);
    require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

static void refuse_userfaultfd(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0,
            "cannot filter system calls");
}

int main(int argc, char **argv)
{
    require(argc >= 4, "usage: client_changing HOME SEED STEPS [refuse|alone]");
    const char *option = argc > 4 ? argv[4] : "";
    if (strcmp(option, "refuse") == 0)
        refuse_userfaultfd();
    static matrix home;
    make_matrix(&home, argv[1], strtoull(argv[2], NULL, 10));
    for (long step = strtol(argv[3], NULL, 10); step > 0; step--) {
        const int kind = below(24);
        if (kind == 0 && strcmp(option, "alone") != 0)
            go_on_in_child(&home);
        else if (kind < 5)
            write_matrix(&home);
        else
            change_matrix(&home);
        for (int reads = 1 + below(3); reads > 0; reads--)
            read_matrix(&home);
    }
    return EXIT_SUCCESS;
}
