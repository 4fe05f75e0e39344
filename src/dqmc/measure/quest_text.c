/* What the text files share, and their writing. */
#include "dqmc/measure/quest_text.h"

#include "base/files.h"
#include "base/text_stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fortran's E16.8, whose digits all come after the point. */
static void print_number(FILE *stream, double value)
{
    if (!isfinite(value)) {
        fprintf(stream, "%16s", "NaN");
        return;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.7e", fabs(value));
    const long exponent = value == 0 ? 0 : strtol(strchr(digits, 'e') + 1, NULL, 10) + 1;
    fprintf(stream, " %c0.%c%.7sE%+03ld", value < 0 ? '-' : ' ', digits[0], digits + 2, exponent);
}

void be_print_estimate(FILE *stream, double mean, double error)
{
    print_number(stream, mean);
    fputs(" +-", stream);
    print_number(stream, error);
    fputc('\n', stream);
}

void be_print_rule(FILE *stream)
{
    fputs("============================================================================\n", stream);
}

/* Never "-0.0000". */
static double tidy(double value)
{
    return fabs(value) < 5e-6 ? 0 : value;
}

be_row_label be_class_label(const be_lattice *lattice, int64_t index)
{
    const be_pair_class *kind = &lattice->classes[index];
    be_row_label label;
    if (lattice->is_rectangle)
        snprintf(label.text, sizeof label.text,
                 "point ; dx=%3ld ; dy=%3ld :", lround(kind->offset[0]), lround(kind->offset[1]));
    else
        snprintf(label.text, sizeof label.text, "%5d %4d %9.4f %9.4f %9.4f   %03d", kind->from,
                 kind->to, tidy(kind->offset[0]), tidy(kind->offset[1]), tidy(kind->offset[2]),
                 kind->size);
    return label;
}

void be_print_grid(FILE *stream, const be_lattice *lattice, be_grid_kind kind)
{
    const be_k_grid *grid = &lattice->grids[kind];
    fprintf(stream, " Grid for %s\n  K-points\n  Class\n",
            kind == BE_GRID_GREEN ? "Green's function" : "spin/charge correlations");
    for (int k = 0; k < grid->classes; k++) {
        for (int point = grid->first[k]; point < grid->first[k + 1]; point++) {
            if (point == grid->first[k])
                fprintf(stream, "%5d      ", k + 1);
            else
                fprintf(stream, "%11s", "");
            for (int d = 0; d < lattice->dimensions; d++)
                fprintf(stream, " %9.5f", tidy(grid->points[point][d]));
            fputc('\n', stream);
        }
        fputc('\n', stream);
    }
    be_print_rule(stream);
}

typedef enum { EQUAL_TIME_FILE, GEOMETRY_FILE, UNEQUAL_TIME_FILE } file_kind;

static be_status write_file(const be_estimates *estimates, const be_run_facts *facts,
                            const char *ofile, file_kind kind, be_error *error)
{
    static const char *const suffixes[] = {"out", "geometry", "tdm.out"};
    be_path path;
    if (!be_path_format(&path, "%s.%s", ofile, suffixes[kind]))
        return BE_FAIL(error, BE_ERROR_INPUT, "ofile is too long: %s", ofile);
    char *text = NULL;
    FILE *stream = be_open_text(&text);
    bool is_whole = stream != NULL;
    if (stream) {
        if (kind == EQUAL_TIME_FILE)
            be_print_equal_time(stream, estimates, facts);
        else if (kind == GEOMETRY_FILE)
            be_print_geometry(stream, estimates);
        else
            be_print_unequal_time(stream, estimates);
        is_whole = !ferror(stream);
        is_whole = fclose(stream) == 0 && is_whole;
    }
    const be_status status =
        is_whole ? be_replace_file(path.text, text, error)
                 : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for %s", path.text);
    free(text);
    return status;
}

be_status be_estimates_write(const be_estimates *estimates, const be_run_facts *facts,
                             const char *ofile, be_error *error)
{
    const file_kind last = estimates->plan->at_unequal_times ? UNEQUAL_TIME_FILE : GEOMETRY_FILE;
    be_status status = BE_OK;
    for (file_kind kind = EQUAL_TIME_FILE; kind <= last && status == BE_OK; kind++)
        status = write_file(estimates, facts, ofile, kind, error);
    return status;
}
