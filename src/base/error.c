#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void be_describe(be_error *error, const char *format, ...)
{
    if (!error)
        return;
    be_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void be_append(be_error *sentence, const char *format, ...)
{
    const size_t length = strlen(sentence->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->message + length, sizeof sentence->message - length, format, arguments);
    va_end(arguments);
}
