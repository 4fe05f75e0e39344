#include "base/scalar.h"

#include "base/numbers.h"

static double part(be_type type, const void *value, int index)
{
    return be_is_double(type) ? ((const double *)value)[index] : ((const float *)value)[index];
}

bool be_scalar_is(be_type type, const void *value, double real)
{
    return part(type, value, 0) == real && (!be_is_complex(type) || part(type, value, 1) == 0);
}

void be_fill_random(be_type type, void *elements, int64_t count, uint64_t seed)
{
    const int64_t reals = be_is_complex(type) ? 2 * count : count;
    for (int64_t i = 0; i < reals; i++) {
        const double value = be_random(&seed) - 0.5;
        if (be_is_double(type))
            ((double *)elements)[i] = value;
        else
            ((float *)elements)[i] = (float)value;
    }
}
