/* show_input INPUT [KEY=VALUE]... prints all that the input gives, as JSON, in the caller's locale.
 * A refusal goes to standard error, with status 2. */
#include "base/json.h"
#include "dqmc/model/input.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHOWN_SITES = 200 }; /* beyond which the large tables are left out */

#define LIST(list, i, count, item)                                                                 \
    json_t *list = json_array();                                                                   \
    for (int(i) = 0; (i) < (count); (i)++)                                                         \
    json_array_append_new(list, item)

static json_t *reals(const double *values, int count)
{
    LIST(list, i, values ? count : 0, json_real(values[i]));
    return list;
}

static json_t *class_json(const be_pair_class *pairs)
{
    return json_pack("{si si si so sf}", "from", pairs->from, "to", pairs->to, "size", pairs->size,
                     "offset", reals(pairs->offset, 3), "distance", pairs->distance);
}

static json_t *pair_json(be_pair pair)
{
    return json_pack("[ii]", pair.index, pair.sign);
}

static json_t *link_json(const be_link *link)
{
    return json_pack("[iioo]", link->from, link->to, reals(link->t, 2), reals(link->offset, 3));
}

static json_t *bond_json(const be_lattice *lattice, int kind)
{
    const be_bond *bonds = lattice->bonds + (int64_t)lattice->cells * kind;
    LIST(places, i, lattice->cells, json_pack("[iii]", bonds[i].from, bonds[i].to, bonds[i].sign));
    return json_pack("{si so so}", "label", lattice->bond_kinds[kind].label, "offset",
                     reals(lattice->bond_kinds[kind].offset, 3), "places", places);
}

static json_t *wave_json(const be_lattice *lattice, int64_t wave)
{
    return json_pack(
        "[oo]", be_json_text(lattice->wave_labels[wave].text),
        reals(lattice->wave_weights + lattice->bond_count * wave, lattice->bond_count));
}

static json_t *transform_json(const be_lattice *lattice, be_grid_kind grid, int k, int pair,
                              const double *values)
{
    double real[2], imaginary[2];
    be_lattice_transform(lattice, grid, k, pair / lattice->orbitals, pair % lattice->orbitals,
                         values, NULL, 2, real, imaginary);
    return json_pack("[ff]", real[1], imaginary[1]);
}

/* The function that is transformed is cos(class), as the second of two. */
static json_t *k_class_json(const be_lattice *lattice, be_grid_kind kind, int k)
{
    const be_k_grid *grid = &lattice->grids[kind];
    double *values = calloc((size_t)lattice->class_count, 2 * sizeof *values);
    if (!values)
        return NULL;
    for (int i = 0; i < lattice->class_count; i++)
        values[2 * i + 1] = cos(i);
    LIST(points, i, grid->first[k + 1] - grid->first[k],
         reals(grid->points[grid->first[k] + i], 3));
    LIST(transform, i, lattice->orbitals * lattice->orbitals,
         transform_json(lattice, kind, k, i, values));
    free(values);
    return json_pack("{so so}", "points", points, "transform", transform);
}

static json_t *grid_json(const be_lattice *lattice, be_grid_kind kind)
{
    LIST(classes, k, lattice->grids[kind].classes, k_class_json(lattice, kind, k));
    return classes;
}

static json_t *model_json(const be_hubbard *model)
{
    const int n = model->sites;
    int8_t sides[MOST_SHOWN_SITES];
    const bool bipartite = be_hubbard_is_bipartite(model, sides);
    LIST(side_list, i, bipartite ? n : 0, json_integer(sides[i]));
    return json_pack("{s[oo] s[oo] sb s[oo] so so s[iii]}", "imaginary",
                     reals(model->imaginary[0], n * n), reals(model->imaginary[1], n * n),
                     "hopping", reals(model->hopping[0], n * n), reals(model->hopping[1], n * n),
                     "shared", model->hopping[0] == model->hopping[1], "mu", reals(model->mu[0], n),
                     reals(model->mu[1], n), "u", reals(model->u, n), "sides", side_list, "extent",
                     model->extent[0], model->extent[1], model->extent[2]);
}

static json_t *lattice_json(const be_lattice *lattice)
{
    const int n = lattice->sites;
    LIST(positions, i, n, reals(lattice->positions[i], 3));
    LIST(classes, i, lattice->class_count, class_json(&lattice->classes[i]));
    LIST(pairs, i, n * n, pair_json(be_lattice_pair(lattice, i / n, i % n)));
    LIST(links, i, lattice->link_count, link_json(&lattice->links[i]));
    LIST(bonds, i, lattice->bond_count, bond_json(lattice, i));
    LIST(waves, i, lattice->wave_count, wave_json(lattice, i));
    return json_pack("{so si so so so so so so so s[oo]}", "k_shift",
                     reals(lattice->k_shifts[BE_SPIN_UP], 3), "orbitals", lattice->orbitals,
                     "positions", positions, "phases", reals(lattice->phases, n), "classes",
                     classes, "pairs", pairs, "links", links, "bonds", bonds, "waves", waves,
                     "grids", grid_json(lattice, BE_GRID_GREEN), grid_json(lattice, BE_GRID_PLAIN));
}

static json_t *input_json(const be_input *input)
{
    LIST(notes, i, input->notes.count, be_json_text(input->notes.lines[i].message));
    json_t *settings = json_object();
    for (int i = 0; i < input->setting_count; i++)
        json_object_set_new(settings, input->settings[i].key,
                            be_json_text(input->settings[i].value));
    json_t *root = json_pack("{si s[ii] so so si si si sf}", "projection", input->model.projection,
                             "particles", input->model.particles[0], input->model.particles[1],
                             "notes", notes, "settings", settings, "sites", input->model.sites,
                             "class_count", input->lattice.class_count, "slices",
                             input->model.slices, "dtau", input->model.dtau);
    if (input->model.sites <= MOST_SHOWN_SITES) {
        json_object_update_new(root, model_json(&input->model));
        json_object_update_new(root, lattice_json(&input->lattice));
    }
    return root;
}

int main(int count, char **arguments)
{
    static be_input input;
    be_error error = {"usage: show_input INPUT [KEY=VALUE]..."};
    setlocale(LC_ALL, "");
    if (count < 2 || be_input_read(arguments[1], (const char *const *)arguments + 2, count - 2,
                                   &input, &error) != BE_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    json_t *root = input_json(&input);
    const int failed = json_dumpf(root, stdout, 0);
    json_decref(root);
    be_input_free(&input);
    return failed != 0;
}
