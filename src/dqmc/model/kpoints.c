/* A k-point is 2 pi sum_i (m_i - antiperiodic_i / 2) d_i, where m is whole and the d_i are dual to
 * the supercell's vectors. So the m are themselves the cells of the transposed supercell.
 *
 * Between orbitals, a transform differs from one point of a class to the next. For QUEST's numbers
 * to come out, points are therefore put in its order: by length, and then as it meets them. */
#include "dqmc/model/parts.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    be_vector k;
    double square;
    int64_t met[6]; /* sorts as the search meets the points */
    int cell;
} k_point;

/* QUEST searches cubes of m of growing size: their sides, layer by layer, then bottom and top. */
static void fill_met(k_point *point, be_steps m)
{
    const int64_t x = m.at[0], y = m.at[1], z = m.at[2];
    const int64_t size = be_max(llabs(x), be_max(llabs(y), llabs(z)));
    const bool on_y_side = llabs(y) == size, on_x_side = !on_y_side && llabs(x) == size;
    const int64_t met[] = {size,      !on_x_side && !on_y_side, z,
                           on_x_side, on_x_side ? x : y,        on_x_side ? y : x};
    memcpy(point->met, met, sizeof met);
}

static int compare_met(const void *left, const void *right)
{
    const k_point *a = left, *b = right;
    for (int i = 0; i < BE_COUNT(a->met); i++)
        if (a->met[i] != b->met[i])
            return a->met[i] < b->met[i] ? -1 : 1;
    return 0;
}

static int compare_length(const void *left, const void *right)
{
    const k_point *a = left, *b = right;
    return (a->square > b->square) - (a->square < b->square);
}

typedef struct {
    be_frame supercell; /* in real space */
    be_frame zone;      /* of the reciprocal lattice, reduced */
    const bool *antiperiodic;
} k_space;

static k_space make_space(const be_geometry *geometry, const bool *antiperiodic)
{
    be_frame reciprocal = geometry->frame;
    for (int i = 0; i < reciprocal.dimensions; i++) {
        reciprocal.axes[i] = be_vector_scale(2 * M_PI, geometry->frame.duals[i]);
        reciprocal.duals[i] = be_vector_scale(0.5 / M_PI, geometry->frame.axes[i]);
    }
    return (k_space){be_frame_of(&geometry->frame, &geometry->super), be_frame_reduced(&reciprocal),
                     antiperiodic};
}

static be_vector k_of(const k_space *space, be_steps m)
{
    be_vector k = {{0}};
    for (int i = 0; i < space->zone.dimensions; i++)
        k = be_vector_add(k, M_PI * (double)(2 * m.at[i] - space->antiperiodic[i]),
                          space->supercell.duals[i]);
    return k;
}

/* The image of m in the first Brillouin zone; on its edge, the one that is met first. */
static k_point place_point(const k_space *space, be_steps m)
{
    be_vector images[27];
    const be_vector shortest = be_frame_shortest(&space->zone, k_of(space, m));
    const double longest_square = be_vector_dot(shortest, shortest) * (1 + 1e-6);
    const int count = be_frame_images(&space->zone, shortest, images);
    k_point best = {.k = shortest, .met = {INT64_MAX}};
    for (int image = 0; image < count; image++) {
        if (be_vector_dot(images[image], images[image]) > longest_square)
            continue;
        for (int i = 0; i < space->zone.dimensions; i++)
            m.at[i] = llround(be_vector_dot(images[image], space->supercell.axes[i]) / (2 * M_PI) +
                              0.5 * space->antiperiodic[i]);
        k_point point = {.k = k_of(space, m)};
        fill_met(&point, m);
        if (compare_met(&point, &best) < 0)
            best = point;
    }
    best.square = be_vector_dot(best.k, best.k);
    return best;
}

static void sort_points(k_point *points, int count)
{
    qsort(points, (size_t)count, sizeof *points, compare_length);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && !(points[end].square > points[first].square + 1e-10))
            end++;
        qsort(points + first, (size_t)(end - first), sizeof *points, compare_met);
    }
}

/* `map` acts on the supercell's vectors, and so on 2 m - antiperiodic. */
static void join_points(const be_supercell *grid, const bool *antiperiodic,
                        const be_steps_matrix *map, const int *ranks, be_pair *sets)
{
    const be_steps twist = {{antiperiodic[0], antiperiodic[1], antiperiodic[2]}};
    const be_steps_matrix transposed = be_steps_transposed(map);
    for (int cell = 0; cell < grid->count; cell++) {
        const be_steps twice =
            be_steps_add(be_steps_add(grid->cells[cell], 1, grid->cells[cell]), -1, twist);
        be_steps image = be_steps_add(be_steps_times(twice, &transposed), 1, twist);
        for (int i = 0; i < 3; i++)
            image.at[i] /= 2;
        be_set_join(sets, ranks[cell], ranks[be_supercell_find(grid, image, NULL)], 1);
    }
}

/* `next` is scratch. */
static void list_classes(const k_point *points, be_pair *sets, int count, int *next,
                         be_k_grid *grid)
{
    memset(next, 0, (size_t)count * sizeof *next);
    for (int i = 0; i < count; i++)
        next[be_set_leader(sets, i).index]++;
    for (int i = 0; i < count; i++) {
        const int leader = be_set_leader(sets, i).index;
        if (leader == i) {
            grid->first[grid->classes + 1] = grid->first[grid->classes] + next[i];
            next[i] = grid->first[grid->classes++];
        }
        memcpy(grid->points[next[leader]++], points[i].k.at, sizeof points[i].k.at);
    }
}

bool be_build_grid(const be_geometry *geometry, const be_symmetries *symmetries,
                   const bool *antiperiodic, bool is_reversible, be_k_grid *grid)
{
    static const be_steps_matrix time_reversal = {{{{-1, 0, 0}}, {{0, -1, 0}}, {{0, 0, -1}}}};
    const be_steps_matrix transposed = be_steps_transposed(&geometry->super);
    const int count = (int)be_steps_volume(&transposed);
    be_supercell *cells = be_supercell_create(&transposed, NULL);
    k_point *points = calloc((size_t)count, sizeof *points);
    be_pair *sets = calloc((size_t)count, sizeof *sets);
    int *ranks = calloc((size_t)count, sizeof *ranks);
    grid->first = calloc((size_t)count + 1, sizeof *grid->first);
    grid->points = calloc((size_t)count, sizeof *grid->points);
    const bool allocated = cells && points && sets && ranks && grid->first && grid->points;
    if (allocated) {
        const k_space space = make_space(geometry, antiperiodic);
        for (int cell = 0; cell < count; cell++) {
            points[cell] = place_point(&space, cells->cells[cell]);
            points[cell].cell = cell;
        }
        sort_points(points, count);
        for (int i = 0; i < count; i++) {
            ranks[points[i].cell] = i;
            sets[i] = (be_pair){i, 1};
        }
        if (is_reversible)
            join_points(cells, antiperiodic, &time_reversal, ranks, sets);
        for (int i = 0; i < symmetries->count; i++)
            join_points(cells, antiperiodic, &symmetries->members[i].on_super, ranks, sets);
        list_classes(points, sets, count, ranks, grid);
    }
    be_supercell_destroy(cells);
    free(points);
    free(sets);
    free(ranks);
    return allocated;
}
