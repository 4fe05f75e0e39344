/* OFILE.tdm.out: a block for each function and class, with a row for each tau from 0 to beta. */
#include "dqmc/measure/quest_text.h"

#include <inttypes.h>
#include <string.h>

/* QUEST's names, but for the holes and the last two. Its "S-wave" is P(tau) + P(beta - tau), whose
 * errors would not follow from those of P. */
static const struct {
    be_function function;
    const char *name;
} printed[] = {{BE_FUNCTION_GREEN, "Gfun"},
               {BE_FUNCTION_GREEN_UP, "Gfun up"},
               {BE_FUNCTION_GREEN_DOWN, "Gfun dn"},
               {BE_FUNCTION_HOLE, "Gfun hole"},
               {BE_FUNCTION_XX, "SxSx"},
               {BE_FUNCTION_ZZ, "SzSz"},
               {BE_FUNCTION_DENSITY, "Den-Den"},
               {BE_FUNCTION_CHARGE, "Charge"},
               {BE_FUNCTION_PAIR, "Pair"}};

/* A function of tau is a block, and an integral one row. */
static void print_entry(FILE *stream, const be_estimates *estimates, const char *name,
                        const char *label, be_table table, int64_t row)
{
    const bool is_lagged = table.columns > 1;
    fprintf(stream, " %-12s %-*s", name, is_lagged ? 0 : 47, label + strspn(label, " "));
    if (is_lagged)
        fputc('\n', stream);
    for (int slice = 0; slice < table.columns; slice++) {
        const int64_t place = be_spot(table, row, slice);
        if (is_lagged)
            fprintf(stream, "%10.5f", slice * estimates->plan->model->dtau);
        be_print_estimate(stream, estimates->means[place], estimates->errors[place]);
    }
    if (is_lagged) {
        be_print_rule(stream);
        fputc('\n', stream);
    }
}

static void print_by_k(FILE *stream, const be_estimates *estimates, const char *name,
                       be_table table)
{
    const int orbitals = estimates->plan->lattice->orbitals;
    for (int64_t k = 0, row = 0; row < table.rows; k++)
        for (int a = 0; a < orbitals; a++)
            for (int b = a; b < orbitals; b++) {
                be_row_label label;
                snprintf(label.text, sizeof label.text, "k=%3" PRId64 "   pair=%3d,%3d", k + 1,
                         a + 1, b + 1);
                print_entry(stream, estimates, name, label.text, table, row++);
            }
}

static void print_timing(FILE *stream, const be_estimates *estimates, be_timing timing)
{
    const be_tables *tables = &estimates->tables;
    const be_lattice *lattice = estimates->plan->lattice;
    const size_t count = sizeof printed / sizeof *printed;
    for (size_t k = 0; k < count; k++) {
        const be_table table = tables->by_class[timing][printed[k].function];
        for (int64_t index = 0; index < table.rows; index++)
            print_entry(stream, estimates, printed[k].name, be_class_label(lattice, index).text,
                        table, index);
    }
    for (int k = 0; k < tables->currents[timing].rows; k++)
        print_entry(stream, estimates, "Conductivity", estimates->plan->currents[k].label,
                    tables->currents[timing], k);
    for (int wave = 0; wave < tables->waves[timing].rows; wave++)
        print_entry(stream, estimates, "Pair-field", be_wave_label(lattice, wave).text,
                    tables->waves[timing], wave);
    for (size_t k = 0; k < count; k++)
        print_by_k(stream, estimates, printed[k].name, tables->by_k[timing][printed[k].function]);
}

void be_print_unequal_time(FILE *stream, const be_estimates *estimates)
{
    print_timing(stream, estimates, BE_LAGGED);
    if (estimates->plan->model->projection > 0)
        return;
    fputs(" Susceptibilities:\n", stream);
    print_timing(stream, estimates, BE_INTEGRATED);
    be_print_rule(stream);
}
