/* Settles what the keys mean together. */
#include "dqmc/model/input.h"

#include "base/numbers.h"
#include "dqmc/model/geometry.h"
#include "dqmc/model/projector.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)BE_KEYS <= (int)BE_MOST_SETTINGS, "every key may be a setting");

static double number(const be_keys *keys, be_key key)
{
    return keys->of[key].number;
}

/* The place to blame when two keys clash. */
static be_place later_place(const be_keys *keys, be_key a, be_key b)
{
    return keys->of[keys->of[b].origin > keys->of[a].origin ? b : a].place;
}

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
    const be_place place = later_place(keys, BE_KEY_BETA, BE_KEY_DTAU);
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
    if (number(keys, BE_KEY_HSFTYPE) != 0)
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
    const bool has_tdm = number(keys, BE_KEY_TDM) > 0;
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
    if (number(keys, BE_KEY_DENSITY) >= 2)
        return BE_REFUSE(error, keys->of[BE_KEY_DENSITY].place,
                         "density = %g must be below 2; half filling is 1",
                         number(keys, BE_KEY_DENSITY));
    if (be_is_given(keys, BE_KEY_DENSITY) && number(keys, BE_KEY_NWARM) == 0)
        return BE_REFUSE(error, later_place(keys, BE_KEY_DENSITY, BE_KEY_NWARM), "%s",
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

/* The keys that a geometry file replaces. */
static bool shapes_rectangle(be_key key)
{
    return key == BE_KEY_NX || key == BE_KEY_NY || (key >= BE_KEY_U && key <= BE_KEY_TP);
}

static bool find_beside(const char *input_path, const char *name, be_path *path)
{
    const char *slash = name[0] == '/' ? NULL : strrchr(input_path, '/');
    const int folder = slash ? (int)(slash - input_path) + 1 : 0;
    return be_path_format(path, "%.*s%s", folder, input_path, name) &&
           access(path->text, F_OK) == 0;
}

/* Leaves input->gfile empty for a rectangle. */
static be_status find_geometry(const char *path, be_keys *keys, be_input *input, be_error *error)
{
    be_key_value *gfile = &keys->of[BE_KEY_GFILE];
    if (gfile->text) {
        if (find_beside(path, gfile->text, &input->gfile) ||
            find_beside("", gfile->text, &input->gfile))
            return BE_OK;
        return BE_REFUSE(error, gfile->place,
                         "gfile = %.200s is neither beside the input nor in the working directory",
                         gfile->text);
    }
    if (!be_is_given(keys, BE_KEY_NX) && !be_is_given(keys, BE_KEY_NY)) {
        if (find_beside(path, "geom.def", &input->gfile))
            gfile->text = "geom.def";
        be_note(&input->notes, "%s: without gfile, nx or ny the lattice is QUEST's default, %s",
                gfile->place.text, gfile->text ? gfile->text : "4 x 4");
    }
    if (!gfile->text)
        input->gfile.text[0] = '\0';
    return BE_OK;
}

/* The key of a spin that has a twist in that direction, or NULL. */
static const be_key_value *twist_along(const be_keys *keys, int direction)
{
    for (be_key key = BE_KEY_BCOND_UP; key <= BE_KEY_BCOND_DN; key++)
        if (keys->of[key].twists[direction] != 0)
            return &keys->of[key];
    return NULL;
}

static be_status make_rectangle(const be_keys *keys, be_geometry *geometry, be_notes *notes,
                                be_error *error)
{
    const int lengths[] = {(int)number(keys, BE_KEY_NX), (int)number(keys, BE_KEY_NY)};
    const double t[] = {number(keys, BE_KEY_T_UP), number(keys, BE_KEY_T_DN)};
    const be_status status =
        be_geometry_rectangle(lengths[0], lengths[1], t, number(keys, BE_KEY_TP),
                              number(keys, BE_KEY_U), geometry, error);
    if (status != BE_OK)
        return BE_FAIL(error, status, "%s: %s", later_place(keys, BE_KEY_NX, BE_KEY_NY).text,
                       error->message);
    const be_key_value *twists[] = {twist_along(keys, 0), twist_along(keys, 1)};
    for (int i = 0; i < 2; i++) {
        if (twists[i] && lengths[i] <= 2)
            return BE_REFUSE(error, twists[i]->place,
                             "a twisted direction needs 3 sites, but %s = %d", i ? "ny" : "nx",
                             lengths[i]);
        if (number(keys, BE_KEY_FLUX) != 0 && lengths[i] <= 2)
            return BE_REFUSE(error, keys->of[BE_KEY_FLUX].place,
                             "flux needs 3 sites each way, but %s = %d; f quanta through a ring "
                             "are bcond = 2f",
                             i ? "ny" : "nx", lengths[i]);
    }
    if (twists[0] || twists[1])
        be_note(notes, "%s: bcond is applied, although QUEST's square driver ignores it",
                twists[!twists[0]]->place.text);
    if (number(keys, BE_KEY_TP) != 0 && (lengths[0] == 1 || lengths[1] == 1))
        be_note(notes, "%s: tp has no effect: a chain has no diagonals",
                keys->of[BE_KEY_TP].place.text);
    return BE_OK;
}

static void replace_u(double u, be_geometry *geometry, be_notes *notes)
{
    int interacting = 0;
    for (int i = 0; i < geometry->orbital_count; i++)
        interacting += geometry->orbitals[i].u != 0;
    for (int i = 0; i < geometry->orbital_count; i++)
        if (geometry->orbitals[i].u != 0 || interacting == 0)
            geometry->orbitals[i].u = u;
    be_note(notes, "--set: U = %g replaces the geometry's U on %s", u,
            interacting % geometry->orbital_count ? "the orbitals where that is not 0"
                                                  : "every orbital");
}

static be_status read_geometry(const be_keys *keys, be_input *input, be_geometry *geometry,
                               be_error *error)
{
    if (number(keys, BE_KEY_TP) != 0)
        return BE_REFUSE(error, keys->of[BE_KEY_TP].place, "%s",
                         "tp is for a rectangle; with a gfile, add the hopping to its #HAMILT");
    const be_status status = be_geometry_read(input->gfile.text, geometry, &input->notes, error);
    for (be_key key = 0; status == BE_OK && key < BE_KEYS; key++) {
        if (key == BE_KEY_U && keys->of[key].origin == BE_FROM_OVERRIDE)
            replace_u(number(keys, key), geometry, &input->notes);
        else if (shapes_rectangle(key) && be_is_given(keys, key))
            be_note(&input->notes, "%s: %s has no effect: the gfile sets it",
                    keys->of[key].place.text, be_key_name(key));
    }
    return status;
}

static be_status apply_flux(const be_key_value *flux, be_geometry *geometry, be_error *error)
{
    const double quanta = flux->number;
    if (quanta != 0 && geometry->frame.dimensions < 2)
        return BE_REFUSE(
            error, flux->place,
            "flux = %g needs two periodic directions, and the lattice has %d; f quanta "
            "through a ring are bcond = 2f",
            quanta, geometry->frame.dimensions);
    if (quanta != round(quanta))
        return BE_REFUSE(error, flux->place,
                         "flux = %g does not fit a periodic lattice, which takes whole quanta; "
                         "%g or %g would fit",
                         quanta, floor(quanta), ceil(quanta) + 0.0);
    geometry->gauge.flux = (int)quanta;
    geometry->gauge.is_present = quanta != 0;
    return BE_OK;
}

/* Whole twists that both spins share leave the hopping real. */
static void apply_twists(be_keys *keys, be_geometry *geometry, be_notes *notes)
{
    be_gauge_field *gauge = &geometry->gauge;
    double *up = keys->of[BE_KEY_BCOND_UP].twists, *down = keys->of[BE_KEY_BCOND_DN].twists;
    for (int i = 0; i < 3; i++) {
        if (i >= geometry->frame.dimensions && twist_along(keys, i)) {
            be_note(notes, "%s: twist %d of bcond has no effect: that direction is open",
                    twist_along(keys, i)->place.text, i + 1);
            up[i] = down[i] = 0;
        }
        gauge->is_present |= up[i] != round(up[i]) || fabs(up[i]) != fabs(down[i]);
    }
    for (int i = 0; i < 3; i++) {
        if (!gauge->is_present) {
            up[i] = down[i] = fabs(up[i]);
            geometry->antiperiodic[i] = up[i] != 0;
        }
        gauge->twists[BE_SPIN_UP][i] = keys->of[BE_KEY_BCOND].twists[i] = up[i];
        gauge->twists[BE_SPIN_DOWN][i] = down[i];
    }
}

static be_status build_lattice(be_keys *keys, be_input *input, be_error *error)
{
    be_geometry geometry = {0};
    be_status status = input->gfile.text[0] ? read_geometry(keys, input, &geometry, error)
                                            : make_rectangle(keys, &geometry, &input->notes, error);
    if (status == BE_OK)
        status = apply_flux(&keys->of[BE_KEY_FLUX], &geometry, error);
    if (status == BE_OK)
        apply_twists(keys, &geometry, &input->notes);
    input->mu[BE_SPIN_UP] = number(keys, BE_KEY_MU_UP);
    input->mu[BE_SPIN_DOWN] = number(keys, BE_KEY_MU_DN);
    if (status == BE_OK)
        status = be_geometry_build(&geometry, input->mu, &input->model, &input->lattice,
                                   &input->notes, error);
    be_geometry_free(&geometry);
    be_key_value *ntry = &keys->of[BE_KEY_NTRY];
    if (status == BE_OK && ntry->number > input->model.sites) {
        be_note(&input->notes, "%s: ntry = %g is cut to the number of sites, %d", ntry->place.text,
                ntry->number, input->model.sites);
        ntry->number = input->model.sites;
    }
    return status;
}

static bool has_beta_alone(const be_keys *keys)
{
    return be_is_given(keys, BE_KEY_BETA) && !be_is_given(keys, BE_KEY_L) &&
           !be_is_given(keys, BE_KEY_DTAU);
}

static be_status suit_step(be_keys *keys, const be_hubbard *model, be_error *error)
{
    const double beta = number(keys, BE_KEY_BETA);
    const double strongest = be_hubbard_strongest_u(model);
    const double slices = ceil(beta / be_longest_step(model) * (1 - 1e-6));
    if (!has_beta_alone(keys) || slices <= number(keys, BE_KEY_L))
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
    input->model.slices = (int)number(keys, BE_KEY_L);
    input->model.dtau = number(keys, BE_KEY_DTAU);
    input->model.symmetric = number(keys, BE_KEY_SYMMETRIC) > 0;
    copy_path(keys, BE_KEY_OFILE, &input->ofile);
    copy_path(keys, BE_KEY_HSFIN, &input->fields_in);
    copy_path(keys, BE_KEY_HSFOUT, &input->fields_out);
    input->density = number(keys, BE_KEY_DENSITY);
    input->channel = (be_channel)number(keys, BE_KEY_CHANNEL);
    input->left_open.tausk = !be_is_given(keys, BE_KEY_TAUSK);
    input->every_wrap = number(keys, BE_KEY_EVERY_WRAP) > 0;
    input->left_open.every_wrap = !be_is_given(keys, BE_KEY_EVERY_WRAP);
    input->left_open.ntry = !be_is_given(keys, BE_KEY_NTRY);
    input->left_open.beta =
        has_beta_alone(keys) && number(keys, BE_KEY_PROJECTOR) == 0 ? number(keys, BE_KEY_BETA) : 0;
    input->nwarm = (int64_t)number(keys, BE_KEY_NWARM);
    input->npass = (int64_t)number(keys, BE_KEY_NPASS);
    input->tausk = (int64_t)number(keys, BE_KEY_TAUSK);
    input->nbin = (int)number(keys, BE_KEY_NBIN);
    input->ntry = (int)number(keys, BE_KEY_NTRY);
    input->tdm = number(keys, BE_KEY_TDM) > 0;
    input->seed = keys->seed;
    input->north = (int)number(keys, BE_KEY_NORTH);
    input->nwrap = (int)number(keys, BE_KEY_NWRAP);
    input->fixwrap = number(keys, BE_KEY_FIXWRAP) > 0;
    input->difflim = number(keys, BE_KEY_DIFFLIM);
    input->errrate = number(keys, BE_KEY_ERRRATE);
}

static bool is_setting(const be_keys *keys, be_key key)
{
    const bool twists_agree =
        are_equal(keys->of[BE_KEY_BCOND_UP].twists, keys->of[BE_KEY_BCOND_DN].twists);
    const bool projects = number(keys, BE_KEY_PROJECTOR) > 0;
    switch (key) {
    case BE_KEY_PROJECTOR:
    case BE_KEY_THETA:
    case BE_KEY_N_UP:
    case BE_KEY_N_DN:
        return projects;
    case BE_KEY_L:
    case BE_KEY_BETA:
        return number(keys, BE_KEY_L) > 0;
    case BE_KEY_BCOND:
        return twists_agree;
    case BE_KEY_BCOND_UP:
    case BE_KEY_BCOND_DN:
        return !twists_agree;
    case BE_KEY_FLUX:
        return number(keys, key) != 0;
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
        return !keys->of[BE_KEY_GFILE].text || !shapes_rectangle(key) ||
               (key == BE_KEY_U && keys->of[key].origin == BE_FROM_OVERRIDE);
    }
}

static char *value_as_text(const be_keys *keys, be_key key)
{
    const double *twist = keys->of[key].twists;
    char text[96];
    snprintf(text, sizeof text, "%.15g", number(keys, key));
    if (key == BE_KEY_SEED)
        snprintf(text, sizeof text, "%" PRIu64, keys->seed);
    else if (key == BE_KEY_CHANNEL)
        snprintf(text, sizeof text, "%s", be_channel_names[(int)number(keys, key)]);
    else if (key >= BE_KEY_BCOND && key <= BE_KEY_BCOND_DN)
        snprintf(text, sizeof text, "%.15g, %.15g, %.15g", twist[0], twist[1], twist[2]);
    else if (key != BE_KEY_BETA && key != BE_KEY_THETA && strtod(text, NULL) != number(keys, key))
        snprintf(text, sizeof text, "%.17g", number(keys, key));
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
        status = find_geometry(path, &keys, input, error);
    if (status == BE_OK)
        status = build_lattice(&keys, input, error);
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
