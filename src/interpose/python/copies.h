/* SciPy's wrappers of BLAS and LAPACK copy a matrix into Fortran's order with NumPy's
 * PyArray_CopyInto, on one thread, and that takes far longer than the call on a GPU. Extension
 * modules reach that function through NumPy's table, where ours takes its place. */
#ifndef BE_INTERPOSE_PYTHON_COPIES_H
#define BE_INTERPOSE_PYTHON_COPIES_H

#include "base/elf.h"

/* `api` is NumPy's PyArray_API, which lies in `library`. Call it once, with the GIL, after
 * be_replace_loops. */
void be_replace_copies(be_procedure **api, const be_object *library, bool is_numpy_1);

#endif
