#include "support/locate.h"

#include "support/test.h"

#include "support/sim.h"

#include <dlfcn.h>
#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

be_path be_beside_program(const char *relative)
{
    be_path program;
    be_path path;
    if (!realpath("/proc/self/exe", program.text) ||
        !be_path_format(&path, "%s/%s", dirname(program.text), relative))
        errx(EXIT_FAILURE, "cannot locate %s", relative);
    return path;
}

be_sim *be_sim_load(void)
{
    const be_path path = be_beside_program("libbreakeven_sim.so");
    void *handle = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    be_sim *sim = handle ? dlsym(handle, "be_sim_controls") : NULL;
    if (!sim)
        errx(EXIT_FAILURE, "cannot load the simulated device: %s", dlerror());
    setenv("BREAKEVEN_BACKEND", path.text, 1);
    return sim;
}

void be_choose_gpu(void)
{
    setenv("BREAKEVEN_BACKEND", be_beside_program("../../lib/libbreakeven_cuda.so").text, 1);
}

int be_skip_without_gpu(bool is_cuda, const char *cause)
{
    const char *required = getenv("BREAKEVEN_REQUIRE_GPU");
    const bool may_skip = is_cuda && !(required && strcmp(required, "1") == 0);
    printf("%s: %s\n", may_skip ? "SKIPPED" : "FAILED", cause);
    return may_skip ? BE_TEST_SKIPPED : EXIT_FAILURE;
}
