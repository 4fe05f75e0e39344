#include "command.h"

#include "base/numbers.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

extern const be_command be_run_command, be_calibrate_command, be_info_command, be_explain_command,
    be_bench_command, be_report_command, be_trace_command, be_dqmc_command;

static const be_command *const commands[] = {
    &be_run_command,   &be_calibrate_command, &be_info_command,  &be_explain_command,
    &be_bench_command, &be_report_command,    &be_trace_command, &be_dqmc_command};

static int help(void)
{
    puts("Usage: breakeven COMMAND [ARGUMENT...]\n"
         "Runs matrix operations on whichever is faster, CPU or GPU.\n");
    for (int i = 0; i < BE_COUNT(commands); i++)
        printf("  %-10s %s\n", commands[i]->name, commands[i]->summary);
    puts("\n'breakeven COMMAND --help' lists a command's options.");
    return BE_EXIT_DONE;
}

static int dispatch(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return help();
    if (strcmp(word, "--version") == 0) {
        puts("breakeven " BE_VERSION);
        return BE_EXIT_DONE;
    }
    be_error known = {""};
    for (int i = 0; i < BE_COUNT(commands); i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            static char name[32];
            snprintf(name, sizeof name, "breakeven %s", commands[i]->name);
            argv[1] = name;
            return commands[i]->main(argc - 1, argv + 1);
        }
        be_describe(&known, "%s%s%s", known.message, i ? ", " : "", commands[i]->name);
    }
    if (argc < 2)
        be_refuse("no command given; the commands are %s", known.message);
    be_refuse("unknown command '%.200s'; the commands are %s", word, known.message);
}

int main(int argc, char **argv)
{
    /* After a failed allocation, jansson's callers would carry on with rows missing. */
    json_set_alloc_funcs(be_allocate_or_end, free);
    const int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    be_say("cannot write to standard output: %m");
    return BE_EXIT_FAILED;
}
