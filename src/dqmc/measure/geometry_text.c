/* OFILE.geometry: the cluster as it was understood, for checking a geometry file. */
#include "dqmc/measure/quest_text.h"

static void print_vector(FILE *stream, const double *vector)
{
    for (int d = 0; d < 3; d++)
        fprintf(stream, " %11.6f", vector[d] + 0.0);
}

static void print_cell(FILE *stream, const be_lattice *lattice)
{
    fprintf(stream, " Dimensions: %d   Sites: %d   Cells: %d   Orbitals: %d\n", lattice->dimensions,
            lattice->sites, lattice->cells, lattice->orbitals);
    fputs(" Primitive vectors:\n", stream);
    for (int row = 0; row < lattice->dimensions; row++) {
        print_vector(stream, lattice->primitive[row]);
        fputc('\n', stream);
    }
    fputs(" Supercell, in primitive vectors:\n", stream);
    for (int row = 0; row < lattice->dimensions; row++) {
        for (int d = 0; d < lattice->dimensions; d++)
            fprintf(stream, " %5d", lattice->super[row][d]);
        if (lattice->gauge.is_present)
            fprintf(stream, "   twist / pi: %g up, %g down\n",
                    lattice->gauge.twists[BE_SPIN_UP][row],
                    lattice->gauge.twists[BE_SPIN_DOWN][row]);
        else
            fputs(lattice->antiperiodic[row] ? "   antiperiodic\n" : "   periodic\n", stream);
    }
    if (lattice->gauge.flux != 0)
        fprintf(stream, " Flux quanta: %d\n", lattice->gauge.flux);
    be_print_rule(stream);
}

static void print_sites(FILE *stream, const be_estimates *estimates)
{
    const be_hubbard *model = estimates->plan->model;
    const be_lattice *lattice = estimates->plan->lattice;
    fprintf(stream, " Sites: site, orbital, label, x, y, z, U, mu_up, mu_dn%s\n",
            lattice->phases ? ", phase" : "");
    for (int site = 0; site < lattice->sites; site++) {
        const int orbital = site % lattice->orbitals;
        fprintf(stream, "%6d %4d %-5s", site, orbital, lattice->orbital_labels[orbital].text);
        print_vector(stream, lattice->positions[site]);
        print_vector(stream,
                     (double[]){model->u[site], model->mu[BE_SPIN_UP][site] + estimates->mu_shift,
                                model->mu[BE_SPIN_DOWN][site] + estimates->mu_shift});
        if (lattice->phases)
            fprintf(stream, " %9.4f", lattice->phases[site]);
        fputc('\n', stream);
    }
    be_print_rule(stream);
}

static void print_links(FILE *stream, const be_lattice *lattice)
{
    fputs(" Hopping: from site, to site, dx, dy, dz, t_up, t_dn\n", stream);
    for (int k = 0; k < lattice->link_count; k++) {
        const be_link *link = &lattice->links[k];
        fprintf(stream, "%6d %5d", link->from, link->to);
        print_vector(stream, link->offset);
        fprintf(stream, " %11.6f %11.6f\n", link->t[BE_SPIN_UP], link->t[BE_SPIN_DOWN]);
    }
    be_print_rule(stream);
}

static void print_classes(FILE *stream, const be_lattice *lattice)
{
    fputs(" Classes of pairs: class, label, shortest distance\n", stream);
    for (int index = 0; index < lattice->class_count; index++)
        fprintf(stream, "%6d  %s %11.6f\n", index, be_class_label(lattice, index).text,
                lattice->classes[index].distance);
    be_print_rule(stream);
    fputs(" Pairs from the first cell: from site, to site, class, sign of G\n", stream);
    const be_pair *pair = lattice->first_pairs;
    for (int from = 0; from < lattice->orbitals; from++)
        for (int to = 0; to < lattice->sites; to++, pair++)
            fprintf(stream, "%6d %5d %7d %3d\n", from, to, pair->index, pair->sign);
    be_print_rule(stream);
}

static void print_bonds(FILE *stream, const be_lattice *lattice)
{
    fputs(" Bonds: bond, from orbital, to orbital, dx, dy, dz", stream);
    for (int wave = 0; wave < lattice->wave_count; wave++)
        fprintf(stream, ", %s", lattice->wave_labels[wave].text);
    for (int kind = 0; kind < lattice->bond_count; kind++) {
        const be_bond_kind *bond = &lattice->bond_kinds[kind];
        fprintf(stream, "\n%6d %4d %4d", bond->label, bond->from, bond->to);
        print_vector(stream, bond->offset);
        for (int wave = 0; wave < lattice->wave_count; wave++)
            fprintf(stream, " %9.5f", lattice->wave_weights[kind + lattice->bond_count * wave]);
    }
    fputc('\n', stream);
    be_print_rule(stream);
}

void be_print_geometry(FILE *stream, const be_estimates *estimates)
{
    const be_lattice *lattice = estimates->plan->lattice;
    print_cell(stream, lattice);
    print_sites(stream, estimates);
    print_links(stream, lattice);
    print_classes(stream, lattice);
    if (lattice->bond_count > 0)
        print_bonds(stream, lattice);
    be_print_grid(stream, lattice, BE_GRID_GREEN);
    be_print_grid(stream, lattice, BE_GRID_PLAIN);
}
