/* SYRK on the small route. */
#ifndef BE_BACKEND_CPU_SMALL_SYRK_H
#define BE_BACKEND_CPU_SMALL_SYRK_H

#include "backend/cpu/small.h"

enum { BE_SMALL_SYRK_LIMIT = 64 }; /* n is below this */

/* One triangle of a product from be_as_gemm, which must multiply. Uses 8 KiB of stack more than
 * `gemm`, the kernel of its type. */
void be_small_syrk(be_small_gemm *gemm, const be_gemm_args *call, bool is_upper);

#endif
