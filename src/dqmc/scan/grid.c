#include "dqmc/scan/grid.h"

#include "base/json.h"
#include "dqmc/model/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *be_point_key(const json_t *point, const char *key)
{
    const char *own = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)point, own, value)
    {
        if (strcasecmp(own, key) == 0)
            return own;
    }
    return NULL;
}

/* A new list of the words between the commas. It is empty if one of them is, or comes twice. */
static json_t *split(char *text)
{
    json_t *words = json_array();
    for (char *word = NULL; (word = strsep(&text, ","));) {
        word = be_trim(word);
        bool is_new = *word;
        for (size_t i = 0; i < json_array_size(words); i++)
            is_new &= strcmp(json_string_value(json_array_get(words, i)), word) != 0;
        if (!is_new) {
            json_array_clear(words);
            break;
        }
        json_array_append_new(words, be_json_text(word));
    }
    return words;
}

static be_status check_axis(const char *axis, const json_t *keys, const json_t *values,
                            const json_t *points, be_error *error)
{
    if (json_array_size(keys) == 0 || json_array_size(values) == 0)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "--scan %.80s must be of the form KEY=V1,V2,..., with each value once",
                       axis);
    if (json_array_size(points) * json_array_size(values) > BE_MOST_POINTS)
        return BE_FAIL(error, BE_ERROR_INPUT, "a scan takes at most %d points", BE_MOST_POINTS);
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        if (be_point_key(json_array_get(points, 0), key))
            return BE_FAIL(error, BE_ERROR_INPUT, "--scan gives %.40s twice", key);
        if (strcasecmp(key, be_key_name(BE_KEY_OFILE)) == 0)
            return BE_FAIL(
                error, BE_ERROR_INPUT,
                "ofile cannot be scanned; each point's files are named after its values");
    }
    return BE_OK;
}

static json_t *multiplied(const json_t *points, const json_t *keys, const json_t *values)
{
    json_t *product = json_array();
    for (size_t i = 0; i < json_array_size(points); i++)
        for (size_t j = 0; j < json_array_size(values); j++) {
            json_t *point = json_copy(json_array_get(points, i));
            for (size_t k = 0; k < json_array_size(keys); k++)
                json_object_set(point, json_string_value(json_array_get(keys, k)),
                                json_array_get(values, j));
            json_array_append_new(product, point);
        }
    return product;
}

static be_status add_axis(const char *axis, json_t **points, be_error *error)
{
    char *text = strdup(axis);
    if (!text)
        return BE_NO_MEMORY(error);
    char *rest = text;
    json_t *keys = split(strsep(&rest, "="));
    json_t *values = split(rest);
    const be_status status = check_axis(axis, keys, values, *points, error);
    json_t *product = status == BE_OK ? multiplied(*points, keys, values) : NULL;
    json_decref(*points);
    *points = product;
    json_decref(keys);
    json_decref(values);
    free(text);
    return status;
}

be_status be_grid_create(const char *const *axes, int count, json_t **points, be_error *error)
{
    *points = json_pack("[{}]");
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < count; i++)
        status = add_axis(axes[i], points, error);
    return status;
}

be_error be_point_name(const json_t *point)
{
    be_error name = {""};
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)point, key, value)
    {
        be_append(&name, "%s%s=%s", name.message[0] ? " " : "", key, json_string_value(value));
    }
    return name;
}

json_t *be_point_parameters(const json_t *point)
{
    json_t *parameters = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)point, key, value)
    {
        const char *text = json_string_value(value);
        double number = 0;
        const bool is_number = !be_read_real(text, &number);
        json_object_set_new(parameters, key,
                            !is_number               ? json_incref(value)
                            : strpbrk(text, ".eEdD") ? json_real(number)
                                                     : json_integer(llround(number)));
    }
    return parameters;
}
