#include "base/private_json/value.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* A program's thread may have little stack. */
enum { MOST_DEPTH = 32 };

#define DIGITS "0123456789"

static bool take(char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    const bool is_there = strncmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

/* The value of a \uXXXX, or 0. */
static unsigned code_unit(char **at)
{
    char digits[5] = "";
    if (strncmp(*at, "\\u", 2) != 0 || strspn(*at + 2, DIGITS "abcdefABCDEF") < 4)
        return 0;
    memcpy(digits, *at + 2, 4);
    *at += 6;
    return (unsigned)strtoul(digits, NULL, 16);
}

static bool unescape(char **at, char **out)
{
    static const char names[] = "\"\\/bfnrt";
    const char *name = (*at)[1] ? strchr(names, (*at)[1]) : NULL;
    if (name) {
        *(*out)++ = "\"\\/\b\f\n\r\t"[name - names];
        *at += 2;
        return true;
    }
    unsigned code = code_unit(at);
    if (code >> 10 == 0xD800 >> 10) {
        const unsigned low = code_unit(at);
        code = low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF) : 0;
    }
    if (code == 0)
        return false;
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *(*out)++ = (char)((following ? 0xFF80U >> following : 0) | code >> 6 * following);
    while (following-- > 0)
        *(*out)++ = (char)(0x80 | (code >> 6 * following & 0x3F));
    return true;
}

/* Decodes in place, since no escape is shorter than what it stands for. */
static json_t *string(char **at)
{
    char *const text = *at;
    char *out = text;
    while (**at != '"') {
        if ((unsigned char)**at < ' ')
            return NULL;
        if (**at != '\\')
            *out++ = *(*at)++;
        else if (!unescape(at, &out))
            return NULL;
    }
    ++*at;
    *out = '\0';
    return json_string(text);
}

static bool skip_digits(char **at)
{
    const size_t count = strspn(*at, DIGITS);
    *at += count;
    return count > 0;
}

static json_t *number(char **at)
{
    const char *start = *at;
    *at += **at == '-';
    if (**at == '0')
        ++*at;
    else if (!skip_digits(at))
        return NULL;
    const char *whole_end = *at;
    if (**at == '.') {
        ++*at;
        if (!skip_digits(at))
            return NULL;
    }
    if (**at == 'e' || **at == 'E') {
        *at += (*at)[1] == '+' || (*at)[1] == '-' ? 2 : 1;
        if (!skip_digits(at))
            return NULL;
    }
    if (*at != whole_end)
        return json_real(strtod(start, NULL));
    errno = 0;
    const json_int_t whole = strtoll(start, NULL, 10);
    return errno ? NULL : json_integer(whole);
}

static json_t *value(char **at, int depth);

static bool member(char **at, json_t *container, int depth)
{
    if (json_is_array(container))
        return be_json_add(container, NULL, value(at, depth));
    json_t *key = take(at, "\"") ? string(at) : NULL;
    const bool is_added =
        key && take(at, ":") && be_json_add(container, json_string_value(key), value(at, depth));
    json_decref(key);
    return is_added;
}

static json_t *members(char **at, json_t *container, const char *end, int depth)
{
    if (take(at, end))
        return container;
    while (depth < MOST_DEPTH && member(at, container, depth + 1)) {
        if (take(at, end))
            return container;
        if (!take(at, ","))
            break;
    }
    json_decref(container);
    return NULL;
}

static json_t *value(char **at, int depth)
{
    if (take(at, "{"))
        return members(at, json_object(), "}", depth);
    if (take(at, "["))
        return members(at, json_array(), "]", depth);
    if (depth == 0)
        return NULL;
    if (take(at, "\""))
        return string(at);
    if (take(at, "true"))
        return json_true();
    if (take(at, "false"))
        return json_false();
    return take(at, "null") ? json_null() : number(at);
}

json_t *json_load_callback(json_load_callback_t callback, void *data, size_t flags,
                           json_error_t *error)
{
    (void)flags;
    *error = (json_error_t){.line = 1, .text = "out of memory"};
    char *text = NULL;
    size_t length = 0;
    size_t capacity = 0;
    for (size_t count = 1; count > 0; length += count) {
        if (!be_json_grow((void *)&text, &capacity, length, 1)) {
            free(text);
            return NULL;
        }
        count = callback(text + length, capacity - length, data);
    }
    text[length] = '\0';

    /* The program may have chosen a decimal comma. The C locale is static, so this cannot fail. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t programs = uselocale(plain);
    char *at = text;
    json_t *root = value(&at, 0);
    uselocale(programs);
    freelocale(plain);
    if (!root || !take(&at, "") || at != text + length) {
        *error = (json_error_t){.line = 1, .text = "invalid JSON"};
        for (const char *byte = text; byte < at; byte++)
            error->line += *byte == '\n';
        json_decref(root);
        root = NULL;
    }
    free(text);
    return root;
}
