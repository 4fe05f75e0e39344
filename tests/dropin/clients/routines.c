/* Calls every routine but GEMM on seeded problems. Run plain with --record, it keeps the answers in
 * a file. Run with the same options but that one, it fails if an answer differs. */
#include "exact.h"

#include "backend/cpu/arguments.h"
#include "base/numbers.h"
#include "support/verdict.h"

#include <argp.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CASES = 2048, MOST_THREADS = 64 };

static const struct argp_option options[] = {
    {"record", 'r', NULL, 0, "Write the answers", 0},
    {"library", 'l', "PATH", 0, "Load this; the system's LAPACK by default", 0},
    {"names", 'p', "PATTERN", 0, "With ? for the routine; ?_ by default", 0},
    {"ilp64", 'w', NULL, 0, "Integers have 64 bits", 0},
    {"only", 'o', "GLOB", 0, "Of the routines", 0},
    {"least", 'a', "SIZE", 0, "Of m, n and k", 0},
    {"largest", 'b', "SIZE", 0, "Of m, n and k", 0},
    {"cases", 'c', "COUNT", 0, "For each routine", 0},
    {"spoil", 's', "NUMBER", 0, "Put it on A's diagonal; 0 also clears its row and column", 0},
    {"threads", 't', "COUNT", 0, "Each makes all the calls", 0},
    {"rounds", 'n', "COUNT", 0, "Repeat that", 0},
    {"pause", 'u', NULL, 0, "After each round, print a line and wait for one", 0},
    {"forks", 'f', "COUNT", 0, "While a thread goes on calling, fork so often, and then exit", 0},
    {0}};

static const char *given[128] = {['l'] = "liblapack.so.3",
                                 ['p'] = "?_",
                                 ['o'] = "*",
                                 ['a'] = "1",
                                 ['b'] = "70",
                                 ['c'] = "1",
                                 ['t'] = "1",
                                 ['n'] = "1",
                                 ['f'] = "0"};

static struct {
    be_case_spec spec;
    be_callee callee;
    char *answer;
} cases[MOST_CASES];
static int case_count;
static void *library;

static error_t take_option(int key, char *value, struct argp_state *state)
{
    (void)state;
    if (key < 0 || key >= BE_COUNT(given))
        return ARGP_ERR_UNKNOWN;
    given[key] = value ? value : "";
    return 0;
}

static int number(char key)
{
    return (int)strtol(given[(int)key], NULL, 10);
}

static be_case make(be_case_spec spec)
{
    const be_case problem = be_case_make(spec);
    require(problem.memory != NULL, "no memory");
    if (!given['s'])
        return problem;
    const be_call *call = &problem.call;
    const be_block use = call->a;
    const int64_t place = be_min(use.rows, use.columns) / 2;
    const be_scalar value = be_scalar_make(call->type, strtod(given['s'], NULL), 0);
    const size_t size = (size_t)be_element_bytes(call->type);
    for (int64_t j = 0; j < use.columns; j++)
        for (int64_t i = 0; i < use.rows; i++)
            if (be_is_zero(call->type, &value) ? i == place || j == place
                                               : i == place && j == place)
                memcpy(be_case_element(call, 0, i, j), &value, size);
    return problem;
}

static be_callee find(be_case_spec spec)
{
    const char *mark = strchr(given['p'], '?');
    char name[64];
    snprintf(name, sizeof name, "%.*s%s%s", (int)(mark - given['p']), given['p'],
             be_routine_name(spec.routine, spec.type).text, mark + 1);
    be_procedure *routine = (be_procedure *)dlsym(library, name);
    require(routine != NULL, name);
    return (be_callee){routine, spec.routine, spec.type, strstr(name, "cblas") != NULL,
                       spec.is_ilp64};
}

static void list_cases(void)
{
    be_case_spec spec = {.is_ilp64 = given['w'] != NULL};
    unsigned short chance[3] = {1, 2, 3};
    for (int round = 0; round < number('c'); round++)
        for (int routine = 0; be_case_routine(routine, &spec); routine++) {
            if (fnmatch(given['o'], be_routine_name(spec.routine, spec.type).text, FNM_EXTMATCH) !=
                0)
                continue;
            int64_t *const sizes[] = {&spec.m, &spec.n, &spec.k};
            for (int i = 0; i < 3; i++)
                *sizes[i] = number('a') + nrand48(chance) % (number('b') - number('a') + 1);
            spec.seed = 1 + (uint64_t)nrand48(chance);
            require(case_count < MOST_CASES, "too many cases");
            cases[case_count].spec = spec;
            cases[case_count++].callee = find(spec);
        }
}

static void record_or_read(FILE *file)
{
    for (int i = 0; i < case_count; i++) {
        const be_case problem = make(cases[i].spec);
        const size_t bytes = (size_t)problem.bytes;
        if (given['r'])
            be_pass_call(&cases[i].callee, &problem.call);
        else
            cases[i].answer = malloc(bytes);
        require((given['r'] ? fwrite(problem.memory, 1, bytes, file)
                            : fread(cases[i].answer, 1, bytes, file)) == bytes,
                "the file of answers does not fit");
        be_case_free(&problem);
    }
    require(fclose(file) == 0, "cannot close the file of answers");
}

static void *check_all(void *unused)
{
    bool all_agree = true;
    for (int i = 0; i < case_count; i++) {
        const be_case problem = make(cases[i].spec);
        be_error error;
        be_pass_call(&cases[i].callee, &problem.call);
        if (!be_case_agrees(&problem, cases[i].answer, &error))
            all_agree = fprintf(stderr, "%s\n", error.message) < 0 && all_agree;
        be_case_free(&problem);
    }
    require(all_agree, "wrong answers");
    return unused;
}

static void *check_for_ever(void *unused)
{
    for (;;)
        check_all(unused);
    return unused;
}

static void check_in_threads(void)
{
    pthread_t threads[MOST_THREADS];
    const int count = (int)be_min(number('t'), MOST_THREADS);
    for (int i = 0; i < count; i++)
        require(!pthread_create(&threads[i], NULL, check_all, NULL), "no thread");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void fork_beside_a_thread(void)
{
    pthread_t thread;
    require(!pthread_create(&thread, NULL, check_for_ever, NULL), "no thread");
    for (int i = 0; i < number('f'); i++) {
        usleep(3000);
        int status = 0;
        const pid_t child = fork();
        if (child == 0) {
            check_all(NULL);
            exit(EXIT_SUCCESS);
        }
        require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
    }
}

int main(int argc, char **argv)
{
    argp_parse(&(struct argp){options, take_option, .args_doc = "ANSWERS"}, argc, argv, 0, NULL,
               NULL);
    /* The inner symbols of a wheel's library would clash with those of the system's. */
    library =
        dlopen(given['l'], RTLD_NOW | (strstr(given['p'], "scipy") ? RTLD_LOCAL : RTLD_GLOBAL));
    require(library != NULL, given['l']);
    list_cases();
    FILE *file = fopen(given[ARGP_KEY_ARG], given['r'] ? "w" : "r");
    require(file != NULL, "cannot open the file of answers");
    record_or_read(file);
    if (given['r'])
        return printf("%d\n", case_count) < 0;
    for (int round = 0; round < number('n'); round++) {
        check_in_threads();
        if (given['u'] && (printf("%d\n", getpid()) < 0 || fflush(stdout) != 0 || getchar() == EOF))
            return EXIT_FAILURE;
    }
    if (number('f') > 0)
        fork_beside_a_thread();
    return EXIT_SUCCESS;
}
