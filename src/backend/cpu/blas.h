/* A BLAS that belongs to someone else, reached through the dynamic loader. */
#ifndef BE_BACKEND_CPU_BLAS_H
#define BE_BACKEND_CPU_BLAS_H

#include "backend/cpu/spelling.h"
#include "base/elf.h"
#include "base/error.h"
#include "routines/gemm_args.h"

#include <stddef.h>

/* Fortran's GEMM. The last two arguments are the hidden lengths of the two strings. */
typedef void be_fortran_gemm(const char *transa, const char *transb, const void *m, const void *n,
                             const void *k, const void *alpha, const void *a, const void *lda,
                             const void *b, const void *ldb, const void *beta, void *c,
                             const void *ldc, size_t transa_length, size_t transb_length);

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "a 64-bit integer must be readable as a 32-bit one");

enum { BE_CBLAS_ROW_MAJOR = 101, BE_CBLAS_COLUMN_MAJOR = 102, BE_CBLAS_NO_TRANSPOSE = 111 };

typedef struct {
    be_procedure *function;
    bool cblas;
    be_procedure *entry; /* the drop-in's that stands in for it, or NULL */
} be_blas_gemm;

/* Works for either integer width, provided that the sizes fit it. */
void be_blas_call(const be_blas_gemm *gemm, const be_gemm_args *call);

#define BE_UNKNOWN_IDENTITY "unknown"

/* What can be found out about a library. */
typedef struct {
    char identity[256];           /* the same for the same code and kernels; readable */
    bool is_reproducible;         /* the program has asked it for the same bits everywhere */
    int (*get_threads)(void);     /* NULL if the library cannot say */
    void (*set_threads)(int64_t); /* NULL likewise. Only for a process that is ours. */
} be_blas_info;

/* These two call into the library, whose constructors must have run. */
void be_blas_inspect(const be_scope *library, be_blas_info *info);

typedef enum { BE_UNKNOWN_WIDTH, BE_LP64, BE_ILP64 } be_integer_width;
be_integer_width be_blas_width(const be_scope *library, const be_spelling *spelling);

/* dlsym for a function, but never the drop-in's entry point in its place. */
be_procedure *be_find_real(void *handle, const char *name);

typedef struct {
    be_blas_gemm gemm[BE_TYPE_COUNT];
    be_blas_info info;
    const be_spelling *spelling; /* of its Fortran names */
    be_integer_width width;
    void *handle; /* from dlopen */
} be_blas;

/* Loads a library for good, by path or by soname; NULL means the system's. */
be_status be_blas_open(const char *name, be_blas *blas, be_error *error);

#endif
