/* Usage: client_traces clear|raised|trapped|rounded
 * Fails if its BLAS calls, from the first one on, change any state that a program can see. The
 * argument gives the state of the floating-point exceptions. The BLAS must start no threads. */
#include "exact.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void on_signal(int number)
{
    (void)number;
}

typedef struct {
    sigset_t mask;
    struct sigaction actions[NSIG];
} signal_state;

static void read_signals(signal_state *state)
{
    sigprocmask(SIG_SETMASK, NULL, &state->mask);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &state->actions[number]);
}

static void require_same_signals(const signal_state *before)
{
    static signal_state after;
    read_signals(&after);
    for (int number = 1; number < NSIG; number++) {
        require(sigismember(&before->mask, number) == sigismember(&after.mask, number),
                "the signal mask changed");
        require(before->actions[number].sa_handler == after.actions[number].sa_handler &&
                    before->actions[number].sa_flags == after.actions[number].sa_flags,
                "a signal's disposition changed");
    }
}

/* The kernel gives a signal to any thread that does not block it, and this one would kill. */
static void require_no_thread_takes_signals(void)
{
    sigset_t only;
    int number = 0;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR2);
    sigprocmask(SIG_BLOCK, &only, NULL);
    kill(getpid(), SIGUSR2);
    usleep(20000);
    sigwait(&only, &number);
}

static void multiply_unnoticed(const exact_product *product)
{
    const int flags = fetestexcept(FE_ALL_EXCEPT);
    const int traps = fegetexcept();
    const int rounding = fegetround();
    errno = EXDEV;
    exact_multiply(product);
    require(errno == EXDEV, "errno changed");
    require(fetestexcept(FE_ALL_EXCEPT) == flags, "the floating-point flags changed");
    require(fegetexcept() == traps, "the floating-point traps changed");
    require(fegetround() == rounding, "the rounding mode changed");
    require(!dlerror(), "dlerror has a message");
}

/* Infinity times a positive number is valid, but times the zero in an unused vector lane it is
 * not, and NumPy would warn. */
static void multiply_infinities(void)
{
    for (int n = 1; n < 20; n++) {
        const exact_product product = exact_create(n);
        product.a[0] = product.b[0] = INFINITY;
        multiply_unnoticed(&product);
        require(isinf(product.c[0]), "the product is not infinite");
        free(product.a);
    }
}

int main(int argc, char **argv)
{
    require(argc >= 2, "usage: client_traces clear|raised|trapped|rounded [infinities]");
    static signal_state before;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGINT, on_signal);
    signal(SIGHUP, SIG_IGN);
    read_signals(&before);

    dlerror();
    if (strcmp(argv[1], "rounded") == 0)
        fesetround(FE_TOWARDZERO);
    feclearexcept(FE_ALL_EXCEPT);
    if (strcmp(argv[1], "raised") == 0)
        feraiseexcept(FE_ALL_EXCEPT);
    if (strcmp(argv[1], "trapped") == 0)
        feenableexcept(FE_ALL_EXCEPT);

    /* Enough calls for some to be sampled, and for the routing to learn from them. */
    static const int loads[][2] = {{5, 1100}, {48, 40}, {256, 6}};
    for (size_t load = 0; load < sizeof loads / sizeof *loads; load++) {
        const exact_product product = exact_create(loads[load][0]);
        for (int i = 0; i < loads[load][1]; i++)
            multiply_unnoticed(&product);
        exact_finish(&product);
    }
    if (argc > 2)
        multiply_infinities();
    require_same_signals(&before);
    require_no_thread_takes_signals();
    return EXIT_SUCCESS;
}
