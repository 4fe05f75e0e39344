#include "report/table.h"

#include "base/numbers.h"
#include "report/rows.h"

#include <string.h>

enum { MOST_COLUMNS = 40, MOST_UNFOLDED_ROWS = 8 };

typedef struct {
    be_field fields[MOST_COLUMNS];
    int count;
    bool more;
} columns;

static bool ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static be_field guess_field(const char *key, const json_t *value)
{
    static const be_field endings[] = {{"flops_per_second", NULL, BE_AS_FLOP_RATE},
                                       {"bytes_per_second", NULL, BE_AS_BYTE_RATE},
                                       {"seconds", NULL, BE_AS_SECONDS},
                                       {"bytes", NULL, BE_AS_BYTES},
                                       {"spread", NULL, BE_AS_SHARE}};
    for (int i = 0; i < BE_COUNT(endings); i++)
        if (ends_with(key, endings[i].key))
            return (be_field){key, NULL, endings[i].format};
    return (be_field){key, NULL, json_is_number(value) ? BE_AS_NUMBER : BE_AS_TEXT};
}

static be_text heading_of(const be_field *field)
{
    be_text heading = be_text_cut(field->heading ? field->heading : field->key, 60);
    for (char *at = strchr(heading.text, '_'); at; at = strchr(at, '_'))
        *at = ' ';
    return heading;
}

static void add_column(columns *shown, be_field field)
{
    for (int i = 0; i < shown->count; i++)
        if (strcmp(field.key, shown->fields[i].key) == 0)
            return;
    if (shown->count < MOST_COLUMNS)
        shown->fields[shown->count++] = field;
    else
        shown->more = true;
}

/* The heading and the marks show "suite" and "status"; keys with a '#' are the report's own. */
static void add_members(columns *shown, const json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value)
    {
        if (!be_value_absent(value) && key[0] != '#' && strcmp(key, "suite") != 0 &&
            strcmp(key, "status") != 0)
            add_column(shown, guess_field(key, value));
    }
}

static columns choose_columns(const json_t *rows, const be_field *fields)
{
    columns shown = {0};
    for (size_t i = 0; !fields && i < json_array_size(rows); i++)
        add_members(&shown, json_array_get(rows, i));
    for (const be_field *field = fields; field && field->key; field++)
        for (size_t i = 0; field->heading && i < json_array_size(rows); i++)
            if (!be_value_absent(json_object_get(json_array_get(rows, i), field->key)))
                add_column(&shown, *field);
    return shown;
}

void be_html_mark(FILE *out, const json_t *row)
{
    if (be_row_mark(row)[0])
        be_emit(out, " <mark>%s</mark>", be_text_cut(be_row_mark(row), 16).text);
}

static void write_row(FILE *out, const json_t *row, const columns *shown)
{
    enum { MOST_UNBROKEN_BYTES = 30 };
    be_emit(out, "<tr class='%s'>", be_row_timed(row) ? "timed" : "untimed");
    for (int i = 0; i < shown->count; i++) {
        const be_field *field = &shown->fields[i];
        const be_text text = be_value_text(json_object_get(row, field->key), field->format);
        const char *words = strlen(text.text) > MOST_UNBROKEN_BYTES ? "long" : "words";
        be_emit(out, "<td class='%s'>%s", field->format >= BE_AS_NUMBER ? "number" : words,
                text.text);
        if (i == 0)
            be_html_mark(out, row);
        be_emit(out, "</td>");
    }
    be_emit(out, "</tr>\n");
}

void be_html_table(FILE *out, const char *caption, const json_t *rows, const be_field *fields)
{
    const int count = (int)json_array_size(rows);
    if (!count)
        return;
    const columns shown = choose_columns(rows, fields);
    be_emit(out, "<details%s><summary>%s <small>%d %s</small></summary>\n",
            !fields || count <= MOST_UNFOLDED_ROWS ? " open" : "", caption, count,
            count == 1 ? "row" : "rows");
    be_emit(out, "<div class='scroll' tabindex='0'><table>\n<thead><tr>");
    for (const be_field *field = shown.fields; field < shown.fields + shown.count; field++)
        be_emit(out, "<th class='%s'>%s</th>", field->format >= BE_AS_NUMBER ? "number" : "words",
                heading_of(field).text);
    be_emit(out, "</tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        write_row(out, json_array_get(rows, i), &shown);
    be_emit(out, "</tbody></table></div>\n");
    if (shown.more)
        be_emit(out, "<p class='note'>Only the first %d columns are shown.</p>\n", MOST_COLUMNS);
    be_emit(out, "</details>\n");
}

void be_html_facts(FILE *out, const json_t *object, const be_field *fields)
{
    columns shown = {0};
    if (!fields)
        add_members(&shown, object);
    for (; fields && fields->key; fields++)
        if (fields->heading && !be_value_absent(json_object_get(object, fields->key)))
            add_column(&shown, *fields);
    for (const be_field *field = shown.fields; field < shown.fields + shown.count; field++)
        be_emit(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", heading_of(field).text,
                be_value_text(json_object_get(object, field->key), field->format).text);
}
