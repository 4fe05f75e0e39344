#include "check/check.h"

#define be_check_orgqr be_check_ungqr
#define be_check_syevd be_check_heevd

const be_check *be_check_of(be_family family)
{
    /* A solver that is listed without a check does not compile. */
#define ROW(family, stem, ...) [BE_##family] = &be_check_##stem,
    static const be_check *const checks[BE_FAMILY_COUNT] = {BE_LAPACK(ROW)};
    return checks[family];
}
