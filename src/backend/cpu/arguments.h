/* The arguments of a described routine as they cross into a BLAS or a LAPACK, or come from a
 * program.
 */
#ifndef BE_BACKEND_CPU_ARGUMENTS_H
#define BE_BACKEND_CPU_ARGUMENTS_H

#include "backend/cpu/blas.h"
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

/* One past the address of a level-3 routine's result, which is its last matrix. */
static inline uintptr_t be_result_mark(const be_callee *callee, const be_word *words)
{
    return (uintptr_t)words[be_descriptions[callee->family].count - 2].address + 1;
}

/* For a routine whose first argument is its side. */
static inline bool be_is_from_left(const be_callee *callee, const be_word *words)
{
    return callee->cblas ? (int)words[0].value == BE_CBLAS_LEFT
                         : (*(const char *)words[0].address | ' ') == 'l';
}

/* A letter or a layout that is unknown makes an invalid call. */
be_call be_read_words(const be_callee *callee, const be_word *words);

void be_pass_words(const be_callee *callee, const be_word *words);

/* These two are not for a routine that is only watched. They work for either integer width,
 * provided that the sizes fit it. The words point into `call`. */
void be_write_words(const be_callee *callee, be_call *call, be_word *words);
void be_pass_call(const be_callee *callee, const be_call *call);

#endif
