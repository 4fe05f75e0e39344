#include "routines/method.h"

#include "base/numbers.h"
#include "routines/family.h"
#include "routines/screen.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

struct be_method_state {
    be_call *results;
    bool is_planning;
    be_status plan_status;
    int64_t room; /* doubles on the GPU: what there is, or what has been planned so far */
    double *vectors, *step_arrays;
    int vectors_taken;
};

static int64_t shorter_side(const be_call *call)
{
    return be_min(call->a.rows, call->a.columns);
}

/* No step has a side that is longer than twice the call's longest. A step's arrays hold at most two
 * doubles for each of A's columns. */
static void run_with_host_memory(be_checker *checker, struct be_method_state *state)
{
    const be_call *call = checker->call;
    const int64_t side = shorter_side(call);
    const int64_t fetched = 2 * be_check_host_bytes(call) / (int64_t)sizeof(double);
    double *memory = calloc((size_t)(fetched + (BE_HOST_VECTORS + 2) * side), sizeof *memory);
    if (!memory) {
        checker->status = state->plan_status = BE_ERROR_MEMORY;
        return;
    }
    state->step_arrays = memory + fetched;
    state->vectors = state->step_arrays + 2 * side;
    be_checker own = {checker->link,   call,           state->results, call->work, memory,
                      checker->status, .method = state};
    be_family_of(call)->method(&own);
    checker->status = own.status;
    checker->excess = own.excess;
    free(memory);
}

be_status be_plan_method(be_check_link link, const be_call *shapes, be_call *on_host,
                         int64_t *bytes)
{
    be_call results = *on_host;
    struct be_method_state state = {&results, .is_planning = true};
    run_with_host_memory(&(be_checker){link, shapes, .status = BE_ERROR_UNAVAILABLE}, &state);
    *bytes = state.room * (int64_t)sizeof(double);
    return state.plan_status;
}

be_status be_run_method(be_checker *checker, be_call *on_host)
{
    struct be_method_state state = {on_host,
                                    .room = checker->call->lwork / (int64_t)sizeof(double)};
    run_with_host_memory(checker, &state);
    be_put_integer(on_host->info, 0, 0);
    return checker->status == BE_OK && checker->excess > 1 ? BE_ERROR_INPUT : checker->status;
}

bool be_has_room_for(const be_checker *checker, int64_t doubles)
{
    struct be_method_state *state = checker->method;
    if (state->is_planning)
        state->room = be_max(state->room, doubles);
    return !state->is_planning && doubles <= state->room;
}

bool be_is_planning(const be_checker *checker)
{
    return checker->method->is_planning;
}

be_call *be_results(const be_checker *checker)
{
    return checker->method->results;
}

static be_block take_elements(be_checker *checker, int64_t rows, int64_t columns, int64_t size)
{
    const int64_t doubles = be_divide_up(rows * size, sizeof(double));
    be_block block = be_take_doubles(checker, doubles, columns);
    block = be_packed(block.elements, block.column_step * (int64_t)sizeof(double) / size, columns);
    block.rows = rows;
    return block;
}

be_block be_take_matrix(be_checker *checker, int64_t rows, int64_t columns)
{
    return take_elements(checker, rows, columns, be_element_bytes(checker->call->type));
}

double *be_take_host_vector(be_checker *checker)
{
    struct be_method_state *state = checker->method;
    be_expect(checker, state->vectors_taken < BE_HOST_VECTORS);
    return state->vectors + state->vectors_taken++ % BE_HOST_VECTORS * shorter_side(checker->call);
}

be_block be_within(const be_checker *checker, be_block block, int64_t first_row,
                   int64_t first_column, int64_t rows, int64_t columns)
{
    if (block.elements)
        block = be_part(block, be_element_bytes(checker->call->type), first_row, first_column, rows,
                        columns);
    return be_corner(be_whole(block), rows, columns).block;
}

static void complete(const be_checker *checker, be_call *step)
{
    step->type = checker->call->type;
    step->batch = 1;
    step->lwork = step->lrwork = step->liwork = INT64_MAX;
    if (be_routines[step->routine].interface != BE_KERNEL)
        be_describe_call(step);
    step->lwork = step->lrwork = step->liwork = 0;
}

static void queue(be_checker *checker, const be_call *step)
{
    if (be_goes_on(checker) && step->a.rows > 0 && step->a.columns > 0)
        checker->status = checker->link.run(checker->link.context, step);
}

void be_queue_step(be_checker *checker, be_call step)
{
    complete(checker, &step);
    queue(checker, &step);
}

static void take_workspace(be_checker *checker, be_call *step)
{
    be_status *status = be_is_planning(checker) ? &checker->method->plan_status : &checker->status;
    be_call shapes = *step;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        shapes.operands[i].elements = NULL;
    int64_t bytes = 0;
    if (*status == BE_OK)
        *status = checker->link.workspace(checker->link.context, &shapes, &bytes);
    step->lwork = *status == BE_OK ? bytes : 0;
    step->work = take_elements(checker, step->lwork, 1, 1).elements;
}

/* The step as its check sees it on the host: with its arrays, and no matrices. */
static void fetch_arrays(be_checker *checker, const be_call *step, be_call *on_host)
{
    char *place = (char *)checker->method->step_arrays;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        const char kind = be_operand_kind(step, i);
        const int64_t size = be_kind_bytes(kind, step->type);
        if (!step->written[i] || (kind != 'v' && kind != 'r'))
            continue;
        be_download(checker, place, step->operands[i], size);
        on_host->operands[i].elements = place;
        place += step->operands[i].rows * size;
    }
}

static void run_half(be_checker *checker, be_checker *inner, void (*half)(be_checker *))
{
    if (!half || !be_goes_on(checker))
        return;
    half(inner);
    checker->status = inner->status;
    checker->excess = fmax(checker->excess, inner->excess);
}

static void solve(be_checker *checker, be_call *step, be_check halves)
{
    const int64_t used = checker->used;
    step->info = take_elements(checker, 2, 1, sizeof(int32_t));
    complete(checker, step);
    take_workspace(checker, step);
    const int64_t bytes = halves.after ? be_check_device_bytes(step) : 0;
    be_call on_host = *step;
    be_checker inner = {checker->link, step,
                        &on_host,      take_elements(checker, bytes, 1, 1).elements,
                        checker->host, .is_step = true};
    int32_t info = 0;
    run_half(checker, &inner, halves.before);
    queue(checker, step);
    be_download(checker, &info, step->info, sizeof info);
    if (be_decline_if(checker, info != 0) && halves.after)
        fetch_arrays(checker, step, &on_host);
    run_half(checker, &inner, halves.after);
    be_decline_if(checker, checker->excess > 1);
    checker->used = used;
}

void be_unchecked_step(be_checker *checker, be_call step)
{
    solve(checker, &step, (be_check){0});
}

void be_checked_step(be_checker *checker, be_call step)
{
    solve(checker, &step, be_family_of(&step)->check);
}

void be_combine(be_checker *checker, be_block r, double alpha, be_factor x, double beta)
{
    be_queue_step(checker, (be_call){BE_REARRANGE, .options = x.parts, .alpha = {alpha},
                                     .beta = {beta}, .operands = {r, x.block}});
}

be_block be_copy_of(be_checker *checker, be_factor x)
{
    const be_block copy = be_take_matrix(checker, x.block.rows, x.block.columns);
    be_assign(checker, copy, x);
    return copy;
}

void be_add_diagonal(be_checker *checker, be_block r, double diagonal, double beta)
{
    be_combine(checker, r, diagonal, (be_factor){.parts = BE_PART_ONES}, beta);
}

void be_multiply(be_checker *checker, be_block r, char transa, be_block a, char transb, be_block b)
{
    be_queue_step(checker, (be_call){BE_GEMM, .trans = transa, .transb = transb, .m = r.rows,
                                     .n = r.columns, .k = transa == 'N' ? a.columns : a.rows,
                                     .alpha = {1}, .operands = {a, b, r}});
}

void be_solve_triangle(be_checker *checker, be_factor a, char trans, be_block b)
{
    be_checked_step(checker, (be_call){BE_TRTRS, .uplo = a.parts & BE_PART_ABOVE ? 'U' : 'L',
                                       .trans = trans, .diag = a.parts & BE_PART_ONES ? 'U' : 'N',
                                       .n = b.rows, .nrhs = b.columns, .operands = {a.block, b}});
}

be_factor be_triangle_in(const be_checker *checker, be_block matrix)
{
    return (be_factor){matrix, (checker->call->uplo == 'U' ? BE_PART_ABOVE : BE_PART_BELOW) |
                                   (checker->call->diag == 'U' ? BE_PART_ONES : BE_PART_DIAGONAL)};
}

double be_screen(be_checker *checker, be_factor a)
{
    const double norm = be_frobenius_norm(checker, a);
    be_decline_if(checker, !be_is_moderate(checker->call->type, norm));
    return norm;
}

double be_one_norm(be_checker *checker, be_factor a)
{
    const int64_t used = checker->used;
    a.parts |= BE_PART_MODULI;
    const be_factor moduli = be_whole(be_copy_of(checker, a));
    const be_probe ones = be_random_probe(checker, a.block.rows);
    be_elements elements = be_fetch(checker, ones);
    for (int64_t i = 0; i < elements.count; i++)
        elements.real[i] = 1;
    be_send(checker, ones);
    elements = be_fetch(checker, be_times(checker, be_adjoint(moduli), ones));
    double largest = 0;
    for (int64_t j = 0; j < elements.count && !isnan(largest); j++)
        largest = elements.real[j] <= largest ? largest : elements.real[j];
    checker->used = used;
    return largest;
}

static void copy(be_checker *checker, bool is_upload, void *host, be_block block, int64_t size)
{
    if (be_goes_on(checker))
        checker->status = checker->link.copy(checker->link.context, is_upload, host, block, size);
}

void be_download(be_checker *checker, void *host, be_block block, int64_t element_bytes)
{
    copy(checker, false, host, block, element_bytes);
}

void be_upload(be_checker *checker, be_block block, const void *host, int64_t element_bytes)
{
    copy(checker, true, (void *)host, block, element_bytes);
}

be_block be_uploaded(be_checker *checker, const void *host, int64_t count, int64_t element_bytes)
{
    const be_block vector = take_elements(checker, count, 1, element_bytes);
    be_upload(checker, vector, host, element_bytes);
    return vector;
}

void be_download_reals(be_checker *checker, double *values, be_block vector)
{
    const be_type type = be_real_type(checker->call->type);
    be_download(checker, checker->host, vector, be_element_bytes(type));
    for (int64_t i = 0; be_goes_on(checker) && i < vector.rows; i++)
        values[i] = creal(be_value_at(type, checker->host, i));
}

void be_put_real(const be_checker *checker, be_block array, int64_t index, double value)
{
    if (be_is_double(checker->call->type))
        ((double *)array.elements)[index] = value;
    else
        ((float *)array.elements)[index] = (float)value;
}
