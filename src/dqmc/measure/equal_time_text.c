/* OFILE.out. The labels are QUEST's, to the letter, since people's scripts look for them. */
#include "dqmc/measure/quest_text.h"

#include <complex.h>
#include <inttypes.h>

enum { PRINTED_FUNCTIONS = BE_FUNCTION_PAIR + 1, MOST_ECHOED = 10 };

static const struct {
    const char *by_class, *by_k, *modes;
} titles[PRINTED_FUNCTIONS] = {
    {"Mean Equal time Green's function:", "Ave Equal t Green's function:",
     "Ave Equal t Green's function (Natural orbitals):"},
    {"Up Equal time Green's function:", "Up Equal t Green's function:",
     "Up Equal t Green's function (Natural orbitals):"},
    {"Down Equal time Green's function:", "Dn Equal t Green's function:",
     "Down Equal t Green's function (Natural orbitals):"},
    {"Density-density correlation fn: (up-up)", "Density-density correlation fn: (up-up)",
     "Density-density correlation fn: (up-up)"},
    {"Density-density correlation fn: (up-dn)", "Density-density correlation fn: (up-dn)",
     "Density-density correlation fn: (up-dn)"},
    {"XX Spin correlation function:", "XX spin correlation fn:", "XX-Spin correlation fn:"},
    {"ZZ Spin correlation function:", "ZZ spin correlation fn:", "ZZ-Spin correlation fn:"},
    {"Average Spin correlation function:", "Average spin correlation fn:",
     "Average Spin correlation fn:"},
    {"Pairing correlation function:", "Pairing correlation fn:", "Pairing correlation fn:"}};

static void echo_number(FILE *stream, const char *label, double value)
{
    fprintf(stream, "%27s : %19.6f\n", label, value);
}

static void echo_count(FILE *stream, const char *label, int64_t value)
{
    fprintf(stream, "%27s : %12" PRId64 "\n", label, value);
}

/* A value for each class of sites. */
static void echo_by_site(FILE *stream, const char *label, const be_lattice *lattice,
                         const double *values, double shift)
{
    fprintf(stream, "%27s :        ", label);
    for (int orbital = 0; orbital < lattice->orbitals; orbital++)
        if (lattice->classes[be_class_on_site(lattice, orbital)].from == orbital)
            fprintf(stream, " %11.6f", values[orbital] + shift);
    fputc('\n', stream);
}

/* The first few distinct values, without the signs of a twist. */
static void echo_hopping(FILE *stream, const char *label, const be_lattice *lattice, int spin)
{
    double seen[MOST_ECHOED];
    int count = 0;
    fprintf(stream, "%27s :        ", label);
    for (int k = 0; k < lattice->link_count && count < MOST_ECHOED; k++) {
        const be_link *link = &lattice->links[k];
        const bool is_twisted =
            lattice->antiperiodic[0] || lattice->antiperiodic[1] || lattice->antiperiodic[2];
        int at = 0;
        while (at < count && seen[at] != link->t[spin] &&
               !(is_twisted && seen[at] == -link->t[spin]))
            at++;
        if (at == count)
            fprintf(stream, " %11.6f", seen[count++] = link->t[spin]);
    }
    fputc('\n', stream);
}

static void echo(FILE *stream, const be_estimates *estimates, const be_run_facts *facts)
{
    const be_hubbard *model = estimates->plan->model;
    const be_lattice *lattice = estimates->plan->lattice;
    const int64_t proposed = facts->accepted + facts->rejected;
    if (lattice->is_rectangle)
        fprintf(stream, " 2D Periodic Lattice; Nx=%3d; Ny=%3d; total sites=%5d\n", model->extent[0],
                model->extent[1], model->sites);
    else
        fputs(" General Geometry - Free Format\n", stream);
    echo_by_site(stream, "U", lattice, model->u, 0);
    echo_hopping(stream, "t_up", lattice, BE_SPIN_UP);
    echo_hopping(stream, "t_dn", lattice, BE_SPIN_DOWN);
    echo_by_site(stream, "mu_up", lattice, model->mu[BE_SPIN_UP], estimates->mu_shift);
    echo_by_site(stream, "mu_dn", lattice, model->mu[BE_SPIN_DOWN], estimates->mu_shift);
    echo_count(stream, "Time slice - L", model->slices);
    echo_count(stream, "Number of sites", model->sites);
    echo_number(stream, "dtau", model->dtau);
    echo_number(stream, "beta", be_window(model) * model->dtau);
    if (model->projection > 0) {
        echo_number(stream, "theta", model->projection * model->dtau);
        echo_count(stream, "n_up", model->particles[BE_SPIN_UP]);
        echo_count(stream, "n_dn", model->particles[BE_SPIN_DOWN]);
    }
    echo_count(stream, "Number of warmup sweep", facts->nwarm);
    echo_count(stream, "Number of measurement sweep", facts->npass);
    echo_count(stream, "Frequency of measurement", facts->tausk);
    fprintf(stream, "%27s : %12" PRIu64 "\n", "Random seed", facts->seed);
    echo_count(stream, "Frequency of recomputing G", facts->nwrap);
    echo_count(stream, "Global move number of sites", facts->ntry);
    echo_count(stream, "Accept count", facts->accepted);
    echo_count(stream, "Reject count", facts->rejected);
    echo_number(stream, "Approximate accept rate",
                proposed > 0 ? (double)facts->accepted / (double)proposed : 0);
    echo_count(stream, "Number of walkers", facts->walkers);
    echo_count(stream, "Number of bins", estimates->bin_count);
    fprintf(stream, "%27s : %19.2e\n", "Wrap error", facts->wrap_error);
    fprintf(stream, "%27s : %s\n", "Trotter scheme", model->symmetric ? "symmetric" : "asymmetric");
    fprintf(stream, "%27s : %19.2e\n", "Trotter error of energy", estimates->trotter_error);
    fprintf(stream, "%27s : %s\n", "Channel", facts->channel);
    for (int k = 0; k < estimates->warnings.count; k++)
        fprintf(stream, "%27s : %s\n", "Warning", estimates->warnings.lines[k].message);
    be_print_rule(stream);
}

static void print_scalars(FILE *stream, const be_estimates *estimates, const char *title,
                          be_observable first, be_observable end)
{
    fprintf(stream, " %s\n", title);
    for (be_observable which = first; which < end; which++)
        if (estimates->tables.has[which] && be_observables[which].label) {
            fprintf(stream, "%27s : ", be_observables[which].label);
            be_print_estimate(stream, estimates->means[which], estimates->errors[which]);
        }
    be_print_rule(stream);
}

/* QUEST's pairing function is half of ours. */
static void end_row(FILE *stream, const be_estimates *estimates, be_function function,
                    int64_t place)
{
    const double scale = function == BE_FUNCTION_PAIR ? 0.5 : 1;
    be_print_estimate(stream, scale * estimates->means[place], scale * estimates->errors[place]);
}

/* The class of k, from 1, on its first row only. */
static void start_k_row(FILE *stream, int64_t k, bool is_first)
{
    if (is_first)
        fprintf(stream, "%5" PRId64, k + 1);
    else
        fprintf(stream, "%5s", "");
}

static void print_by_class(FILE *stream, const be_estimates *estimates, be_function function)
{
    const be_table table = estimates->tables.by_class[BE_EQUAL_TIME][function];
    fprintf(stream, " %s\n", titles[function].by_class);
    for (int64_t index = 0; index < table.rows; index++) {
        fprintf(stream, "%-47s", be_class_label(estimates->plan->lattice, index).text);
        end_row(stream, estimates, function, be_spot(table, index, 0));
    }
}

static void print_by_k(FILE *stream, const be_estimates *estimates, be_function function)
{
    const be_table table = estimates->tables.by_k[BE_EQUAL_TIME][function];
    const int orbitals = estimates->plan->lattice->orbitals;
    fprintf(stream, " FT of %s\n", titles[function].by_k);
    for (int64_t k = 0, row = 0; row < table.rows; k++)
        for (int a = 0; a < orbitals; a++)
            for (int b = a; b < orbitals; b++) {
                start_k_row(stream, k, b == 0);
                fprintf(stream, " %4d %4d%15s", b, a, "");
                end_row(stream, estimates, function, be_spot(table, row++, 0));
            }
}

static void print_eigenvalues(FILE *stream, const be_estimates *estimates, be_function function)
{
    const be_table table = estimates->tables.eigenvalues[function];
    const int orbitals = estimates->plan->lattice->orbitals;
    fprintf(stream, " Eigenvalues of %s\n", titles[function].by_k);
    for (int64_t row = 0; row < table.rows; row++) {
        start_k_row(stream, row / orbitals, row % orbitals == 0);
        fprintf(stream, " %4" PRId64 "%20s", row % orbitals + 1, "");
        end_row(stream, estimates, function, be_spot(table, row, 0));
    }
}

static void print_modes(FILE *stream, const be_estimates *estimates, be_function function)
{
    const int orbitals = estimates->plan->lattice->orbitals;
    const double complex *element = estimates->modes.orbitals[function];
    fprintf(stream, " Eigenmodes of %s\n", titles[function].modes);
    for (int orbital = 0; orbital < orbitals; orbital++)
        fprintf(stream, "%*d", orbital == 0 ? 25 : 27, orbital + 1);
    fputc('\n', stream);
    for (int64_t row = 0; row < estimates->tables.eigenvalues[function].rows; row++) {
        start_k_row(stream, row / orbitals, row % orbitals == 0);
        fprintf(stream, " %4" PRId64, row % orbitals + 1);
        for (int orbital = 0; orbital < orbitals; orbital++, element++)
            fprintf(stream, "  (%10.6f +i%10.6f)", creal(*element), cimag(*element));
        fputc('\n', stream);
    }
}

static void print_each(FILE *stream, const be_estimates *estimates,
                       void (*print)(FILE *, const be_estimates *, be_function))
{
    for (be_function function = 0; function <= BE_FUNCTION_PAIR; function++) {
        print(stream, estimates, function);
        be_print_rule(stream);
    }
}

static void print_waves(FILE *stream, const be_estimates *estimates)
{
    const be_lattice *lattice = estimates->plan->lattice;
    const be_table table = estimates->tables.waves[BE_EQUAL_TIME];
    fputs(" Pair-field correlation function - accumulated:\n", stream);
    for (int wave = 0; wave < table.rows; wave++) {
        const int64_t place = be_spot(table, wave, 0);
        const be_label label = be_wave_label(lattice, wave);
        if (lattice->is_rectangle)
            fprintf(stream, "%17s :%28s", label.text, "");
        else
            fprintf(stream, "%-47s", label.text);
        be_print_estimate(stream, estimates->means[place], estimates->errors[place]);
    }
    be_print_rule(stream);
    if (lattice->wave_count > 0)
        return;
    fputs(" Eigenmodes of the pair field, by bond:\n          ", stream);
    for (int kind = 0; kind < lattice->bond_count; kind++)
        fprintf(stream, " %9d", lattice->bond_kinds[kind].label);
    for (int wave = 0; wave < table.rows; wave++) {
        fprintf(stream, "\n%-10s", be_wave_label(lattice, wave).text);
        for (int kind = 0; kind < lattice->bond_count; kind++)
            fprintf(stream, " %9.5f",
                    creal(estimates->modes.bonds[kind + lattice->bond_count * wave]));
    }
    fputc('\n', stream);
    be_print_rule(stream);
}

void be_print_equal_time(FILE *stream, const be_estimates *estimates, const be_run_facts *facts)
{
    const be_lattice *lattice = estimates->plan->lattice;
    echo(stream, estimates, facts);
    print_scalars(stream, estimates, "Sign of equal time measurements:", BE_OBSERVED_SIGN,
                  BE_OBSERVED_DENSITY_UP);
    print_scalars(stream, estimates, "Equal time measurements:", BE_OBSERVED_DENSITY_UP,
                  BE_OBSERVABLE_COUNT);
    print_each(stream, estimates, print_by_class);
    be_print_grid(stream, lattice, BE_GRID_GREEN);
    be_print_grid(stream, lattice, BE_GRID_PLAIN);
    print_each(stream, estimates, print_by_k);
    if (lattice->orbitals > 1) {
        print_each(stream, estimates, print_eigenvalues);
        print_each(stream, estimates, print_modes);
    }
    if (estimates->tables.waves[BE_EQUAL_TIME].rows > 0)
        print_waves(stream, estimates);
}
