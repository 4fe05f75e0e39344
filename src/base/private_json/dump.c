/* json_dumpf, always indented, with JSON_REAL_PRECISION. */
#include "base/private_json/value.h"

#include <locale.h>
#include <string.h>

static void write_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            fprintf(out, "\\u%04X", (unsigned)*text);
        else
            fprintf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    fputc('"', out);
}

static void write_real(FILE *out, double value, size_t flags)
{
    const int digits = (int)((flags & JSON_REAL_PRECISION(31)) / JSON_REAL_PRECISION(1));
    char text[48];
    snprintf(text, sizeof text, "%.*g", digits ? digits : 17, value);
    fprintf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static bool write_value(FILE *out, const json_t *json, size_t flags, int margin)
{
    const be_json_value *value = be_json_value_of(json);
    bool is_whole = !value->has_lost;
    if (json_is_string(json)) {
        write_string(out, value->text);
    } else if (json_is_integer(json)) {
        fprintf(out, "%" JSON_INTEGER_FORMAT, value->integer);
    } else if (json_is_real(json)) {
        write_real(out, value->real, flags);
    } else if (json_is_boolean(json) || json_is_null(json)) {
        fputs(json_is_null(json) ? "null" : json_is_true(json) ? "true" : "false", out);
    } else {
        const int inner = margin + (int)JSON_INDENT(flags);
        fputc(json_is_array(json) ? '[' : '{', out);
        for (size_t i = 0; i < value->count; i++) {
            fprintf(out, "%s\n%*s", i ? "," : "", inner, "");
            if (value->members[i].key) {
                write_string(out, value->members[i].key);
                fputs(": ", out);
            }
            is_whole &= write_value(out, value->members[i].value, flags, inner);
        }
        if (value->count)
            fprintf(out, "\n%*s", margin, "");
        fputc(json_is_array(json) ? ']' : '}', out);
    }
    return is_whole;
}

int json_dumpf(const json_t *json, FILE *output, size_t flags)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t programs = uselocale(plain);
    const bool is_whole = json && write_value(output, json, flags, 0);
    uselocale(programs);
    freelocale(plain);
    return is_whole && !ferror(output) ? 0 : -1;
}
