#include "dqmc/model/projector.h"

#include <math.h>

static void drop(be_keys *keys, be_key key, const char *reason, be_notes *notes)
{
    if (be_is_given(keys, key))
        be_note(notes, "%s: %s has no effect %s", keys->of[key].place.text, be_key_name(key),
                reason);
    keys->of[key].origin = BE_FROM_DEFAULT;
}

be_status be_settle_projector(be_keys *keys, be_notes *notes, be_error *error)
{
    be_key_value *of = keys->of;
    if (of[BE_KEY_PROJECTOR].number == 0) {
        for (be_key key = BE_KEY_THETA; key <= BE_KEY_N_DN; key++)
            drop(keys, key, "without projector = 1", notes);
        return BE_OK;
    }
    if (!be_is_given(keys, BE_KEY_THETA))
        return BE_REFUSE(error, of[BE_KEY_PROJECTOR].place, "%s",
                         "projector = 1 needs theta, the projection on each side; try theta = 10");
    if (be_is_given(keys, BE_KEY_DENSITY))
        return BE_REFUSE(
            error, of[BE_KEY_DENSITY].place, "%s",
            "density tunes mu, but a projector has fixed particles; give n_up and n_dn");
    if (be_is_given(keys, BE_KEY_N_UP) != be_is_given(keys, BE_KEY_N_DN))
        return BE_REFUSE(error,
                         of[be_is_given(keys, BE_KEY_N_UP) ? BE_KEY_N_UP : BE_KEY_N_DN].place, "%s",
                         "give both n_up and n_dn, or neither for half filling");
    drop(keys, BE_KEY_EVERY_WRAP, "in a projector, which measures in its window", notes);
    of[BE_KEY_EVERY_WRAP].number = 0;
    if (!be_is_given(keys, BE_KEY_NTRY))
        of[BE_KEY_NTRY].number = 0;
    if (!be_is_given(keys, BE_KEY_SYMMETRIC))
        of[BE_KEY_SYMMETRIC].number = 1;
    return BE_OK;
}

static be_status add_particles(be_keys *keys, be_hubbard *model, be_error *error)
{
    for (int spin = 0; spin < BE_SPINS; spin++) {
        const be_key key = spin == BE_SPIN_UP ? BE_KEY_N_UP : BE_KEY_N_DN;
        be_key_value *count = &keys->of[key];
        if (!be_is_given(keys, key) && model->sites % 2 != 0)
            return BE_REFUSE(error, keys->of[BE_KEY_PROJECTOR].place,
                             "%d sites cannot be half filled with equal spins; give n_up and n_dn",
                             model->sites);
        if (count->number > model->sites)
            return BE_REFUSE(error, count->place, "%s = %g is more than the %d sites",
                             be_key_name(key), count->number, model->sites);
        model->particles[spin] = be_is_given(keys, key) ? (int)count->number : model->sites / 2;
        count->number = model->particles[spin];
    }
    return BE_OK;
}

be_status be_add_projection(be_keys *keys, be_hubbard *model, be_notes *notes, be_error *error)
{
    be_key_value *theta = &keys->of[BE_KEY_THETA], *dtau = &keys->of[BE_KEY_DTAU];
    if (keys->of[BE_KEY_PROJECTOR].number == 0)
        return BE_OK;
    const bool has_window = keys->of[BE_KEY_TDM].number > 0 || be_is_given(keys, BE_KEY_L) ||
                            be_is_given(keys, BE_KEY_BETA);
    const bool is_step_open = !be_is_given(keys, BE_KEY_DTAU) && !be_is_given(keys, BE_KEY_BETA);
    if (is_step_open)
        dtau->number = fmin(dtau->number, be_longest_step(model));
    const double steps = fmax(ceil(theta->number / dtau->number * (1 - 1e-6)), 2);
    const int window = has_window ? model->slices : 0;
    if (2 * steps + window > BE_MOST_SLICES)
        return BE_REFUSE(error, theta->place, "theta = %g and dtau = %g give more than %d slices",
                         theta->number, dtau->number, BE_MOST_SLICES);
    if (is_step_open)
        dtau->number = theta->number / steps;
    if (steps * dtau->number > theta->number * (1 + 1e-6))
        be_note(notes, "%s: theta = %g is rounded up to %g steps of dtau = %g", theta->place.text,
                theta->number, steps, dtau->number);
    theta->number = steps * dtau->number;
    keys->of[BE_KEY_L].number = window;
    keys->of[BE_KEY_BETA].number = window * dtau->number;
    model->dtau = dtau->number;
    model->projection = (int)steps;
    model->slices = 2 * model->projection + window;
    return add_particles(keys, model, error);
}
