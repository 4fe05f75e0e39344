#include "bench/results.h"

#include "base/files.h"
#include "base/text_stream.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *results;

void be_results_begin(json_t *machine, bool quick)
{
    pthread_mutex_lock(&lock);
    results = json_pack("{si ss ss sb sb so s{} s{} s[] s[]}", "format", FORMAT, "kind", "bench",
                        "version", BE_VERSION, "quick", quick, "interrupted", false, "machine",
                        machine, "conclusions", "noise", "break_even", "results");
    pthread_mutex_unlock(&lock);
}

static void append(const char *list, json_t *entry)
{
    pthread_mutex_lock(&lock);
    json_array_append_new(json_object_get(results, list), entry);
    pthread_mutex_unlock(&lock);
}

void be_results_add_row(const be_row *row)
{
    append("results", be_row_json(row));
}

void be_results_add_break_even(const be_row *row)
{
    append("break_even", json_pack("{ss ss ss* sI}", "suite", row->suite, "variant", row->variant,
                                   "type", row->type, row->operations ? "operations" : "n",
                                   (json_int_t)(row->operations ? row->operations : row->n)));
}

void be_results_add_conclusion(const char *suite, const char *sentence, const char *noise)
{
    pthread_mutex_lock(&lock);
    json_object_set_new(json_object_get(results, "conclusions"), suite, be_json_text(sentence));
    if (noise[0])
        json_object_set_new(json_object_get(results, "noise"), suite, json_string(noise));
    pthread_mutex_unlock(&lock);
}

json_t *be_results_copy(bool interrupted)
{
    pthread_mutex_lock(&lock);
    json_t *copy =
        json_array_size(json_object_get(results, "results")) ? json_deep_copy(results) : NULL;
    pthread_mutex_unlock(&lock);
    json_object_set_new(copy, "interrupted", json_boolean(interrupted));
    return copy;
}

/* A spreadsheet evaluates a cell that starts like a formula, even a quoted one, unless an
 * apostrophe comes first. */
static void write_text(FILE *file, const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

static void write_cell(FILE *file, const json_t *value, char after)
{
    if (json_is_string(value))
        write_text(file, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(file, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        fprintf(file, "%.9g", json_real_value(value));
    fputc(after, file);
}

/* Each line names the machine, so that files from several can be joined. */
static void write_table(FILE *file, const json_t *document)
{
    const json_t *machine = json_object_get(document, "machine");
    const json_t *rows = json_object_get(document, "results");
    for (const char *const *key = be_row_keys; *key; key++)
        fprintf(file, "%s,", *key);
    fputs("cpu,blas,blas_threads,gpu\n", file);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *key = be_row_keys; *key; key++)
            write_cell(file, json_object_get(json_array_get(rows, i), *key), ',');
        write_cell(file, json_object_get(machine, "cpu"), ',');
        write_cell(file, json_object_get(machine, "blas"), ',');
        write_cell(file, json_object_get(machine, "threads"), ',');
        write_cell(file, json_object_get(machine, "gpu"), '\n');
    }
}

be_status be_results_write_csv(const json_t *document, const char *path, be_error *error)
{
    char *text = NULL;
    FILE *file = be_open_text(&text);
    if (file)
        write_table(file, document);
    const be_status status =
        file && fclose(file) == 0
            ? be_replace_file(path, text, error)
            : BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    free(text);
    return status;
}
