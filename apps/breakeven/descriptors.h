/* A pipe ends, and a lock is released, only when nobody holds it. So a launcher lets go of what it
 * has inherited and passed on to the program. */
#ifndef BE_APP_DESCRIPTORS_H
#define BE_APP_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/types.h>

void be_close_all_but(int kept);

/* Lets go of all that was inherited, but standard error and `kept`, which may be -1. */
void be_release_inherited(int kept);

/* A standard stream is left open on /dev/null, so that no file takes its number. */
void be_release(int descriptor);

/* Whether somebody may be waiting for the end of our standard error. */
bool be_is_error_awaited(void);

/* Whether a running process has closed every descriptor for our standard error. */
bool be_has_dropped_error(pid_t process);

#endif
