/* Settles what the keys mean together. */
#include "dqmc/model/input.h"

#include "base/numbers.h"
#include "dqmc/model/input_lattice.h"
#include "dqmc/model/projector.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)BE_KEYS <= (int)BE_MOST_SETTINGS, "every key may be a setting");

/* `both` is mu or t, and the keys for each spin follow it. */
static be_status settle_spins(be_keys *keys, be_key both, be_error *error)
{
    const be_key_value *shared = &keys->of[both];
    for (be_key key = both + 1; key <= both + BE_SPINS; key++) {
        be_key_value *own = &keys->of[key];
        if (own->origin == shared->origin && own->number != shared->number)
            return BE_REFUSE(error, shared->place, "%s = %g contradicts %s = %g; give only one",
                             be_key_name(both), shared->number, be_key_name(key), own->number);
        if (own->origin < shared->origin)
            own->number = shared->number;
    }
    return BE_OK;
}

static bool are_equal(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static be_status settle_twists(be_keys *keys, be_error *error)
{
    const be_key_value *shared = &keys->of[BE_KEY_BCOND];
    for (be_key key = BE_KEY_BCOND_UP; key <= BE_KEY_BCOND_DN; key++) {
        be_key_value *own = &keys->of[key];
        if (own->origin == shared->origin && !are_equal(own->twists, shared->twists))
            return BE_REFUSE(error, shared->place, "bcond contradicts %s; give only one",
                             be_key_name(key));
        if (own->origin < shared->origin)
            *own = *shared;
    }
    return BE_OK;
}

/* beta = L dtau. Of the three, the one with the least precedence follows from the others. */
static be_status settle_slices(be_keys *keys, be_notes *notes, be_error *error)
{
    be_key_value *slices = &keys->of[BE_KEY_L], *dtau = &keys->of[BE_KEY_DTAU];
    be_key_value *beta = &keys->of[BE_KEY_BETA];
    const double product = slices->number * dtau->number;
    const bool agree = fabs(product - beta->number) <= 1e-6 * product;
    if (!be_is_given(keys, BE_KEY_BETA) || agree ||
        (beta->origin < slices->origin && beta->origin < dtau->origin)) {
        if (be_is_given(keys, BE_KEY_BETA) && !agree)
            be_note(notes, "%s: beta has no effect: --set gives both L and dtau", beta->place.text);
        beta->number = product;
        return BE_OK;
    }
    if (beta->origin == slices->origin && beta->origin == dtau->origin)
        return BE_REFUSE(error, beta->place,
                         "beta = %g contradicts L x dtau = %g x %g = %g; give two of the three",
                         beta->number, slices->number, dtau->number, product);
    if (slices->origin > dtau->origin) {
        dtau->number = beta->number / slices->number;
        return BE_OK;
    }
    const double ratio = beta->number / dtau->number;
    const be_place place = be_later_place(keys, BE_KEY_BETA, BE_KEY_DTAU);
    if (ratio > BE_MOST_SLICES)
        return BE_REFUSE(error, place, "beta = %g and dtau = %g give more than %d slices",
                         beta->number, dtau->number, BE_MOST_SLICES);
    slices->number = ceil(ratio * (1 - 1e-6));
    if (slices->number <= ratio * (1 + 1e-6))
        return BE_OK;
    if (be_is_given(keys, BE_KEY_DTAU))
        return BE_REFUSE(error, place,
                         "beta = %g is not a whole number of steps of dtau = %g; L = %g would "
                         "take dtau = %.9g",
                         beta->number, dtau->number, slices->number, beta->number / slices->number);
    dtau->number = beta->number / slices->number;
    return BE_OK;
}

static be_status settle_fields(be_keys *keys, be_notes *notes, be_error *error)
{
    be_key_value *start = &keys->of[BE_KEY_HSF], *file = &keys->of[BE_KEY_HSFIN];
    if (be_key_number(keys, BE_KEY_HSFTYPE) != 0)
        return BE_REFUSE(
            error, keys->of[BE_KEY_HSFTYPE].place, "%s",
            "HSFtype = 1 asks for continuous fields; only discrete ones are supported");
    if (file->origin > start->origin && start->number < 1)
        start->number = 1;
    if (start->number > 0 && !file->text)
        return BE_REFUSE(error, start->place, "HSF = %g starts from a file; name it with HSFin",
                         start->number);
    if (start->number == 0)
        be_note(notes, "%s: HSF = 0 has no effect: the fields start at random", start->place.text);
    if (start->number == 2)
        be_note(notes, "%s: HSF = 2 takes only the fields from the file; seed sets the generator",
                start->place.text);
    if (start->number < 1 && file->text) {
        be_note(notes, "%s: HSFin has no effect without HSF = 1", file->place.text);
        file->text = NULL;
    }
    return BE_OK;
}

/* A measurement at unequal times costs about as much as a sweep, and one at equal times a
 * hundredth of that. */
static void settle_measurements(be_keys *keys, be_notes *notes)
{
    be_key_value *every_wrap = &keys->of[BE_KEY_EVERY_WRAP];
    const bool has_tdm = be_key_number(keys, BE_KEY_TDM) > 0;
    if (has_tdm && every_wrap->number > 0)
        be_note(notes, "%s: every_wrap has no effect: tdm measures at several slices anyway",
                every_wrap->place.text);
    if (has_tdm || !be_is_given(keys, BE_KEY_EVERY_WRAP))
        every_wrap->number = !has_tdm && !be_is_given(keys, BE_KEY_TAUSK);
    if (has_tdm && !be_is_given(keys, BE_KEY_TAUSK))
        keys->of[BE_KEY_TAUSK].number = 2;
}

static be_status settle_keys(be_keys *keys, be_notes *notes, be_error *error)
{
    if (be_key_number(keys, BE_KEY_DENSITY) >= 2)
        return BE_REFUSE(error, keys->of[BE_KEY_DENSITY].place,
                         "density = %g must be below 2; half filling is 1",
                         be_key_number(keys, BE_KEY_DENSITY));
    if (be_is_given(keys, BE_KEY_DENSITY) && be_key_number(keys, BE_KEY_NWARM) == 0)
        return BE_REFUSE(error, be_later_place(keys, BE_KEY_DENSITY, BE_KEY_NWARM), "%s",
                         "density tunes mu during the warm-up, but nwarm = 0");
    settle_measurements(keys, notes);
    be_status status = be_settle_projector(keys, notes, error);
    if (status == BE_OK)
        status = settle_spins(keys, BE_KEY_MU, error);
    if (status == BE_OK)
        status = settle_spins(keys, BE_KEY_T, error);
    if (status == BE_OK)
        status = settle_twists(keys, error);
    if (status == BE_OK)
        status = settle_slices(keys, notes, error);
    return status == BE_OK ? settle_fields(keys, notes, error) : status;
}

static bool has_beta_alone(const be_keys *keys)
{
    return be_is_given(keys, BE_KEY_BETA) && !be_is_given(keys, BE_KEY_L) &&
           !be_is_given(keys, BE_KEY_DTAU);
}

static be_status suit_step(be_keys *keys, const be_hubbard *model, be_error *error)
{
    const double beta = be_key_number(keys, BE_KEY_BETA);
    const double strongest = be_hubbard_strongest_u(model);
    const double slices = ceil(beta / be_longest_step(model) * (1 - 1e-6));
    if (!has_beta_alone(keys) || slices <= be_key_number(keys, BE_KEY_L))
        return BE_OK;
    if (slices > BE_MOST_SLICES)
        return BE_REFUSE(error, keys->of[BE_KEY_BETA].place,
                         "beta = %g with |U| = %g needs more than %d slices; give L or dtau", beta,
                         strongest, BE_MOST_SLICES);
    keys->of[BE_KEY_L].number = slices;
    keys->of[BE_KEY_DTAU].number = beta / slices;
    return BE_OK;
}

static void copy_path(const be_keys *keys, be_key key, be_path *path)
{
    be_path_format(path, "%s", keys->of[key].text ? keys->of[key].text : "");
}

static void copy_keys(const be_keys *keys, be_input *input)
{
    input->model.slices = (int)be_key_number(keys, BE_KEY_L);
    input->model.dtau = be_key_number(keys, BE_KEY_DTAU);
    input->model.symmetric = be_key_number(keys, BE_KEY_SYMMETRIC) > 0;
    copy_path(keys, BE_KEY_OFILE, &input->ofile);
    copy_path(keys, BE_KEY_HSFIN, &input->fields_in);
    copy_path(keys, BE_KEY_HSFOUT, &input->fields_out);
    input->density = be_key_number(keys, BE_KEY_DENSITY);
    input->channel = (be_channel)be_key_number(keys, BE_KEY_CHANNEL);
    input->left_open.tausk = !be_is_given(keys, BE_KEY_TAUSK);
    input->every_wrap = be_key_number(keys, BE_KEY_EVERY_WRAP) > 0;
    input->left_open.every_wrap = !be_is_given(keys, BE_KEY_EVERY_WRAP);
    input->left_open.ntry = !be_is_given(keys, BE_KEY_NTRY);
    input->left_open.beta = has_beta_alone(keys) && be_key_number(keys, BE_KEY_PROJECTOR) == 0
                                ? be_key_number(keys, BE_KEY_BETA)
                                : 0;
    input->nwarm = (int64_t)be_key_number(keys, BE_KEY_NWARM);
    input->npass = (int64_t)be_key_number(keys, BE_KEY_NPASS);
    input->tausk = (int64_t)be_key_number(keys, BE_KEY_TAUSK);
    input->nbin = (int)be_key_number(keys, BE_KEY_NBIN);
    input->ntry = (int)be_key_number(keys, BE_KEY_NTRY);
    input->tdm = be_key_number(keys, BE_KEY_TDM) > 0;
    input->seed = keys->seed;
    input->north = (int)be_key_number(keys, BE_KEY_NORTH);
    input->nwrap = (int)be_key_number(keys, BE_KEY_NWRAP);
    input->fixwrap = be_key_number(keys, BE_KEY_FIXWRAP) > 0;
    input->difflim = be_key_number(keys, BE_KEY_DIFFLIM);
    input->errrate = be_key_number(keys, BE_KEY_ERRRATE);
}

static bool is_setting(const be_keys *keys, be_key key)
{
    const bool twists_agree =
        are_equal(keys->of[BE_KEY_BCOND_UP].twists, keys->of[BE_KEY_BCOND_DN].twists);
    const bool projects = be_key_number(keys, BE_KEY_PROJECTOR) > 0;
    switch (key) {
    case BE_KEY_PROJECTOR:
    case BE_KEY_THETA:
    case BE_KEY_N_UP:
    case BE_KEY_N_DN:
        return projects;
    case BE_KEY_L:
    case BE_KEY_BETA:
        return be_key_number(keys, BE_KEY_L) > 0;
    case BE_KEY_BCOND:
        return twists_agree;
    case BE_KEY_BCOND_UP:
    case BE_KEY_BCOND_DN:
        return !twists_agree;
    case BE_KEY_FLUX:
        return be_key_number(keys, key) != 0;
    case BE_KEY_T:
    case BE_KEY_MU:
    case BE_KEY_HSFTYPE:
        return false;
    case BE_KEY_GFILE:
    case BE_KEY_HSFIN:
    case BE_KEY_HSFOUT:
        return keys->of[key].text;
    case BE_KEY_DENSITY:
        return be_is_given(keys, key);
    default:
        return !keys->of[BE_KEY_GFILE].text || !be_shapes_rectangle(key) ||
               (key == BE_KEY_U && keys->of[key].origin == BE_FROM_OVERRIDE);
    }
}

static char *value_as_text(const be_keys *keys, be_key key)
{
    const double *twist = keys->of[key].twists;
    char text[96];
    snprintf(text, sizeof text, "%.15g", be_key_number(keys, key));
    if (key == BE_KEY_SEED)
        snprintf(text, sizeof text, "%" PRIu64, keys->seed);
    else if (key == BE_KEY_CHANNEL)
        snprintf(text, sizeof text, "%s", be_channel_names[(int)be_key_number(keys, key)]);
    else if (key >= BE_KEY_BCOND && key <= BE_KEY_BCOND_DN)
        snprintf(text, sizeof text, "%.15g, %.15g, %.15g", twist[0], twist[1], twist[2]);
    else if (key != BE_KEY_BETA && key != BE_KEY_THETA &&
             strtod(text, NULL) != be_key_number(keys, key))
        snprintf(text, sizeof text, "%.17g", be_key_number(keys, key));
    return strdup(keys->of[key].text ? keys->of[key].text : text);
}

static be_status list_settings(const be_keys *keys, be_input *input, be_error *error)
{
    for (be_key key = 0; key < BE_KEYS; key++) {
        if (!is_setting(keys, key))
            continue;
        char *value = value_as_text(keys, key);
        if (!value)
            return BE_NO_MEMORY(error);
        input->settings[input->setting_count++] = (be_input_setting){be_key_name(key), value};
    }
    return BE_OK;
}

static be_status read_input(const char *path, const char *const *overrides, int override_count,
                            be_input *input, be_error *error)
{
    be_keys keys;
    be_status status = be_keys_read(path, overrides, override_count, &keys, &input->notes, error);
    if (status == BE_OK)
        status = settle_keys(&keys, &input->notes, error);
    if (status == BE_OK)
        status = be_find_geometry(path, &keys, input, error);
    if (status == BE_OK)
        status = be_build_lattice(&keys, input, error);
    if (status == BE_OK)
        status = suit_step(&keys, &input->model, error);
    if (status == BE_OK) {
        copy_keys(&keys, input);
        status = be_add_projection(&keys, &input->model, &input->notes, error);
    }
    if (status == BE_OK)
        status = list_settings(&keys, input, error);
    be_keys_free(&keys);
    return status;
}

be_status be_input_read(const char *path, const char *const *overrides, int override_count,
                        be_input *input, be_error *error)
{
    *input = (be_input){0};
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return BE_NO_MEMORY(error);
    const locale_t callers = uselocale(plain);
    be_error fault = {{0}};
    const be_status status = read_input(path, overrides, override_count, input, &fault);
    uselocale(callers);
    freelocale(plain);
    if (status == BE_OK)
        return BE_OK;
    be_input_free(input);
    return BE_FAIL(error, status, "%s", fault.message);
}

static bool restate(be_input *input, be_key key, double value)
{
    be_keys keys = {0};
    keys.of[key].number = value;
    char *text = value_as_text(&keys, key);
    be_input_setting *setting = input->settings;
    while (setting->key != be_key_name(key))
        setting++;
    if (text) {
        free(setting->value);
        setting->value = text;
    }
    return text;
}

be_status be_input_take_sampling(be_input *input, be_sampling sampling, be_error *error)
{
    be_hubbard *model = &input->model;
    if (input->left_open.tausk)
        input->tausk = be_max(sampling.tausk, 1);
    if (input->left_open.every_wrap)
        input->every_wrap = sampling.every_wrap && !input->tdm;
    if (input->left_open.ntry)
        input->ntry = (int)be_clamp(sampling.ntry, 0, model->sites);
    if (input->left_open.beta > 0 && sampling.slices != model->slices) {
        model->slices = (int)be_clamp(sampling.slices, 1, BE_MOST_SLICES);
        model->dtau = input->left_open.beta / model->slices;
    }
    return restate(input, BE_KEY_TAUSK, (double)input->tausk) &&
                   restate(input, BE_KEY_EVERY_WRAP, input->every_wrap) &&
                   restate(input, BE_KEY_NTRY, input->ntry) &&
                   (model->projection > 0 || restate(input, BE_KEY_L, model->slices)) &&
                   restate(input, BE_KEY_DTAU, model->dtau)
               ? BE_OK
               : BE_NO_MEMORY(error);
}

const char *be_channel_name(be_channel channel)
{
    return be_channel_names[channel];
}

void be_input_free(be_input *input)
{
    be_hubbard_free(&input->model);
    be_lattice_free(&input->lattice);
    for (int i = 0; i < input->setting_count; i++)
        free(input->settings[i].value);
    input->setting_count = 0;
}
