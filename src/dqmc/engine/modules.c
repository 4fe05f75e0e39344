#include "dqmc/engine/modules.h"

#include "base/files.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

const void *be_load_module(const char *name, int version, const char *package, be_error *error)
{
    char file[64];
    char symbol[64];
    be_path path;
    snprintf(file, sizeof file, "libbreakeven_%s.so", name);
    snprintf(symbol, sizeof symbol, "be_%s_table", name);
    if (!be_own_library(&path, file) || access(path.text, F_OK) != 0) {
        be_describe(error, "this build has no %s; install %s, then run scripts/build again", file,
                    package);
        return NULL;
    }
    /* An MPI's own plug-ins may look for its symbols in the global scope. */
    void *handle = dlopen(path.text, RTLD_NOW | RTLD_GLOBAL);
    const int *table = handle ? dlsym(handle, symbol) : NULL;
    if (table && *table == version)
        return table;
    if (handle)
        be_describe(error, "%s is not of this release; run scripts/build again", path.text);
    else
        be_describe(error, "cannot load %s: %s", file, dlerror());
    return NULL;
}
