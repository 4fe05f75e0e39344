/* Hears of each library that is loaded. The C runtime gives every library an _init that calls
 * __gmon_start__, if anything defines that, after relocation and before the library's constructors.
 * A program that is built with -pg has its own, and the libraries that it loads later then run
 * plain. */
#include "interpose/redirect.h"

#include "base/numbers.h"
#include "dispatch/process.h"
#include "dispatch/remember.h"
#include "interpose/python/numpy.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

typedef struct {
    unsigned long long loads, unloads; /* of objects, ever */
    int64_t count;
} census;

/* A pass over the objects that have come since the last one. The loader lists those last. */
typedef struct {
    int64_t position, first, end;
    const char *blas; /* the first of them whose routines were redirected, or NULL */
} pass;

bool be_is_drop_in = true;

static census known;
static atomic_flag is_binding = ATOMIC_FLAG_INIT;
static bool has_begun;

static int count_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    census *now = argument;
    *now = (census){info->dlpi_adds, info->dlpi_subs, now->count + 1};
    return now->loads == known.loads;
}

static bool is_new(pass *walk)
{
    const int64_t position = walk->position++;
    return position >= walk->first && position < walk->end;
}

/* What the program itself defines is its own code, and is left alone. */
static int redirect_definitions(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    pass *walk = argument;
    if (is_new(walk) && info->dlpi_name[0]) {
        const be_object library = be_object_of(info);
        if (be_redirect_definitions(&library) && !walk->blas)
            walk->blas = library.path;
        be_watch_for_numpy(&library);
    }
    return 0;
}

static int redirect_references(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    if (is_new(argument)) {
        const be_object object = be_object_of(info);
        be_redirect_references(&object);
    }
    return 0;
}

static void bind_new_objects(void)
{
    census now = {0};
    dl_iterate_phdr(count_object, &now);
    if (now.loads == known.loads)
        return;
    /* Inside dlopen we hold the loader's lock already. At the program's start we do not, and this
     * waits for any other thread that is still relocating what was just counted. */
    dladdr(&known, &(Dl_info){0});
    if (now.unloads != known.unloads)
        be_forget_unloaded();
    pass walk = {.first = now.count - (int64_t)(now.loads - known.loads), .end = now.count};
    known = now;
    dl_iterate_phdr(redirect_definitions, &walk);
    walk.position = 0;
    if (walk.blas) {
        dl_iterate_phdr(redirect_references, &walk);
        be_book_loaded(walk.blas);
    }
}

__attribute__((noinline)) static void notice_loads(void)
{
    if (atomic_flag_test_and_set(&is_binding))
        return;
    const int program_errno = errno;
    bind_new_objects();
    atomic_flag_clear(&is_binding);
    errno = program_errno;
}

/* The first notices come before our own constructor: perhaps before the C library's, which sets
 * `environ`, and before a sanitizer's. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
BE_EXPORT __attribute__((no_sanitize("address", "thread", "undefined"))) void __gmon_start__(void)
{
#ifndef BE_IS_SANITIZED
    has_begun = has_begun || environ;
#endif
    if (has_begun)
        notice_loads();
}

__attribute__((constructor)) static void begin(void)
{
    const int program_errno = errno;
    has_begun = true;
    be_process_begin();
    notice_loads();
    errno = program_errno;
}

__attribute__((destructor)) static void end(void)
{
    be_remember_all();
    be_process_end();
}
