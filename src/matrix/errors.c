#include "matrix/errors.h"

#include <breakeven/error.h>

static _Thread_local be_error latest;

be_error *be_thread_error(void)
{
    return &latest;
}

void be_blame(const char *function)
{
    be_describe(&latest, "%s: %s", function, latest.message);
    /* The message is one line, even if it quotes a name that is not. */
    for (char *byte = latest.message; *byte; byte++)
        if ((unsigned char)*byte < ' ')
            *byte = '?';
}

const char *be_error_message(void)
{
    return latest.message;
}
