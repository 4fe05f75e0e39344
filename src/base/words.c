#include "base/words.h"

#include "base/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char spaces[] = " \t\r\n";

static bool is_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    text += strspn(text, spaces);
    return strncasecmp(text, word, length) == 0 && !text[length + strspn(text + length, spaces)];
}

be_status be_parse_choice(const char *name, const char *text, const char *const *choices, int count,
                          int *choice, be_error *error)
{
    for (int i = 0; i < count; i++) {
        if (is_word(text, choices[i])) {
            *choice = i;
            return BE_OK;
        }
    }
    be_describe(error, "%s: '%.100s' is not one of %s", name, text, choices[0]);
    for (int i = 1; error && i < count; i++)
        be_describe(error, "%s, %s", error->message, choices[i]);
    return BE_ERROR_INPUT;
}

be_status be_parse_switch(const char *name, const char *text, bool *value, be_error *error)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    int choice = 0;
    const be_status status = be_parse_choice(name, text, words, BE_COUNT(words), &choice, error);
    if (status == BE_OK)
        *value = choice % 2;
    return status;
}

be_status be_parse_count(const char *name, const char *text, int64_t least, int64_t most,
                         int64_t *value, be_error *error)
{
    char *end = NULL;
    errno = 0;
    const long long number = strtoll(text, &end, 10);
    if (end == text || errno || !is_word(end, "") || number < least || number > most)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: '%.100s' is not a whole number from %lld to %lld", name, text,
                       (long long)least, (long long)most);
    *value = number;
    return BE_OK;
}

be_status be_parse_bytes(const char *name, const char *text, int64_t *bytes, be_error *error)
{
    static const char prefixes[] = "KMGT";
    char *unit = NULL;
    errno = 0;
    const long long number = strtoll(text, &unit, 10);
    unit += strspn(unit, spaces);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    const int shift = prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
    unit += prefix != NULL;
    const bool known = is_word(unit, "") || is_word(unit, "B") || (prefix && is_word(unit, "iB"));
    if (errno || !known || number < 1 || number > INT64_MAX >> shift)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: '%.100s' is not a size; give a whole number and a unit, like 256MiB",
                       name, text);
    *bytes = (int64_t)number << shift;
    return BE_OK;
}

be_status be_parse_duration(const char *name, const char *text, double *seconds, be_error *error)
{
    static const char *const units[] = {"", "s", "m", "h", "d"};
    static const double unit_seconds[] = {1, 1, 60, 3600, 86400};
    char *end = NULL;
    double value = strtod(text, &end);
    int unit = 0;
    if (fnmatch(":[0-9][0-9]:[0-9][0-9]*", end, 0) == 0 && is_word(end + 6, ""))
        value = 60 * (60 * value + strtod(end + 1, NULL)) + strtod(end + 4, NULL);
    else if (be_parse_choice(name, end, units, BE_COUNT(units), &unit, NULL) != BE_OK)
        value = NAN;
    value *= unit_seconds[unit];
    if (!(value > 0) || isinf(value))
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: '%.100s' is not a time; give one like 90s, 30m, 1.5h, 2d or 11:30:00",
                       name, text);
    *seconds = value;
    return BE_OK;
}

static be_words say(double value, double step, const char *const *prefixes, int count,
                    const char *unit)
{
    int index = 0;
    for (; index + 1 < count && fabs(value) >= 999.5; index++)
        value /= step;
    const int decimals = fabs(value) >= 99.95 || value == 0 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    be_words words;
    snprintf(words.text, sizeof words.text, "%.*f %s%s", decimals, value, prefixes[index], unit);
    return words;
}

be_words be_say_seconds(double seconds)
{
    static const char *const prefixes[] = {"n", "u", "m", ""};
    return say(seconds * 1e9, 1000, prefixes, BE_COUNT(prefixes), "s");
}

be_words be_say_bytes(double bytes)
{
    static const char *const prefixes[] = {"", "Ki", "Mi", "Gi", "Ti"};
    return say(bytes, 1024, prefixes, BE_COUNT(prefixes), "B");
}

be_words be_say_rate(double per_second, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    return say(per_second, 1000, prefixes, BE_COUNT(prefixes), unit);
}
