#include "command.h"
#include "describe.h"
#include "explain_print.h"

#include "backend/cpu/blas.h"
#include "base/files.h"
#include "base/words.h"
#include "calibrate/calibrate.h"
#include "store/named_profile.h"
#include "store/store.h"

enum { CALLS = 256, RESIDENT, PINNED, PROFILE, JSON, WORD_COUNT = 4 };

typedef struct {
    be_question question;
    const char *words[WORD_COUNT];
    int word_count;
    bool pinned;
    const char *profile, *json;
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

static be_gemm_args read_product(const request *wanted)
{
    static const char *const size_names[] = {"M", "N", "K"};
    const char *routines[BE_TYPE_COUNT];
    be_name names[BE_TYPE_COUNT];
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        names[type] = be_routine_name(BE_GEMM, type);
        routines[type] = names[type].text;
    }
    int type = 0;
    int64_t sizes[3];
    be_error error;
    if (wanted->word_count > 0)
        be_require(
            be_parse_choice("routine", wanted->words[0], routines, BE_TYPE_COUNT, &type, &error),
            &error);
    if (wanted->word_count < WORD_COUNT)
        be_refuse("give a routine and three sizes, as in: breakeven explain dgemm 4096 4096 4096");
    for (int i = 0; i < 3; i++)
        be_require(
            be_parse_count(size_names[i], wanted->words[i + 1], 1, INT32_MAX, &sizes[i], &error),
            &error);
    return be_gemm_plain((be_type)type, sizes[0], sizes[1], sizes[2]);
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

static int explain(int argc, char **argv)
{
    /* The digits are hidden options, so that a negative size is not taken for an unknown flag. */
#define DIGIT(key)                                                                                 \
    {                                                                                              \
        NULL, key, "REST", OPTION_HIDDEN | OPTION_ARG_OPTIONAL, NULL, 0                            \
    }
    static const struct argp_option options[] = {
        {"calls", CALLS, "C", 0, "The product is made C times (default: once)", 0},
        {"resident", RESIDENT, NULL, 0, "The matrices go up once, and stay on the GPU", 0},
        {"pinned", PINNED, NULL, 0, "The program has pinned the matrices, and beta is 0", 0},
        {"profile", PROFILE, "NAME|FILE", 0, "Predict for another machine, such as h100", 0},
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
        .args_doc = "ROUTINE M N K",
        .doc = "Predicts a product's time on each route, and says what limits the GPU. ROUTINE is "
               "sgemm, dgemm, cgemm or zgemm; C is M x N, and K is the inner size."};
    request wanted = {.question.calls = 1};
    be_parse_arguments(&parser, argc, argv, &wanted);
    be_question *question = &wanted.question;
    question->call = read_product(&wanted);
    be_error error;
    if (wanted.json)
        be_require(be_check_writable(wanted.json, &error), &error);

    static be_profile profile;
    const be_status status = wanted.profile
                                 ? be_load_named_profile(wanted.profile, &profile, &error)
                                 : load_own_profile(&profile, &error);
    if (status != BE_OK)
        return be_conclude(status, &error);
    question->resources = be_measured_resources(&profile);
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

const be_command be_explain_command = {"explain", "predict which device wins a product, and why",
                                       explain};
