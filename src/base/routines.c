#include "base/routines.h"

#include "base/numbers.h"

#include <string.h>

#define CHECK_COUNT(family, stem, types, count, letters, sizes, others)                            \
    _Static_assert(sizeof(letters sizes others) - 1 == (count), #stem);
BE_ROUTINES(CHECK_COUNT)

/* For each of A, B and C: its rows, its columns, what is read and what is written.
 *
 *   sizes  m, n, k; o is m from the left, else n; r is n, or k if transposed; c is the other
 *   parts  - none, * all, h the half that uplo names, v all if jobz asks for vectors
 *
 * The flops are `volume` times the volume, and `cube` times the cube of its least side or, with
 * right-hand sides, of n. */
static const struct {
    const char *uses[BE_MATRIX_COUNT];
    double volume, cube;
} shapes[BE_FAMILY_COUNT] = {
    [BE_SYMM] = {{"ooh-", "mn*-", "mn**"}, 2, 0},  [BE_HEMM] = {{"ooh-", "mn*-", "mn**"}, 2, 0},
    [BE_SYRK] = {{"rc*-", NULL, "nnhh"}, 1, 0},    [BE_HERK] = {{"rc*-", NULL, "nnhh"}, 1, 0},
    [BE_SYR2K] = {{"rc*-", "rc*-", "nnhh"}, 2, 0}, [BE_HER2K] = {{"rc*-", "rc*-", "nnhh"}, 2, 0},
    [BE_TRMM] = {{"ooh-", "mn**"}, 1, 0},          [BE_TRSM] = {{"ooh-", "mn**"}, 1, 0},
    [BE_GETRF] = {{"mn**"}, 1, -1.0 / 3},          [BE_GETRS] = {{"nn*-", "nk**"}, 2, 0},
    [BE_GETRI] = {{"nn**"}, 4.0 / 3, 0},           [BE_GESV] = {{"nn**", "nk**"}, 2, 2.0 / 3},
    [BE_POTRF] = {{"nnhh"}, 1.0 / 3, 0},           [BE_POTRS] = {{"nnh-", "nk**"}, 2, 0},
    [BE_POSV] = {{"nnhh", "nk**"}, 2, 1.0 / 3},    [BE_GEQRF] = {{"mn**"}, 2, -2.0 / 3},
    [BE_ORGQR] = {{"mn**"}, 2, -2.0 / 3},          [BE_UNGQR] = {{"mn**"}, 2, -2.0 / 3},
    [BE_SYEVD] = {{"nnhv"}, 4.0 / 3, 0},           [BE_HEEVD] = {{"nnhv"}, 4.0 / 3, 0}};

const char *be_routine_name(be_family family, be_type type)
{
#define NAMES(family, stem, ...) {"s" #stem, "d" #stem, "c" #stem, "z" #stem},
    static const char *const names[][BE_TYPE_COUNT] = {BE_ROUTINES(NAMES)};
    return names[family][type];
}

static bool has(const be_call *call, char argument)
{
    return strchr(be_descriptions[call->family].arguments, argument) != NULL;
}

static int64_t size_of(const be_call *call, char letter)
{
    const bool is_m = letter == 'm' || (letter == 'o' && call->side == 'L');
    const bool is_k = letter == 'k' || letter == (call->trans == 'N' ? 'c' : 'r');
    return is_m ? call->m : is_k ? call->k : call->n;
}

static be_matrix_part part_of(const be_call *call, char letter)
{
    if (letter == 'h')
        return call->uplo == 'U' ? BE_UPPER_PART : BE_LOWER_PART;
    return letter == '*' || (letter == 'v' && call->jobz == 'V') ? BE_WHOLE : BE_NO_PART;
}

be_use be_use_of(const be_call *call, int matrix)
{
    const char *letters = shapes[call->family].uses[matrix];
    if (!letters)
        return (be_use){0};
    /* beta == 0 means "do not read C": it may hold NaN. */
    const bool is_unread = matrix == 2 && be_scalar_is(call->type, &call->beta, 0);
    return (be_use){size_of(call, letters[0]), size_of(call, letters[1]),
                    is_unread ? BE_NO_PART : part_of(call, letters[2]), part_of(call, letters[3])};
}

char be_vector_letter(be_family family)
{
    const char *arguments = be_descriptions[family].arguments;
    return arguments[strcspn(arguments, "PTV")];
}

int64_t be_vector_length(const be_call *call)
{
    if (!be_vector_letter(call->family))
        return 0;
    return !has(call, 'm') ? call->n : has(call, 'k') ? call->k : be_min(call->m, call->n);
}

static bool is_among(const be_call *call, char argument, char letter, const char *allowed)
{
    return !has(call, argument) || (letter && strchr(allowed, letter));
}

static bool has_valid_letters(const be_call *call)
{
    const be_family family = call->family;
    const bool is_hermitian = family == BE_HERK || family == BE_HER2K;
    const bool is_symmetric =
        (family == BE_SYRK || family == BE_SYR2K) && be_is_complex(call->type);
    return is_among(call, 's', call->side, "LR") && is_among(call, 'u', call->uplo, "UL") &&
           is_among(call, 'd', call->diag, "UN") && is_among(call, 'j', call->jobz, "VN") &&
           is_among(call, 't', call->trans,
                    is_hermitian   ? "NC"
                    : is_symmetric ? "NT"
                                   : "NTC");
}

/* In floating point, since n may be absurd. */
static bool has_workspace(const be_call *call)
{
    const double n = (double)call->n;
    const bool has_vectors = call->jobz == 'V' && n > 1;
    double least[3] = {n > 1 ? n : 1, 0, 0};
    if (has(call, 'V')) {
        const bool is_real = call->family == BE_SYEVD;
        if (n > 1)
            least[0] = is_real ? (has_vectors ? 1 + 6 * n + 2 * n * n : 2 * n + 1)
                               : (has_vectors ? 2 * n + n * n : n + 1);
        least[1] = is_real ? 0 : has_vectors ? 1 + 5 * n + 2 * n * n : n > 1 ? n : 1;
        least[2] = has_vectors ? 3 + 5 * n : 1;
    }
    for (int i = 0; has(call, 'w') && i < 3; i++)
        if ((double)call->work_lengths[i] < least[i])
            return false;
    return true;
}

bool be_call_is_valid(const be_call *call)
{
    if ((call->m | call->n | call->k) < 0 || !has_valid_letters(call) || !has_workspace(call))
        return false;
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        if (shapes[call->family].uses[i] && call->leading[i] < be_max(1, be_use_of(call, i).rows))
            return false;
    return !(has(call, 'T') && has(call, 'k')) || (call->n <= call->m && call->k <= call->n);
}

bool be_call_computes(const be_call *call)
{
    return (call->m > 0 || !has(call, 'm')) && call->n > 0 && (call->k > 0 || !has(call, 'k')) &&
           !(has(call, 'x') && be_scalar_is(call->type, &call->alpha, 0));
}

void be_call_volume(const be_call *call, int64_t volume[3])
{
    const bool is_oblong = has(call, 'm');
    be_volume_of(call->family, call->side == 'L', is_oblong ? call->m : call->n,
                 !is_oblong && has(call, 'k') ? call->k : call->n, volume);
}

double be_call_flops(const be_call *call)
{
    int64_t volume[3];
    be_call_volume(call, volume);
    const bool has_right_sides = has(call, 'k') && !has(call, 'm');
    const double depth = (double)(has_right_sides ? call->k : volume[2]);
    const double side = (double)(has_right_sides ? call->n : volume[2]);
    const double share = shapes[call->family].volume * (call->jobz == 'V' ? 3.5 : 1);
    return (be_is_complex(call->type) ? 4 : 1) *
           (share * (double)volume[0] * (double)volume[1] * depth +
            shapes[call->family].cube * side * side * side);
}

static be_op op_of(char trans)
{
    return trans == 'N' ? BE_OP_NONE : trans == 'T' ? BE_OP_TRANSPOSE : BE_OP_ADJOINT;
}

be_gemm_call be_gemm_of(const be_call *call)
{
    return (be_gemm_call){
        call->type,  op_of(call->trans), op_of(call->trans_b), call->m,          call->n,
        call->k,     call->leading[0],   call->leading[1],     call->leading[2], &call->alpha,
        &call->beta, call->matrices[0],  call->matrices[1],    call->matrices[2]};
}
