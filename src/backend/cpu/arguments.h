/* The arguments of a described routine, as a program gives them and as a library takes them. */
#ifndef BE_BACKEND_CPU_ARGUMENTS_H
#define BE_BACKEND_CPU_ARGUMENTS_H

#include "backend/cpu/blas.h"
#include "base/numbers.h"
#include "base/routines.h"

/* All of Fortran's arguments are addresses. CBLAS's letters and integers are values, whose high
 * half may be junk, and its layout comes after the last. Its real factors are addresses here too.
 */
typedef union {
    void *address;
    int64_t value;
} be_word;

typedef struct {
    be_routine *routine;
    be_family family;
    be_type type;
    bool cblas, wide;
} be_callee;

static inline int64_t be_integer_in(const be_callee *callee, be_word word)
{
    if (callee->cblas)
        return callee->wide ? word.value : (int32_t)word.value;
    return callee->wide ? *(const int64_t *)word.address : *(const int32_t *)word.address;
}

enum { BE_CBLAS_UPPER = 121, BE_CBLAS_LEFT = 141 };

/* For a routine whose first argument is its side. */
static inline bool be_is_from_left(const be_callee *callee, const be_word *words)
{
    return callee->cblas ? (int)words[0].value == BE_CBLAS_LEFT
                         : (*(const char *)words[0].address | ' ') == 'l';
}

/* A letter or a layout that is unknown makes an invalid call. */
be_call be_read_words(const be_callee *callee, const be_word *words);

/* After its arguments, Fortran takes the length of each letter. More than that does no harm. */
BE_ALWAYS_INLINE void be_pass_to_fortran(be_routine *routine, be_family family,
                                         const be_word *words)
{
#define ONE(i) ((i) < count ? words[i].value : 1)
#define FOUR(i) ONE(i), ONE((i) + 1), ONE((i) + 2), ONE((i) + 3)
#define EIGHT(i) FOUR(i), FOUR((i) + 4)
#define EIGHT_TYPES int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t
    const int count = be_descriptions[family].count;
    const int needed = count + be_descriptions[family].letters;
    if (needed <= 8)
        ((void (*)(EIGHT_TYPES))routine)(EIGHT(0));
    else if (needed <= 16)
        ((void (*)(EIGHT_TYPES, EIGHT_TYPES))routine)(EIGHT(0), EIGHT(8));
    else
        ((void (*)(EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES))routine)(
            EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24));
#undef ONE
#undef FOUR
#undef EIGHT
#undef EIGHT_TYPES
}

void be_pass_words(const be_callee *callee, const be_word *words);

/* These two are not for a routine that is only watched. They work for either integer width,
 * provided that the sizes fit it. The words point into `call`. */
void be_write_words(const be_callee *callee, be_call *call, be_word *words);
void be_pass_call(const be_callee *callee, const be_call *call);

#endif
