#include "base/text_stream.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char **text;
    size_t length, capacity;
    bool has_lost;
} gathering;

static ssize_t append(void *cookie, const char *bytes, size_t count)
{
    gathering *own = cookie;
    const size_t length = own->length + count;
    if (!own->has_lost && length >= own->capacity) {
        own->capacity = length + length / 2 + 1;
        char *larger = realloc(*own->text, own->capacity);
        own->has_lost = !larger;
        if (larger)
            *own->text = larger;
    }
    if (own->has_lost)
        return 0;
    memcpy(*own->text + own->length, bytes, count);
    (*own->text)[length] = '\0';
    own->length = length;
    return (ssize_t)count;
}

static int finish(void *cookie)
{
    gathering *own = cookie;
    append(own, "", 0);
    const bool has_lost = own->has_lost;
    free(own);
    return has_lost ? EOF : 0;
}

FILE *be_open_text(char **text)
{
    *text = NULL;
    gathering *own = malloc(sizeof *own);
    if (!own)
        return NULL;
    *own = (gathering){.text = text};
    FILE *stream = fopencookie(own, "w", (cookie_io_functions_t){.write = append, .close = finish});
    if (!stream)
        free(own);
    return stream;
}
