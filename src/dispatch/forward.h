/* Hands a program's call to the routine that it would have reached. */
#ifndef BE_DISPATCH_FORWARD_H
#define BE_DISPATCH_FORWARD_H

#include "backend/cpu/arguments.h"
#include "dispatch/process.h"

/* The mark of the call that this thread is handing to a library, or 0. Reference CBLAS passes that
 * call on to dgemm_, and MKL to another of its libraries. It must not be routed or counted again.
 */
extern _Thread_local uintptr_t be_forwarded
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* The call with views that the program is now making in its own way, or NULL. Its routine must not
 * be routed or counted again either. */
extern _Thread_local const be_call *be_awaited
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* `last` is its last matrix or vector. LAPACK's routines hand their own to other routines, which do
 * count. */
BE_ALWAYS_INLINE uintptr_t be_mark_of(be_routine routine, bool is_lapack, const void *last)
{
    return (uintptr_t)last + 1 + (is_lapack ? (uintptr_t)routine << 56 : 0);
}

uintptr_t be_mark_in(be_routine routine, const be_word *words);

/* A call is tiny if its volume is under that of a cube of this size. A tiny LAPACK call makes
 * calls so short that counting them would add a fifth to its time. So where those have no small
 * kernel, they run plain. The lowest bit of be_outer_frame says that the outermost call is tiny. */
enum { BE_TINY_SIZE = 32 };

BE_ALWAYS_INLINE bool be_is_tiny_row(unsigned row)
{
    return row / BE_OUTCOME_COUNT < be_log2(BE_TINY_SIZE);
}

BE_ALWAYS_INLINE bool be_is_in_tiny_call(void)
{
    return be_outer_frame & 1;
}

/* Between these two, what the real routine calls in turn counts as nested or, if it is the same
 * call under another name, not at all. */
BE_ALWAYS_INLINE uintptr_t be_begin_forwarding(bool is_lapack, bool is_tiny, uintptr_t mark)
{
    const uintptr_t outer = is_lapack && be_is_nested() ? be_outer_frame : 0;
    if (is_lapack)
        be_outer_frame = outer ? outer : (uintptr_t)__builtin_frame_address(0) | is_tiny;
    be_forwarded = mark;
    return outer;
}

BE_ALWAYS_INLINE void be_end_forwarding(bool is_lapack, uintptr_t outer)
{
    if (is_lapack)
        be_outer_frame = outer;
    be_forwarded = 0;
}

/* Both, around the call. */
void be_forward(const be_callee *callee, const be_word *words, uintptr_t mark, bool is_tiny);

#endif
