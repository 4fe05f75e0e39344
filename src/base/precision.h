#ifndef BE_BASE_PRECISION_H
#define BE_BASE_PRECISION_H

#include "base/scalar.h"

/* How a GPU multiplies. TF32 cuts the inputs of float products to 11 bits. Emulation builds double
 * products from integer ones, at double's accuracy. Complex types go with their real ones. */
typedef enum { BE_PRECISION_NATIVE, BE_PRECISION_TF32, BE_PRECISION_EMULATED } be_precision;

static inline bool be_precision_serves(be_precision precision, be_type type)
{
    return precision != (be_is_double(type) ? BE_PRECISION_TF32 : BE_PRECISION_EMULATED);
}

#endif
