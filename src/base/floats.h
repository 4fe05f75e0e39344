/* Keeps our own arithmetic out of the program's floating-point flags and traps. */
#ifndef BE_BASE_FLOATS_H
#define BE_BASE_FLOATS_H

#ifdef __x86_64__

#include <emmintrin.h>
#include <stdbool.h>

/* Nothing here uses x87, and saving its state too, as <fenv.h> does, takes about 100 ns. */
typedef unsigned be_float_state;

static inline be_float_state be_floats_get(void)
{
    __asm__ volatile("" ::: "memory");
    return _mm_getcsr();
}

static inline void be_floats_set(be_float_state state)
{
    __asm__ volatile("" ::: "memory");
    _mm_setcsr(state);
    __asm__ volatile("" ::: "memory");
}

/* Turns traps off, and returns the state to hand to be_floats_set afterwards. */
static inline be_float_state be_floats_hold(void)
{
    const be_float_state state = be_floats_get();
    be_floats_set(state | _MM_MASK_MASK);
    return state;
}

/* Whether it rounds to nearest, and keeps subnormal numbers, as the GPU does. */
static inline bool be_floats_are_default(be_float_state state)
{
    const unsigned denormals_are_zero = 0x40;
    return !(state & (_MM_ROUND_MASK | _MM_FLUSH_ZERO_MASK | denormals_are_zero));
}

static inline bool be_floats_trap(be_float_state state)
{
    return (state & _MM_MASK_MASK) != _MM_MASK_MASK;
}

/* Reading MXCSR would cost a tiny product 4 ns. This rounds 0.75 and 0.25 by the current mode, and
 * raises no flag. Only the nearest are 1 and 0. */
static inline bool be_rounds_to_nearest(void)
{
    if (__builtin_expect(!__builtin_cpu_supports("sse4.1"), 0))
        return !(be_floats_get() & _MM_ROUND_MASK);
    __m128 rounded = {0.75F, 0.25F, 0, 0};
    __asm__ volatile("roundps $12, %0, %0" : "+x"(rounded));
    return _mm_cvtsi128_si64(_mm_castps_si128(rounded)) == 0x3f800000;
}

#else

#include <fenv.h>
#include <stdbool.h>

typedef fenv_t be_float_state;

static inline be_float_state be_floats_get(void)
{
    be_float_state state;
    fegetenv(&state);
    return state;
}

static inline void be_floats_set(be_float_state state)
{
    fesetenv(&state);
}

static inline be_float_state be_floats_hold(void)
{
    be_float_state state;
    feholdexcept(&state);
    return state;
}

static inline bool be_floats_trap(be_float_state state)
{
    const be_float_state own = be_floats_get();
    be_floats_set(state);
    const bool traps = fegetexcept() > 0;
    be_floats_set(own);
    return traps;
}

static inline bool be_rounds_to_nearest(void)
{
    return fegetround() == FE_TONEAREST;
}

/* be_floats_hold leaves the rounding mode as it is. */
static inline bool be_floats_are_default(be_float_state state)
{
    (void)state;
    return be_rounds_to_nearest();
}

#endif

#endif
