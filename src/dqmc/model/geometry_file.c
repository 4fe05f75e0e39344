/* What the sections of a geometry file mean. Each reader leaves its status in its section. */
#include "dqmc/model/geometry.h"

#include "base/numbers.h"
#include "dqmc/model/sections.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    be_geometry *geometry;
    be_notes *notes;
    int cells;
    be_supercell *supercell;
} geometry_reader;

/* Passes on `memory`, and fails the section if it is NULL. */
static void *checked(be_section *section, void *memory)
{
    if (!memory && section->status == BE_OK)
        section->status = BE_NO_MEMORY(section->error);
    return memory;
}

static bool has_at_most(be_section *section, int most)
{
    if (section->rows > most)
        be_section_fail(section, "#%s has %d rows; the limit is %d", section->name, section->rows,
                        most);
    return section->status == BE_OK;
}

static be_label read_label(be_section *section)
{
    be_label label = {{0}};
    const char *word = be_row_word(section);
    if (strlen(word) >= sizeof label.text)
        be_section_fail(section, "the label '%.40s' is longer than %d bytes", word,
                        (int)sizeof label.text - 1);
    else
        memcpy(label.text, word, strlen(word));
    return label;
}

/* For a row whose last number nothing else checks: one too many before it would take its place. */
static void end_row(be_section *section)
{
    if (be_row_has_spare_number(section))
        be_section_fail(
            section,
            "this row of #%s has a number too many; it takes %s, and a comment starts with #",
            section->name, section->form);
}

static void read_dimensions(geometry_reader *reader, be_section *section)
{
    if (be_need_row(section, "the number of periodic directions"))
        reader->geometry->frame.dimensions = (int)be_row_whole(section, "#NDIM", 0, 3);
}

/* Further rows and components are common, and QUEST does not read them either. */
static void read_primitive(geometry_reader *reader, be_section *section)
{
    const int dimensions = reader->geometry->frame.dimensions;
    be_vector axes[3] = {{{0}}};
    for (int i = 0; i < dimensions && be_need_row(section, "a vector of #NDIM numbers"); i++) {
        axes[i] = be_row_vector(section, dimensions);
        double extra = 0;
        for (int j = dimensions; j < 3 && extra == 0 && be_row_has_more(section); j++)
            if (!be_read_real(be_row_word(section), &extra) && extra != 0)
                be_note(reader->notes, "%s: component %d has no effect, since #NDIM is %d",
                        be_section_place(section).text, j + 1, dimensions);
    }
    if (!be_frame_make(&reader->geometry->frame, dimensions, axes))
        be_section_fail(section, "the vectors of #PRIM are zero or not independent");
}

/* Returns its volume, which is not 0, unless the section has failed. */
static int64_t read_cell(be_section *section, int dimensions, be_steps_matrix *vectors)
{
    *vectors = be_steps_identity();
    for (int i = 0; i < dimensions && be_need_row(section, "#NDIM whole numbers"); i++)
        for (int j = 0; j < dimensions; j++)
            vectors->rows[i].at[j] =
                be_row_whole(section, "a component", -BE_MOST_SITES, BE_MOST_SITES);
    const int64_t volume = be_steps_volume(vectors);
    if (volume == 0)
        be_section_fail(section, "the vectors of #%s are zero or not independent", section->name);
    return volume;
}

static void read_supercell(geometry_reader *reader, be_section *section)
{
    be_geometry *geometry = reader->geometry;
    const int64_t cells = read_cell(section, geometry->frame.dimensions, &geometry->super);
    if (cells > BE_MOST_SITES)
        be_section_fail(section, "#SUPER has %lld cells; the limit is %d sites", (long long)cells,
                        BE_MOST_SITES);
    const be_frame frame = be_frame_of(&geometry->frame, &geometry->super);
    for (int i = 0; i < frame.dimensions; i++)
        if (!(be_vector_dot(frame.axes[i], frame.axes[i]) *
                  be_vector_dot(frame.duals[i], frame.duals[i]) <
              1e10))
            be_section_fail(section, "the vectors of #SUPER are all but parallel");
    if (section->status != BE_OK)
        return;
    reader->cells = (int)cells;
    reader->supercell = checked(section, be_supercell_create(&geometry->super, NULL));
}

static void read_orbitals(geometry_reader *reader, be_section *section)
{
    be_geometry *geometry = reader->geometry;
    const int64_t sites = (int64_t)section->rows * reader->cells;
    if (section->rows == 0)
        be_section_fail(section, "#ORB lists no orbital");
    if (sites > BE_MOST_SITES)
        be_section_fail(section, "%d orbitals in %d cells are %lld sites; the limit is %d",
                        section->rows, reader->cells, (long long)sites, BE_MOST_SITES);
    if (sites * section->rows > BE_MOST_FIRST_PAIRS)
        be_section_fail(section, "%d orbitals times %lld sites is beyond the limit of %d",
                        section->rows, (long long)sites, BE_MOST_FIRST_PAIRS);
    if (!has_at_most(section, BE_MOST_ORBITALS))
        return;
    geometry->orbitals = checked(section, calloc((size_t)section->rows, sizeof(be_orbital)));
    while (be_next_row(section, "label x y z")) {
        be_orbital *orbital = &geometry->orbitals[geometry->orbital_count++];
        orbital->label = read_label(section);
        orbital->position = be_row_vector(section, 3);
    }
}

static be_reach read_reach(const be_geometry *geometry, be_section *section)
{
    be_reach reach = {0};
    reach.from = (int)be_row_whole(section, "the first orbital", 0, geometry->orbital_count - 1);
    reach.to = (int)be_row_whole(section, "the second orbital", 0, geometry->orbital_count - 1);
    const be_vector offset = be_row_vector(section, 3);
    const be_vector between_cells = be_vector_add(offset, -1, be_reach_offset(geometry, reach));
    if (!be_frame_steps(&geometry->frame, between_cells, BE_POSITION_TOLERANCE, &reach.steps)) {
        const be_vector nearest = be_reach_offset(geometry, reach);
        be_section_fail(section,
                        "(%g, %g, %g) leads from orbital %d to no site of orbital %d; there is "
                        "one at (%g, %g, %g)",
                        offset.at[0], offset.at[1], offset.at[2], reach.from, reach.to,
                        nearest.at[0], nearest.at[1], nearest.at[2]);
    }
    return reach;
}

static bool stays(be_reach reach)
{
    return reach.from == reach.to && !reach.steps.at[0] && !reach.steps.at[1] && !reach.steps.at[2];
}

/* `lines` holds the last row that gave each orbital some U. */
static void check_signs(const be_geometry *geometry, be_section *section, const int *lines)
{
    int first = -1;
    for (int i = 0; i < geometry->orbital_count && section->status == BE_OK; i++) {
        const double u = geometry->orbitals[i].u;
        if (u == 0)
            continue;
        if (first < 0)
            first = i;
        if ((u < 0) == (geometry->orbitals[first].u < 0))
            continue;
        section->line = lines[i];
        be_section_fail(section, "U = %g here but %g on line %d; U of mixed sign is not supported",
                        u, geometry->orbitals[first].u, lines[first]);
    }
}

static void note_old_columns(const geometry_reader *reader, const be_section *section)
{
    const be_geometry *geometry = reader->geometry;
    for (int i = 0; i < geometry->hop_count; i++)
        if (geometry->hops[i].t[BE_SPIN_DOWN] != 0)
            return;
    if (geometry->hop_count > 0)
        be_note(reader->notes,
                "%s: spin down does not hop at all. The last columns are read as t_up t_dn U, as "
                "in QUEST; this file may be written for older ones",
                be_place_in(section->path, section->header).text);
}

/* Notes a kind of row where it first occurs. */
static void note_once(const geometry_reader *reader, const be_section *section, bool *noted,
                      const char *remark)
{
    if (!*noted)
        be_note(reader->notes, "%s: %s", be_section_place(section).text, remark);
    *noted = true;
}

static void read_hamiltonian(geometry_reader *reader, be_section *section)
{
    be_geometry *geometry = reader->geometry;
    if (section->rows == 0)
        be_section_fail(section, "#HAMILT lists no term");
    if (!has_at_most(section, BE_MOST_LINKS / reader->cells))
        return;
    geometry->hops = checked(section, calloc((size_t)section->rows, sizeof(be_hop)));
    int lines[BE_MOST_ORBITALS] = {0};
    bool noted_u = false, noted_loop = false;
    while (be_next_row(section, "a b dx dy dz t_up t_dn U")) {
        be_hop hop = {.reach = read_reach(geometry, section)};
        for (int spin = 0; spin < BE_SPINS; spin++)
            hop.t[spin] = be_row_real(section);
        const double u = be_row_real(section);
        end_row(section);
        if (stays(hop.reach)) {
            be_orbital *orbital = &geometry->orbitals[hop.reach.from];
            for (int spin = 0; spin < BE_SPINS; spin++)
                orbital->energy[spin] += hop.t[spin];
            orbital->u += u;
            if (u != 0)
                lines[hop.reach.from] = section->line;
            continue;
        }
        if (u != 0)
            note_once(reader, section, &noted_u,
                      "U has no effect on a row that joins two sites, as in QUEST");
        if (hop.reach.from == hop.reach.to &&
            be_supercell_find(reader->supercell, hop.reach.steps, NULL) == 0)
            note_once(reader, section, &noted_loop,
                      "a hop around the supercell to its own site is left out; QUEST would take "
                      "it for a site energy");
        else if (hop.t[BE_SPIN_UP] != 0 || hop.t[BE_SPIN_DOWN] != 0)
            geometry->hops[geometry->hop_count++] = hop;
    }
    check_signs(geometry, section, lines);
    note_old_columns(reader, section);
}

static be_operation read_operation(be_section *section)
{
    const char *word = be_row_word(section);
    const int initial = tolower((unsigned char)word[0]);
    int64_t order = initial == 'i' ? 2 : 1; /* an inversion is s2, and a mirror s1 */
    const bool known = initial == 'c' || initial == 's'
                           ? !be_read_whole(word + 1, &order) && order >= 1 && order <= 1000
                           : (initial == 'd' || initial == 'i') && !word[1];
    if (!known)
        be_section_fail(section, "'%.40s' is no operation of #SYMM; those are cN, sN, d and i",
                        word);
    const be_vector centre = be_row_vector(section, 3);
    const be_vector axis = initial == 'i' ? (be_vector){{0, 0, 1}} : be_row_vector(section, 3);
    const double length = sqrt(be_vector_dot(axis, axis));
    if (length < 1e-6)
        be_section_fail(section, "the axis of this operation has no length");
    if (section->status != BE_OK)
        return (be_operation){0};
    be_operation operation =
        be_operation_make((int)order, initial != 'c', centre, be_vector_scale(1 / length, axis));
    operation.line = section->line;
    return operation;
}

static void read_symmetries(geometry_reader *reader, be_section *section)
{
    be_geometry *geometry = reader->geometry;
    has_at_most(section, BE_MOST_OPERATIONS);
    while (be_next_row(section, "an operation, a point x y z, and an axis x y z unless it is i"))
        geometry->operations[geometry->operation_count++] = read_operation(section);
}

/* Gives the phase to the first orbital at that position which has none, and to the others there
 * until they get their own. */
static bool place_phase(const be_geometry *geometry, be_vector position, double phase, bool *own)
{
    bool placed = false;
    for (int a = 0; a < geometry->orbital_count; a++) {
        be_steps cell;
        if (!be_frame_steps(&geometry->frame,
                            be_vector_add(position, -1, geometry->orbitals[a].position),
                            BE_POSITION_TOLERANCE, &cell))
            continue;
        const int site =
            a + geometry->orbital_count * be_supercell_find(geometry->phase_cell, cell, NULL);
        if (own[site])
            continue;
        geometry->phases[site] = phase;
        own[site] = !placed;
        placed = true;
    }
    return placed;
}

static void drop_phases(geometry_reader *reader, be_place place, const char *reason)
{
    be_note(reader->notes, "%s: %s, so there are no antiferromagnetic structure factors",
            place.text, reason);
    free(reader->geometry->phases);
    reader->geometry->phases = NULL;
}

static void read_phase_rows(geometry_reader *reader, be_section *section, int sites)
{
    be_geometry *geometry = reader->geometry;
    bool own[BE_MOST_SITES] = {false};
    for (int site = 0; site < sites; site++)
        geometry->phases[site] = NAN;
    int stray = 0;
    while (be_next_row(section, "label x y z phase")) {
        be_row_word(section);
        const be_vector position = be_row_vector(section, 3);
        if (!place_phase(geometry, position, be_row_real(section), own) && !stray)
            stray = section->line;
        end_row(section);
    }
    int missing = 0;
    while (missing < sites && !isnan(geometry->phases[missing]))
        missing++;
    if (missing < sites) {
        char reason[160];
        snprintf(reason, sizeof reason, "%s#PHASE is incomplete: a site of orbital %d has no phase",
                 stray ? "this row matches no further site, and " : "",
                 missing % geometry->orbital_count);
        drop_phases(reader, be_place_in(section->path, stray ? stray : section->header), reason);
    } else if (stray) {
        be_note(reader->notes, "%s: this row matches no further site, and has no effect",
                be_place_in(section->path, stray).text);
    }
}

static void read_phases(geometry_reader *reader, be_section *section)
{
    be_geometry *geometry = reader->geometry;
    const be_place header = be_section_place(section);
    be_steps_matrix vectors;
    if (section->rows == 0) {
        drop_phases(reader, header, "#PHASE is empty");
        return;
    }
    has_at_most(section, BE_MOST_SITES + 3);
    const int64_t cells = read_cell(section, geometry->frame.dimensions, &vectors);
    if (section->status != BE_OK)
        return;
    bool tiles = reader->cells % cells == 0;
    if (tiles && !(geometry->phase_cell = checked(section, be_supercell_create(&vectors, NULL))))
        return;
    for (int i = 0; i < 3 && tiles; i++)
        tiles = be_supercell_find(geometry->phase_cell, geometry->super.rows[i], NULL) == 0;
    if (!tiles) {
        drop_phases(reader, header, "the cell of #PHASE does not tile the supercell");
        return;
    }
    const int sites = (int)cells * geometry->orbital_count;
    geometry->phases = checked(section, calloc((size_t)sites, sizeof *geometry->phases));
    if (geometry->phases)
        read_phase_rows(reader, section, sites);
}

static void read_bonds(geometry_reader *reader, be_section *section)
{
    be_geometry *geometry = reader->geometry;
    has_at_most(section, BE_MOST_BONDS / 2);
    for (int label = 1; be_next_row(section, "a b dx dy dz"); label++) {
        const be_reach reach = read_reach(geometry, section);
        geometry->bonds[geometry->bond_count++] = (be_listed_bond){reach, label};
        if (!stays(reach))
            geometry->bonds[geometry->bond_count++] =
                (be_listed_bond){be_reach_back(reach), -label};
    }
}

/* Keeps the bonds that the row names, in its order. */
static void choose_bonds(be_geometry *geometry, be_section *section)
{
    int chosen = 0;
    do {
        const int64_t label = be_row_whole(section, "a bond", -BE_MOST_BONDS, BE_MOST_BONDS);
        int found = 0;
        while (found < geometry->bond_count && geometry->bonds[found].label != label)
            found++;
        if (found == geometry->bond_count || found < chosen) {
            be_section_fail(section, "bond %lld %s", (long long)label,
                            found < chosen ? "is named twice" : "is not in #BONDS");
            return;
        }
        const be_listed_bond bond = geometry->bonds[found];
        geometry->bonds[found] = geometry->bonds[chosen];
        geometry->bonds[chosen++] = bond;
    } while (be_row_has_more(section));
    geometry->bond_count = chosen;
}

static void read_wave(be_geometry *geometry, be_section *section)
{
    double *weights = geometry->wave_weights + (int64_t)geometry->bond_count * geometry->wave_count;
    const be_label label = read_label(section);
    for (int i = 0; i < geometry->wave_count; i++)
        if (strcmp(label.text, geometry->wave_labels[i].text) == 0)
            be_section_fail(section, "there is already a wave named %s", label.text);
    geometry->wave_labels[geometry->wave_count++] = label;
    double length = 0;
    for (int i = 0; i < geometry->bond_count; i++) {
        weights[i] = be_row_real(section);
        length = hypot(length, weights[i]);
    }
    if (be_row_has_spare_number(section))
        be_section_fail(section, "this wave has more weights than the %d bonds that #PAIR names",
                        geometry->bond_count);
    if (length == 0)
        be_section_fail(section, "every weight of this wave is 0");
    for (int i = 0; i < geometry->bond_count; i++)
        weights[i] /= length;
}

static void read_waves(geometry_reader *reader, be_section *section)
{
    static const char form[] = "a name, and a weight for each bond of the first row";
    be_geometry *geometry = reader->geometry;
    if (section->rows == 0 || !has_at_most(section, BE_MOST_WAVES + 1) ||
        !be_need_row(section, "the numbers of bonds"))
        return;
    choose_bonds(geometry, section);
    if (!be_need_row(section, form))
        return;
    geometry->wave_weights = checked(
        section, calloc((size_t)section->rows * (size_t)geometry->bond_count, sizeof(double)));
    if (!geometry->wave_weights)
        return;
    do
        read_wave(geometry, section);
    while (be_next_row(section, form));
}

be_status be_geometry_read(const char *path, be_geometry *geometry, be_notes *notes,
                           be_error *error)
{
    static void (*const readers[BE_SECTIONS])(geometry_reader *, be_section *) = {
        read_dimensions, read_primitive, read_supercell, read_orbitals, read_hamiltonian,
        read_symmetries, read_phases,    read_bonds,     read_waves};
    *geometry = (be_geometry){.path = path};
    geometry_reader reader = {.geometry = geometry, .notes = notes, .cells = 1};
    be_text text;
    be_section sections[BE_SECTIONS];
    be_status status = be_text_read(path, &text, error);
    if (status == BE_OK)
        status = be_find_sections(path, &text, sections, notes, error);
    for (int i = 0; status == BE_OK && i < BE_SECTIONS; i++) {
        if (sections[i].header)
            readers[i](&reader, &sections[i]);
        if (i <= BE_SECTION_SUPER)
            be_section_end(&sections[i]);
        status = sections[i].status;
    }
    be_supercell_destroy(reader.supercell);
    be_text_free(&text);
    return status;
}
