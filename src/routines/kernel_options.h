/* The options of the kernels in routines.def. C and CUDA C++ both read this file. */
#ifndef BE_ROUTINES_KERNEL_OPTIONS_H
#define BE_ROUTINES_KERNEL_OPTIONS_H

/* An operand that a formula does not name is not read, and may be all zeros. */
typedef enum {
    BE_FILL,       /* alpha */
    BE_SCALE,      /* alpha X */
    BE_ADD,        /* alpha X + beta Y */
    BE_TIMES,      /* alpha X Y */
    BE_OVER,       /* X / Y */
    BE_TIMES_PLUS, /* alpha X Y + beta Z */
    BE_TIMES_OVER, /* X Y / Z */
    BE_TANH,       /* tanh X */
    BE_SIGMOID,    /* 1 / (1 + exp(-X)) */
    BE_FORMULA_COUNT
} be_formula;

/* The inputs that a formula reads. */
#define BE_INPUTS_OF(formula)                                                                      \
    ((formula) == BE_FILL                                                   ? 0                    \
     : (formula) == BE_ADD || (formula) == BE_TIMES || (formula) == BE_OVER ? 2                    \
     : (formula) == BE_TIMES_PLUS || (formula) == BE_TIMES_OVER             ? 3                    \
                                                                            : 1)

enum { BE_BACKWARDS = 4, BE_UPPER = 8, BE_UNIT_DIAGONAL = 16 };

/* A GPU sorts no longer vector. */
enum { BE_LONGEST_GPU_SORT = 16384 };

/* Beyond this order, the indices of cuSOLVER's eigensolver into its workspace may wrap round. */
enum { BE_LARGEST_GPU_EIGENPROBLEM = 20000 };

#endif
