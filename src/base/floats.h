/* Keeps our own arithmetic out of the program's floating-point flags and traps. */
#ifndef BE_BASE_FLOATS_H
#define BE_BASE_FLOATS_H

#ifdef __x86_64__

#include <xmmintrin.h>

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

#else

#include <fenv.h>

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

#endif

#endif
