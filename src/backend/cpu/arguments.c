#include "backend/cpu/arguments.h"

#include <string.h>

/* CBLAS numbers the values of each kind of letter in this order, from `first`. */
static const struct {
    char argument;
    int first;
    char values[4];
    size_t place;
} kinds[] = {{'t', BE_CBLAS_NO_TRANSPOSE, "NTC", offsetof(be_call, trans)},
             {'u', BE_CBLAS_UPPER, "UL", offsetof(be_call, uplo)},
             {'d', 131, "NU", offsetof(be_call, diag)},
             {'s', BE_CBLAS_LEFT, "LR", offsetof(be_call, side)},
             {'j', 0, "", offsetof(be_call, jobz)}};

static int kind_of(char argument)
{
    int kind = 0;
    while (kinds[kind].argument != argument)
        kind++;
    return kind;
}

static int64_t *integer_of(be_call *call, char argument)
{
    int64_t *const places[] = {&call->m,
                               &call->n,
                               &call->k,
                               &call->leading[0],
                               &call->leading[1],
                               &call->leading[2],
                               &call->work_lengths[0],
                               &call->work_lengths[1],
                               &call->work_lengths[2]};
    static const char names[] = "mnkabcwri";
    const char *name = strchr(names, argument);
    return name ? places[name - names] : NULL;
}

static void **array_of(be_call *call, char argument)
{
    void **const places[] = {
        &call->matrices[0], &call->matrices[1], &call->matrices[2], &call->vector,  &call->vector,
        &call->vector,      &call->work[0],     &call->work[1],     &call->work[2], &call->info};
    static const char names[] = "ABCPTVWRIF";
    const char *name = strchr(names, argument);
    return name ? places[name - names] : NULL;
}

static char read_letter(const be_callee *callee, int kind, be_word word)
{
    if (!callee->cblas)
        return (char)(*(const char *)word.address & ~' ');
    const unsigned number = (unsigned)word.value - (unsigned)kinds[kind].first;
    return kinds[kind].values[number < 3 ? number : 3];
}

static be_scalar read_factor(be_type type, bool is_real, const void *address)
{
    return be_read_scalar(!is_real ? type : be_is_double(type) ? BE_DOUBLE : BE_FLOAT, address);
}

static char other(char letter, char one, char two)
{
    return (char)(letter == one ? two : letter == two ? one : 0);
}

/* A row-major matrix is the column-major one transposed. */
static void turn_to_columns(be_call *call)
{
    call->uplo = other(call->uplo, 'U', 'L');
    if (be_descriptions[call->family].arguments[0] == 's') {
        const int64_t m = call->m;
        call->side = other(call->side, 'L', 'R');
        call->m = call->n;
        call->n = m;
        return;
    }
    const bool is_hermitian = call->family == BE_HERK || call->family == BE_HER2K;
    const bool is_turned = call->trans == 'C' && !be_is_complex(call->type);
    call->trans = other((char)(is_turned ? 'T' : call->trans), 'N', is_hermitian ? 'C' : 'T');
    if (call->family == BE_HER2K)
        call->alpha = be_conjugate(call->type, call->alpha);
}

be_call be_read_words(const be_callee *callee, const be_word *words)
{
    const be_description *description = &be_descriptions[callee->family];
    be_call call = {.family = callee->family, .type = callee->type};
    for (int i = 0; i < description->count; i++) {
        const char argument = description->arguments[i];
        if (argument == '.')
            continue;
        if (i < description->letters)
            ((char *)&call)[kinds[kind_of(argument)].place] =
                read_letter(callee, kind_of(argument), words[i]);
        else if (argument == 'x')
            call.alpha =
                read_factor(call.type, be_has_real_alpha(call.family, call.type), words[i].address);
        else if (argument == 'y')
            call.beta =
                read_factor(call.type, be_has_real_beta(call.family, call.type), words[i].address);
        else if (argument >= 'a')
            *integer_of(&call, argument) = be_integer_in(callee, words[i]);
        else
            *array_of(&call, argument) = words[i].address;
    }
    const int layout = callee->cblas ? (int)words[description->count].value : BE_CBLAS_COLUMN_MAJOR;
    if (layout == BE_CBLAS_ROW_MAJOR)
        turn_to_columns(&call);
    else if (layout != BE_CBLAS_COLUMN_MAJOR)
        call.uplo = 0;
    return call;
}

#define FOUR(first) w[first], w[(first) + 1], w[(first) + 2], w[(first) + 3]
#define FOUR_WORDS be_word, be_word, be_word, be_word

/* CBLAS has three prototypes, each with real factors by value and complex ones by address. */
#define BY_VALUE(type, index) *(const type *)w[index].address
#define PRODUCT(ALPHA, alpha, BETA, beta)                                                          \
    ((void (*)(be_word, FOUR_WORDS, ALPHA, FOUR_WORDS, BETA, be_word, be_word))routine)(           \
        w[12], FOUR(0), alpha, FOUR(5), beta, w[10], w[11])
#define SQUARE(FACTOR, alpha, beta)                                                                \
    ((void (*)(be_word, FOUR_WORDS, FACTOR, be_word, be_word, FACTOR, be_word, be_word))routine)(  \
        w[10], FOUR(0), alpha, w[5], w[6], beta, w[8], w[9])
#define TRIANGLE(FACTOR, alpha)                                                                    \
    ((void (*)(be_word, FOUR_WORDS, be_word, be_word, FACTOR, FOUR_WORDS))routine)(                \
        w[11], FOUR(0), w[4], w[5], alpha, FOUR(7))

#define PASS_WITH(real)                                                                            \
    static void pass_with_##real(const be_callee *callee, const be_word *w)                        \
    {                                                                                              \
        be_routine *routine = callee->routine;                                                     \
        const int count = be_descriptions[callee->family].count;                                   \
        const bool is_real = be_has_real_alpha(callee->family, callee->type);                      \
        if (count == 10)                                                                           \
            is_real ? SQUARE(real, BY_VALUE(real, 4), BY_VALUE(real, 7))                           \
                    : SQUARE(be_word, w[4], w[7]);                                                 \
        else if (count == 11)                                                                      \
            is_real ? TRIANGLE(real, BY_VALUE(real, 6)) : TRIANGLE(be_word, w[6]);                 \
        else if (callee->family == BE_HER2K)                                                       \
            PRODUCT(be_word, w[4], real, BY_VALUE(real, 9));                                       \
        else                                                                                       \
            is_real ? PRODUCT(real, BY_VALUE(real, 4), real, BY_VALUE(real, 9))                    \
                    : PRODUCT(be_word, w[4], be_word, w[9]);                                       \
    }
PASS_WITH(float)
PASS_WITH(double)

void be_pass_words(const be_callee *callee, const be_word *words)
{
    if (!callee->cblas)
        be_pass_to_fortran(callee->routine, callee->family, words);
    else
        (be_is_double(callee->type) ? pass_with_double : pass_with_float)(callee, words);
}

void be_write_words(const be_callee *callee, be_call *call, be_word *words)
{
    const be_description *description = &be_descriptions[call->family];
    for (int i = 0; i < description->count; i++) {
        const char argument = description->arguments[i];
        if (i < description->letters) {
            const int kind = kind_of(argument);
            char *letter = (char *)call + kinds[kind].place;
            words[i] = callee->cblas ? (be_word){.value = kinds[kind].first +
                                                          strchr(kinds[kind].values, *letter) -
                                                          kinds[kind].values}
                                     : (be_word){letter};
        } else if (argument == 'x' || argument == 'y') {
            words[i].address = argument == 'x' ? &call->alpha : &call->beta;
        } else if (argument >= 'a') {
            int64_t *integer = integer_of(call, argument);
            words[i] = callee->cblas ? (be_word){.value = *integer} : (be_word){integer};
        } else {
            words[i].address = *array_of(call, argument);
        }
    }
    words[description->count].value = BE_CBLAS_COLUMN_MAJOR;
}

void be_pass_call(const be_callee *callee, const be_call *call)
{
    be_call own = *call;
    be_word words[BE_MOST_ARGUMENTS + 1] = {0};
    be_write_words(callee, &own, words);
    be_pass_words(callee, words);
}
