/* How often a chain passes from one sector of N and S_z to another. */
#include "dqmc/engine/batch.h"

#include <math.h>
#include <stdlib.h>

/* A number of particles that is farther than this from a whole one lies between two sectors. */
static const double sector_width = 0.1;

typedef struct {
    int64_t numbers[BE_CONSERVED_COUNT];
    bool is_between;
} sector;

/* `traces` is that of spin up's G, and spin down's is `rows` further on. */
static sector sector_of(const be_walkers *walkers, const double *traces, int64_t rows)
{
    const double sites = (double)walkers->sites;
    sector found = {0};
    int64_t particles[BE_SPINS] = {0};
    for (int spin = 0; spin < walkers->spins; spin++) {
        const double number = sites - traces[spin * rows];
        const double whole = fmin(fmax(round(number), 0), sites);
        particles[spin] = (int64_t)whole;
        found.is_between |= fabs(number - whole) > sector_width;
    }
    if (walkers->spins == 1)
        particles[BE_SPIN_DOWN] =
            walkers->is_mirrored ? walkers->sites - particles[BE_SPIN_UP] : particles[BE_SPIN_UP];
    const int64_t moment = particles[BE_SPIN_UP] - particles[BE_SPIN_DOWN];
    found.numbers[BE_PARTICLES] = particles[BE_SPIN_UP] + particles[BE_SPIN_DOWN];
    found.numbers[BE_MAGNETISATION] = walkers->is_spin_blind ? llabs(moment) : moment;
    return found;
}

void be_count_sectors(const be_walkers *walkers, const double *tallies, int64_t rows,
                      be_chain_counters *counters)
{
    const sector first = sector_of(walkers, tallies + BE_TALLY_FIRST_TRACE, rows);
    const sector last = sector_of(walkers, tallies + BE_TALLY_LAST_TRACE, rows);
    counters->sweeps++;
    for (be_conserved which = 0; which < BE_CONSERVED_COUNT; which++) {
        be_sector_counts *counts = &counters->sectors[which];
        const int64_t number = last.numbers[which];
        const int64_t jump = number - first.numbers[which];
        counts->changes += jump != 0 || last.is_between;
        counts->squared_jumps += jump != 0 ? jump * jump : last.is_between;
        counts->sum += number;
        counts->squares += number * number;
    }
}
