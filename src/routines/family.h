/* What is particular to a routine, or to several that differ only in their types. */
#ifndef BE_ROUTINES_FAMILY_H
#define BE_ROUTINES_FAMILY_H

#include "routines/check.h"

/* What one member of a call costs, in terms that policy/predict.c turns into seconds with a
 * profile. The families' figures are fitted to OpenBLAS on 1 and on 16 threads, and to cuSOLVER on
 * an H100. The benchmark `explain` measures their error. */
typedef struct {
    double flops; /* in a real type; 0 for work that is bound by its operands' bytes */
    /* The rate of one core, and that of the GPU, over its own rate in GEMM. */
    double cpu_efficiency, gpu_efficiency;
    double serial_share; /* of that core's time: the part that more threads do not shorten */
    double barriers;     /* at which the CPU's threads wait for each other */
    double passes;       /* that one core makes over the operands' memory */
    double launches;     /* for which the GPU waits, one after another */
    double gpu_bytes;    /* that the GPU streams through its memory, besides its arithmetic */
    double cpu_seconds, gpu_seconds; /* beyond all that */
} be_cost;

/* Of doing both. Each must have flops. */
be_cost be_add_costs(be_cost one, be_cost other);

/* How much longer LAPACK's scalar loops take in this type than in float. */
double be_scalar_slowness(be_type type);

/* Of `flops` in solves with triangles whose orders add up to `order`. */
be_cost be_solving_cost(double flops, int64_t order);

enum { BE_MOST_PARTS = 4 };

/* What a call asks for that no GPU offers. */
typedef enum { BE_LACKS_NOTHING, BE_LACKS_LEFT_VECTORS, BE_LACKS_CONDITION_NUMBERS } be_lack;

typedef struct be_family {
    /* Calls be_use for each operand but `info`. False for arguments that netlib refuses, beyond
     * negative sizes, unknown letters, and leading dimensions. A kernel's caller does this itself.
     */
    bool (*describe)(be_call *call);
    be_cost (*cost)(const be_call *call);
    /* BLAS: restates a call on row-major matrices as one on their column-major transposes. */
    void (*from_row_major)(be_call *call);
    /* LAPACK: checks the result of the back end's row. */
    be_check check;
    /* LAPACK: makes a program's call of steps (method.h), in place of a row. */
    void (*method)(be_checker *checker);

    /* The rest is optional. */
    bool needs_solver; /* the vendor's LAPACK, which is slow to load */
    /* Sees the operands in host memory. False leaves the call to the program's library (screen.h).
     */
    bool (*suits_gpu)(const be_call *call);
    bool needs_tame_a; /* likewise, but found out while A is being copied */
    be_lack (*lack)(const be_call *call);
    /* Sees the results of a call that the host has made. Returns the launches that this matrix
     * would have cost the GPU beyond the usual ones. */
    double (*extra_launches)(const be_call *call);
    /* For a call that is too large for the GPU: fills in calls of the same routine and of GEMM
     * which, made in order, do its work, and returns their number. Its longest size is halved, and
     * must be at least 2. */
    int (*halve)(const be_call *call, be_call parts[BE_MOST_PARTS]);
} be_family;

static inline const be_family *be_family_of(const be_call *call)
{
    return be_routines[call->routine].family;
}

/* For `describe`. The operand is one of the call's own. */
void be_use(be_call *call, be_block *operand, int64_t rows, int64_t columns, be_matrix_part read,
            be_matrix_part written);

/* The one that uplo names. */
static inline be_matrix_part be_triangle_of(const be_call *call)
{
    return call->uplo == 'U' ? BE_UPPER_PART : BE_LOWER_PART;
}

/* LAPACK's routines for unitary matrices take only this one. */
static inline char be_adjoint_letter(be_type type)
{
    return be_is_complex(type) ? 'C' : 'T';
}

/* For `from_row_major`. 0 for a letter that is neither. */
static inline char be_other_letter(char letter, char one, char two)
{
    return (char)(letter == one ? two : letter == two ? one : 0);
}

/* beta == 0 means "do not read the result": it may hold NaN. */
static inline be_matrix_part be_unless_beta_is_zero(const be_call *call, be_matrix_part part)
{
    return call->beta[0] == 0 && call->beta[1] == 0 ? BE_NO_PART : part;
}

#endif
