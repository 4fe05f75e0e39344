/* The answer of `explain`. */
#ifndef BE_APP_EXPLAIN_PRINT_H
#define BE_APP_EXPLAIN_PRINT_H

#include "base/error.h"
#include "policy/advice.h"

/* A profile without a measured GPU gives an answer about the CPU alone. */
void be_print_advice(const be_profile *profile, const be_question *question,
                     const be_advice *advice);
be_status be_write_advice(const char *path, const be_profile *profile, const be_question *question,
                          const be_advice *advice, be_error *error);

#endif
