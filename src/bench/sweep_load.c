#include "bench/sweep_load.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

/* mu is not 0, so that both spins are computed. */
static const char *const standard_load[] = {"U=4",      "mu=-0.1",  "dtau=0.1",  "L=80",
                                            "north=10", "nwrap=10", "fixwrap=1", "seed=1",
                                            "ntry=0",   "tausk=1"};

static bool has_key(const char *const *settings, int count, const char *setting)
{
    const size_t length = strcspn(setting, "=") + 1;
    for (int i = 0; i < count; i++)
        if (strncasecmp(settings[i], setting, length) == 0)
            return true;
    return false;
}

be_status be_sweep_input(const be_sweep_case *lattice, be_input *input, be_error *error)
{
    be_sweep_case own = *lattice;
    char sides[2][32];
    const char *settings[sizeof own.changes + BE_COUNT(standard_load)] = {sides[0], sides[1]};
    int count = 0;
    for (; count < 2; count++)
        snprintf(sides[count], sizeof sides[count], "n%c=%lld", "xy"[count], (long long)own.side);
    char *rest = NULL;
    for (char *change = strtok_r(own.changes, ":", &rest); change;
         change = strtok_r(NULL, ":", &rest))
        if (has_key((const char *const[]){"nx=", "ny=", "gfile="}, 3, change))
            return BE_FAIL(error, BE_ERROR_INPUT, "%s: the lattice is always a square", change);
        else
            settings[count++] = change;
    for (int i = 0; i < BE_COUNT(standard_load); i++)
        if (!has_key(settings, count, standard_load[i]))
            settings[count++] = standard_load[i];
    return be_input_read("/dev/null", settings, count, input, error);
}
