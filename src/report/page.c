#include "report/page.h"

#include "report/rows.h"
#include "report/table.h"

json_t *be_page_rows(const be_page *page, const char *key, void (*derive)(json_t *row))
{
    json_t *rows = json_array();
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        const json_t *list = json_object_get(file->document, key);
        for (size_t i = 0; i < json_array_size(list); i++) {
            json_t *row = json_copy(json_array_get(list, i));
            json_object_set_new(row, BE_ROW_FILE, json_string(file->letter));
            if (derive)
                derive(row);
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

void be_page_section(const be_page *page, const char *title, const char *introduction)
{
    be_emit(page->out, "<section id='s%d'>\n<h2>%s</h2>\n", (int)json_array_size(page->contents),
            title);
    json_array_append_new(page->contents, json_string(be_text_cut(title, 30).text));
    if (introduction)
        be_emit(page->out, "<p class='introduction'>%s</p>\n", introduction);
}

void be_page_letter(const be_page *page, const char *letter)
{
    if (page->count > 1)
        be_emit(page->out, "<b class='letter'>%s</b> ", letter);
}

void be_page_conclusion(const be_page *page, const be_page_file *file, const char *sentence)
{
    be_emit(page->out, "<p class='conclusion'>");
    be_page_letter(page, file->letter);
    be_emit(page->out, "%s</p>\n", sentence);
}

static void write_reason(const be_page *page, const json_t *rows, const char *label)
{
    const json_t *first = json_array_get(rows, 0);
    json_t *labels = be_rows_group(rows, label);
    const char *name = NULL;
    const char *separator = " ";
    json_t *own = NULL;
    be_emit(page->out, "<p class='note'>");
    be_page_letter(page, be_field_text(first, BE_ROW_FILE));
    be_html_mark(page->out, first);
    json_object_foreach(labels, name, own)
    {
        be_emit(page->out, "%s%s", separator, name);
        if (json_array_size(own) > 1)
            be_emit(page->out, " (%d rows)", (int)json_array_size(own));
        separator = " · ";
    }
    be_emit(page->out, "%s%s</p>\n", be_field_is(first, "note", "") ? "" : ": ",
            be_field_text(first, "note"));
    json_decref(labels);
}

void be_page_skipped(const be_page *page, const json_t *rows, const char *label)
{
    json_t *reasons = json_object();
    const char *reason = NULL;
    json_t *own = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (!be_row_timed(row))
            be_rows_file(
                reasons,
                be_textf("%s%s", be_field_text(row, BE_ROW_FILE), be_field_text(row, "note")).text,
                row);
    }
    json_object_foreach(reasons, reason, own)
    {
        write_reason(page, own, label);
    }
    json_decref(reasons);
}

void be_page_tables(const be_page *page, const json_t *rows, const be_field *fields)
{
    json_t *by_file = be_rows_group(rows, BE_ROW_FILE);
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        const be_text caption = be_textf("Table of %s, %s", file->letter, file->name.text);
        be_html_table(page->out, page->count > 1 ? caption.text : "Table",
                      json_object_get(by_file, file->letter), fields);
    }
    json_decref(by_file);
}
