#ifndef BE_SUPPORT_LOCATE_H
#define BE_SUPPORT_LOCATE_H

#include "base/files.h"

/* The absolute path of `relative`, taken from the running program's folder. */
be_path be_beside_program(const char *relative);

#endif
