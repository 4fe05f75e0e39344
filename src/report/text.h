/* Text and quantities, and the one way by which they reach the page. */
#ifndef BE_REPORT_TEXT_H
#define BE_REPORT_TEXT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char text[768];
} be_text;

typedef enum {
    BE_AS_TEXT,
    BE_AS_FLAG,
    BE_AS_LIST,
    BE_AS_OBJECT,
    BE_AS_NUMBER, /* This and all that follow are JSON numbers. */
    BE_AS_PREFIXED,
    BE_AS_SECONDS,
    BE_AS_BYTES,
    BE_AS_FLOP_RATE,
    BE_AS_OPERATION_RATE,
    BE_AS_BYTE_RATE,
    BE_AS_RATIO,
    BE_AS_SHARE
} be_format;

/* Writes markup. `markup` is trusted and every %s is escaped, for content and for attributes in
 * quotes alike, so no argument can become markup. Knows %s, %d, %g and %% only. */
void be_emit(FILE *out, const char *markup, ...) __attribute__((format(printf, 2, 3)));

/* Plain text. What does not fit is cut between two characters, and ends in an ellipsis. */
be_text be_textf(const char *format, ...) __attribute__((format(printf, 1, 2)));
be_text be_text_cut(const char *text, int most_characters);

/* Three digits and a unit: "1.25 ms", "4,096", "3.1×". A dash if `value` is not finite. */
be_text be_quantity(double value, be_format format);

/* Whether `value` is positive, and so moderate that products and ratios of a few stay finite. */
bool be_plottable(double value);

#endif
