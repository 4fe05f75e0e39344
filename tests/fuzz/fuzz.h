/* What the libFuzzer harnesses share. scripts/fuzz runs them. */
#ifndef BE_TESTS_FUZZ_H
#define BE_TESTS_FUZZ_H

#include "base/files.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

/* The caller closes it. */
static inline int make_file(const void *bytes, size_t size, be_path *path)
{
    const int file = memfd_create("case", 0);
    require(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    be_path_format(path, "/proc/self/fd/%d", file);
    return file;
}

#endif
