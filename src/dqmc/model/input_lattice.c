#include "dqmc/model/input_lattice.h"

#include "dqmc/model/geometry.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

bool be_shapes_rectangle(be_key key)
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

be_status be_find_geometry(const char *path, be_keys *keys, be_input *input, be_error *error)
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
    const int lengths[] = {(int)be_key_number(keys, BE_KEY_NX),
                           (int)be_key_number(keys, BE_KEY_NY)};
    const double t[] = {be_key_number(keys, BE_KEY_T_UP), be_key_number(keys, BE_KEY_T_DN)};
    const be_status status =
        be_geometry_rectangle(lengths[0], lengths[1], t, be_key_number(keys, BE_KEY_TP),
                              be_key_number(keys, BE_KEY_U), geometry, error);
    if (status != BE_OK)
        return BE_FAIL(error, status, "%s: %s", be_later_place(keys, BE_KEY_NX, BE_KEY_NY).text,
                       error->message);
    const be_key_value *twists[] = {twist_along(keys, 0), twist_along(keys, 1)};
    for (int i = 0; i < 2; i++) {
        if (twists[i] && lengths[i] <= 2)
            return BE_REFUSE(error, twists[i]->place,
                             "a twisted direction needs 3 sites, but %s = %d", i ? "ny" : "nx",
                             lengths[i]);
        if (be_key_number(keys, BE_KEY_FLUX) != 0 && lengths[i] <= 2)
            return BE_REFUSE(error, keys->of[BE_KEY_FLUX].place,
                             "flux needs 3 sites each way, but %s = %d; f quanta through a ring "
                             "are bcond = 2f",
                             i ? "ny" : "nx", lengths[i]);
    }
    if (twists[0] || twists[1])
        be_note(notes, "%s: bcond is applied, although QUEST's square driver ignores it",
                twists[!twists[0]]->place.text);
    if (be_key_number(keys, BE_KEY_TP) != 0 && (lengths[0] == 1 || lengths[1] == 1))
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
    if (be_key_number(keys, BE_KEY_TP) != 0)
        return BE_REFUSE(error, keys->of[BE_KEY_TP].place, "%s",
                         "tp is for a rectangle; with a gfile, add the hopping to its #HAMILT");
    const be_status status = be_geometry_read(input->gfile.text, geometry, &input->notes, error);
    for (be_key key = 0; status == BE_OK && key < BE_KEYS; key++) {
        if (key == BE_KEY_U && keys->of[key].origin == BE_FROM_OVERRIDE)
            replace_u(be_key_number(keys, key), geometry, &input->notes);
        else if (be_shapes_rectangle(key) && be_is_given(keys, key))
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

be_status be_build_lattice(be_keys *keys, be_input *input, be_error *error)
{
    be_geometry geometry = {0};
    be_status status = input->gfile.text[0] ? read_geometry(keys, input, &geometry, error)
                                            : make_rectangle(keys, &geometry, &input->notes, error);
    if (status == BE_OK)
        status = apply_flux(&keys->of[BE_KEY_FLUX], &geometry, error);
    if (status == BE_OK)
        apply_twists(keys, &geometry, &input->notes);
    input->mu[BE_SPIN_UP] = be_key_number(keys, BE_KEY_MU_UP);
    input->mu[BE_SPIN_DOWN] = be_key_number(keys, BE_KEY_MU_DN);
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
