#include "report/fields.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 40, MOST_ROWS = 5000 };

static const char *const marks[] = {"skipped", "extrapolated", "sampled"};

double be_field_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *be_field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool be_field_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key)) || be_field_text(object, key)[0];
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

static be_text scalar_text(const json_t *value, be_format format)
{
    if (is_absent(value))
        return be_textf("%s", format == BE_AS_TEXT ? "" : "–");
    if (json_is_number(value))
        return be_quantity(json_number_value(value), format);
    if (json_is_string(value))
        return be_textf("%s", json_string_value(value));
    if (json_is_boolean(value))
        return be_textf("%s", json_is_true(value) ? "yes" : "no");
    char *dump = json_dumps(value, JSON_REAL_PRECISION(4));
    const be_text text = be_textf("%s", dump ? dump : "");
    free(dump);
    return text;
}

be_text be_value_text(const json_t *value, be_format format)
{
    if (!json_is_array(value))
        return scalar_text(value, format);
    be_text joined = {""};
    for (size_t i = 0; i < json_array_size(value) && i < sizeof joined.text; i++)
        joined = be_textf("%s%s%s", joined.text, i ? " " : "",
                          scalar_text(json_array_get(value, i), format).text);
    return joined;
}

/* What `value` should have been, or NULL if it fits. */
static const char *misfit(const json_t *value, be_format format)
{
    if (!value || json_is_null(value))
        return NULL;
    switch (format) {
    case BE_AS_TEXT:
        return json_is_string(value) ? NULL : "text";
    case BE_AS_FLAG:
        return json_is_boolean(value) ? NULL : "true or false";
    case BE_AS_LIST:
        return json_is_array(value) ? NULL : "a list";
    case BE_AS_OBJECT:
        return json_is_object(value) ? NULL : "an object";
    default:
        return json_is_number(value) ? NULL : "a number";
    }
}

be_status be_fields_check(const json_t *object, const be_field *fields, const char *place,
                          be_error *error)
{
    if (!json_is_object(object))
        return BE_FAIL(error, BE_ERROR_INPUT, "%s must be an object", place);
    for (; fields && fields->key; fields++) {
        const char *wanted = misfit(json_object_get(object, fields->key), fields->format);
        if (wanted)
            return BE_FAIL(error, BE_ERROR_INPUT, "%s: \"%s\" must be %s", place, fields->key,
                           wanted);
    }
    return BE_OK;
}

be_status be_fields_check_list(const json_t *object, const char *key, const be_field *fields,
                               const char *place, be_error *error)
{
    const json_t *list = json_object_get(object, key);
    if (!json_is_array(list))
        return BE_FAIL(error, BE_ERROR_INPUT, "%s: \"%s\" must be a list", place, key);
    be_status status = BE_OK;
    for (size_t i = 0; status == BE_OK && i < json_array_size(list); i++)
        status = be_fields_check(json_array_get(list, i), fields,
                                 be_textf("%s: %s[%zu]", place, key, i).text, error);
    return status;
}

static bool ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static be_field guess_field(const char *key, const json_t *value)
{
    static const be_field endings[] = {{"flops_per_second", NULL, BE_AS_FLOP_RATE},
                                       {"operations_per_second", NULL, BE_AS_OPERATION_RATE},
                                       {"bytes_per_second", NULL, BE_AS_BYTE_RATE},
                                       {"seconds", NULL, BE_AS_SECONDS},
                                       {"bytes", NULL, BE_AS_BYTES}};
    for (int i = 0; i < BE_COUNT(endings); i++)
        if (ends_with(key, endings[i].key))
            return (be_field){key, NULL, endings[i].format};
    return (be_field){key, NULL, json_is_number(value) ? BE_AS_NUMBER : BE_AS_TEXT};
}

static be_text heading_of(const be_field *field)
{
    be_text heading = be_text_cut(field->heading ? field->heading : field->key, 60);
    for (char *at = heading.text; (at = strchr(at, '_'));)
        *at = ' ';
    return heading;
}

typedef struct {
    be_field fields[MOST_COLUMNS];
    int count;
    bool more;
    bool marked;
} columns;

static void add_column(columns *shown, be_field field)
{
    for (int i = 0; i < BE_COUNT(marks); i++)
        if (strcmp(field.key, marks[i]) == 0)
            return;
    for (int i = 0; i < shown->count; i++)
        if (strcmp(field.key, shown->fields[i].key) == 0)
            return;
    if (shown->count < MOST_COLUMNS)
        shown->fields[shown->count++] = field;
    else
        shown->more = true;
}

static const char *mark_of(const json_t *row)
{
    for (int i = 0; i < BE_COUNT(marks); i++)
        if (be_field_set(row, marks[i]))
            return marks[i];
    return "";
}

static columns choose_columns(const json_t *rows, size_t count, const be_field *fields)
{
    columns shown = {0};
    for (const be_field *field = fields; field && field->key; field++)
        for (size_t i = 0; i < count; i++)
            if (!is_absent(json_object_get(json_array_get(rows, i), field->key)))
                add_column(&shown, *field);
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_array_get(rows, i);
        const char *key = NULL;
        json_t *value = NULL;
        shown.marked |= mark_of(row)[0] != '\0';
        json_object_foreach(row, key,
                            value) if (!fields && !is_absent(value) && strcmp(key, "suite") != 0)
            add_column(&shown, guess_field(key, value));
    }
    return shown;
}

static const char *alignment(const be_field *field)
{
    return field->format >= BE_AS_NUMBER ? "number" : "words";
}

static void write_row(FILE *out, const json_t *row, const columns *shown)
{
    const char *mark = mark_of(row);
    be_emit(out, "<tr class='%s'>", mark);
    for (const be_field *field = shown->fields; field < shown->fields + shown->count; field++)
        be_emit(out, "<td class='%s'>%s</td>", alignment(field),
                be_value_text(json_object_get(row, field->key), field->format).text);
    if (mark[0])
        be_emit(out, "<td class='words'><mark>%s</mark> %s</td>", mark,
                be_text_cut(be_field_text(row, mark), 300).text);
    else if (shown->marked)
        be_emit(out, "<td></td>");
    be_emit(out, "</tr>\n");
}

void be_html_table(FILE *out, const char *caption, const json_t *rows, const be_field *fields)
{
    enum { MOST_OPEN_ROWS = 16 };
    const size_t all = json_array_size(rows);
    const size_t count = all < MOST_ROWS ? all : MOST_ROWS;
    if (!count)
        return;
    const columns shown = choose_columns(rows, count, fields);
    /* Beside a plot, a long table starts folded. */
    be_emit(out, "<details%s><summary>%s <small>%d %s</small></summary>\n",
            !fields || count <= MOST_OPEN_ROWS ? " open" : "", caption, (int)all,
            all == 1 ? "row" : "rows");
    be_emit(out, "<div class='scroll' tabindex='0'><table>\n<thead><tr>");
    for (const be_field *field = shown.fields; field < shown.fields + shown.count; field++)
        be_emit(out, "<th class='%s'>%s</th>", alignment(field), heading_of(field).text);
    if (shown.marked)
        be_emit(out, "<th class='words'>mark</th>");
    be_emit(out, "</tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < count; i++)
        write_row(out, json_array_get(rows, i), &shown);
    be_emit(out, "</tbody></table></div>\n");
    if (count < all || shown.more)
        be_emit(out,
                "<p class='note'>A table stops at %d rows and %d columns; the rest is in the "
                "result file.</p>\n",
                MOST_ROWS, MOST_COLUMNS);
    be_emit(out, "</details>\n");
}

static void write_fact(FILE *out, const be_field *field, const json_t *value)
{
    if (!is_absent(value))
        be_emit(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", heading_of(field).text,
                be_value_text(value, field->format).text);
}

void be_html_facts(FILE *out, const json_t *object, const be_field *fields)
{
    const char *key = NULL;
    json_t *value = NULL;
    int count = 0;
    be_emit(out, "<dl>\n");
    for (const be_field *field = fields; field && field->key; field++)
        write_fact(out, field, json_object_get(object, field->key));
    json_object_foreach((json_t *)object, key, value)
    {
        const be_field field = guess_field(key, value);
        if (!fields && count++ < MOST_COLUMNS)
            write_fact(out, &field, value);
    }
    be_emit(out, "</dl>\n");
}
