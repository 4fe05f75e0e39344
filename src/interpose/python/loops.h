/* Our loops for matmul and for the gufuncs of numpy.linalg. Each sees the caller's own arrays and
 * the whole stack, and leaves to the loop that was there whatever it cannot do better. */
#ifndef BE_INTERPOSE_PYTHON_LOOPS_H
#define BE_INTERPOSE_PYTHON_LOOPS_H

#include "base/elf.h"
#include "base/error.h"
#include "dispatch/dispatcher.h"
#include "interpose/python/api.h"

typedef struct {
    be_python_object *object;
    const be_object *library;
} be_numpy_module;

/* `api` is NumPy's PyUFunc_API. A failure names a loop that was left alone. Call it once, with the
 * GIL. */
be_status be_replace_loops(be_procedure *const *api, be_numpy_module core, be_numpy_module linalg,
                           be_error *error);

/* That of the BLAS which NumPy's matmul calls, or NULL. */
be_dispatcher *be_dispatcher_of_numpy(void);

#endif
