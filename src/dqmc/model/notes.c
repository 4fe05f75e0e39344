#include "dqmc/model/notes.h"

#include <stdarg.h>
#include <stdio.h>

void be_note(be_notes *notes, const char *format, ...)
{
    if (notes->count == BE_MOST_NOTES) {
        be_describe(&notes->lines[BE_MOST_NOTES - 1], "further notes on the input are left out");
        return;
    }
    be_error *line = &notes->lines[notes->count++];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->message, sizeof line->message, format, arguments);
    va_end(arguments);
}
