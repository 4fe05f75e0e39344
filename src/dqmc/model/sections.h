/* The layout of a geometry file: its sections, their rows, and the words in those. */
#ifndef BE_DQMC_MODEL_SECTIONS_H
#define BE_DQMC_MODEL_SECTIONS_H

#include "dqmc/model/frame.h"
#include "dqmc/model/notes.h"
#include "dqmc/model/text.h"

typedef enum {
    BE_SECTION_NDIM,
    BE_SECTION_PRIM,
    BE_SECTION_SUPER,
    BE_SECTION_ORB,
    BE_SECTION_HAMILT,
    BE_SECTION_SYMM,
    BE_SECTION_PHASE,
    BE_SECTION_BONDS,
    BE_SECTION_PAIR,
    BE_SECTIONS
} be_section_name;

/* A comment like "#Phases", where the file has no section of that name. */
typedef struct {
    int line; /* 0 for none */
    char word[24];
    const char *meant;
    bool is_alone; /* on its line */
} be_near_header;

/* A cursor. The first fault in it sticks: later reads give zeros, and there are no more rows. */
typedef struct {
    const char *path, *name;
    const char *form; /* of a row, for messages */
    char **lines;
    int header, end; /* its rows lie between these lines; header is 0 if the section is absent */
    int rows;
    int line;
    char *rest;             /* of the current row */
    be_near_header suspect; /* among its rows; a fault below it may be its doing */
    be_error *error;
    be_status status;
} be_section;

/* Strips the comments from `text`, which the sections then point into. */
be_status be_find_sections(const char *path, be_text *text, be_section sections[BE_SECTIONS],
                           be_notes *notes, be_error *error);

bool be_next_row(be_section *section, const char *form);

/* Like be_next_row, but it is a fault if there is none. */
bool be_need_row(be_section *section, const char *form);

/* The current row, or else the header. */
be_place be_section_place(const be_section *section);

void be_section_fail(be_section *section, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Comes after the last row that is wanted. Fails if the rest seem meant for another section. */
void be_section_end(be_section *section);

/* Reads on, and says whether a number follows. */
bool be_row_has_spare_number(be_section *section);

bool be_row_has_more(be_section *section);
const char *be_row_word(be_section *section);
double be_row_real(be_section *section);
int64_t be_row_whole(be_section *section, const char *what, int64_t least, int64_t most);
be_vector be_row_vector(be_section *section, int components);

#endif
