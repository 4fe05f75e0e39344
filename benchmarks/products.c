/* An ordinary BLAS program that times products from and to malloc'ed memory, and prints a line of
 * JSON for each. Run it plain, under breakeven, or under another drop-in.
 *
 *     benchmark_products [OPTION | SHAPE]...
 *
 * A shape is s or d, then m, n and k: d:4096x4096x8. An option holds for the shapes after it.
 *     --seconds=S    time each shape for about that long (0.2)
 *     --warm=S       untimed calls first, for that long; at least one (0)
 *     --calls=N      make exactly that many calls, in place of those two; 0 undoes it
 *     --fresh        give every call a newly allocated C
 *     --after-cpu    precede every call with a threaded product by the BLAS itself
 *     --rewrite      write to every page of A and B before every call, so that none is reused
 *     --plain        undo those three
 *     --pause=S      sleep now
 */
#include "backend/cpu/blas.h"
#include "base/numbers.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <dlfcn.h>
#include <err.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

be_fortran_gemm sgemm_, dgemm_;

enum { MOST_SAMPLES = 101, CHECKED_ENTRIES = 24, FILLERS = 8, PAGE_BYTES = 4096 };

typedef struct {
    double seconds, warm_seconds;
    long calls;
    bool fresh, after_cpu, rewrite;
} options;

/* Where in a cache line malloc puts a block depends on its history, and changes the speed of small
 * products by a quarter. This is where it puts a large one. */
enum { OFFSET = 16 };

static char *allocate(int64_t bytes)
{
    char *memory = aligned_alloc(PAGE_BYTES, (size_t)be_round_up(bytes + OFFSET, PAGE_BYTES));
    if (!memory)
        errx(1, "cannot allocate %lld bytes", (long long)bytes);
    return memory + OFFSET;
}

/* Grows as needed, so that a sweep fills its matrices only a few times. */
typedef struct {
    be_type type;
    char *elements;
    int64_t count;
    uint64_t seed;
} matrix;

static void *fill_part(void *argument)
{
    const matrix *part = argument;
    be_fill_random(part->type, part->elements, part->count, part->seed);
    return NULL;
}

static void *provide(matrix *store, be_type type, int64_t count)
{
    if (store->elements && store->type == type && store->count >= count)
        return store->elements;
    const int64_t share = be_divide_up(count, FILLERS);
    const int64_t share_bytes = share * be_element_bytes(type);
    if (store->elements)
        free(store->elements - OFFSET);
    *store = (matrix){type, allocate(FILLERS * share_bytes), count, store->seed};
    matrix parts[FILLERS];
    pthread_t threads[FILLERS];
    for (int i = 0; i < FILLERS; i++) {
        parts[i] = (matrix){type, store->elements + i * share_bytes, share, ++store->seed};
        if (pthread_create(&threads[i], NULL, fill_part, &parts[i]) != 0)
            errx(1, "cannot create a thread");
    }
    for (int i = 0; i < FILLERS; i++)
        pthread_join(threads[i], NULL);
    return store->elements;
}

static void multiply(be_fortran_gemm *gemm, const be_gemm_args *call)
{
    gemm("N", "N", &call->m, &call->n, &call->k, call->alpha, call->a, &call->lda, call->b,
         &call->ldb, call->beta, call->c, &call->ldc, 1, 1);
}

/* Leaves the BLAS's workers spinning, as they are in a program that has just used them. */
static void wake_blas(void)
{
    static matrix a = {.seed = 300};
    static matrix c = {.seed = 400};
    static be_fortran_gemm *own;
    if (!own)
        own = (be_fortran_gemm *)be_find_real(dlopen("libblas.so.3", RTLD_NOW), "dgemm_");
    be_gemm_args call = be_gemm_plain(BE_DOUBLE, 512, 512, 512);
    call.a = call.b = provide(&a, BE_DOUBLE, call.m * call.k);
    call.c = provide(&c, BE_DOUBLE, call.m * call.n);
    multiply(own, &call);
}

static double element(be_type type, const void *elements, int64_t index)
{
    return type == BE_DOUBLE ? ((const double *)elements)[index] : ((const float *)elements)[index];
}

/* The first and the last entry, and some between. With `spoil`, they are set to NaN instead. */
static void check(const be_gemm_args *call, bool spoil)
{
    const be_scalar not_a_number = be_scalar_make(call->type, NAN, 0);
    const int64_t size = be_element_bytes(call->type);
    uint64_t seed = 7;
    for (int sample = 0; sample < CHECKED_ENTRIES; sample++) {
        const double place = sample == 0 ? 0 : be_random(&seed);
        const int64_t index =
            sample == 1 ? call->m * call->n - 1 : (int64_t)(place * (double)(call->m * call->n));
        long double sum = 0;
        long double scale = 0;
        for (int64_t l = 0; l < call->k && !spoil; l++) {
            const long double term =
                (long double)element(call->type, call->a, index % call->m + l * call->lda) *
                element(call->type, call->b, l + index / call->m * call->ldb);
            sum += term;
            scale += fabsl(term);
        }
        const double epsilon = call->type == BE_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
        if (spoil)
            memcpy((char *)call->c + index * size, &not_a_number, (size_t)size);
        else if (!(fabsl(element(call->type, call->c, index) - sum) <= 16 * epsilon * scale))
            errx(1, "wrong result at entry %lld", (long long)index);
    }
}

static void write_each_page(const void *elements, int64_t bytes)
{
    volatile char *memory = (volatile char *)elements;
    for (int64_t i = 0; i < bytes; i += PAGE_BYTES)
        memory[i] = memory[i];
    memory[bytes - 1] = memory[bytes - 1];
}

/* Mapped directly, as malloc does for large blocks until it learns to keep them. */
static double time_calls(const be_gemm_args *shape, const options *wanted, long calls, bool checked)
{
    be_gemm_args call = *shape;
    be_fortran_gemm *gemm = call.type == BE_DOUBLE ? dgemm_ : sgemm_;
    const size_t c_bytes = (size_t)(call.m * call.n * be_element_bytes(call.type));
    if (wanted->fresh) {
        call.c = mmap(NULL, c_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (call.c == MAP_FAILED)
            err(1, "cannot map C");
    } else if (checked) {
        check(&call, true);
    }
    if (wanted->rewrite) {
        write_each_page(call.a, call.m * call.k * be_element_bytes(call.type));
        write_each_page(call.b, call.k * call.n * be_element_bytes(call.type));
    }
    if (wanted->after_cpu)
        wake_blas();
    const double start = be_now_seconds();
    for (long i = 0; i < calls; i++)
        multiply(gemm, &call);
    const double seconds = be_now_seconds() - start;
    if (checked)
        check(&call, false);
    if (wanted->fresh)
        munmap(call.c, c_bytes);
    return seconds / (double)calls;
}

static void time_shape(const char *name, const be_gemm_args *call, const options *wanted)
{
    double last = 0;
    double spent = 0;
    while (!wanted->calls && (spent == 0 || spent < wanted->warm_seconds)) {
        last = time_calls(call, wanted, 1, false);
        spent += last;
    }
    const bool is_batched = !wanted->fresh && !wanted->after_cpu && !wanted->rewrite;
    const long calls = wanted->calls ? wanted->calls
                       : is_batched  ? 1 + (long)(wanted->seconds / MOST_SAMPLES / last)
                                     : 1;
    double samples[MOST_SAMPLES];
    int count = 0;
    for (spent = 0; count < (wanted->calls ? 1 : MOST_SAMPLES) && spent < wanted->seconds;
         count++) {
        samples[count] = time_calls(call, wanted, calls, count == 0);
        spent += samples[count] * (double)calls;
    }
    const double median = be_quantile(samples, count, 0.5);
    const double spread = be_quantile(samples, count, 0.75) - be_quantile(samples, count, 0.25);
    printf("{\"shape\": \"%s\", \"seconds\": %.4g, \"spread\": %.2f, \"samples\": %d, "
           "\"gflops\": %.1f}\n",
           name, median, spread / median, count, be_gemm_flops(call) / median * 1e-9);
    fflush(stdout);
}

static bool parse_shape(const char *text, be_gemm_args *call)
{
    if ((text[0] != 's' && text[0] != 'd') || text[1] != ':')
        return false;
    int64_t sizes[3];
    char *end = (char *)text + 1;
    for (int i = 0; i < 3; i++) {
        sizes[i] = strtoll(end + 1, &end, 10);
        if (sizes[i] < 1 || sizes[i] > INT32_MAX || *end != (i < 2 ? 'x' : '\0'))
            return false;
    }
    *call = be_gemm_plain(text[0] == 'd' ? BE_DOUBLE : BE_FLOAT, sizes[0], sizes[1], sizes[2]);
    return true;
}

static bool parse_number(const char *text, const char *flag, double *value)
{
    const size_t length = strlen(flag);
    char *end = NULL;
    if (strncmp(text, flag, length) != 0)
        return false;
    *value = strtod(text + length, &end);
    return end > text + length && !*end && *value >= 0;
}

int main(int argc, char **argv)
{
    static matrix a = {.seed = 0};
    static matrix b = {.seed = 100};
    static matrix c = {.seed = 200};
    options wanted = {.seconds = 0.2};
    for (char **word = argv + 1; word < argv + argc; word++) {
        be_gemm_args call;
        double number = 0;
        if (parse_shape(*word, &call)) {
            call.a = provide(&a, call.type, call.m * call.k);
            call.b = provide(&b, call.type, call.k * call.n);
            call.c = provide(&c, call.type, call.m * call.n);
            time_shape(*word, &call, &wanted);
        } else if (parse_number(*word, "--seconds=", &number) && number > 0) {
            wanted.seconds = number;
        } else if (parse_number(*word, "--warm=", &number)) {
            wanted.warm_seconds = number;
        } else if (parse_number(*word, "--calls=", &number) && number < 1e15) {
            wanted.calls = (long)number;
        } else if (parse_number(*word, "--pause=", &number)) {
            nanosleep(&(struct timespec){(time_t)number, (long)(fmod(number, 1) * 1e9)}, NULL);
        } else if (strcmp(*word, "--fresh") == 0) {
            wanted.fresh = true;
        } else if (strcmp(*word, "--after-cpu") == 0) {
            wanted.after_cpu = true;
        } else if (strcmp(*word, "--rewrite") == 0) {
            wanted.rewrite = true;
        } else if (strcmp(*word, "--plain") == 0) {
            wanted.fresh = wanted.after_cpu = wanted.rewrite = false;
        } else {
            errx(2, "'%s' is not an option, or a shape like d:4096x4096x8", *word);
        }
    }
    return 0;
}
