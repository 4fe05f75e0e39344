#ifndef BE_BASE_TEXT_STREAM_H
#define BE_BASE_TEXT_STREAM_H

#include <stdio.h>

/* A stream that gathers a string in *text, which the caller frees. Its fclose fails if any part was
 * lost for want of memory, which open_memstream's does not. */
FILE *be_open_text(char **text);

#endif
