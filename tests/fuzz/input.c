/* The simulator's input. A case with "#HAMILT" is a geometry, and its length picks the twists; any
 * other is an input file. */
#include "fuzz.h"

#include "dqmc/model/input.h"

#include <math.h>

/* The hopping must be one number throughout a class, up to the pairs' signs. */
static void check(const be_input *input)
{
    const be_lattice *lattice = &input->lattice;
    const int64_t n = lattice->sites;
    int64_t pairs = 0;
    for (int i = 0; i < lattice->class_count; i++) {
        pairs += lattice->classes[i].size;
        require(isfinite(lattice->classes[i].distance));
    }
    require(pairs == n * n && input->model.slices > 0 && input->model.dtau > 0);
    for (int grid = 0; grid < BE_GRIDS; grid++)
        require(lattice->grids[grid].first[lattice->grids[grid].classes] == lattice->cells);
    double *first = calloc((size_t)lattice->class_count + 1, sizeof *first);
    require(first);
    for (int64_t pair = lattice->orbitals * n - 1; pair >= 0; pair--)
        first[lattice->first_pairs[pair].index] = input->model.hopping[0][pair];
    for (int i = 0; !lattice->gauge.is_present && i < lattice->link_count; i++) {
        const be_link link = lattice->links[i];
        const be_pair pair = be_lattice_pair(lattice, link.from, link.to);
        const double element = input->model.hopping[0][link.from + n * link.to];
        require(link.from != link.to && fabs(element - pair.sign * first[pair.index]) < 1e-6);
    }
    free(first);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static be_input input;
    be_path path, text, named;
    const int file = make_file(bytes, size, &path);
    be_path_format(&text, "gfile = %s\nbcond = %zu, %zu, %zu\n", path.text, size % 2, size / 2 % 2,
                   size / 4 % 2);
    const int naming = make_file(text.text, strlen(text.text), &named);
    const bool is_geometry = memmem(bytes, size, "#HAMILT", strlen("#HAMILT"));
    /* Outside a geometry, "gfile" could name any file of this machine, or a terminal. */
    const char *const overrides[] = {"gfile=examples/dqmc/tilted.geom"};
    char *copy = strndup((const char *)bytes, size);
    const int override_count = !is_geometry && copy && strcasestr(copy, "gfile");
    free(copy);
    be_error error = {{0}};
    if (be_input_read(is_geometry ? named.text : path.text, overrides, override_count, &input,
                      &error) == BE_OK) {
        check(&input);
        be_input_free(&input);
    } else {
        require(error.message[0] && !strchr(error.message, '\n'));
    }
    close(file);
    close(naming);
    return 0;
}
