#include "bench/sweep_cases.h"

#include "base/numbers.h"
#include "base/words.h"
#include "bench/sweep_load.h"
#include "dqmc/run/run.h"

#include <stdlib.h>
#include <string.h>

const char *const be_sweep_variants[] = {"cpu_one_core", "cpu_all_cores", "gpu_one_walker",
                                         "gpu_all_walkers"};

enum { LONGEST_SIDE = 128 };
_Static_assert(LONGEST_SIDE *LONGEST_SIDE == BE_MOST_SITES, "the largest lattice is a square");

static be_status add_change(be_sweep_case *lattice, const char *change, be_error *error)
{
    static const char walkers[] = "walkers=";
    if (strncasecmp(change, walkers, strlen(walkers)) == 0)
        return be_parse_count("--lattices: walkers", change + strlen(walkers), 1, BE_MOST_WALKERS,
                              &lattice->walkers, error);
    const size_t used = strlen(lattice->changes);
    const size_t room = sizeof lattice->changes - used;
    if ((size_t)snprintf(lattice->changes + used, room, "%s%s", used ? ":" : "", change) >= room)
        return BE_FAIL(error, BE_ERROR_INPUT, "--lattices: a lattice's keys may take %zu letters",
                       sizeof lattice->changes - 1);
    return BE_OK;
}

static be_status add_lattice(be_sweep_options *options, char *text, be_error *error)
{
    if (options->count == BE_MOST_SWEEP_CASES)
        return BE_FAIL(error, BE_ERROR_INPUT, "--lattices: one run takes at most %d",
                       BE_MOST_SWEEP_CASES);
    be_sweep_case *lattice = &options->cases[options->count++];
    be_status status =
        be_parse_count("--lattices", strsep(&text, ":"), 2, LONGEST_SIDE, &lattice->side, error);
    while (status == BE_OK && text)
        status = add_change(lattice, strsep(&text, ":"), error);
    if (status != BE_OK || !lattice->changes[0])
        return status;
    be_input input;
    if ((status = be_sweep_input(lattice, &input, error)) != BE_OK)
        return BE_FAIL(error, status, "--lattices: %s", error->message);
    be_input_free(&input);
    return BE_OK;
}

static be_status add_variant(be_sweep_options *options, char *text, be_error *error)
{
    int variant = 0;
    const be_status status = be_parse_choice("--variants", text, be_sweep_variants,
                                             BE_SWEEP_VARIANT_COUNT, &variant, error);
    options->left_out &= ~(1U << variant);
    return status;
}

static be_status add_each(be_sweep_options *options, const char *list,
                          be_status (*add)(be_sweep_options *, char *, be_error *), be_error *error)
{
    char *copy = strdup(list);
    be_status status = copy ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory");
    for (char *rest = copy; status == BE_OK && rest;)
        status = add(options, strsep(&rest, ","), error);
    free(copy);
    return status;
}

be_status be_choose_lattices(be_sweep_options *options, const char *list, be_error *error)
{
    return add_each(options, list, add_lattice, error);
}

be_status be_choose_sweep_variants(be_sweep_options *options, const char *list, be_error *error)
{
    if (!options->left_out)
        options->left_out = ~0U;
    return add_each(options, list, add_variant, error);
}
