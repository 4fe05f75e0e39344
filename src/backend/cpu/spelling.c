#include "backend/cpu/spelling.h"

#include <string.h>

/* The suffix 64_ and the prefix scipy_ are those of NumPy's and SciPy's wheels, and of Julia.
 * _64 is MKL's. */
const be_spelling be_spellings[] = {{"", "_", .cblas = false},
                                    {"", "_64_", .is_ilp64 = true},
                                    {"", "_64", .is_ilp64 = true},
                                    {"scipy_", "_", .cblas = false},
                                    {"scipy_", "_64_", .is_ilp64 = true},
                                    {"", "", .cblas = true},
                                    {"", "64_", .cblas = true, .is_ilp64 = true},
                                    {"", "_64", .cblas = true, .is_ilp64 = true},
                                    {"scipy_", "", .cblas = true},
                                    {"scipy_", "64_", .cblas = true, .is_ilp64 = true}};

be_name be_spell(const be_spelling *spelling, be_routine routine, be_type type)
{
    be_name name;
    char *end = stpcpy(stpcpy(name.text, spelling->vendor), spelling->cblas ? "cblas_" : "");
    stpcpy(stpcpy(end, be_routine_name(routine, type).text), spelling->suffix);
    return name;
}
