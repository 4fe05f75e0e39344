/* Usage: benchmark_routines [--seconds=S] [--warm=COUNT] [--m=M] [--k=K] ROUTINE:N...
 *
 * An ordinary LAPACK program. It prints the median time of each routine on N x N matrices, as a
 * line of JSON. M and K, unless they are 0, are their rows and their third size, such as nrhs.
 * Restoring the operands between calls is not counted. Without arguments it reads them from
 * standard input, one on a line, and ends each answer with an empty line. */
#include "backend/cpu/arguments.h"
#include "base/error.h"
#include "base/numbers.h"
#include "calibrate/call_case.h"
#include "routines/typical.h"
#include "timing/clock.h"
#include "timing/measure.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

static double seconds = 0.5;
static long warm_calls = 1;
static long rows, third_size;

/* Short calls are timed in batches, against the same batch without them. */
static double time_calls(const be_case *problem, const be_callee *callee, const be_word *words,
                         int batch)
{
    if (batch == 1) {
        be_case_reset(problem);
        const double start = be_now_seconds();
        be_pass_words(callee, words);
        return be_now_seconds() - start;
    }
    const double start = be_now_seconds();
    for (int i = 0; i < batch; i++)
        be_case_reset(problem);
    const double middle = be_now_seconds();
    for (int i = 0; i < batch; i++) {
        be_case_reset(problem);
        be_pass_words(callee, words);
    }
    return (be_now_seconds() - middle - (middle - start)) / batch;
}

static bool time_routine(be_case_spec spec)
{
    const char *symbol = be_routines[spec.routine].symbols[spec.type];
    const be_callee callee = {(be_procedure *)dlsym(RTLD_DEFAULT, symbol), spec.routine,
                              .type = spec.type};
    be_case problem = be_case_make(spec);
    if (!problem.memory || !callee.function) {
        be_case_free(&problem);
        return false;
    }
    be_arguments arguments;
    be_write_words(&callee, &problem.call, &arguments);
    const be_word *words = arguments.words;
    const int batch = spec.n <= 8 ? 100 : spec.n <= 16 ? 20 : 1;
    for (long i = 0; i < warm_calls; i++)
        time_calls(&problem, &callee, words, batch);
    double samples[1000];
    int count = 0;
    const double start = be_now_seconds();
    do
        samples[count++] = time_calls(&problem, &callee, words, batch);
    while (count < BE_COUNT(samples) && be_now_seconds() - start < seconds);
    const bool has_failed = be_routines[spec.routine].interface == BE_LAPACK &&
                            *(const int *)problem.call.info.elements != 0;
    const be_named_sizes sizes = be_named_sizes_of(&problem.call);
    be_error names = {""};
    for (int i = 0; i < sizes.count; i++)
        be_append(&names, "%s%s", i ? " " : "", sizes.names[i]);
    printf("{\"shape\": \"%s:%lld\", \"sizes\": \"%s\", \"seconds\": %.6g}\n",
           be_routine_name(spec.routine, spec.type).text, (long long)spec.n, names.message,
           be_quantile(samples, count, 0.5));
    be_case_free(&problem);
    return !has_failed;
}

/* ROUTINE may be a pattern, such as d*. */
static bool time_matches(char *word)
{
    char *colon = strchr(word, ':');
    const int64_t n = colon ? strtol(colon + 1, NULL, 10) : 0;
    if (n <= 0)
        return false;
    *colon = 0;
    int matches = 0;
    be_case_spec spec = {.m = rows > 0 ? rows : n, .n = n, .k = third_size > 0 ? third_size : n};
    for (int i = 0; be_case_routine(i, &spec); i++)
        if (fnmatch(word, be_routine_name(spec.routine, spec.type).text, 0) == 0) {
            if (!time_routine(spec))
                return false;
            matches++;
        }
    return matches > 0;
}

static bool obey(char *word)
{
    if (strncmp(word, "--seconds=", 10) == 0) {
        seconds = strtod(word + 10, NULL);
    } else if (strncmp(word, "--warm=", 7) == 0) {
        warm_calls = strtol(word + 7, NULL, 10);
    } else if (strncmp(word, "--m=", 4) == 0) {
        rows = strtol(word + 4, NULL, 10);
    } else if (strncmp(word, "--k=", 4) == 0) {
        third_size = strtol(word + 4, NULL, 10);
    } else if (!time_matches(word)) {
        fprintf(stderr, "cannot time '%s'; give ROUTINE:N, such as dgetrf:1000\n", word);
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!obey(argv[i]))
            return EXIT_FAILURE;
    char line[64];
    while (argc == 1 && fgets(line, sizeof line, stdin)) {
        if (!obey(line))
            return EXIT_FAILURE;
        puts("");
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
