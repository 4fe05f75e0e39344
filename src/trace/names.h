/* The words for what a trace holds: keys for JSON, which never change, and labels for people. */
#ifndef BE_TRACE_NAMES_H
#define BE_TRACE_NAMES_H

#include "trace/summary.h"

typedef struct {
    const char *key, *label;
} be_term;

extern const be_term be_part_terms[BE_PARTS];
extern const be_term be_direction_terms[BE_COPY_DIRECTIONS];
extern const char *const be_memory_keys[BE_MEMORY_KINDS];

/* A be_kernel_namer whose `names` is a be_journal. It loads the C++ library to demangle. */
char *be_demangled_name(void *journal, uint16_t name);

typedef struct {
    char text[64];
} be_short_name;

/* A kernel's name to fit a line: without its return type and parameters, and if need be without
 * template arguments and outer namespaces. Bytes that are not printable ASCII become '?'. */
be_short_name be_shorten_name(const char *name);

#endif
