/* Where the entry points of every routine but GEMM lead. */
#ifndef BE_INTERPOSE_SERVE_H
#define BE_INTERPOSE_SERVE_H

#include "interpose/binding.h"

typedef void be_server(be_binding *binding, const be_word *words);

/* One for each family and interface, since general code would cost a tiny call 30 ns more. */
#define BE_DECLARE_SERVERS(family, ...) be_server be_serve_BE_##family, be_serve_cblas_BE_##family;
BE_ROUTINES(BE_DECLARE_SERVERS)

#endif
