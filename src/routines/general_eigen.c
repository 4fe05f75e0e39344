/* A V = V diag(values), for any square A. In a real type, a pair of conjugate values shares two
 * columns of V: the real and the imaginary part of the first one's vector. */
#include "routines/balance.h"
#include "routines/family.h"
#include "routines/method.h"
#include "routines/screen.h"

#include <complex.h>
#include <math.h>

static bool has_workspace(const be_call *call)
{
    const double n = (double)call->n;
    const bool has_vectors = call->jobvl == 'V' || call->jobvr == 'V';
    const double least = be_is_complex(call->type) ? 2 * n : (2 + !call->sense + has_vectors) * n;
    const bool conditions_vectors = call->sense == 'V' || call->sense == 'B';
    return (double)call->lwork >=
           fmax(1, conditions_vectors ? n * (n + (be_is_complex(call->type) ? 2 : 6)) : least);
}

/* With vectors, geevx leaves the Schur form of the balanced matrix in A. */
static bool describe(be_call *call)
{
    const int64_t n = call->n;
    be_use(call, &call->a, n, n, BE_WHOLE,
           call->sense && call->jobvr == 'V' ? BE_WHOLE : BE_NO_PART);
    be_use(call, &call->w, n, 1, BE_NO_PART, BE_WHOLE);
    if (!be_is_complex(call->type))
        be_use(call, &call->wi, n, 1, BE_NO_PART, BE_WHOLE);
    if (call->jobvl == 'V')
        be_use(call, &call->vl, n, n, BE_NO_PART, BE_WHOLE);
    if (call->jobvr == 'V')
        be_use(call, &call->vr, n, n, BE_NO_PART, BE_WHOLE);
    if (call->sense) {
        be_use(call, &call->scale, n, 1, BE_NO_PART, BE_WHOLE);
        be_use(call, &call->ilo, 1, 1, BE_NO_PART, BE_WHOLE);
        be_use(call, &call->ihi, 1, 1, BE_NO_PART, BE_WHOLE);
        be_use(call, &call->abnrm, 1, 1, BE_NO_PART, BE_WHOLE);
    }
    return has_workspace(call) && ((call->sense != 'E' && call->sense != 'B') ||
                                   (call->jobvl == 'V' && call->jobvr == 'V'));
}

static be_lack lack(const be_call *call)
{
    return call->sense && call->sense != 'N' ? BE_LACKS_CONDITION_NUMBERS
           : call->jobvl == 'V'              ? BE_LACKS_LEFT_VECTORS
                                             : BE_LACKS_NOTHING;
}

/* The GPU always finds the vectors, which prove the values. Both sides chase bulges on one core. */
static be_cost cost(const be_call *call)
{
    const double n = (double)call->n;
    const double share = call->jobvr == 'V' ? 1 : 0.6;
    const double chasing_seconds = 0.23e-6 * n * n * be_scalar_slowness(call->type);
    return (be_cost){25 * share * n * n * n,
                     1.1,
                     share,
                     .serial_share = 0.62,
                     .barriers = 0.02 * share * n * n,
                     .launches = 11 * n,
                     .cpu_seconds = share * chasing_seconds,
                     .gpu_seconds = 0.16 * chasing_seconds};
}

static double complex eigenvalue(const be_call *on_host, int64_t j)
{
    const double complex value = be_value_at(on_host->type, on_host->w.elements, j);
    return be_is_complex(on_host->type)
               ? value
               : __builtin_complex(creal(value),
                                   creal(be_value_at(on_host->type, on_host->wi.elements, j)));
}

/* 1 for the first of a pair, -1 for the second, and 0 otherwise. */
static int to_partner(const be_call *on_host, int64_t j)
{
    const double imaginary = be_is_complex(on_host->type) ? 0 : cimag(eigenvalue(on_host, j));
    return (imaginary > 0) - (imaginary < 0);
}

/* The back end's row is only asked for the right vectors, as a step. */
enum { RANDOM, OF_A };

static double complex trace_of_a(be_checker *checker)
{
    const void *diagonal = be_fetch_diagonal(checker);
    double complex trace = 0;
    for (int64_t i = 0; diagonal && i < checker->call->n; i++)
        trace += be_value_at(checker->call->type, diagonal, i);
    return trace;
}

static void probe_input(be_checker *checker)
{
    const be_factor a = be_whole(checker->call->a);
    const double frobenius = be_frobenius_norm(checker, a);
    checker->trace = trace_of_a(checker);
    checker->squares = frobenius * frobenius;
    checker->norm = be_estimate_norm(checker, a, frobenius);
    checker->kept[RANDOM] = be_random_probe(checker, a.block.rows);
    checker->kept[OF_A] = be_times(checker, be_adjoint(a), checker->kept[RANDOM]);
}

/* The values add up to the trace, and conjugates follow each other, the upper one first. */
static void expect_values(be_checker *checker)
{
    const be_call *results = checker->on_host;
    double complex surplus = -checker->trace;
    for (int64_t j = 0; j < results->n; j++) {
        const int64_t partner = j + to_partner(results, j);
        surplus += eigenvalue(results, j);
        be_expect(checker,
                  partner == j || (partner >= 0 && partner < results->n &&
                                   eigenvalue(results, partner) == conj(eigenvalue(results, j))));
    }
    be_expect_spectral(checker, cabs(surplus), 2 * sqrt(checker->squares));
}

static void expect_unit_vectors(be_checker *checker, be_block v)
{
    const be_elements squares = be_fetch_squares(checker, be_whole(v));
    for (int64_t j = 0; j < squares.count; j++) {
        const int step = to_partner(checker->on_host, j);
        be_expect_small(checker, squares.real[j] + (step ? squares.real[j + step] : 0) - 1, 2);
    }
}

/* V' A' w = diag(values)' V' w, where a pair is a block of two by two. */
static void check_result(be_checker *checker)
{
    const be_call *results = checker->on_host;
    const be_factor adjoint = be_adjoint(be_whole(checker->call->vr));
    expect_values(checker);
    if (checker->excess > 1)
        return;
    expect_unit_vectors(checker, checker->call->vr);
    const be_probe residual = be_times(checker, adjoint, checker->kept[RANDOM]);
    const be_elements y = be_fetch(checker, residual);
    for (int64_t j = 0; j < y.count; j++) {
        const double complex value = eigenvalue(results, j);
        const double complex own = __builtin_complex(y.real[j], y.imaginary[j]);
        const bool is_pair = to_partner(results, j) > 0;
        const double complex next =
            is_pair ? __builtin_complex(y.real[j + 1], y.imaginary[j + 1]) : 0;
        const double complex products[] = {is_pair ? creal(value) * own - cimag(value) * next
                                                   : conj(value) * own,
                                           cimag(value) * own + creal(value) * next};
        for (int i = 0; i <= is_pair; i++) {
            y.real[j + i] = creal(products[i]);
            y.imaginary[j + i] = cimag(products[i]);
        }
        j += is_pair;
    }
    be_send(checker, residual);
    be_subtract(checker, residual, adjoint, checker->kept[OF_A]);
    be_expect_small_norm(checker, residual, checker->norm);
}

/* cuSOLVER's zgeev faults on a permutation matrix from an order of between 100 and 200, which would
 * cost the program its GPU. So it gets no matrix in which most rows, or most columns, have just one
 * element off the diagonal. */
static be_elements fetch_squares_off_diagonal(be_checker *checker, be_block a)
{
    const int64_t safe_order = 100;
    const be_elements squares =
        be_fetch_squares(checker, (be_factor){a, BE_PART_ABOVE | BE_PART_BELOW});
    int64_t lonely = 0;
    for (int64_t j = 0; j < squares.count; j++)
        lonely += squares.real[j] > 0 && squares.real[j] == squares.sizes[j];
    be_decline_if(checker, checker->call->type == BE_COMPLEX_DOUBLE && a.rows > safe_order &&
                               2 * lonely > a.rows);
    return squares;
}

/* Most matrices are balanced already, which the norms of their rows and columns show. */
static bool may_need_balance(be_checker *checker)
{
    const be_call *call = checker->call;
    const int64_t used = checker->used;
    double *of_columns = be_take_host_vector(checker);
    be_elements squares = fetch_squares_off_diagonal(checker, call->a);
    memcpy(of_columns, squares.real, (size_t)squares.count * sizeof *of_columns);
    const be_block rows = be_copy_of(checker, be_adjoint(be_whole(call->a)));
    squares = fetch_squares_off_diagonal(checker, rows);
    checker->used = used;
    const be_block diagonal = be_diagonal_of(checker->on_host->a);
    for (int64_t j = 0; j < squares.count; j++) {
        const double own = cabs(be_value_at(call->type, diagonal.elements, j * diagonal.row_step));
        if (of_columns[j] == 0 || squares.real[j] == 0 ||
            be_balancing_factor(hypot(sqrt(of_columns[j]), own),
                                hypot(sqrt(squares.real[j]), own)) != 1)
            return true;
    }
    return false;
}

/* geev both permutes and scales. So may the back end's solver, which therefore gets no matrix that
 * the program wants left unbalanced. */
static be_balance find_balance(be_checker *checker)
{
    const be_call *input = checker->on_host;
    const int job = input->balanc ? input->balanc : 'B';
    int32_t *integers = (int32_t *)be_take_host_vector(checker);
    be_balance balance = {integers, .counts = integers + input->n};
    balance.factors = be_take_host_vector(checker);
    balance.scale = be_take_host_vector(checker);
    be_begin_balance(&balance, input->n);
    if (!may_need_balance(checker) || !be_goes_on(checker))
        return balance;
    const bool is_permuted = be_isolate_eigenvalues(&balance, input->type, input->a);
    const bool is_scaled = be_equalise_norms(&balance, input->type, input->a);
    be_decline_if(checker,
                  (is_permuted && !strchr("BP", job)) || (is_scaled && !strchr("BS", job)));
    for (int64_t j = 0; j < input->n; j++)
        be_decline_if(checker, !be_is_moderate(input->type, balance.factors[j]));
    return balance;
}

static be_block balanced_copy(be_checker *checker, const be_balance *balance)
{
    const int64_t n = checker->call->n;
    double *inverses = be_take_host_vector(checker);
    for (int64_t i = 0; i < n; i++)
        inverses[i] = 1 / balance->factors[i];
    const be_block copy = be_take_matrix(checker, n, n);
    const be_block order = be_uploaded(checker, balance->order, n, sizeof *balance->order);
    const be_block rows = be_uploaded(checker, inverses, n, sizeof *inverses);
    const be_block columns = be_uploaded(checker, balance->factors, n, sizeof *inverses);
    be_queue_step(checker,
                  (be_call){BE_REARRANGE, .options = BE_PART_ALL, .alpha = {1},
                            .operands = {copy, checker->call->a, rows, columns, order, order}});
    be_screen(checker, be_whole(copy));
    return copy;
}

static void write_vectors(be_checker *checker, const be_balance *balance, be_block v)
{
    const be_call *call = checker->call;
    const int64_t n = call->n;
    int32_t *places = balance->counts;
    double *factors = be_take_host_vector(checker);
    for (int64_t i = 0; i < n; i++) {
        places[balance->order[i]] = (int32_t)i;
        factors[balance->order[i]] = balance->factors[i];
    }
    const be_block order = be_uploaded(checker, places, n, sizeof *places);
    const be_block rows = be_uploaded(checker, factors, n, sizeof *factors);
    be_queue_step(checker, (be_call){BE_REARRANGE, .options = BE_PART_ALL, .alpha = {1},
                                     .operands = {call->vr, v, rows, {0}, order}});
    be_queue_step(checker, (be_call){BE_NORMALISE, .operands = {call->vr, call->wi}});
    expect_unit_vectors(checker, call->vr);
}

/* The solver works the Schur form out in A's place. It has A's norm and the eigenvalues on its
 * diagonal, and below that only the corners of pairs. */
static void write_schur_form(be_checker *checker, be_block t, double frobenius_norm)
{
    const be_call *call = checker->call;
    const be_call *results = checker->on_host;
    const int64_t n = call->n;
    const int64_t size = be_element_bytes(call->type);
    const be_block lower = be_within(checker, t, 1, 0, n - 1, n - 1);
    be_assign(checker, call->a, (be_factor){t, BE_PART_ABOVE | BE_PART_DIAGONAL});
    be_assign(checker, be_within(checker, call->a, 1, 0, n - 1, n - 1),
              (be_factor){lower, BE_PART_DIAGONAL | BE_REST_STAYS});
    be_download(checker, checker->host, be_transposed(be_diagonal_of(lower)), size);
    for (int64_t j = 0; be_goes_on(checker) && j < n - 1; j++)
        be_expect(checker,
                  (be_value_at(call->type, checker->host, j) != 0) == (to_partner(results, j) > 0));
    const void *diagonal = be_fetch_diagonal(checker);
    for (int64_t j = 0; diagonal && j < n; j++)
        be_expect_small(checker,
                        cabs(be_value_at(call->type, diagonal, j) -
                             be_value_at(call->type, results->w.elements, j)),
                        frobenius_norm);
    be_expect_spectral(checker, be_frobenius_norm(checker, be_whole(call->a)) - frobenius_norm,
                       frobenius_norm);
}

static void diagonalise(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_call *results = checker->on_host;
    const int64_t n = call->n;
    be_decline_if(checker, lack(call) != BE_LACKS_NOTHING);
    be_screen(checker, be_whole(call->a));
    const be_balance balance = find_balance(checker);
    const be_block a = balanced_copy(checker, &balance);
    const double frobenius_norm = be_frobenius_norm(checker, be_whole(a));
    if (call->sense) {
        be_put_real(checker, results->abnrm, 0, be_one_norm(checker, be_whole(a)));
        be_put_integer(results->ilo, 0, balance.first + 1);
        be_put_integer(results->ihi, 0, balance.end);
        for (int64_t j = 0; j < n; j++)
            be_put_real(checker, results->scale, j, balance.scale[j]);
    }
    const be_block v = be_take_matrix(checker, n, n);
    be_checked_step(checker,
                    (be_call){be_is_complex(call->type) ? BE_COMPLEX_GEEV : BE_GEEV, .jobvl = 'N',
                              .jobvr = 'V', .n = n, .a = a, .vl = be_packed(NULL, 1, 0), .vr = v,
                              .w = call->w, .wi = call->wi});
    be_download(checker, results->w.elements, call->w, be_element_bytes(call->type));
    if (call->wi.rows > 0)
        be_download(checker, results->wi.elements, call->wi, be_element_bytes(call->type));
    if (call->jobvr == 'V')
        write_vectors(checker, &balance, v);
    if (call->written[0])
        write_schur_form(checker, a, frobenius_norm);
}

const be_family be_geev_family = {describe,
                                  cost,
                                  .check = {probe_input, check_result},
                                  .method = diagonalise,
                                  .needs_solver = true,
                                  .lack = lack};
