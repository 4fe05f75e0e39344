/* Which measurements deserve belief, and when a machine is measured again. */
#ifndef BE_POLICY_TRUST_H
#define BE_POLICY_TRUST_H

#include "policy/profile.h"

/* Whether a timing is spoilt by the time that one of its threads waited for a core. */
bool be_is_disturbed(double elapsed_seconds, double waited_seconds);

/* For a curve that a disturbance has cut short, and that may be empty. If it ends too early to show
 * its full rate, it goes on at the rate of `guess`, and this returns true. */
bool be_complete_curve(be_curve *curve, const be_curve *guess);

/* A curve's last point gives the rate of all larger work, and often rests on one run. A BLAS does
 * not slow down on larger square products, so this drops a last point that says so. */
void be_drop_slow_end(be_curve *squares);

/* Threads cannot make a product many times slower, unless they had to wait. Each curve that says so
 * is replaced by a guess from the one-thread curve. Returns whether there was one. */
bool be_drop_outliers(be_blas_profile *blas);

/* Whether a process with `usable_cores` is ill served by what was measured on `measured_cores`. */
bool be_is_too_narrow(int measured_cores, int usable_cores);

typedef struct {
    bool has_profile, is_provisional;
    int measured_cores, usable_cores;
    double load; /* the machine's load average */
    /* Of the attempts in a row that failed or gave a provisional profile: */
    int setbacks;
    double seconds_since;
    bool had_same_limits; /* the last one had this process's cores and resource limits */
} be_calibration_facts;

/* Whether a program should wait for a calibration before it starts. */
bool be_is_calibration_due(const be_calibration_facts *facts);

#endif
