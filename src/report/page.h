/* A kind of result file, and the files of that kind that go on one page. */
#ifndef BE_REPORT_PAGE_H
#define BE_REPORT_PAGE_H

#include "report/fields.h"
#include "report/report.h"

/* The member that tells, by its letter, which file a row came from. */
#define BE_ROW_FILE "#file"

typedef struct {
    const json_t *document;
    be_text name;
    char letter[2];
} be_page_file;

typedef struct {
    FILE *out;
    json_t *contents; /* The titles of the sections so far, of all kinds. */
    be_page_file files[BE_REPORT_MOST_FILES];
    int count;
} be_page;

typedef struct {
    const char *name;      /* The file's "kind". */
    const be_field *facts; /* Of the top level. Checked, and shown at the head of the page. */
    /* The other functions see only documents that have passed this. */
    be_status (*check)(const json_t *document, const char *name, be_error *error);
    void (*write_facts)(FILE *out, const json_t *document); /* Further facts; may be NULL. */
    void (*write)(const be_page *page);
    void (*write_verdict)(FILE *out, const json_t *document); /* Above the facts; may be NULL. */
} be_page_kind;

extern const be_page_kind be_page_bench, be_page_dqmc, be_page_run, be_page_scan, be_page_trace;

/* Copies of the rows that all files list under `key`. `derive`, if given, adds to each copy what
 * plots and tables need. The caller owns the list. */
json_t *be_page_rows(const be_page *page, const char *key, void (*derive)(json_t *row));

/* Opens a <section>, which the caller closes. */
void be_page_section(const be_page *page, const char *title, const char *introduction);

/* The file's letter, where several files need telling apart. */
void be_page_letter(const be_page *page, const char *letter);

/* One file's conclusion. */
void be_page_conclusion(const be_page *page, const be_page_file *file, const char *sentence);

/* A line for each reason why rows have no time, with the `label` members of those rows. */
void be_page_skipped(const be_page *page, const json_t *rows, const char *label);

/* A table for each file's part of `rows`. */
void be_page_tables(const be_page *page, const json_t *rows, const be_field *fields);

/* The break-even plot of bench files as a standalone SVG image. False if they hold none. */
bool be_page_break_even_image(const be_page *page);

/* Likewise for dqmc files: the antiferromagnetic structure factor against beta. */
bool be_page_cooling_image(const be_page *page);

/* Likewise for scans: the chosen plot, or else the energy against the last key. */
bool be_page_scan_image(const be_page *page);

#endif
