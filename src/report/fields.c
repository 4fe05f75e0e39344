#include "report/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 20000 };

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

bool be_field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(be_field_text(object, key), text) == 0;
}

be_text be_field_show(const json_t *object, const char *key, be_format format)
{
    return be_quantity(be_field_number(object, key), format);
}

void be_field_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void be_field_set_text(json_t *object, const char *key, be_text text)
{
    json_object_set_new(object, key, json_string(text.text));
}

bool be_value_absent(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

static be_text scalar_text(const json_t *value, be_format format)
{
    if (be_value_absent(value))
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
    for (size_t i = 0; i < json_array_size(value) && strlen(joined.text) < sizeof joined.text - 8;
         i++)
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
    if (json_array_size(list) > MOST_ROWS)
        return BE_FAIL(error, BE_ERROR_INPUT, "%s: \"%s\" has %zu rows, and the limit is %d", place,
                       key, json_array_size(list), MOST_ROWS);
    be_status status = BE_OK;
    for (size_t i = 0; status == BE_OK && i < json_array_size(list); i++)
        status = be_fields_check(json_array_get(list, i), fields,
                                 be_textf("%s: %s[%zu]", place, key, i).text, error);
    return status;
}
