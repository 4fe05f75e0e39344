#include "command.h"

#include "base/files.h"
#include "report/report.h"

#include <stdlib.h>

enum { OPTION_HTML = 256, OPTION_SVG, OPTION_PLOT };

typedef struct {
    const char **names;
    int count;
    const char *html, *svg, *plot;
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
        {0}};
    static const struct argp parser = {
        options, parse, "RESULT.json...",
        .doc = "Plots the results of bench --json, dqmc --json, run --report and trace --report "
               "on one self-contained page. Several files overlay, and the accounts of a "
               "job's ranks count as one."};
    const char *names[argc];
    request asked = {.names = names};
    be_parse_arguments(&parser, argc, argv, &asked);
    if (!asked.count)
        be_refuse("no result file given; try 'breakeven report RESULT.json --html FILE'");
    if (!asked.html && !asked.svg)
        be_refuse("no output given; add --html FILE or --svg FILE");
    check_output(&asked, "--html", asked.html);
    check_output(&asked, "--svg", asked.svg);
    if (asked.html && asked.svg && be_same_file(asked.html, asked.svg))
        be_refuse("--html and --svg both name %s", asked.svg);

    json_t **documents = (json_t **)calloc((size_t)asked.count, sizeof(json_t *));
    be_error error = {"out of memory"};
    if (!documents)
        return be_conclude(BE_ERROR_MEMORY, &error);
    be_status status = be_report_read_all(asked.names, asked.count, documents, &error);
    if (status == BE_OK && asked.plot)
        status = be_report_choose_plot(documents, asked.count, asked.plot, &error);
    /* The image comes first: it alone can still be refused, and then nothing has changed. */
    if (status == BE_OK && asked.svg)
        status = be_report_write_image(documents, asked.names, asked.count, asked.svg, &error);
    if (status == BE_OK && asked.html)
        status = be_report_write(documents, asked.names, asked.count, asked.html, &error);
    for (int i = 0; i < asked.count; i++)
        json_decref(documents[i]);
    free((void *)documents);
    return be_conclude(status, &error);
}

const be_command be_report_command = {"report", "plot result files on one HTML page", report};
