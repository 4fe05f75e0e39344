#ifndef BE_DQMC_MODEL_NOTES_H
#define BE_DQMC_MODEL_NOTES_H

#include "base/error.h"

enum { BE_MOST_NOTES = 32 };

/* Remarks on an input that do not stop the run, each one line that starts with its place. */
typedef struct {
    int count;
    be_error lines[BE_MOST_NOTES];
} be_notes;

/* When the list is full, its last line says that there were more. */
void be_note(be_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
