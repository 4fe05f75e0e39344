#include "command.h"
#include "describe.h"

#include "account/json.h"
#include "base/files.h"
#include "report/fields.h"
#include "report/ranks.h"
#include "report/report.h"

#include <stdlib.h>

enum { OPTION_HTML = 256, OPTION_SVG, OPTION_PLOT, OPTION_VERBOSE };

typedef struct {
    const char **names;
    int count;
    const char *html, *svg, *plot;
    bool is_verbose;
} request;

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    switch (key) {
    case OPTION_HTML:
        asked->html = argument;
        return 0;
    case OPTION_SVG:
        asked->svg = argument;
        return 0;
    case OPTION_PLOT:
        asked->plot = argument;
        return 0;
    case OPTION_VERBOSE:
        asked->is_verbose = true;
        return 0;
    case ARGP_KEY_ARG:
        asked->names[asked->count++] = argument;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void check_output(const request *asked, const char *option, const char *path)
{
    be_error error;
    if (!path)
        return;
    for (int i = 0; i < asked->count; i++)
        if (be_same_file(path, asked->names[i]))
            be_refuse("%s %s would overwrite the input %s; name another file", option, path,
                      asked->names[i]);
    be_require(be_check_writable(path, &error), &error);
}

static be_status print_accounts(const request *asked, json_t *const *documents, be_error *error)
{
    for (int i = 0; i < asked->count; i++)
        if (!be_field_is(documents[i], "kind", "run"))
            return BE_FAIL(error, BE_ERROR_INPUT,
                           "no output given, and only the account of a run can be printed; add "
                           "--html FILE or --svg FILE");
    be_account *account = be_allocate_or_end(sizeof *account);
    json_t *entries = be_join_ranks(documents, asked->names, asked->count);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *document = json_array_get(entry, 1);
        const char *ranks = be_field_text(document, "#given");
        if (json_array_size(entries) > 1 || ranks[0])
            printf("%s%s%s%s%s\n", i ? "\n" : "", json_string_value(json_array_get(entry, 0)),
                   ranks[0] ? ", " : "", ranks, ranks[0] ? " ranks:" : ":");
        be_read_account(document, account);
        be_print_account(stdout, account, asked->is_verbose);
    }
    json_decref(entries);
    free(account);
    return BE_OK;
}

static int report(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"html", OPTION_HTML, "FILE", 0, "Write the page, with every plot and table", 0},
        {"svg", OPTION_SVG, "FILE", 0,
         "Write one plot alone, as an image: a scan's, the break-even, or the structure factor "
         "against beta",
         0},
        {"plot", OPTION_PLOT, "OBSERVABLE[:KEY]", 0,
         "Of a scan, plot only that observable, against that key", 0},
        {"verbose", OPTION_VERBOSE, NULL, 0,
         "Print every row of an account, and not only the ten longest", 0},
        {0}};
    static const struct argp parser = {
        options, parse, "RESULT.json...",
        .doc = "Plots the results of bench --json, dqmc --json, run --report and trace --report "
               "on one self-contained page. Several files overlay, and the accounts of a "
               "job's ranks count as one. Without --html or --svg, it prints the account of a "
               "run again."};
    const char *names[argc];
    request asked = {.names = names};
    be_parse_arguments(&parser, argc, argv, &asked);
    if (!asked.count)
        be_refuse("no result file given; try 'breakeven report RESULT.json --html FILE'");
    check_output(&asked, "--html", asked.html);
    check_output(&asked, "--svg", asked.svg);
    if (asked.html && asked.svg && be_same_file(asked.html, asked.svg))
        be_refuse("--html and --svg both name %s", asked.svg);

    json_t **documents = (json_t **)be_allocate_or_end((size_t)asked.count * sizeof(json_t *));
    for (int i = 0; i < asked.count; i++)
        documents[i] = NULL;
    be_error error;
    be_status status = be_report_read_all(asked.names, asked.count, documents, &error);
    if (status == BE_OK && asked.plot)
        status = be_report_choose_plot(documents, asked.count, asked.plot, &error);
    /* The image comes first: it alone can still be refused, and then nothing has changed. */
    if (status == BE_OK && asked.svg)
        status = be_report_write_image(documents, asked.names, asked.count, asked.svg, &error);
    if (status == BE_OK && asked.html)
        status = be_report_write(documents, asked.names, asked.count, asked.html, &error);
    if (status == BE_OK && !asked.html && !asked.svg)
        status = print_accounts(&asked, documents, &error);
    for (int i = 0; i < asked.count; i++)
        json_decref(documents[i]);
    free((void *)documents);
    return be_conclude(status, &error);
}

const be_command be_report_command = {
    "report", "plot result files on one HTML page, or print a stored account", report};
