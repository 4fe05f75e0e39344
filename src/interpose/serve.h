/* Where the entry points of every routine but GEMM lead. */
#ifndef BE_INTERPOSE_SERVE_H
#define BE_INTERPOSE_SERVE_H

#include "interpose/binding.h"

void be_serve(const be_symbol *symbol, const void *caller, const be_word *words);

#endif
