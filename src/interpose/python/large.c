/* A loop over large matrices, each as a call with views of the caller's own arrays. */
#include "interpose/python/gufunc.h"

#include "device/gpu.h"
#include "device/shared_gpu.h"
#include "routines/views.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* The places of a, b and c, or of a, u and vt, among a call's operands. */
enum { FIRST, SECOND, THIRD };

typedef struct {
    const be_gufunc_call *loop;
    int64_t member;
    be_block given[BE_MOST_GUFUNC_OPERANDS]; /* of that member */
    be_call call;
    be_view views[BE_MOST_OPERANDS];
    int32_t info;
} problem;

/* Each of LAPACK's has no steps, and is as long as A's shorter side. */
static bool take_array(const problem *posed, be_block *array, be_block given)
{
    array->elements = given.elements;
    return (given.row_step == 1 || given.rows == 1) &&
           given.rows == be_min(posed->given[0].rows, posed->given[0].columns);
}

/* NumPy gives A A' to syrk, and mirrors the triangle itself. */
static bool pose_gram_matrix(problem *posed)
{
    const be_block a = posed->given[0];
    be_call *call = &posed->call;
    call->uplo = 'L';
    call->trans = be_is_column_major(a) ? 'N' : 'T';
    call->n = a.rows;
    call->k = a.columns;
    call->alpha[0] = 1;
    call->a = be_in_memory(a);
    posed->views[THIRD] = (be_view){.target = posed->given[2], .finish = BE_MIRRORED};
    return be_is_transpose_of(posed->given[1], a) && be_has_blas_layout(a) && a.rows > 1 &&
           a.columns > 1;
}

/* All but what goes to `room`. False if the call cannot be made so. */
static bool pose(problem *posed)
{
    const be_gufunc_call *loop = posed->loop;
    const be_block *given = posed->given;
    const be_block last = given[loop->count - 1];
    be_call *call = &posed->call;
    be_view *views = posed->views;
    call->n = given[0].columns;
    if (loop->task == BE_LOOP_MATMUL)
        return pose_gram_matrix(posed);
    views[FIRST].source = given[0];
    switch (loop->task) {
    case BE_LOOP_SOLVE:
    case BE_LOOP_INV:
        call->nrhs = last.columns;
        views[SECOND].source = loop->task == BE_LOOP_SOLVE ? given[1] : (be_block){0};
        views[SECOND].target = last;
        return true;
    case BE_LOOP_CHOLESKY:
        call->uplo = loop->option;
        views[FIRST].target = last;
        return true;
    case BE_LOOP_EIGH:
        call->uplo = loop->option;
        call->jobz = loop->count == 3 ? 'V' : 'N';
        views[FIRST].target = given[2];
        return take_array(posed, &call->w, given[1]);
    case BE_LOOP_QR:
        call->m = given[0].rows;
        views[FIRST].target = given[0];
        return take_array(posed, &call->tau, given[1]);
    case BE_LOOP_QR_Q:
        call->m = last.rows;
        call->n = last.columns;
        views[FIRST].source.columns = call->k = given[1].rows;
        views[FIRST].target = last;
        return take_array(posed, &call->tau, given[1]);
    case BE_LOOP_SVD:
        call->m = given[0].rows;
        call->jobz = loop->option;
        views[SECOND].target = call->jobz == 'N' ? (be_block){0} : given[1];
        views[THIRD].target = given[3];
        return take_array(posed, &call->s, given[call->jobz == 'N' ? 1 : 2]);
    case BE_LOOP_LSTSQ:
        call->m = given[0].rows;
        call->nrhs = given[1].columns;
        call->given.rcond = given[2].elements;
        call->rank.elements = given[5].elements;
        views[SECOND].source = given[1];
        return take_array(posed, &call->s, given[6]);
    default:
        call->m = call->n;
        views[FIRST].finish = BE_DIAGONAL_ALONE;
        return true;
    }
}

/* For what the loop does not return as it is. Returns the memory, or NULL. */
static char *make_room(problem *posed)
{
    be_call *call = &posed->call;
    const bool is_lu = call->routine == BE_GETRF || call->routine == BE_GESV;
    be_block *target = &posed->views[call->routine == BE_GETRF ? FIRST : SECOND].target;
    const be_block shape = call->routine == BE_GETRF ? be_packed(NULL, call->n, 1)
                           : posed->loop->task == BE_LOOP_LSTSQ
                               ? be_packed(NULL, be_max(call->m, call->n), call->nrhs)
                               : (be_block){0};
    const int64_t bytes = shape.member_step * be_element_bytes(call->type);
    char *room = malloc((size_t)bytes + (size_t)(call->n + 1) * sizeof(int32_t));
    if (room && bytes > 0)
        *target = be_packed(room, shape.rows, shape.columns);
    if (room && is_lu)
        call->ipiv.elements = room + bytes;
    return room;
}

/* No workspace is used, and those that have views get their steps from their shapes. */
static bool describe(problem *posed)
{
    be_call *call = &posed->call;
    call->lwork = call->lrwork = call->liwork = INT64_MAX;
    for (int i = FIRST; i <= THIRD; i++) {
        const be_view *view = &posed->views[i];
        if (!be_has_blas_layout(view->source) || !be_has_blas_layout(view->target))
            return false;
        if (!call->operands[i].elements)
            call->operands[i].column_step = INT32_MAX;
    }
    if (!be_describe_call(call))
        return false;
    for (int i = FIRST; i <= THIRD; i++) {
        const be_block operand = call->operands[i];
        const be_block target = posed->views[i].target;
        if (!operand.elements)
            call->operands[i] = be_packed(NULL, operand.rows, operand.columns);
        if (target.rows > operand.rows || target.columns > operand.columns)
            return false;
    }
    call->lwork = call->lrwork = call->liwork = 0;
    return true;
}

static void put(be_type type, be_block block, int64_t i, int64_t j, double complex value)
{
    const int64_t size = be_element_bytes(type);
    memcpy(be_part(block, size, i, j, 1, 1).elements, &value, (size_t)size);
}

/* By NumPy's formula, whose exp overflows when NumPy's would. */
static void finish_determinant(const problem *posed)
{
    const be_call *call = &posed->call;
    const int32_t *pivots = call->ipiv.elements;
    double complex sign = 1;
    double logarithm = 0;
    for (int64_t i = 0; i < call->n; i++) {
        const double complex pivot = be_value_at(call->type, posed->views[0].target.elements, i);
        sign *= (pivots[i] == i + 1 ? pivot : -pivot) / cabs(pivot);
        logarithm += log(cabs(pivot));
    }
    if (posed->loop->task == BE_LOOP_SLOGDET)
        put(BE_DOUBLE, posed->given[2], 0, 0, logarithm);
    else if (be_is_complex(call->type))
        sign *= (double complex)exp(logarithm);
    else
        sign = creal(sign) * exp(logarithm);
    put(call->type, posed->given[1], 0, 0, sign);
}

/* Below X, B holds the residual, if the rank is full. */
static void finish_least_squares(const problem *posed)
{
    const be_call *call = &posed->call;
    const be_block b = posed->views[SECOND].target;
    const be_float_state floats = be_floats_hold();
    for (int64_t j = 0; j < b.columns; j++) {
        double squares = *(const int32_t *)call->rank.elements == call->n ? 0 : NAN;
        for (int64_t i = 0; i < b.rows; i++) {
            const double complex value = be_value_at(call->type, b.elements, i + j * b.rows);
            if (i < call->n)
                put(call->type, posed->given[3], i, j, value);
            else
                squares += creal(value) * creal(value) + cimag(value) * cimag(value);
        }
        put(BE_DOUBLE, posed->given[4], j, 0, squares);
    }
    be_floats_set(floats);
}

static void run_own_loop(const void *context)
{
    const problem *posed = context;
    be_run_own_loop(posed->loop, (be_range){posed->member, 1});
}

/* A call that would not fit with its views may fit without, or in parts. */
static bool suits_gpu(const be_dispatcher *dispatcher, const be_call *call)
{
    const be_settings *settings = dispatcher->settings;
    int64_t volume[3];
    be_call_volume(call, volume);
    const int64_t memory_bytes = dispatcher->profile.machine.gpu.memory_bytes;
    const be_float_state floats = be_floats_hold();
    const bool fits = be_call_bytes(call) + (double)be_bytes_of_views(call).largest <
                      (double)be_device_budget(settings->device_bytes, memory_bytes);
    be_floats_set(floats);
    return fits && ((settings->forced && be_uses_gpu(settings->route)) ||
                    be_octaves_of(volume) >= BE_LARGE_OCTAVES);
}

/* False if it has done nothing. */
static bool serve_member(problem *posed, be_dispatcher *dispatcher)
{
    const be_gufunc_call *loop = posed->loop;
    const be_binding *binding = loop->binding;
    for (int i = 0; i < loop->count; i++)
        posed->given[i] = be_from_member(loop->operands[i], loop->element_bytes[i], posed->member);
    be_begin_call(&posed->call, loop->task == BE_LOOP_MATMUL ? BE_SYRK : binding->callee.routine,
                  loop->type, 1);
    posed->call.views = posed->views;
    posed->call.info.elements = &posed->info;
    char *room = pose(posed) ? make_room(posed) : NULL;
    const bool is_served = room && describe(posed) && suits_gpu(dispatcher, &posed->call);
    if (is_served && be_dispatch_viewed_call(
                         dispatcher, &posed->call,
                         (be_origin){binding->callee, .gemm = &binding->gemm, .knows_width = true,
                                     .own_way = {run_own_loop, posed}}) == BE_WENT_GPU) {
        if (posed->call.routine == BE_GETRF)
            finish_determinant(posed);
        if (loop->task == BE_LOOP_LSTSQ)
            finish_least_squares(posed);
    }
    free(room);
    return is_served;
}

bool be_serve_large(const be_gufunc_call *call, be_dispatcher *dispatcher)
{
    const be_settings *settings = dispatcher->settings;
    /* A twin must see what NumPy's own loop takes, with its copies. */
    if (!dispatcher->twin && ((settings->forced && !be_uses_gpu(settings->route)) ||
                              be_shared_gpu_state() > BE_GPU_READY))
        return false;
    /* It is too large for a thread with a small stack. */
    problem *posed = malloc(sizeof *posed);
    int64_t member = 0;
    for (; posed && member < call->members; member++) {
        *posed = (problem){.loop = call, .member = member};
        if (!serve_member(posed, dispatcher))
            break;
    }
    free(posed);
    if (member > 0 && member < call->members)
        be_run_own_loop(call, (be_range){member, call->members - member});
    return member > 0;
}
