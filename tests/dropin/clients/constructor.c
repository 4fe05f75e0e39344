/* A plug-in whose constructor multiplies, itself and in threads that it waits for. The loader holds
 * its lock all that time. */
#include "exact.h"

#include <pthread.h>

void *multiply(void *unused)
{
    for (int n = 4; n <= 256; n *= 8) {
        const exact_product product = exact_create(n);
        exact_multiply(&product);
        exact_finish(&product);
    }
    return unused;
}

__attribute__((constructor)) static void begin(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        require(!pthread_create(&threads[i], NULL, multiply, NULL), "no thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    multiply(NULL);
}
