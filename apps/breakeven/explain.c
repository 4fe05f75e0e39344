#include "command.h"
#include "describe.h"
#include "explain_print.h"

#include "backend/cpu/blas.h"
#include "base/files.h"
#include "base/text_stream.h"
#include "base/words.h"
#include "calibrate/calibrate.h"
#include "device/gpu.h"
#include "routines/typical.h"
#include "store/named_profile.h"
#include "store/store.h"

#include <ctype.h>

enum { CALLS = 256, RESIDENT, PINNED, NO_VECTORS, PROFILE, GPU, JSON, WORD_COUNT = 4 };

typedef struct {
    be_question question;
    const char *words[WORD_COUNT];
    int word_count;
    bool pinned, no_vectors;
    const char *profile, *gpu, *json;
} request;

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *wanted = state->input;
    be_error error;
    if (key == CALLS)
        be_require(be_parse_count("--calls", argument, 1, INT64_C(1000000000000000),
                                  &wanted->question.calls, &error),
                   &error);
    else if (key == RESIDENT)
        wanted->question.resident = true;
    else if (key == PINNED)
        wanted->pinned = true;
    else if (key == NO_VECTORS)
        wanted->no_vectors = true;
    else if (key == GPU || (key == PROFILE && be_is_data_sheet(argument)))
        wanted->gpu = argument;
    else if (key == PROFILE)
        wanted->profile = argument;
    else if (key == JSON)
        wanted->json = argument;
    else if (key == ARGP_KEY_ARG && wanted->word_count < WORD_COUNT)
        wanted->words[wanted->word_count++] = argument;
    else if (key >= '0' && key <= '9')
        be_refuse("a size must be positive, not -%c%s", key, argument ? argument : "");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static be_words in_capitals(const char *name)
{
    be_words capitals = {""};
    for (int i = 0; name[i]; i++)
        capitals.text[i] = (char)toupper(name[i]);
    return capitals;
}

/* Like "dgesv N NRHS". */
static be_error usage_of(be_routine routine, be_type type)
{
    const be_named_sizes sizes = be_named_sizes_of(&(be_call){.routine = routine});
    be_error usage;
    be_describe(&usage, "%s", be_routine_name(routine, type).text);
    for (int i = 0; i < sizes.count; i++)
        be_append(&usage, " %s", in_capitals(sizes.names[i]).text);
    return usage;
}

static char *list_routines(int key, const char *text, void *input)
{
    (void)input;
    if (key != ARGP_KEY_HELP_POST_DOC)
        return (char *)text;
    char *list = NULL;
    FILE *stream = be_open_text(&list);
    if (!stream)
        return NULL;
    fputs(
        "These are the routines and their sizes. For single precision, write s in place of d, and "
        "c in place of z.",
        stream);
    int listed = 0;
    for (be_routine routine = 0; be_routines[routine].interface <= BE_LAPACK; routine++)
        for (be_type type = 0; type < BE_TYPE_COUNT; type++)
            if (be_is_double(type) && be_routines[routine].symbols[type])
                fprintf(stream, "%s%-18s", listed++ % 4 ? "" : "\n  ",
                        usage_of(routine, type).message);
    fclose(stream);
    return list;
}

static be_call read_call(const request *wanted)
{
    static const char *const counts[] = {"", "one size", "two sizes", "three sizes"};
    be_call call;
    if (wanted->word_count == 0)
        be_refuse("give a routine and its sizes, as in: breakeven explain dgemm 4096 4096 4096");
    if (!be_begin_named_call(wanted->words[0], &call))
        be_refuse("'%.100s' is not a routine that is served; 'breakeven explain --help' lists them",
                  wanted->words[0]);
    const be_name name = be_routine_name(call.routine, call.type);
    be_named_sizes sizes = be_named_sizes_of(&call);
    if (wanted->word_count != 1 + sizes.count)
        be_refuse("give %s, as in: breakeven explain %s", counts[sizes.count],
                  usage_of(call.routine, call.type).message);
    be_error error;
    for (int i = 0; i < sizes.count; i++)
        be_require(be_parse_count(in_capitals(sizes.names[i]).text, wanted->words[i + 1], 1,
                                  INT32_MAX, &sizes.values[i], &error),
                   &error);
    if (wanted->no_vectors && !be_leave_out_vectors(&call))
        be_refuse("--no-vectors is for eigenproblems and the SVD, and not for %s", name.text);
    if (wanted->pinned && call.routine != BE_GEMM)
        be_refuse("--pinned is for gemm; the matrices of %s are always staged", name.text);
    if (!be_resize_call(&call, sizes.values))
        be_refuse("%s needs %s", name.text,
                  call.routine == BE_ORGQR ? "M >= N >= K"
                  : call.routine == BE_ORMQR
                      ? "M >= K"
                      : "smaller sizes, since LAPACK could not count its workspace");
    return call;
}

static be_status load_own_profile(be_profile *profile, be_error *error)
{
    be_status status = be_calibrate_if_new(be_announce_calibration, error);
    if (status == BE_OK)
        status = be_load_machine(&profile->machine, error);
    be_blas blas = {0};
    if (status == BE_OK) {
        be_open_idle_blas(&blas, NULL);
        be_load_blas(blas.info.identity, &profile->machine, &profile->blas, NULL);
    }
    return status;
}

static be_status load_profile(const request *wanted, be_profile *profile, be_error *error)
{
    /* A wrong name is refused before a calibration begins. */
    static be_gpu_profile other;
    be_status status = wanted->gpu ? be_load_named_gpu(wanted->gpu, &other, error) : BE_OK;
    if (status == BE_OK)
        status = wanted->profile ? be_load_named_profile(wanted->profile, profile, error)
                                 : load_own_profile(profile, error);
    if (status == BE_OK && wanted->gpu)
        profile->machine.gpu = other;
    return status;
}

static int explain(int argc, char **argv)
{
    /* The digits are hidden options, so that a negative size is not taken for an unknown flag. */
#define DIGIT(key)                                                                                 \
    {                                                                                              \
        NULL, key, "REST", OPTION_HIDDEN | OPTION_ARG_OPTIONAL, NULL, 0                            \
    }
    static const struct argp_option options[] = {
        {"calls", CALLS, "C", 0, "The call is made C times (default: once)", 0},
        {"resident", RESIDENT, NULL, 0, "The matrices go up once, and stay on the GPU", 0},
        {"pinned", PINNED, NULL, 0, "For gemm: the program has pinned the matrices", 0},
        {"no-vectors", NO_VECTORS, NULL, 0, "Eigenvalues or singular values alone are wanted", 0},
        {"profile", PROFILE, "NAME|FILE", 0, "Predict for another machine, such as h100", 0},
        {"gpu", GPU, "NAME|FILE|SHEET", 0,
         "Set this CPU against another machine's GPU, such as h100, or against a data sheet in "
         "TFLOP/s and GB/s, like fp64=9.7,fp32=19.5,link=32",
         0},
        {"json", JSON, "FILE", 0, "Write the answer as JSON too", 0},
        DIGIT('1'),
        DIGIT('2'),
        DIGIT('3'),
        DIGIT('4'),
        DIGIT('5'),
        DIGIT('6'),
        DIGIT('7'),
        DIGIT('8'),
        DIGIT('9'),
        {0}};
#undef DIGIT
    static const struct argp parser = {
        .options = options,
        .parser = parse,
        .args_doc = "ROUTINE SIZE...",
        .doc = "Predicts a call's time on each route, and says what limits the GPU.\v",
        .help_filter = list_routines};
    request wanted = {.question.calls = 1};
    be_parse_arguments(&parser, argc, argv, &wanted);
    be_question *question = &wanted.question;
    question->call = read_call(&wanted);
    be_error error;
    if (wanted.json)
        be_require(be_check_writable(wanted.json, &error), &error);

    static be_profile profile;
    const be_status status = load_profile(&wanted, &profile, &error);
    if (status != BE_OK)
        return be_conclude(status, &error);
    question->resources = be_measured_resources(&profile);
    /* The threads that copy are this CPU's. */
    if (wanted.gpu)
        question->resources.staging_threads = be_staging_threads(profile.blas.threads);
    question->resources.pinned = wanted.pinned ? BE_ALL_PINNED : 0;
    const be_advice advice = be_advise(&profile, question);
    be_print_advice(&profile, question, &advice);
    if (!wanted.profile)
        be_print_profile_flaws(&profile);
    fflush(stdout);
    return wanted.json
               ? be_conclude(be_write_advice(wanted.json, &profile, question, &advice, &error),
                             &error)
               : BE_EXIT_DONE;
}

const be_command be_explain_command = {"explain", "predict which device wins a call, and why",
                                       explain};
