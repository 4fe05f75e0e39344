#include "interpose/python/copies.h"

#include "backend/cpu/transpose.h"
#include "base/floats.h"
#include "base/numbers.h"
#include "dispatch/parallel.h"
#include "interpose/patch.h"
#include "interpose/python/loops.h"
#include "routines/overlap.h"

#include <errno.h>

/* Places in PyArray_API. A module that was built for NumPy 2 takes place 50 in NumPy 1 too. */
enum {
    DESCR_FROM_TYPE = 45,
    COPY_INTO = 50,
    COPY_INTO_OF_NUMPY_1 = 82,
    FROM_ARRAY = 109,
    NEW_LIKE_ARRAY = 277
};

/* NumPy's NPY_ARRAY_ flags. */
enum {
    F_CONTIGUOUS = 0x2,
    OWNDATA = 0x4,
    FORCECAST = 0x10,
    ENSURECOPY = 0x20,
    ALIGNED = 0x100,
    WRITEABLE = 0x400
};

/* What follows an object's header in a PyArrayObject, as in every release of NumPy. */
typedef struct {
    char *data;
    int nd;
    const intptr_t *dimensions, *strides;
    be_python_object *base, *descr;
    int flags;
} array;

typedef int copy_function(be_python_object *target, be_python_object *source);
typedef be_python_object *from_array_function(be_python_object *source, be_python_object *descr,
                                              int flags);

static be_procedure **numpy_api;
static copy_function *own_copy;
static from_array_function *own_from_array;
static int64_t header_bytes;
static be_python_object *descriptors[BE_TYPE_COUNT];

typedef struct {
    be_block target, source;
    int64_t element_bytes;
    bool is_tall;
} copy;

static const array *fields_of(const be_python_object *object)
{
    return (const array *)((const char *)object + header_bytes);
}

/* Those of its elements if it is a large matrix of a type of BLAS's, and otherwise 0. NumPy is as
 * fast as we are with one that fits the cache. */
static int64_t element_bytes_if_large(const array *given)
{
    if (given->nd != 2 || be_min(given->dimensions[0], given->dimensions[1]) < 16)
        return 0;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        if (descriptors[type] == given->descr &&
            given->dimensions[0] * given->dimensions[1] * be_element_bytes(type) >= 4 * BE_MIB)
            return be_element_bytes(type);
    return 0;
}

/* False unless its rows or its columns lie in one piece each, and follow one another. */
static bool as_block(const array *given, int64_t size, be_block *block)
{
    const intptr_t *strides = given->strides;
    *block = (be_block){given->data,       given->dimensions[0], given->dimensions[1],
                        strides[0] / size, strides[1] / size,    0};
    return strides[0] > 0 && strides[1] > 0 && (strides[0] | strides[1]) % size == 0 &&
           (block->row_step == 1 || block->column_step == 1);
}

static uint64_t reach_of(be_block block, int64_t size)
{
    return (uint64_t)(((block.rows - 1) * block.row_step + (block.columns - 1) * block.column_step +
                       1) *
                      size);
}

/* We take a large matrix that goes into a new array of Fortran's order, with no cast. */
static bool decode(const array *target, const array *source, copy *work)
{
    const int new_array = F_CONTIGUOUS | OWNDATA | WRITEABLE;
    const int64_t size = work->element_bytes = element_bytes_if_large(source);
    if (size == 0 || target->nd != 2 || target->descr != source->descr ||
        (target->flags & new_array) != new_array)
        return false;
    const int64_t rows = target->dimensions[0];
    const int64_t columns = target->dimensions[1];
    if (source->dimensions[0] != rows || source->dimensions[1] != columns)
        return false;
    work->target = be_packed(target->data, rows, columns);
    work->is_tall = rows > 8 * columns;
    return as_block(source, size, &work->source) &&
           !be_spans_meet(target->data, reach_of(work->target, size), source->data,
                          reach_of(work->source, size));
}

static void copy_piece(void *context, be_range piece)
{
    const copy *work = context;
    const int64_t size = work->element_bytes;
    const be_range rows = work->is_tall ? piece : (be_range){0, work->target.rows};
    const be_range columns = work->is_tall ? (be_range){0, work->target.columns} : piece;
    be_copy_to_columns(
        be_part(work->target, size, rows.first, columns.first, rows.count, columns.count),
        be_part(work->source, size, rows.first, columns.first, rows.count, columns.count), size);
}

/* Like NumPy's own, it lets other threads of Python run meanwhile. */
static int copy_into(be_python_object *target, be_python_object *source)
{
    const double bytes_per_second = 5e9;
    const int64_t grain = 64;
    copy work;
    if (!decode(fields_of(target), fields_of(source), &work))
        return own_copy(target, source);
    const int program_errno = errno;
    const be_float_state floats = be_floats_hold();
    void *thread = be_python.PyEval_SaveThread();
    const be_dispatcher *dispatcher = be_dispatcher_of_numpy();
    const double seconds = (double)reach_of(work.target, work.element_bytes) / bytes_per_second;
    be_parallel_for(dispatcher ? be_threads_worth(dispatcher, seconds) : 1,
                    work.is_tall ? work.target.rows : work.target.columns, grain, copy_piece,
                    &work);
    be_floats_set(floats);
    be_python.PyEval_RestoreThread(thread);
    errno = program_errno;
    return 0;
}

/* With the flags that f2py gives, NumPy's own is these same two steps. It takes over `descr`. */
static be_python_object *from_array(be_python_object *source, be_python_object *descr, int flags)
{
    enum { FORTRAN_ORDER = 1 };
    if (flags != (FORCECAST | ENSURECOPY | F_CONTIGUOUS | ALIGNED) ||
        descr != fields_of(source)->descr || !element_bytes_if_large(fields_of(source)))
        return own_from_array(source, descr, flags);
    be_python_object *(*new_like)(be_python_object *, int, be_python_object *, int keeps_subclass) =
        (__typeof__(new_like))numpy_api[NEW_LIKE_ARRAY];
    be_python_object *target = new_like(source, FORTRAN_ORDER, descr, true);
    if (!target || copy_into(target, source) == 0)
        return target;
    be_python.Py_DecRef(target);
    return NULL;
}

/* In NumPy 1, place 50 holds PyArray_CastTo, which does the same as PyArray_CopyInto. */
void be_replace_copies(be_procedure **api, const be_object *library, bool is_numpy_1)
{
    static const int numbers[BE_TYPE_COUNT] = {
        [BE_FLOAT] = 11, [BE_DOUBLE] = 12, [BE_COMPLEX_FLOAT] = 14, [BE_COMPLEX_DOUBLE] = 15};
    be_python_object *(*descr_from_type)(int) = (__typeof__(descr_from_type))api[DESCR_FROM_TYPE];
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        descriptors[type] = descr_from_type(numbers[type]);
    header_bytes = be_object_header_bytes();
    const size_t place = is_numpy_1 ? COPY_INTO_OF_NUMPY_1 : COPY_INTO;
    own_copy = (copy_function *)api[place];
    own_from_array = (from_array_function *)api[FROM_ARRAY];
    numpy_api = api;
    be_patcher patcher = {.object = library};
    if (header_bytes <= 0 ||
        !be_open_for_writing(&patcher, &api[COPY_INTO], (FROM_ARRAY - COPY_INTO + 1) * sizeof *api))
        return;
    be_patch((uint64_t *)&api[COPY_INTO], (uintptr_t)copy_into);
    be_patch((uint64_t *)&api[place], (uintptr_t)copy_into);
    be_patch((uint64_t *)&api[FROM_ARRAY], (uintptr_t)from_array);
    be_end_writing(&patcher);
}
