#include "dispatch/preload.h"

#include "base/files.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool prepend(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    const bool is_set = setenv(variable, joined, 1) == 0;
    free(joined);
    return is_set;
}

be_status be_preload_drop_in(be_error *error)
{
    static const char name[] = "libbreakeven_blas.so";
    be_path path;
    if (!be_own_library(&path, name) || access(path.text, R_OK) != 0)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot find %s in ../lib: %s", name,
                       strerror(errno));
    if (strpbrk(path.text, ":;$"))
        return BE_FAIL(error, BE_ERROR_SYSTEM,
                       "cannot preload %.300s; move it to a path without ':', ';' or '$'",
                       path.text);
    /* A space ends a name in LD_PRELOAD, but not in the search path. */
    const bool has_space = strchr(path.text, ' ');
    const bool is_set =
        prepend("LD_PRELOAD", has_space ? name : path.text) &&
        (!has_space || prepend("LD_LIBRARY_PATH", dirname(path.text))) &&
        /* A program built with AddressSanitizer would refuse to start behind any preload. */
        prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    return is_set ? BE_OK
                  : BE_FAIL(error, BE_ERROR_SYSTEM, "cannot set LD_PRELOAD: %s", strerror(errno));
}
