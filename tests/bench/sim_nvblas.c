/* Stands in for NVBLAS. It reads its settings in its first call, passes calls on to the BLAS that
 * they name, and dawdles unless they ask for pinning. With SIM_NVBLAS_CRASH it exits instead. */
#include "fortran_gemm.h"

#include "backend/cpu/blas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static be_blas blas;
static bool pinned;

static void configure(void)
{
    const char *path = getenv("NVBLAS_CONFIG_FILE");
    FILE *file = path ? fopen(path, "re") : NULL;
    char word[256];
    while (file && fscanf(file, "%255s", word) == 1) {
        pinned |= strcmp(word, "NVBLAS_AUTOPIN_MEM_ENABLED") == 0;
        if (strcmp(word, "NVBLAS_CPU_BLAS_LIB") == 0 && fscanf(file, "%255s", word) == 1)
            be_blas_open(word, &blas, NULL);
    }
    if (file)
        fclose(file);
    fputs("[NVBLAS] chatter\n", stderr);
}

static void multiply(const be_gemm_args *call)
{
    if (!blas.gemm[BE_DOUBLE].function)
        configure();
    if (getenv("SIM_NVBLAS_CRASH") && call->n > 1)
        _exit(1);
    if (!pinned)
        usleep(2000);
    be_blas_call(&blas.gemm[call->type], call);
}

FORTRAN_GEMM(sgemm_, BE_FLOAT)
FORTRAN_GEMM(dgemm_, BE_DOUBLE)
