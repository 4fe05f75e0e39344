#include "routines/substitute.h"

#include "base/numbers.h"
#include "routines/family.h"

#include <complex.h>
#include <math.h>

/* For the values alone, both drivers do the same. */
static bool restate_syev(be_call *call)
{
    return call->jobz == 'V';
}

/* gesdd finds both sets of vectors or neither. The longer set costs more than it saves, unless it
 * is wanted. */
static bool restate_gesvd(be_call *call)
{
    const bool is_tall = call->m >= call->n;
    const bool is_oblong = be_max(call->m, call->n) > 2 * be_min(call->m, call->n);
    const int longer = is_tall ? call->jobu : call->jobvt;
    const int shorter = is_tall ? call->jobvt : call->jobu;
    call->jobz = longer == 'A' ? 'A' : 'S';
    call->jobu = call->jobvt = 0;
    return longer != 'N' || (shorter != 'N' && !is_oblong);
}

static int source_for_gesvd(const be_call *call, int operand)
{
    const be_block *wanted = &call->operands[operand];
    return (int)((wanted != &call->a  ? wanted
                  : call->jobu == 'O' ? &call->u
                                      : &call->vt) -
                 call->operands);
}

static void find_lengths_for_gesdd(be_call *other)
{
    const int64_t k = be_min(other->m, other->n);
    const int64_t longer = be_max(other->m, other->n);
    other->liwork = 8 * k;
    other->lrwork = be_is_complex(other->type) ? k * be_max(5 * k + 7, 2 * longer + 2 * k + 1) : 0;
}

enum { RANDOM, OF_A };

static double singular_value(const be_checker *checker, int64_t i)
{
    return creal(be_value_at(be_real_type(checker->call->type), checker->on_host->s.elements, i));
}

static void probe_input(be_checker *checker)
{
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->n);
    checker->kept[OF_A] = be_times(checker, be_whole(checker->call->a), checker->kept[RANDOM]);
}

/* Q' Q w = w. It takes all the room. */
static void expect_orthonormal(be_checker *checker, be_factor q)
{
    checker->used = 0;
    be_expect_unitary(checker, be_adjoint(q), be_random_probe(checker, q.block.columns));
}

/* The values descend to no less than 0, A w = U diag(s) V' w, and U and V are orthonormal. */
static void check_svd(be_checker *checker)
{
    const be_call *call = checker->call;
    const int64_t k = call->s.rows;
    const be_probe half =
        be_times(checker, be_corner(be_whole(call->vt), k, call->n), checker->kept[RANDOM]);
    const be_elements elements = be_fetch(checker, half);
    for (int64_t i = 0; i < elements.count; i++) {
        const double value = singular_value(checker, i);
        be_expect(checker, value >= (i + 1 < k ? singular_value(checker, i + 1) : 0));
        elements.real[i] *= value;
        elements.imaginary[i] *= value;
    }
    be_send(checker, half);
    be_subtract(checker, checker->kept[OF_A], be_corner(be_whole(call->u), call->m, k), half);
    be_expect_small_norm(checker, checker->kept[OF_A],
                         singular_value(checker, 0) * sqrt((double)call->n / (double)call->m));
    expect_orthonormal(checker, be_whole(call->u));
    expect_orthonormal(checker, be_adjoint(be_whole(call->vt)));
}

const be_substitute *be_substitute_for(be_routine routine)
{
    extern const be_family be_syevd_family;
    static const be_check svd = {probe_input, check_svd};
    static const be_substitute substitutes[BE_ROUTINE_COUNT] = {
        [BE_SYEV] = {BE_SYEVD, restate_syev, .check = &be_syevd_family.check},
        [BE_HEEV] = {BE_HEEVD, restate_syev, .check = &be_syevd_family.check},
        [BE_GESVD] = {BE_GESDD, restate_gesvd, source_for_gesvd, find_lengths_for_gesdd, &svd},
        [BE_COMPLEX_GESVD] = {BE_COMPLEX_GESDD, restate_gesvd, source_for_gesvd,
                              find_lengths_for_gesdd, &svd}};
    return substitutes[routine].restate ? &substitutes[routine] : NULL;
}

/* A workspace is as large as several matrices, and its length may have only 32 bits. */
static bool can_count_workspace(const be_call *call)
{
    const double k = (double)be_min(call->a.rows, call->a.columns);
    const double longer = (double)be_max(call->a.rows, call->a.columns);
    return call->is_ilp64 || (5 * k + 2 * longer + 256) * k + 256 * longer < INT32_MAX;
}

bool be_describe_substitute(const be_call *call, be_call *other)
{
    const be_substitute *substitute = be_substitute_for(call->routine);
    if (!substitute || !can_count_workspace(call))
        return false;
    *other = *call;
    other->routine = substitute->routine;
    other->lwork = other->lrwork = other->liwork = INT64_MAX;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        other->operands[i] = (be_block){.column_step = INT64_MAX};
        other->read[i] = other->written[i] = BE_NO_PART;
    }
    if (!substitute->restate(other) || !be_describe_call(other))
        return false;
    for (be_block *operand = other->operands; operand < other->operands + BE_MOST_OPERANDS;
         operand++)
        *operand = be_packed(NULL, operand->rows, operand->columns);
    other->lwork = other->lrwork = other->liwork = 0;
    if (substitute->find_least_lengths)
        substitute->find_least_lengths(other);
    return true;
}
