/* Times a loop on the host, from C. */
#include <breakeven/timer.h>

#include <stdio.h>
#include <stdlib.h>

static void check(be_status status)
{
    if (status == BE_OK)
        return;
    fprintf(stderr, "%s\n", be_error_message());
    exit(EXIT_FAILURE);
}

int main(void)
{
    be_timer *timer = NULL;
    check(be_timer_create_host(&timer));

    check(be_timer_start(timer));
    double sum = 0;
    for (int i = 1; i <= 1000000; i++)
        sum += 1.0 / i;
    printf("A million terms of the harmonic series add up to %.6f.\n", sum);
    check(be_timer_stop(timer));

    double seconds = 0;
    check(be_timer_seconds(timer, &seconds));
    printf("That took %.3f ms.\n", seconds * 1e3);
    be_timer_destroy(timer);
    return EXIT_SUCCESS;
}
