/* What the chains hold between sweeps: their fields and their state. */
#include "dqmc/engine/batch.h"
#include "dqmc/kernels/random.h"

#include <math.h>
#include <stdlib.h>

static void draw_fields(const be_walkers *walkers, int8_t *fields)
{
    be_draw draw = {.seed = walkers->settings.seed, .walker = (int32_t)walkers->first};
    for (int64_t walker = 0; walker < walkers->count; walker++)
        for (draw.slice = 0; draw.slice < walkers->slices; draw.slice++)
            for (int64_t site = 0; site < walkers->sites; site++)
                *fields++ = be_uniform(draw, BE_FOR_START, walker, site) < 0.5 ? -1 : 1;
}

be_status be_walkers_start(be_walkers *walkers, int64_t first, int64_t count, const int8_t *fields,
                           const be_chain_state *state, be_error *error)
{
    if (first < 0 || count < 1 || count > walkers->capacity || first > INT32_MAX - count)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%lld walkers from number %lld do not fit a batch of %lld", (long long)count,
                       (long long)first, (long long)walkers->capacity);
    if (state && (state->sweeps < 0 || state->interval < 1 || !isfinite(state->mu_shift)))
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "no chain has done %lld sweeps with nwrap = %d and mu shifted by %g",
                       (long long)state->sweeps, state->interval, state->mu_shift);
    const int64_t bytes = count * walkers->fields.member_step;
    for (int64_t i = 0; fields && i < bytes; i++)
        if (fields[i] != 1 && fields[i] != -1)
            return BE_FAIL(error, BE_ERROR_INPUT, "a field is %d; each must be 1 or -1", fields[i]);
    int8_t *drawn = fields ? NULL : malloc((size_t)bytes);
    if (!fields && !drawn)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");

    walkers->first = first;
    walkers->count = count;
    walkers->is_valid = false;
    walkers->state = state ? *state
                           : (be_chain_state){.interval = walkers->settings.interval,
                                              .ceiling = walkers->slices,
                                              .mu_shift = walkers->settings.mu_shift};
    if (drawn)
        draw_fields(walkers, drawn);
    be_processor_put(walkers->processor, walkers->fields.elements, fields ? fields : drawn, bytes);
    free(drawn);
    return be_processor_status(walkers->processor, error);
}

be_status be_walkers_fields(be_walkers *walkers, int8_t *fields, be_error *error)
{
    be_processor_get(walkers->processor, fields, walkers->fields.elements,
                     walkers->count * walkers->fields.member_step);
    return be_processor_status(walkers->processor, error);
}

be_chain_state be_walkers_state(const be_walkers *walkers)
{
    return walkers->state;
}

void be_walkers_shift_mu(be_walkers *walkers, double mu_shift)
{
    walkers->is_valid = walkers->is_valid && mu_shift == walkers->state.mu_shift;
    walkers->state.mu_shift = mu_shift;
}
