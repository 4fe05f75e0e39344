/* A loop over many tiny matrices, as one batch. */
#include "interpose/python/gufunc.h"

#include "dispatch/stack.h"

static void run_own_loop(const void *call, be_range members)
{
    be_run_own_loop(call, members);
}

bool be_serve_stack(const be_gufunc_call *call, be_dispatcher *dispatcher)
{
    const be_block *operands = call->operands;
    be_stack stack = {.type = call->type, call->members, operands[0], .result = operands[1]};
    switch (call->task) {
    case BE_LOOP_MATMUL:
    case BE_LOOP_SOLVE:
        stack.task = call->task == BE_LOOP_SOLVE ? BE_STACK_SOLVE : BE_STACK_PRODUCT;
        stack.b = operands[1];
        stack.result = operands[2];
        break;
    case BE_LOOP_INV:
        stack.task = BE_STACK_INVERSE;
        break;
    case BE_LOOP_DET:
    case BE_LOOP_SLOGDET:
        stack.task = BE_STACK_DETERMINANT;
        stack.logarithm = operands[2];
        break;
    case BE_LOOP_CHOLESKY:
        stack.task = BE_STACK_CHOLESKY;
        /* U' is the lower factor of A', with no conjugate. */
        if (call->option == 'U') {
            stack.a = be_transposed(stack.a);
            stack.result = be_transposed(stack.result);
        }
        break;
    default:
        return false;
    }
    return be_dispatch_stack(dispatcher, &stack, run_own_loop, call);
}
