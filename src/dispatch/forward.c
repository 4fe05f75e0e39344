#include "dispatch/forward.h"

_Thread_local const be_call *be_awaited __attribute__((tls_model("initial-exec")));
_Thread_local uintptr_t be_forwarded __attribute__((tls_model("initial-exec")));

uintptr_t be_mark_in(be_routine routine, const be_word *words)
{
    const be_routine_entry *entry = &be_routines[routine];
    int last = entry->count - 1;
    while (entry->arguments[last].kind != BE_MATRIX_ARGUMENT &&
           entry->arguments[last].kind != BE_VECTOR_ARGUMENT)
        last--;
    return be_mark_of(routine, entry->interface != BE_BLAS, words[last].address);
}

void be_forward(const be_callee *callee, const be_word *words, uintptr_t mark, bool is_tiny)
{
    const bool is_lapack = be_routines[callee->routine].interface != BE_BLAS;
    const uintptr_t outer = be_begin_forwarding(is_lapack, is_tiny, mark);
    be_pass_words(callee, words);
    be_end_forwarding(is_lapack, outer);
}
