#include "base/private_json/value.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static json_t *make(json_type type, be_json_value content)
{
    be_json_value *value = malloc(sizeof *value);
    if (!value) {
        free(content.text);
        return NULL;
    }
    *value = content;
    value->head = (json_t){type, 1};
    return &value->head;
}

json_t *json_object(void)
{
    return make(JSON_OBJECT, (be_json_value){0});
}

json_t *json_array(void)
{
    return make(JSON_ARRAY, (be_json_value){0});
}

json_t *json_true(void)
{
    return make(JSON_TRUE, (be_json_value){0});
}

json_t *json_false(void)
{
    return make(JSON_FALSE, (be_json_value){0});
}

json_t *json_null(void)
{
    return make(JSON_NULL, (be_json_value){0});
}

json_t *json_integer(json_int_t value)
{
    return make(JSON_INTEGER, (be_json_value){.integer = value, .real = (double)value});
}

json_t *json_real(double value)
{
    return isfinite(value) ? make(JSON_REAL, (be_json_value){.real = value}) : NULL;
}

static bool is_utf8(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    while (*at) {
        const unsigned first = *at++;
        const int following = (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0);
        uint32_t code = first & (0x7FU >> following);
        for (int i = 0; i < following; i++) {
            if ((*at & 0xC0) != 0x80)
                return false;
            code = code << 6 | (*at++ & 0x3FU);
        }
        if ((first >= 0x80 && !following) || code < least[following] || code > 0x10FFFF ||
            (code >= 0xD800 && code < 0xE000))
            return false;
    }
    return true;
}

json_t *json_string(const char *value)
{
    char *text = value && is_utf8((const unsigned char *)value) ? strdup(value) : NULL;
    return text ? make(JSON_STRING, (be_json_value){.text = text}) : NULL;
}

void json_delete(json_t *json)
{
    be_json_value *value = be_json_value_of(json);
    for (size_t i = 0; i < value->count; i++) {
        free(value->members[i].key);
        json_decref(value->members[i].value);
    }
    free(value->members);
    free(value->text);
    free(value);
}

bool be_json_grow(void *list, size_t *capacity, size_t count, size_t element_bytes)
{
    void *elements = NULL;
    if (count < *capacity)
        return true;
    memcpy((void *)&elements, list, sizeof elements);
    elements = reallocarray(elements, 2 * count + 2, element_bytes);
    if (!elements)
        return false;
    memcpy(list, (const void *)&elements, sizeof elements);
    *capacity = 2 * count + 2;
    return true;
}

bool be_json_add(json_t *container, const char *key, json_t *value)
{
    be_json_value *own = be_json_value_of(container);
    char *copy = key ? strdup(key) : NULL;
    if (own && value && (copy || !key) &&
        be_json_grow((void *)&own->members, &own->capacity, own->count, sizeof *own->members)) {
        own->members[own->count++] = (be_json_member){copy, value};
        return true;
    }
    if (own)
        own->has_lost = true;
    free(copy);
    json_decref(value);
    return false;
}

static be_json_member *member_of(const json_t *object, const char *key)
{
    const be_json_value *own = be_json_value_of(object);
    for (size_t i = json_is_object(object) && key ? own->count : 0; i-- > 0;)
        if (strcmp(own->members[i].key, key) == 0)
            return &own->members[i];
    return NULL;
}

json_t *json_object_get(const json_t *object, const char *key)
{
    const be_json_member *member = member_of(object, key);
    return member ? member->value : NULL;
}

int json_object_set_new(json_t *object, const char *key, json_t *value)
{
    be_json_member *member = value ? member_of(object, key) : NULL;
    if (!member)
        return be_json_add(json_is_object(object) && key ? object : NULL, key, value) ? 0 : -1;
    json_decref(member->value);
    member->value = value;
    return 0;
}

int json_array_append_new(json_t *array, json_t *value)
{
    return be_json_add(json_is_array(array) ? array : NULL, NULL, value) ? 0 : -1;
}

size_t json_array_size(const json_t *array)
{
    return json_is_array(array) ? be_json_value_of(array)->count : 0;
}

json_t *json_array_get(const json_t *array, size_t index)
{
    return index < json_array_size(array) ? be_json_value_of(array)->members[index].value : NULL;
}

json_int_t json_integer_value(const json_t *integer)
{
    return integer ? be_json_value_of(integer)->integer : 0;
}

double json_number_value(const json_t *json)
{
    return json ? be_json_value_of(json)->real : 0;
}

const char *json_string_value(const json_t *string)
{
    return string ? be_json_value_of(string)->text : NULL;
}

/* Only for strings. */
int json_equal(const json_t *value1, const json_t *value2)
{
    return json_is_string(value1) && json_is_string(value2) &&
           strcmp(json_string_value(value1), json_string_value(value2)) == 0;
}
