/* Fills this machine's profiles by measuring, and stores them. */
#ifndef BE_CALIBRATE_CALIBRATE_H
#define BE_CALIBRATE_CALIBRATE_H

#include "base/error.h"
#include "policy/profile.h"

typedef struct {
    bool quick;       /* about 7 s in place of 30 */
    const char *blas; /* a path or a soname; NULL for the system's */
    /* May be NULL. `done` goes from 0 to 1. */
    void (*progress)(double done, const char *subject);
} be_calibration;

/* What could not be measured, and why. Empty if all is well. */
typedef struct {
    be_error gpu, blas;
    bool was_busy; /* so guesses stand in for some timings */
} be_gaps;

/* Finds out in a moment whether the process's limits allow a calibration, and whether its result
 * could be stored. */
be_status be_check_calibration(bool quick, be_error *error);

/* Starts CUDA and loads a BLAS, so the process must be ours. A missing GPU or system BLAS is a gap,
 * not a failure. */
be_status be_calibrate(const be_calibration *calibration, be_profile *profile, be_gaps *gaps,
                       be_error *error);

/* If be_is_calibration_due says so, makes a quick profile in a child process, under a lock, so
 * that of several callers one measures and the others wait. `announce`, which may be NULL, is
 * called before measuring. Fails if there is no profile afterwards; programs still run, on guesses.
 */
be_status be_calibrate_if_new(void (*announce)(void), be_error *error);

#endif
