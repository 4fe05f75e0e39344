/* Why a run saw no call, as far as what the program loaded can tell. */
#ifndef BE_ACCOUNT_NO_CALLS_H
#define BE_ACCOUNT_NO_CALLS_H

#include "base/error.h"

/* Paths, each of which may be empty. */
typedef struct {
    char program[512]; /* the first that loaded a BLAS, or else the last that loaded the drop-in */
    char blas[512];
} be_loaded;

/* The cause and the next step, in whole sentences. `command` is the program that `run` was given,
 * or NULL. This reads the programs' files. */
be_error be_explain_no_calls(const be_loaded *loaded, const char *command);

#endif
