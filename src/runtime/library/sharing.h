/* The library's hybrid route. */
#ifndef BE_RUNTIME_LIBRARY_SHARING_H
#define BE_RUNTIME_LIBRARY_SHARING_H

#include "runtime/library/context.h"

/* Multiplies in host memory by the estimate's split, and moves that towards what proved even. The
 * card's pieces count against the context's limit. What the card cannot do, the host does. */
void be_share_with_card(be_context *context, const be_gemm_call *call, be_estimate *estimate);

#endif
