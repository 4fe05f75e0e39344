/* SciPy's wrappers of BLAS and LAPACK copy a matrix into Fortran's order with NumPy's
 * PyArray_CopyInto, or from SciPy 1.18 on with PyArray_FromArray. That takes one thread far longer
 * than the call takes a GPU. Extension modules reach both through NumPy's table, where ours take
 * their places. */
#ifndef BE_INTERPOSE_PYTHON_COPIES_H
#define BE_INTERPOSE_PYTHON_COPIES_H

#include "base/elf.h"

/* `api` is NumPy's PyArray_API, which lies in `library`. Call it once, with the GIL, after
 * be_replace_loops. */
void be_replace_copies(be_procedure **api, const be_object *library, bool is_numpy_1);

#endif
