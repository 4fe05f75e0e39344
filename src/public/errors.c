#include "public/errors.h"

#include <breakeven/error.h>

static _Thread_local be_error latest;

be_error *be_thread_error(void)
{
    return &latest;
}

be_status be_attribute(const char *function, be_status status)
{
    if (status == BE_OK)
        return status;
    be_describe(&latest, "%s: %s", function, latest.message);
    /* The message is one line, even if it quotes a name that is not. */
    for (char *byte = latest.message; *byte; byte++)
        if ((unsigned char)*byte < ' ')
            *byte = '?';
    return status;
}

const char *be_error_message(void)
{
    return latest.message;
}
