/* The routines of BLAS and LAPACK that the drop-in serves. One line describes each, and its entry
 * points, its checks, its copies and its cost all follow from that. */
#ifndef BE_BASE_ROUTINES_H
#define BE_BASE_ROUTINES_H

#include "base/gemm.h"

/* X(FAMILY, stem, types, arguments, letters, sizes, others), with Fortran's arguments in order:
 *
 *   letters  s side, u uplo, t trans, d diag, j jobz
 *   sizes    m, n, k; k is also nrhs
 *   others   x alpha, y beta; A, B, C and their leading dimensions a, b, c; P ipiv, T tau,
 *            V eigenvalues; W, R, I the workspaces and w, r, i their lengths; F info
 *
 * A dot is an argument that we only pass on. CBLAS has the same order, after its layout. */
#define BE_LEVEL_3(X)                                                                              \
    X(SYMM, symm, ALL, 12, "su", "mn", "xAaBbyCc")                                                 \
    X(HEMM, hemm, COMPLEX, 12, "su", "mn", "xAaBbyCc")                                             \
    X(SYRK, syrk, ALL, 10, "ut", "nk", "xAayCc")                                                   \
    X(HERK, herk, COMPLEX, 10, "ut", "nk", "xAayCc")                                               \
    X(SYR2K, syr2k, ALL, 12, "ut", "nk", "xAaBbyCc")                                               \
    X(HER2K, her2k, COMPLEX, 12, "ut", "nk", "xAaBbyCc")                                           \
    X(TRMM, trmm, ALL, 11, "sutd", "mn", "xAaBb")                                                  \
    X(TRSM, trsm, ALL, 11, "sutd", "mn", "xAaBb")

#define BE_LAPACK(X)                                                                               \
    X(GETRF, getrf, ALL, 6, "", "mn", "AaPF")                                                      \
    X(GETRS, getrs, ALL, 9, "t", "nk", "AaPBbF")                                                   \
    X(GETRI, getri, ALL, 7, "", "n", "AaPWwF")                                                     \
    X(GESV, gesv, ALL, 8, "", "nk", "AaPBbF")                                                      \
    X(POTRF, potrf, ALL, 5, "u", "n", "AaF")                                                       \
    X(POTRS, potrs, ALL, 8, "u", "nk", "AaBbF")                                                    \
    X(POSV, posv, ALL, 8, "u", "nk", "AaBbF")                                                      \
    X(GEQRF, geqrf, ALL, 8, "", "mn", "AaTWwF")                                                    \
    X(ORGQR, orgqr, REAL, 9, "", "mnk", "AaTWwF")                                                  \
    X(UNGQR, ungqr, COMPLEX, 9, "", "mnk", "AaTWwF")                                               \
    X(SYEVD, syevd, REAL, 11, "ju", "n", "AaVWwIiF")                                               \
    X(HEEVD, heevd, COMPLEX, 13, "ju", "n", "AaVWwRrIiF")

/* These stay on the CPU. They are timed, and what they call in turn is served. */
#define BE_LAPACK_WATCHED(X)                                                                       \
    X(GESDD, gesdd, REAL, 14, ".", "mn", "........w..")                                            \
    X(COMPLEX_GESDD, gesdd, COMPLEX, 15, ".", "mn", "........w...")                                \
    X(GELSD, gelsd, REAL, 14, "", "mn", ".........w..")                                            \
    X(COMPLEX_GELSD, gelsd, COMPLEX, 15, "", "mn", ".........w...")                                \
    X(SYEVR, syevr, REAL, 21, "...", "n", ".............w...")                                     \
    X(HEEVR, heevr, COMPLEX, 23, "...", "n", ".............w.....")                                \
    X(GEEV, geev, REAL, 14, "..", "n", ".........w.")                                              \
    X(COMPLEX_GEEV, geev, COMPLEX, 14, "..", "n", "........w..")

/* GEMM has entry points and a route of its own. */
#define BE_ROUTINES(X)                                                                             \
    X(GEMM, gemm, ALL, 13, "t.", "mnk", "xAaBbyCc") BE_LEVEL_3(X) BE_LAPACK(X) BE_LAPACK_WATCHED(X)

#define BE_NUMBER_FAMILY(family, ...) BE_##family,
typedef enum { BE_ROUTINES(BE_NUMBER_FAMILY) BE_FAMILY_COUNT } be_family;

enum { BE_MOST_ARGUMENTS = 23, BE_MATRIX_COUNT = 3 };

typedef struct {
    const char *stem, *arguments;
    uint8_t count, letters, sizes; /* how many there are of each */
} be_description;

/* Here, so that code for one family can fold its description. */
#define BE_DESCRIBE_FAMILY(family, stem, types, count, letters, sizes, others)                     \
    {#stem, letters sizes others, count, sizeof(letters) - 1, sizeof(sizes) - 1},
static const be_description be_descriptions[] = {BE_ROUTINES(BE_DESCRIBE_FAMILY)};

/* Like "dtrsm". */
const char *be_routine_name(be_family family, be_type type);

static inline bool be_is_lapack(be_family family)
{
    return family >= BE_GETRF;
}

static inline bool be_is_watched(be_family family)
{
    return family >= BE_GESDD;
}

static inline bool be_has_real_alpha(be_family family, be_type type)
{
    return !be_is_complex(type) || family == BE_HERK;
}

static inline bool be_has_real_beta(be_family family, be_type type)
{
    return be_has_real_alpha(family, type) || family == BE_HER2K;
}

/* A call in column-major terms. Letters are capitals, and what a routine lacks is 0. */
typedef struct {
    be_family family;
    be_type type;
    char side, uplo, trans, diag, jobz;
    char trans_b; /* of GEMM */
    int64_t m, n, k;
    be_scalar alpha, beta;
    void *matrices[BE_MATRIX_COUNT]; /* A, B and C */
    int64_t leading[BE_MATRIX_COUNT];
    void *vector; /* ipiv, tau or the eigenvalues */
    void *work[3];
    int64_t work_lengths[3];
    void *info;
} be_call;

/* Whether netlib's routine would accept the call. A workspace query is not. */
bool be_call_is_valid(const be_call *call);

/* False if a size is zero, or alpha is. */
bool be_call_computes(const be_call *call);

double be_call_flops(const be_call *call);

/* The sizes of a product that is about as much work, for a routine's first size and its second, if
 * it has one. */
static inline void be_volume_of(be_family family, bool is_left, int64_t first, int64_t second,
                                int64_t volume[3])
{
    const bool has_side = be_descriptions[family].arguments[0] == 's';
    const bool is_oblong =
        be_descriptions[family].arguments[be_descriptions[family].letters] == 'm';
    const bool factors_too = family == BE_GESV || family == BE_POSV;
    volume[0] = first;
    volume[1] = is_oblong ? second : first;
    volume[2] = has_side                        ? (is_left ? first : second)
                : is_oblong                     ? (first < second ? first : second)
                : factors_too && second < first ? first
                                                : second;
}

void be_call_volume(const be_call *call, int64_t volume[3]);

typedef enum { BE_NO_PART, BE_WHOLE, BE_UPPER_PART, BE_LOWER_PART } be_matrix_part;

typedef struct {
    int64_t rows, columns;
    be_matrix_part read, written;
} be_use;

/* Of A, B or C. A matrix that the routine lacks has no rows. */
be_use be_use_of(const be_call *call, int matrix);

/* The elements of call->vector. */
int64_t be_vector_length(const be_call *call);

/* The letter of call->vector in the description, or 0. */
char be_vector_letter(be_family family);

/* For BE_GEMM. It points into `call`. */
be_gemm_call be_gemm_of(const be_call *call);

#endif
