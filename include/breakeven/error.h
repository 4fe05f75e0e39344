#ifndef BREAKEVEN_ERROR_H
#define BREAKEVEN_ERROR_H

#include <breakeven/status.h>

/* Describes the calling thread's latest failure in this library in one line, or gives "" if there
 * was none. A call that succeeds does not change the text. The text is valid until the thread fails
 * again or ends. */
BE_EXPORT const char *be_error_message(void);

#endif
