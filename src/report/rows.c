#include "report/rows.h"

#include <stdlib.h>
#include <string.h>

void be_rows_file(json_t *groups, const char *name, json_t *row)
{
    if (!json_object_get(groups, name))
        json_object_set_new(groups, name, json_array());
    json_array_append(json_object_get(groups, name), row);
}

json_t *be_rows_group(const json_t *rows, const char *key)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const be_text name = be_value_text(key ? json_object_get(row, key) : NULL, BE_AS_TEXT);
        be_rows_file(groups, name.text, row);
    }
    return groups;
}

typedef struct {
    double value;
    size_t index;
} ranked;

static int compare(const void *left, const void *right)
{
    const ranked *a = left;
    const ranked *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

json_t *be_rows_sort(const json_t *rows, const char *key, bool falling)
{
    const size_t count = json_array_size(rows);
    /* From jansson's allocator, so that a shortage is noticed in the one place. */
    json_malloc_t allocate = NULL;
    json_free_t release = NULL;
    json_get_alloc_funcs(&allocate, &release);
    ranked *order = allocate((count + 1) * sizeof *order);
    if (!order)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        const double value = key ? json_number_value(json_object_get(row, key)) : 0;
        order[i] = (ranked){falling ? -value : value, i};
    }
    qsort(order, count, sizeof *order, compare);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, json_array_get(rows, order[i].index));
    release(order);
    return sorted;
}

const json_t *be_rows_first(const json_t *rows, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (be_field_is(json_array_get(rows, i), key, text))
            return json_array_get(rows, i);
    return NULL;
}

const json_t *be_rows_last(const json_t *rows, const char *key, const char *text)
{
    for (size_t i = json_array_size(rows); i-- > 0;)
        if (be_field_is(json_array_get(rows, i), key, text))
            return json_array_get(rows, i);
    return NULL;
}

const json_t *be_rows_best(const json_t *rows, const char *key, const char *prefix)
{
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const double value = be_field_number(row, key);
        if (strncmp(be_field_text(row, "variant"), prefix, strlen(prefix)) == 0 &&
            be_plottable(value) && (!best || value > be_field_number(best, key)))
            best = row;
    }
    return best;
}

double be_rows_sum(const json_t *rows, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const double value = be_field_number(json_array_get(rows, i), key);
        sum += be_plottable(value) ? value : 0;
    }
    return sum;
}

const char *be_row_mark(const json_t *row)
{
    if (json_is_true(json_object_get(row, "sampled")))
        return "sampled";
    return be_field_is(row, "status", "measured") ? "" : be_field_text(row, "status");
}

bool be_row_timed(const json_t *row)
{
    return be_field_is(row, "status", "") || be_field_is(row, "status", "measured") ||
           be_field_is(row, "status", "extrapolated") || be_field_is(row, "status", "estimated");
}
