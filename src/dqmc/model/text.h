/* What the readers of inputs and of geometries share. They run in the C locale. */
#ifndef BE_DQMC_MODEL_TEXT_H
#define BE_DQMC_MODEL_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* No quantity in a file may be larger, so that sums and products of them stay finite. */
#define BE_LARGEST_VALUE 1e6

typedef struct {
    char *bytes;
    char **lines; /* trimmed; line number k is lines[k - 1] */
    int count;
} be_text;

/* "file:line", to start a message with. */
typedef struct {
    char text[200];
} be_place;

/* Takes any ends of lines and a byte-order mark. Call be_text_free whatever the status. */
be_status be_text_read(const char *path, be_text *text, be_error *error);
void be_text_free(be_text *text);

/* Line 0 stands for the whole file. */
be_place be_place_in(const char *path, int line);

/* Fills `error` with "place: ..." and yields BE_ERROR_INPUT. */
#define BE_REFUSE(error, place, format, ...)                                                       \
    BE_FAIL(error, BE_ERROR_INPUT, "%s: " format, (place).text, __VA_ARGS__)

#define BE_NO_MEMORY(error) BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the lattice")

char *be_trim(char *text);

/* Whether the first `length` characters are one number with a comma for its point, like 0,5. */
bool be_has_decimal_comma(const char *word, int length);

/* Whether it is like 5.000 or 5,000, which some write for 5 and others for 5000. */
bool be_may_have_thousands(const char *word);

/* These read a whole word by Fortran's rules. They return NULL, or what is wrong with it as the end
 * of a sentence: "is not a number". */
const char *be_read_real(const char *word, double *value);
const char *be_read_whole(const char *word, int64_t *value);

/* The number of slips of the hand between a word and a name, whatever their case, or INT_MAX if
 * there are too many for one to be meant as the other. */
int be_slips(const char *word, const char *name);

#endif
