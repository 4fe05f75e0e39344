/* Values as people type and read them. Parsing ignores letter case and surrounding space; `name`
 * is the flag or variable that an error blames. */
#ifndef BE_BASE_WORDS_H
#define BE_BASE_WORDS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

be_status be_parse_choice(const char *name, const char *text, const char *const *choices, int count,
                          int *choice, be_error *error);
be_status be_parse_switch(const char *name, const char *text, bool *value, be_error *error);
be_status be_parse_count(const char *name, const char *text, int64_t least, int64_t most,
                         int64_t *value, be_error *error);

/* A whole number of bytes, or of K, M, G or T with an optional B or iB. All are powers of 1024. */
be_status be_parse_bytes(const char *name, const char *text, int64_t *bytes, be_error *error);

/* Seconds, a number with s, m, h or d, or H:MM:SS. It is positive and finite. */
be_status be_parse_duration(const char *name, const char *text, double *seconds, be_error *error);

typedef struct {
    char text[32];
} be_words;

/* Three digits and a unit: "1.25 ms", "256 MiB", "53.7 GB/s". */
be_words be_say_seconds(double seconds);
be_words be_say_bytes(double bytes);
be_words be_say_rate(double per_second, const char *unit);

#endif
