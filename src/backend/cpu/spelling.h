/* The prefixes and suffixes that builds of a BLAS put on their symbols. */
#ifndef BE_BACKEND_CPU_SPELLING_H
#define BE_BACKEND_CPU_SPELLING_H

#include "routines/table.h"

typedef struct {
    const char *vendor, *suffix;
    bool cblas;
    bool is_ilp64; /* whether the name itself promises that */
} be_spelling;

/* Each interface's plain spelling comes before its others. */
enum { BE_SPELLING_COUNT = 10 };
extern const be_spelling be_spellings[BE_SPELLING_COUNT];

be_name be_spell(const be_spelling *spelling, be_routine routine, be_type type);

#endif
