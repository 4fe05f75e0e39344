#include "report/report.h"

#include "base/files.h"
#include "base/json.h"
#include "base/numbers.h"
#include "base/text_stream.h"
#include "report/page.h"
#include "report/ranks.h"
#include "report/style.h"
#include "report/table.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NEWEST_FORMAT = 1, MOST_BYTES = 8 * BE_MIB, MOST_DQMC_BYTES = 256 * BE_MIB };

static const be_page_kind *const kinds[] = {&be_page_run, &be_page_trace, &be_page_bench,
                                            &be_page_dqmc, &be_page_scan};

typedef struct {
    json_t *const *documents;
    const char *const *names;
    int count;
} inputs;

static const be_page_kind *kind_of(const json_t *document)
{
    for (int i = 0; i < BE_COUNT(kinds); i++)
        if (be_field_is(document, "kind", kinds[i]->name))
            return kinds[i];
    return NULL;
}

static be_status check(const json_t *document, const char *name, be_error *error)
{
    const be_page_kind *kind = kind_of(document);
    if (kind) {
        const be_status status = be_fields_check(document, kind->facts, name, error);
        return status == BE_OK ? kind->check(document, name, error) : status;
    }
    const char *given = be_field_text(document, "kind");
    if (strcmp(given, "explain") == 0)
        be_describe(error, "%s is a prediction by explain, which has nothing to plot", name);
    else if (given[0])
        be_describe(error, "%s is of the kind '%s'", name, be_text_cut(given, 40).text);
    else
        be_describe(error, "%s is not a result file: it has no \"kind\"", name);
    for (int i = 0; error && i < BE_COUNT(kinds); i++)
        be_describe(error, "%s%s%s", error->message, i ? ", " : "; report reads the results of ",
                    kinds[i]->name);
    return BE_ERROR_INPUT;
}

/* A file's name, and its content where a message quotes it, may hold line ends and escapes. */
static be_status in_one_line(be_status status, be_error *error)
{
    for (char *at = status != BE_OK && error ? error->message : NULL; at && *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    return status;
}

/* Correlations in time make a simulation's file large, though little of it is plotted. It names its
 * kind at its start. Opening a pipe must not block. */
static int64_t most_bytes_of(const char *path)
{
    char start[64] = "";
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool is_read = file >= 0 && pread(file, start, sizeof start - 1, 0) > 0;
    if (file >= 0)
        close(file);
    return is_read && (strstr(start, "\"dqmc\"") || strstr(start, "\"scan\"")) ? MOST_DQMC_BYTES
                                                                               : MOST_BYTES;
}

be_status be_report_read(const char *path, json_t **document, be_error *error)
{
    be_status status = be_json_read(path, NEWEST_FORMAT, most_bytes_of(path), document, error);
    if (status == BE_OK)
        status = check(*document, path, error);
    if (status != BE_OK) {
        json_decref(*document);
        *document = NULL;
    }
    return in_one_line(status == BE_OK || status == BE_ERROR_VERSION ? status : BE_ERROR_INPUT,
                       error);
}

static be_status too_many(be_error *error)
{
    return BE_FAIL(error, BE_ERROR_INPUT,
                   "a report takes at most %d result files; one job's ranks count as one",
                   BE_REPORT_MOST_FILES);
}

be_status be_report_read_all(const char *const *paths, int count, json_t **documents,
                             be_error *error)
{
    be_status status = BE_OK;
    for (int i = 0, lettered = 0; status == BE_OK && i < count; i++) {
        status = be_report_read(paths[i], &documents[i], error);
        lettered += status == BE_OK && !be_is_account_of_rank(documents[i]);
        if (lettered > BE_REPORT_MOST_FILES)
            status = too_many(error);
    }
    return status;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* A page gets passed around, so it shows folders only where they tell two files apart. */
static be_page_file file_at(const inputs *given, int index)
{
    const char *name = base_name(given->names[index]);
    for (int i = 0; i < given->count; i++)
        if (i != index && strcmp(base_name(given->names[i]), base_name(given->names[index])) == 0)
            name = given->names[index];
    return (be_page_file){given->documents[index], be_textf("%s", name), {(char)('A' + index)}};
}

static be_page page_of(FILE *out, const inputs *given, const be_page_kind *kind)
{
    be_page page = {.out = out};
    for (int i = 0; i < given->count; i++)
        if (kind_of(given->documents[i]) == kind)
            page.files[page.count++] = file_at(given, i);
    return page;
}

static void write_file_card(FILE *out, const inputs *given, int index)
{
    const be_page_file file = file_at(given, index);
    const be_page_kind *kind = kind_of(file.document);
    be_emit(out, "<article>\n<h3>");
    if (given->count > 1)
        be_emit(out, "<b class='letter'>%s</b> ", file.letter);
    be_emit(out, "%s <small>%s</small></h3>\n", file.name.text, kind->name);
    if (kind->write_verdict)
        kind->write_verdict(out, file.document);
    be_emit(out, "<dl>\n");
    be_html_facts(out, file.document, kind->facts);
    if (kind->write_facts)
        kind->write_facts(out, file.document);
    be_emit(out, "</dl>\n</article>\n");
}

static be_status write_page(FILE *out, const inputs *given, be_error *error)
{
    (void)error;
    fprintf(out,
            "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
            "<meta http-equiv='Content-Security-Policy' "
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
            "<title>breakeven report</title>\n<style>\n%s%s</style>\n</head>\n<body>\n"
            "<header>\n<h1>breakeven report</h1>\n",
            be_style_plots, be_style_page);
    for (int i = 0; i < given->count; i++)
        write_file_card(out, given, i);
    be_emit(out, "</header>\n<main>\n");
    json_t *contents = json_array();
    for (int i = 0; i < BE_COUNT(kinds); i++) {
        be_page page = page_of(out, given, kinds[i]);
        page.contents = contents;
        if (page.count)
            kinds[i]->write(&page);
    }
    /* The style sheet lifts the contents above the sections. */
    be_emit(out, "</main>\n<nav>\n");
    for (size_t i = 0; json_array_size(contents) > 1 && i < json_array_size(contents); i++)
        be_emit(out, "<a href='#s%d'>%s</a>\n", (int)i,
                json_string_value(json_array_get(contents, i)));
    be_emit(out, "</nav>\n<footer>Written by breakeven %s.</footer>\n</body>\n</html>\n",
            BE_VERSION);
    json_decref(contents);
    return BE_OK;
}

static be_status write_image(FILE *out, const inputs *given, be_error *error)
{
    const be_page page = page_of(out, given, &be_page_bench);
    const be_page simulations = page_of(out, given, &be_page_dqmc);
    const be_page scans = page_of(out, given, &be_page_scan);
    if (be_page_scan_image(&scans) || be_page_break_even_image(&page) ||
        be_page_cooling_image(&simulations))
        return BE_OK;
    if (scans.count == given->count)
        return BE_FAIL(error, BE_ERROR_INPUT, "the scan has no estimates of that observable");
    if (simulations.count == given->count)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "--svg plots the antiferromagnetic structure factor against beta, and needs "
                       "it at two temperatures; --html plots any run");
    return BE_FAIL(error, BE_ERROR_INPUT,
                   "no break-even plot can be drawn from %s%s; 'breakeven bench gemm --json FILE' "
                   "measures one",
                   given->names[0], given->count > 1 ? " and the other files" : "");
}

typedef be_status writer(FILE *out, const inputs *given, be_error *error);

static be_status write_joined(writer *write, FILE *out, const inputs *given, be_error *error)
{
    json_t *documents[BE_REPORT_MOST_FILES];
    const char *names[BE_REPORT_MOST_FILES];
    json_t *entries = be_join_ranks(given->documents, given->names, given->count);
    const int count = (int)json_array_size(entries);
    for (size_t i = 0; i < (size_t)be_min(count, BE_REPORT_MOST_FILES); i++) {
        const char *name = json_string_value(json_array_get(json_array_get(entries, i), 0));
        names[i] = name ? name : "";
        documents[i] = json_array_get(json_array_get(entries, i), 1);
    }
    const be_status status = count == 0 ? BE_FAIL(error, BE_ERROR_INPUT, "no result file given")
                             : count > BE_REPORT_MOST_FILES
                                 ? too_many(error)
                                 : write(out, &(inputs){documents, names, count}, error);
    json_decref(entries);
    return status;
}

static be_status publish(writer *write, const inputs *given, const char *path, be_error *error)
{
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < given->count; i++)
        status = check(given->documents[i], given->names[i], error);
    char *text = NULL;
    FILE *out = be_open_text(&text);
    if (out && status == BE_OK)
        status = write_joined(write, out, given, error);
    const bool complete = out && !ferror(out);
    if (!out || fclose(out) != 0 || !complete)
        status = BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    if (status == BE_OK)
        status = be_replace_file(path, text, error);
    free(text);
    return in_one_line(status, error);
}

be_status be_report_write(json_t *const *documents, const char *const *names, int count,
                          const char *path, be_error *error)
{
    return publish(write_page, &(inputs){documents, names, count}, path, error);
}

be_status be_report_write_image(json_t *const *documents, const char *const *names, int count,
                                const char *path, be_error *error)
{
    return publish(write_image, &(inputs){documents, names, count}, path, error);
}
