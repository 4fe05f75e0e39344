#include "interpose/python/loops.h"

#include "interpose/python/gufunc.h"
#include "interpose/references.h"
#include "routines/overlap.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SIZES = 6, LEAST_STACK = 8 };

/* No call is large whose A is smaller than this both ways. It is 0 until the settings are known,
 * and where the GPU is forced. */
static atomic_int least_large;

typedef struct {
    const char *name, *signature, *types;
    be_loop_task task;
    char option;
    be_numpy_loop *ours;
    struct replaced_loop *state;
} loop_entry;

/* From a signature. An operand's axes are places in a loop's `sizes`, or 0 where it has none. That
 * of an M lies just past them. */
typedef struct {
    int input_count, count, size_count;
    int axes[BE_MOST_GUFUNC_OPERANDS][2];
} layout;

typedef struct replaced_loop {
    be_numpy_loop *own;
    const loop_entry *entry;
    be_binding *binding;
    be_type type;
    layout shapes;
} replaced_loop;

/* Of names of sizes, such as "m" in "(m,n)->(m)". Each has its first appearance's place. */
static int place_of(const char *name, const char *known[MOST_SIZES], int *count)
{
    const size_t length = strcspn(name, "?,)");
    for (int i = 1; i < *count; i++)
        if (strcspn(known[i], "?,)") == length && strncmp(known[i], name, length) == 0)
            return i;
    known[*count] = name;
    return (*count)++;
}

static layout layout_of(const char *signature)
{
    layout shapes = {.size_count = 1};
    const char *known[MOST_SIZES];
    int axis = 0;
    for (const char *at = signature; *at; at++) {
        if (*at == '>') {
            shapes.input_count = shapes.count;
        } else if (*at == ')') {
            shapes.count++;
            axis = 0;
        } else if (*at >= 'A') {
            shapes.axes[shapes.count][axis++] = place_of(at, known, &shapes.size_count);
            at += strcspn(at, "?,)") - 1;
        }
    }
    shapes.size_count -= strchr(signature, 'M') != NULL;
    return shapes;
}

/* These two are for one of NumPy's letters. The second gives its NPY_TYPES. */
static be_type type_of(char letter)
{
    static const char letters[] = "fdFD";
    return letter == 'i' ? BE_INT32 : (be_type)(strchr(letters, letter) - letters);
}

static int number_of(char letter)
{
    static const char letters[] = "?bBhHiIlLqQfdgFD";
    return (int)(strchr(letters, letter) - letters);
}

typedef struct {
    const char *first;
    uint64_t bytes;
} span;

static span span_of(const be_gufunc_call *call, int index)
{
    const be_block *block = &call->operands[index];
    const int64_t size = call->element_bytes[index];
    const int64_t reaches[] = {(block->rows - 1) * block->row_step,
                               (block->columns - 1) * block->column_step,
                               (call->members - 1) * block->member_step};
    span whole = {block->elements, (uint64_t)size};
    for (int i = 0; i < BE_COUNT(reaches); i++) {
        whole.first += be_min(reaches[i], 0) * size;
        whole.bytes += (uint64_t)(llabs(reaches[i]) * size);
    }
    return whole;
}

static bool has_overlap(const be_gufunc_call *call, int input_count)
{
    for (int i = input_count; i < call->count; i++)
        for (int j = 0; j < i; j++) {
            const span one = span_of(call, i);
            const span other = span_of(call, j);
            if (be_spans_meet(one.first, one.bytes, other.first, other.bytes))
                return true;
        }
    return false;
}

/* False if it is empty, if a step is no whole number of elements, or if operands overlap. */
static bool decode(const replaced_loop *loop, char **operands, be_gufunc_call *call)
{
    intptr_t sizes[MOST_SIZES] = {0};
    memcpy(sizes, call->own.sizes, (size_t)loop->shapes.size_count * sizeof *sizes);
    sizes[loop->shapes.size_count] = be_min(sizes[1], sizes[2]);
    const intptr_t *step = call->own.steps + call->count;
    for (int i = 0; i < loop->shapes.size_count; i++)
        if (sizes[i] <= 0 || (i > 0 && sizes[i] > INT32_MAX / 2))
            return false;
    for (int i = 0; i < call->count; i++) {
        const int *axes = loop->shapes.axes[i];
        const int64_t size = be_element_bytes(type_of(loop->entry->types[i]));
        const int64_t row_bytes = axes[0] ? *step++ : 0;
        const int64_t column_bytes = axes[1] ? *step++ : 0;
        if ((row_bytes | column_bytes | call->own.steps[i]) & (size - 1))
            return false;
        call->element_bytes[i] = size;
        call->operands[i] =
            (be_block){operands[i],      axes[0] ? sizes[axes[0]] : 1, axes[1] ? sizes[axes[1]] : 1,
                       row_bytes / size, column_bytes / size,          call->own.steps[i] / size};
    }
    return !has_overlap(call, loop->shapes.input_count);
}

void be_run_own_loop(const be_gufunc_call *call, be_range members)
{
    char *operands[BE_MOST_GUFUNC_OPERANDS];
    intptr_t sizes[MOST_SIZES];
    memcpy(sizes, call->own.sizes, (size_t)call->own.size_count * sizeof *sizes);
    sizes[0] = members.count;
    for (int i = 0; i < call->count; i++)
        operands[i] = (char *)call->operands[i].elements + members.first * call->own.steps[i];
    call->own.loop(operands, sizes, call->own.steps, call->own.data);
}

/* Of products, only A A' costs NumPy a copy. */
BE_ALWAYS_INLINE bool may_be_large(const replaced_loop *loop, char **operands,
                                   const intptr_t *sizes)
{
    return (sizes[1] | sizes[loop->shapes.axes[0][1]]) >=
               atomic_load_explicit(&least_large, memory_order_relaxed) &&
           (loop->entry->task != BE_LOOP_MATMUL || operands[0] == operands[1]);
}

static void serve(const replaced_loop *loop, char **operands, const intptr_t *sizes,
                  const intptr_t *steps, void *data)
{
    be_gufunc_call call = {loop->entry->task,
                           loop->entry->option,
                           loop->type,
                           loop->binding,
                           sizes[0],
                           loop->shapes.count,
                           .own = {loop->own, sizes, steps, loop->shapes.size_count, data}};
    be_dispatcher *dispatcher =
        decode(loop, operands, &call) ? be_complete_binding(loop->binding) : NULL;
    if (dispatcher && loop->binding->passes_small_calls && least_large == 0)
        least_large = 64;
    if (!dispatcher ||
        !((call.members >= LEAST_STACK && be_serve_stack(&call, dispatcher)) ||
          (may_be_large(loop, operands, sizes) && be_serve_large(&call, dispatcher))))
        loop->own(operands, sizes, steps, data);
}

#define ONE_LOOP(name, types, ...)                                                                 \
    static replaced_loop state_of_##name##_##types;                                                \
    static void name##_##types(char **operands, const intptr_t *sizes, const intptr_t *steps,      \
                               void *data)                                                         \
    {                                                                                              \
        if (sizes[0] < LEAST_STACK && !may_be_large(&state_of_##name##_##types, operands, sizes))  \
            state_of_##name##_##types.own(operands, sizes, steps, data);                           \
        else                                                                                       \
            serve(&state_of_##name##_##types, operands, sizes, steps, data);                       \
    }
#include "interpose/python/loops.def"

static const loop_entry entries[] = {
#define ONE_LOOP(name, types, signature, task, option)                                             \
    {#name, signature, #types, BE_LOOP_##task, option, name##_##types, &state_of_##name##_##types},
#include "interpose/python/loops.def"
};

/* The one that NumPy's loop calls. */
static be_routine routine_of(const replaced_loop *loop)
{
    static const be_routine routines[][2] = {[BE_LOOP_MATMUL] = {BE_GEMM, BE_GEMM},
                                             [BE_LOOP_SOLVE] = {BE_GESV, BE_GESV},
                                             [BE_LOOP_INV] = {BE_GESV, BE_GESV},
                                             [BE_LOOP_DET] = {BE_GETRF, BE_GETRF},
                                             [BE_LOOP_SLOGDET] = {BE_GETRF, BE_GETRF},
                                             [BE_LOOP_CHOLESKY] = {BE_POTRF, BE_POTRF},
                                             [BE_LOOP_EIGH] = {BE_SYEVD, BE_HEEVD},
                                             [BE_LOOP_QR] = {BE_GEQRF, BE_GEQRF},
                                             [BE_LOOP_QR_Q] = {BE_ORGQR, BE_ORGQR},
                                             [BE_LOOP_SVD] = {BE_GESDD, BE_COMPLEX_GESDD},
                                             [BE_LOOP_LSTSQ] = {BE_GELSD, BE_COMPLEX_GELSD}};
    return routines[loop->entry->task][be_is_complex(loop->type)];
}

static void match_binding(void *context, const char *name, uint64_t *reference)
{
    (void)name;
    replaced_loop *loop = context;
    const be_routine routine = routine_of(loop);
    for (int slot = 0; slot < BE_ENTRY_SLOTS; slot++) {
        be_binding *binding = &be_bindings[slot][routine][loop->type][routine == BE_GEMM];
        if (binding->library && be_peek(reference) == (uintptr_t)binding->entry)
            loop->binding = binding;
    }
}

/* A release has only some of the names. */
static be_status replace(be_procedure *const *api, be_numpy_module module, const loop_entry *entry,
                         be_error *error)
{
    enum { REPLACE_LOOP_BY_SIGNATURE = 30 };
    be_python_object *ufunc = be_attribute(module.object, entry->name);
    if (!ufunc)
        return BE_OK;
    replaced_loop *loop = entry->state;
    *loop = (replaced_loop){
        .entry = entry, .type = type_of(entry->types[0]), .shapes = layout_of(entry->signature)};
    be_each_reference(module.library, match_binding, loop);
    if (!loop->binding)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "%s calls no library directly, so its loop was left alone", entry->name);
    char signature[96];
    be_read_text(ufunc, "signature", signature, sizeof signature);
    int types[BE_MOST_GUFUNC_OPERANDS];
    for (int i = 0; entry->types[i]; i++)
        types[i] = number_of(entry->types[i]);
    int (*replace_loop)(be_python_object *, be_numpy_loop *, const int *, be_numpy_loop **) =
        (__typeof__(replace_loop))api[REPLACE_LOOP_BY_SIGNATURE];
    if (strcasecmp(signature, entry->signature) == 0 &&
        replace_loop(ufunc, entry->ours, types, &loop->own) == 0)
        return BE_OK;
    be_python.PyErr_Clear();
    return BE_FAIL(error, BE_ERROR_VERSION,
                   "this %s is unknown to breakeven, so its loop was left alone", entry->name);
}

be_status be_replace_loops(be_procedure *const *api, be_numpy_module core, be_numpy_module linalg,
                           be_error *error)
{
    be_status status = BE_OK;
    for (const loop_entry *entry = entries; entry < entries + BE_COUNT(entries); entry++) {
        const be_status own =
            replace(api, entry->task == BE_LOOP_MATMUL ? core : linalg, entry, error);
        status = own == BE_OK ? status : own;
    }
    return status;
}

be_dispatcher *be_dispatcher_of_numpy(void)
{
    be_binding *binding = state_of_matmul_ddd.binding;
    return binding ? be_complete_binding(binding) : NULL;
}
