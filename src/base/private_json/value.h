/* The few functions of jansson.h that profiles and accounts need, for the code that runs inside
 * other people's programs. A process has one jansson, whose allocator and seed belong to the
 * program, and distributions ship no archive of it that a shared library could hide. These keep no
 * state, and are not exported. */
#ifndef BE_BASE_PRIVATE_JSON_VALUE_H
#define BE_BASE_PRIVATE_JSON_VALUE_H

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    char *key; /* NULL in an array */
    json_t *value;
} be_json_member;

typedef struct {
    json_t head;
    json_int_t integer;
    double real;
    char *text;
    be_json_member *members; /* where a key is repeated, the last one counts */
    size_t count, capacity;
    bool has_lost; /* a member for want of memory, and so cannot be written */
} be_json_value;

static inline be_json_value *be_json_value_of(const json_t *json)
{
    return (be_json_value *)json;
}

/* Takes over `value`, and copies `key`. */
bool be_json_add(json_t *container, const char *key, json_t *value);

/* Makes room for element number `count`, by doubling. */
bool be_json_grow(void *list, size_t *capacity, size_t count, size_t element_bytes);

#endif
