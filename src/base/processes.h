/* What /proc says of a process. None of this takes the loader's lock. */
#ifndef BE_BASE_PROCESSES_H
#define BE_BASE_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char state; /* as in ps; 0 if there is no such process, or if it is hidden from us */
    pid_t parent;
    uint64_t start_ticks; /* tells it from a later process with the same number */
} be_process_status;

be_process_status be_status_of(pid_t process);

typedef struct {
    uintptr_t start, end;
    bool is_readable, is_shared, has_file;
    const char *name; /* a path, the likes of "[heap]", or empty; it lasts for the visit */
} be_mapping;

/* Visits the mappings of a process, or with 0 of this one, in rising order until `visit` returns
 * false. False if they cannot be read. */
bool be_each_mapping(pid_t process, bool (*visit)(const be_mapping *mapping, void *context),
                     void *context);

#endif
