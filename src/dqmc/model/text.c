#include "dqmc/model/text.h"

#include "base/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 4 << 20, LONGEST_WORD = 64 };

static const char digits[] = "0123456789";
static const char no_break_space[] = "\xc2\xa0"; /* comes with text pasted from a web page */

be_place be_place_in(const char *path, int line)
{
    enum { ROOM = 180 };
    const size_t length = strlen(path);
    be_place place;
    const int used = snprintf(place.text, sizeof place.text, "%s%.*s", length > ROOM ? "..." : "",
                              ROOM, length > ROOM ? path + length - ROOM : path);
    if (line > 0)
        snprintf(place.text + used, sizeof place.text - (size_t)used, ":%d", line);
    return place;
}

char *be_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool ends_line(const char *at)
{
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static be_status split_lines(const char *path, be_text *text, size_t size, be_error *error)
{
    char *start = text->bytes;
    if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0)
        return BE_REFUSE(error, be_place_in(path, 0), "%s", "this is UTF-16; save it as UTF-8");
    int count = 1;
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)start[i];
        if (iscntrl(byte) && !isspace(byte))
            return BE_REFUSE(error, be_place_in(path, count),
                             "byte 0x%02x is not text; save the file as plain UTF-8", byte);
        if (strncmp(start + i, no_break_space, 2) == 0)
            memset(start + i, ' ', 2);
        count += ends_line(start + i);
    }
    text->lines = calloc((size_t)count, sizeof *text->lines);
    if (!text->lines)
        return BE_NO_MEMORY(error);
    if (strncmp(start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    for (char *at = start; text->count < count; at++) {
        if (*at && !ends_line(at))
            continue;
        *at = '\0';
        text->lines[text->count++] = be_trim(start);
        start = at + 1;
    }
    return BE_OK;
}

be_status be_text_read(const char *path, be_text *text, be_error *error)
{
    *text = (be_text){.bytes = malloc(MOST_BYTES + 1)};
    if (!text->bytes)
        return BE_NO_MEMORY(error);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return BE_REFUSE(error, be_place_in(path, 0), "%s", strerror(errno));
    const size_t size = fread(text->bytes, 1, MOST_BYTES + 1, file);
    const int fault = ferror(file) ? errno : 0;
    fclose(file);
    if (fault)
        return BE_REFUSE(error, be_place_in(path, 0), "%s", strerror(fault));
    if (size > MOST_BYTES)
        return BE_REFUSE(error, be_place_in(path, 0), "larger than the limit of %d MiB",
                         MOST_BYTES >> 20);
    text->bytes[size] = '\0';
    return split_lines(path, text, size, error);
}

void be_text_free(be_text *text)
{
    free(text->bytes);
    free(text->lines);
    *text = (be_text){0};
}

static const char *after_sign(const char *at)
{
    return at + (*at == '+' || *at == '-');
}

/* The end of the number that starts at `at`, with `point` for its decimal point; NULL if none. */
static const char *after_number(const char *at, char point)
{
    at = after_sign(at);
    const size_t whole = strspn(at, digits);
    const size_t fraction = at[whole] == point ? strspn(at + whole + 1, digits) : 0;
    if (whole + fraction == 0)
        return NULL;
    at += whole + (at[whole] == point) + fraction;
    if (!*at || !strchr("eEdD", *at))
        return at;
    at = after_sign(at + 1);
    return isdigit((unsigned char)*at) ? at + strspn(at, digits) : NULL;
}

bool be_has_decimal_comma(const char *word, int length)
{
    const char *comma = memchr(word, ',', (size_t)length);
    return comma && isdigit((unsigned char)comma[1]) && after_number(word, ',') == word + length;
}

bool be_may_have_thousands(const char *word)
{
    const char *start = after_sign(word), *mark = start + strspn(start, digits);
    return *start != '0' && mark > start && mark - start <= 3 && *mark && strchr(".,", *mark) &&
           strspn(mark + 1, digits) == 3 && (!mark[4] || mark[4] == *mark);
}

static const char *read_number(const char *word, double *value)
{
    const size_t length = strlen(word);
    if (be_has_decimal_comma(word, (int)length))
        return "has a decimal comma; write a point";
    for (const char *at = word; *at; at++)
        if (!isascii(*at))
            return "has a character that is not ASCII, such as a typeset minus";
    if (length >= LONGEST_WORD || after_number(word, '.') != word + length)
        return "is not a number";
    char plain[LONGEST_WORD];
    memcpy(plain, word, length + 1);
    char *exponent = strpbrk(plain, "dD");
    if (exponent)
        *exponent = 'e';
    *value = strtod(plain, NULL) + 0.0; /* never -0 */
    return NULL;
}

const char *be_read_real(const char *word, double *value)
{
    const char *fault = read_number(word, value);
    return !fault && fabs(*value) > BE_LARGEST_VALUE ? "is beyond the limit of 1e6" : fault;
}

const char *be_read_whole(const char *word, int64_t *value)
{
    double number = 0;
    const char *fault = read_number(word, &number);
    if (fault)
        return fault;
    if (fabs(number) > 1e15)
        return "is too large";
    *value = (int64_t)number;
    return (double)*value == number ? NULL : "is not a whole number";
}

static bool same_character(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The Damerau-Levenshtein distance, restricted to swaps of neighbours. */
int be_slips(const char *word, const char *name)
{
    enum { LONGEST = 16 };
    const size_t rows = strnlen(word, LONGEST), columns = strnlen(name, LONGEST);
    if (rows == LONGEST || columns == LONGEST)
        return INT_MAX;
    int64_t slips[LONGEST][LONGEST] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int64_t least = (int64_t)(i + j);
            if (i > 0 && j > 0)
                least = be_min(be_min(slips[i - 1][j], slips[i][j - 1]) + 1,
                               slips[i - 1][j - 1] + !same_character(word[i - 1], name[j - 1]));
            if (i > 1 && j > 1 && same_character(word[i - 1], name[j - 2]) &&
                same_character(word[i - 2], name[j - 1]))
                least = be_min(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    }
    const int64_t longer = be_max((int64_t)rows, (int64_t)columns);
    return slips[rows][columns] <= be_min(longer / 2, 3) ? (int)slips[rows][columns] : INT_MAX;
}
