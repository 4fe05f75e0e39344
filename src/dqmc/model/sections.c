#include "dqmc/model/sections.h"

#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NO_HEADER = -1, END = BE_SECTIONS };

/* After the sections come the headers whose rows QUEST does not use either. */
static const char *const names[] = {"NDIM",  "PRIM", "SUPER", "ORB",   "HAMILT",  "SYMM", "PHASE",
                                    "BONDS", "PAIR", "END",   "DILUT", "K-POINT", "MU"};

static const char blanks[] = " \t\v\f\r";
static const char separators[] = " \t\v\f\r,";

/* In capitals a header may go on, as in #HAMILTONIAN. */
static int header_in_capitals(const char *line)
{
    for (int i = 0; line[0] == '#' && i < BE_COUNT(names); i++) {
        const size_t length = strlen(names[i]);
        if (strncmp(line + 1, names[i], length) == 0 &&
            (i < BE_SECTIONS || length > 3 || strcspn(line + 1, blanks) == length))
            return i;
    }
    return NO_HEADER;
}

/* In other letters it could be the start of a comment, so it must be the whole word, and the file
 * must not have that header in capitals. Among capitals, an optional one must also stand alone. */
static int header_of(const char *line, const bool *in_capitals)
{
    const int header = header_in_capitals(line);
    if (header != NO_HEADER || line[0] != '#')
        return header;
    const size_t length = strcspn(line + 1, blanks);
    const int last_with_text = in_capitals[BE_SECTION_HAMILT] ? BE_SECTION_HAMILT : BE_SECTIONS - 1;
    for (int i = 0; i < BE_COUNT(names); i++)
        if (!in_capitals[i] && length == strlen(names[i]) &&
            strncasecmp(line + 1, names[i], length) == 0 &&
            (i <= last_with_text || !line[length + 1]))
            return i;
    return NO_HEADER;
}

/* The section that a line like "# PHASE" switches off. */
static int header_in_comment(const char *line)
{
    for (int i = 0; line[0] == '#' && i < BE_SECTIONS; i++)
        if (strcmp(line + strspn(line, "# \t"), names[i]) == 0)
            return i;
    return NO_HEADER;
}

/* The absent section that a line like "#PHSAE" is meant to start. */
static int misspelt_header(const char *line, const bool *in_capitals)
{
    if (line[0] != '#')
        return NO_HEADER;
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(line + 1, blanks), line + 1);
    if (word[strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")])
        return NO_HEADER;
    for (int i = 0; i < BE_SECTIONS; i++)
        if (!in_capitals[i] && be_slips(word, names[i]) <= 1)
            return i;
    return NO_HEADER;
}

typedef struct {
    const char *path;
    be_section *sections;
    be_notes *notes;
    bool in_capitals[BE_COUNT(names)];
    int current; /* a section, or END outside all */
    int gap;     /* the first line of the section that is not a row, or 0 */
    bool noted;
    be_near_header near[BE_SECTIONS];
} scanner;

/* It stays a comment, since it may well be one. */
static void remember_near_header(scanner *scan, const char *text, int line)
{
    const char *word = text + strspn(text, "# \t");
    const size_t length = strcspn(word, " \t:");
    be_near_header found = {line, .is_alone = !word[length + strspn(word + length, " \t:")]};
    snprintf(found.word, sizeof found.word, "%.*s", (int)length, word);
    for (int i = 0; i < BE_SECTIONS && (found.is_alone || word == text + 1); i++) {
        found.meant = names[i];
        if ((strncasecmp(word, names[i], strlen(names[i])) == 0 ||
             be_slips(found.word, names[i]) <= 1) &&
            !scan->near[i].is_alone)
            scan->near[i] = found;
    }
}

static be_status blame(const char *path, const be_near_header *near, be_error *error)
{
    return BE_REFUSE(error, be_place_in(path, near->line),
                     "unknown section '#%s'; did you mean #%s?", near->word, near->meant);
}

static be_status refuse_absent(const scanner *scan, int section, be_error *error)
{
    if (scan->near[section].line)
        return blame(scan->path, &scan->near[section], error);
    return BE_REFUSE(error, be_place_in(scan->path, 0), "there is no #%s section%s", names[section],
                     section == BE_SECTION_HAMILT ? "; QUEST's older table format is not read"
                                                  : "");
}

static void name_suspects(const scanner *scan)
{
    for (int meant = 0; meant < BE_SECTIONS; meant++) {
        const be_near_header *near = &scan->near[meant];
        for (int i = 0; i < BE_SECTIONS && !scan->sections[meant].header; i++) {
            be_section *around = &scan->sections[i];
            if (around->header < near->line && near->line < around->end &&
                (!around->suspect.line || near->line < around->suspect.line))
                around->suspect = *near;
        }
    }
}

static void take_row(scanner *scan, int line)
{
    const bool outside = scan->current >= BE_SECTIONS;
    if (outside && !scan->noted) {
        be_note(scan->notes, "%s: this text is in no section that is read, and has no effect",
                be_place_in(scan->path, line).text);
        scan->noted = true;
    }
    if (outside)
        return;
    be_section *section = &scan->sections[scan->current];
    section->rows++;
    section->end = line + 1;
    if (scan->gap && !scan->noted && scan->current >= BE_SECTION_ORB) {
        be_note(scan->notes, "%s: QUEST would end #%s here; the rows below are read all the same",
                be_place_in(scan->path, scan->gap).text, section->name);
        scan->noted = true;
    }
}

static be_status scan_line(scanner *scan, char *text, int line, be_error *error)
{
    int header = header_of(text, scan->in_capitals);
    if (header == NO_HEADER) {
        const int meant = misspelt_header(text, scan->in_capitals);
        if (meant != NO_HEADER)
            return BE_REFUSE(error, be_place_in(scan->path, line),
                             "unknown section '%.40s'; did you mean #%s?", text, names[meant]);
        const int disabled = header_in_comment(text);
        if (disabled != NO_HEADER && disabled != scan->current)
            header = END;
        else if (text[0] == '#')
            remember_near_header(scan, text, line);
    }
    text[strcspn(text, "#")] = '\0';
    if (header == NO_HEADER) {
        if (*text)
            take_row(scan, line);
        else if (!scan->gap)
            scan->gap = line;
        return BE_OK;
    }
    scan->current = header;
    scan->gap = 0;
    scan->noted = false;
    if (header >= BE_SECTIONS)
        return BE_OK;
    be_section *section = &scan->sections[header];
    if (section->header)
        return BE_REFUSE(error, be_place_in(scan->path, line), "#%s already began on line %d",
                         section->name, section->header);
    section->header = section->line = line;
    return BE_OK;
}

be_status be_find_sections(const char *path, be_text *text, be_section sections[BE_SECTIONS],
                           be_notes *notes, be_error *error)
{
    scanner scan = {.path = path, .sections = sections, .notes = notes, .current = END};
    for (int i = 0; i < BE_SECTIONS; i++)
        sections[i] =
            (be_section){.path = path, .name = names[i], .lines = text->lines, .error = error};
    for (int i = 0; i < text->count; i++) {
        const int header = header_in_capitals(text->lines[i]);
        if (header != NO_HEADER)
            scan.in_capitals[header] = true;
    }
    for (int i = 0; i < text->count; i++) {
        const be_status status = scan_line(&scan, text->lines[i], i + 1, error);
        if (status != BE_OK)
            return status;
    }
    for (int i = BE_SECTION_HAMILT; i >= 0; i--)
        if (!sections[i].header)
            return refuse_absent(&scan, i, error);
    name_suspects(&scan);
    return BE_OK;
}

be_place be_section_place(const be_section *section)
{
    return be_place_in(section->path, section->line);
}

void be_section_fail(be_section *section, const char *format, ...)
{
    if (section->status != BE_OK)
        return;
    be_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    const be_near_header *suspect = &section->suspect;
    const bool is_below = suspect->line && section->line > suspect->line;
    if (is_below)
        be_append(&cause, "; line %d is a comment, and does not start #%s", suspect->line,
                  suspect->meant);
    section->status =
        is_below && suspect->is_alone
            ? blame(section->path, suspect, section->error)
            : BE_REFUSE(section->error, be_section_place(section), "%s", cause.message);
}

void be_section_end(be_section *section)
{
    if (section->status == BE_OK && section->suspect.is_alone &&
        section->line < section->suspect.line)
        section->status = blame(section->path, &section->suspect, section->error);
}

/* Commas may separate words, as in Fortran, so a decimal comma must be caught first. */
static void check_commas(be_section *section)
{
    for (const char *at = section->rest; *at; at += strspn(at, blanks)) {
        const int length = (int)strcspn(at, blanks);
        if (be_has_decimal_comma(at, length - (at[length - 1] == ',')))
            be_section_fail(section,
                            "'%.*s' has a decimal comma; write a point, and blanks between numbers",
                            (int)be_min(length, 40), at);
        at += length;
    }
}

bool be_next_row(be_section *section, const char *form)
{
    for (int line = section->line + 1; section->status == BE_OK && line < section->end; line++) {
        if (!*section->lines[line - 1])
            continue;
        section->line = line;
        section->rest = section->lines[line - 1];
        section->form = form;
        check_commas(section);
        return section->status == BE_OK;
    }
    return false;
}

bool be_need_row(be_section *section, const char *form)
{
    if (!be_next_row(section, form))
        be_section_fail(section, "#%s ends here, and lacks a row with %s", section->name, form);
    return section->status == BE_OK;
}

bool be_row_has_more(be_section *section)
{
    if (section->status != BE_OK)
        return false;
    section->rest += strspn(section->rest, separators);
    return *section->rest;
}

const char *be_row_word(be_section *section)
{
    if (!be_row_has_more(section)) {
        be_section_fail(section, "this row of #%s is too short; it takes %s", section->name,
                        section->form);
        return "";
    }
    const char *word = section->rest;
    section->rest += strcspn(word, separators);
    if (*section->rest)
        *section->rest++ = '\0';
    return word;
}

bool be_row_has_spare_number(be_section *section)
{
    double number = 0;
    return be_row_has_more(section) && !be_read_real(be_row_word(section), &number);
}

static void check_word(be_section *section, const char *word, const char *fault)
{
    if (fault)
        be_section_fail(section, "'%.40s' %s; this row of #%s takes %s", word, fault, section->name,
                        section->form);
}

double be_row_real(be_section *section)
{
    const char *word = be_row_word(section);
    double value = 0;
    check_word(section, word, be_read_real(word, &value));
    return section->status == BE_OK ? value : 0;
}

int64_t be_row_whole(be_section *section, const char *what, int64_t least, int64_t most)
{
    const char *word = be_row_word(section);
    int64_t value = 0;
    check_word(section, word, be_read_whole(word, &value));
    if (value < least || value > most)
        be_section_fail(section, "%s is %lld, but must be from %lld to %lld", what,
                        (long long)value, (long long)least, (long long)most);
    return section->status == BE_OK ? value : 0;
}

be_vector be_row_vector(be_section *section, int components)
{
    be_vector vector = {{0}};
    for (int i = 0; i < components; i++)
        vector.at[i] = be_row_real(section);
    return vector;
}
