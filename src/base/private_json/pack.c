/* json_pack, with the letters { } [ ] s i I f b o and the mark *. */
#include "base/private_json/value.h"

#include <stdarg.h>
#include <string.h>

typedef struct {
    const char *format;
    va_list arguments;
    bool has_failed; /* the rest is still read, since each `o` must be released */
} packer;

static char next_letter(packer *from)
{
    from->format += strspn(from->format, " ,:");
    return *from->format;
}

static bool take(packer *from, char letter)
{
    const bool is_there = next_letter(from) == letter;
    from->format += is_there;
    return is_there;
}

static json_t *pack(packer *from);

static json_t *fill(packer *from, json_t *container, char end)
{
    while (next_letter(from) && !take(from, end)) {
        const char *key = end == '}' && take(from, 's') ? va_arg(from->arguments, char *) : NULL;
        json_t *value = pack(from);
        if (value && !be_json_add(end == ']' || key ? container : NULL, key, value))
            from->has_failed = true;
    }
    return container;
}

static json_t *pack(packer *from)
{
    json_t *value = NULL;
    bool is_absent = false;
    if (take(from, '{')) {
        value = fill(from, json_object(), '}');
    } else if (take(from, '[')) {
        value = fill(from, json_array(), ']');
    } else if (take(from, 's')) {
        const char *text = va_arg(from->arguments, char *);
        value = json_string(text);
        is_absent = !text;
    } else if (take(from, 'o')) {
        value = va_arg(from->arguments, json_t *);
        is_absent = !value;
    } else if (take(from, 'i')) {
        const int number = va_arg(from->arguments, int);
        value = json_integer(number);
    } else if (take(from, 'I')) {
        value = json_integer(va_arg(from->arguments, json_int_t));
    } else if (take(from, 'f')) {
        value = json_real(va_arg(from->arguments, double));
    } else if (take(from, 'b')) {
        value = json_boolean(va_arg(from->arguments, int));
    } else {
        from->format = "";
    }
    const bool may_be_absent = take(from, '*');
    from->has_failed |= !value && !(is_absent && may_be_absent);
    return value;
}

json_t *json_pack(const char *fmt, ...)
{
    packer from = {.format = fmt};
    va_start(from.arguments, fmt);
    json_t *value = pack(&from);
    va_end(from.arguments);
    if (!from.has_failed)
        return value;
    json_decref(value);
    return NULL;
}

/* Only for a list of so many numbers, like "[FF!]". */
int json_unpack(json_t *root, const char *fmt, ...)
{
    const size_t count = fmt[0] == '[' ? strspn(fmt + 1, "F") : 0;
    bool fits = count > 0 && strcmp(fmt + 1 + count, "!]") == 0 && json_array_size(root) == count;
    va_list arguments;
    va_start(arguments, fmt);
    for (size_t i = 0; fits && i < count; i++) {
        const json_t *number = json_array_get(root, i);
        fits = json_is_number(number);
        if (fits)
            *va_arg(arguments, double *) = json_number_value(number);
    }
    va_end(arguments);
    return fits ? 0 : -1;
}
