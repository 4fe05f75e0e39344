#ifndef BE_SUPPORT_LOCATE_H
#define BE_SUPPORT_LOCATE_H

#include "base/files.h"

/* The absolute path of `relative`, taken from the running program's folder. */
be_path be_beside_program(const char *relative);

/* Makes the build's CUDA plug-in the device, which a test would not find beside itself. */
void be_choose_gpu(void);

/* The exit status of a test program whose device did not start: skipped, if that is a real GPU and
 * BREAKEVEN_REQUIRE_GPU is not 1, or else failed. */
int be_skip_without_gpu(bool is_cuda, const char *cause);

#endif
