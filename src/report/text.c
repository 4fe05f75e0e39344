#include "report/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The length of a character that XML forbids or that would reorder the text after it, or 0. */
static int unsafe_length(const unsigned char *at)
{
    if ((at[0] < ' ' && at[0] != '\t' && at[0] != '\n' && at[0] != '\r') || at[0] == 0x7F)
        return 1;
    const bool non_character = at[0] == 0xEF && at[1] == 0xBF && at[2] >= 0xBE;
    const bool embedding = at[0] == 0xE2 && at[1] == 0x80 && at[2] >= 0xAA && at[2] <= 0xAE;
    const bool isolate = at[0] == 0xE2 && at[1] == 0x81 && at[2] >= 0xA6 && at[2] <= 0xA9;
    return non_character || embedding || isolate ? 3 : 0;
}

static void escape(FILE *out, const char *text)
{
    while (*text) {
        const int unsafe = unsafe_length((const unsigned char *)text);
        if (unsafe)
            fputs("\uFFFD", out);
        else if (strchr("&<>\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
        text += unsafe ? unsafe : 1;
    }
}

void be_emit(FILE *out, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (; *markup; markup++) {
        if (*markup != '%' || *++markup == '%')
            fputc(*markup, out);
        else if (*markup == 's')
            escape(out, va_arg(arguments, const char *));
        else if (*markup == 'd')
            fprintf(out, "%d", va_arg(arguments, int));
        else
            fprintf(out, "%g", round(va_arg(arguments, double) * 100) / 100);
    }
    va_end(arguments);
}

static void end_in_ellipsis(be_text *text, size_t length)
{
    while (length && continues_character(text->text[length]))
        length--;
    memcpy(text->text + length, "…", sizeof "…");
}

be_text be_textf(const char *format, ...)
{
    be_text result;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof result.text)
        end_in_ellipsis(&result, sizeof result.text - sizeof "…");
    return result;
}

be_text be_text_cut(const char *text, int most_characters)
{
    be_text result = be_textf("%.*s", (int)sizeof result.text, text);
    for (size_t i = 0; result.text[i] && i + sizeof "…" < sizeof result.text; i++) {
        if (!continues_character(result.text[i]) && most_characters-- == 0) {
            end_in_ellipsis(&result, i);
            break;
        }
    }
    return result;
}

/* Whole numbers in full, with commas; others to three digits. */
static be_text number(double value)
{
    if (fabs(value) >= 1e12 || (fabs(value) < 999.5 && value != round(value))) {
        be_text result = be_textf("%.3g", value);
        char *exponent = strchr(result.text, 'e');
        if (exponent)
            sprintf(exponent, "e%ld", strtol(exponent + 1, NULL, 10));
        return result;
    }
    const be_text digits = be_textf("%.0f", fabs(value));
    be_text result = be_textf("%s", value < 0 ? "-" : "");
    char *end = strchr(result.text, '\0');
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit != digits.text && strlen(digit) % 3 == 0)
            *end++ = ',';
        *end++ = *digit;
    }
    *end = '\0';
    return result;
}

static be_text prefixed(double value, double step, int largest, const char *unit)
{
    static const char *const decimal[] = {"p", "n", "µ", "m", "", "k", "M", "G", "T", "P"};
    static const char *const binary[] = {"", "", "", "", "", "Ki", "Mi", "Gi", "Ti", "Pi"};
    enum { PLAIN = 4 };
    const int smallest = largest > 0 ? 0 : -PLAIN;
    int power = 0;
    for (; power > smallest && value != 0 && fabs(value) < 0.9995; power--)
        value *= step;
    for (; power < largest && fabs(value) >= 999.5; power++)
        value /= step;
    return be_textf("%s\u00A0%s%s", number(value).text,
                    (step == 1024 ? binary : decimal)[PLAIN + power], unit);
}

be_text be_quantity(double value, be_format format)
{
    enum { PETA = 5 };
    if (!isfinite(format == BE_AS_SHARE ? value * 100 : value))
        return be_textf("–");
    switch (format) {
    case BE_AS_PREFIXED:
        return prefixed(value, 1000, PETA, "");
    case BE_AS_SECONDS:
        return prefixed(value, 1000, 0, "s");
    case BE_AS_BYTES:
        return prefixed(value, 1024, PETA, "B");
    case BE_AS_FLOP_RATE:
        return prefixed(value, 1000, PETA, "FLOP/s");
    case BE_AS_OPERATION_RATE:
        return prefixed(value, 1000, PETA, "op/s");
    case BE_AS_BYTE_RATE:
        return prefixed(value, 1000, PETA, "B/s");
    case BE_AS_RATIO:
        return be_textf("%s×", number(value).text);
    case BE_AS_SHARE:
        return be_textf("%s%%", number(round(value * 1000) / 10).text);
    default:
        return number(value);
    }
}

bool be_plottable(double value)
{
    return value >= 1e-30 && value <= 1e30;
}
