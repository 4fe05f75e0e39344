/* Result files as one self-contained HTML page. */
#ifndef BE_REPORT_REPORT_H
#define BE_REPORT_REPORT_H

#include "base/error.h"

#include <jansson.h>

/* Each file is known by a letter. The accounts of one job's ranks share theirs. */
enum { BE_REPORT_MOST_FILES = 26 };

/* Reads a file that the functions below accept. The caller owns *document. Whatever is wrong with
 * the file, the status is BE_ERROR_INPUT or BE_ERROR_VERSION. */
be_status be_report_read(const char *path, json_t **document, be_error *error);

/* Likewise for several. It stops at the first that is bad, or one too many. */
be_status be_report_read_all(const char *const *paths, int count, json_t **documents,
                             be_error *error);

/* Narrows the plots of scans to OBSERVABLE or OBSERVABLE:KEY, by a mark in the first of them. */
be_status be_report_choose_plot(json_t *const *documents, int count, const char *choice,
                                be_error *error);

/* Writes the page for `count` documents, each the top level of a result file, to `path`. The
 * page and errors call them by `names`, which may be paths. The documents are neither changed nor
 * kept. After a failure, `path` has its old content. */
be_status be_report_write(json_t *const *documents, const char *const *names, int count,
                          const char *path, be_error *error);

/* Likewise, but writes one plot alone, as SVG: a scan's, the break-even, or else the simulations'
 * structure factor against beta. BE_ERROR_INPUT if there is none. */
be_status be_report_write_image(json_t *const *documents, const char *const *names, int count,
                                const char *path, be_error *error);

#endif
