#ifndef BREAKEVEN_ERROR_H
#define BREAKEVEN_ERROR_H

#include <breakeven/status.h>

/* One line on the calling thread's latest failure in this library, or "" if it has had none. A call
 * that succeeds leaves it as it is. The text lasts until the thread's next failure or its end. */
BE_EXPORT const char *be_error_message(void);

#endif
