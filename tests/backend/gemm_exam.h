/* The one exam in GEMM that every back end sits. */
#ifndef BE_TESTS_GEMM_EXAM_H
#define BE_TESTS_GEMM_EXAM_H

#include "routines/gemm_args.h"

typedef struct {
    const char *name;
    /* Multiplies matrices that are in host memory. */
    void (*multiply)(const be_gemm_args *call);
    /* Our own code is also held to rules that BLAS leaves open, such as on floating-point flags. */
    bool is_ours;
    /* Then alpha = 0 is not examined. */
    bool reads_unneeded_inputs;
    int64_t identity_size;
} gemm_candidate;

/* Returns the number of tests that failed. */
int sit_gemm_exam(gemm_candidate candidate);

#endif
