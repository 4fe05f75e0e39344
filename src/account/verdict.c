/* Shares the wall time out among the possible limits, and names the one that has most. A nested
 * call counts for the outermost call, whose route it is a part of. */
#include "account/verdict.h"

#include "base/numbers.h"
#include "base/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    OUTSIDE,
    UNSERVED,
    COPIES,
    TOO_SMALL,
    CUT_FP64,
    NO_GPU,
    GPU_START,
    GPU_ARITHMETIC,
    SLOW_GPU,
    OTHER,
    LIMIT_COUNT
} limit;

static const char *const limit_names[LIMIT_COUNT] = {
    [OUTSIDE] = "outside",     [UNSERVED] = "unserved",
    [COPIES] = "copies",       [TOO_SMALL] = "too_small",
    [CUT_FP64] = "cut_fp64",   [NO_GPU] = "no_gpu",
    [GPU_START] = "gpu_start", [GPU_ARITHMETIC] = "gpu_arithmetic",
    [SLOW_GPU] = "slow_gpu",   [OTHER] = "other"};

/* With every size under the first, a call is too small for any GPU. Under the second, a GPU that
 * loses to the CPU loses by its latency, and not by its rate. */
enum { LEAST_GPU_SIZE = 256, LEAST_FULL_RATE_SIZE = 2048 };

/* GPUs with full FP64 have a ratio of 1 or 2, and the others one of 16 to 64. */
static const double least_cut_fp64_ratio = 4;

/* A gain or a loss of less than this is within the error of the estimate. */
static const double least_change = 1.05;

/* Our kernels can be several times as fast as NumPy's loops, so this share of the wall time may
 * hide a gain that is worth telling. */
static const double least_unknown_share = 0.02;

/* A smaller share of the wall time is not worth a second remark. */
static const double least_notable_share = 0.2;

typedef struct {
    double share;              /* of the wall time */
    const be_account_row *top; /* the row that has most of that */
    double top_share;
} burden;

static int64_t size_class_of(const be_account_row *row)
{
    return strtoll(row->size_class, NULL, 10);
}

/* An account from an earlier release has only the size class. */
static int64_t longest_size(const be_account_row *row)
{
    const int64_t *sizes = row->sizes.of;
    return sizes[0] > 0 ? be_max(sizes[0], be_max(sizes[1], sizes[2])) : size_class_of(row);
}

static bool is_in_double(const be_account_row *row)
{
    return row->routine.text[0] == 'd' || row->routine.text[0] == 'z';
}

static bool lacks_driver(const be_account *account)
{
    return strstr(account->gpu_note.message, "no NVIDIA driver") != NULL;
}

/* For a row on the GPU, this is the limit of its arithmetic alone. */
static limit limit_of(const be_account *account, const be_account_row *row)
{
    const bool is_cut = is_in_double(row) && account->fp64_ratio > least_cut_fp64_ratio;
    if (row->outcome == BE_STAYED_TIMED)
        return UNSERVED;
    if (longest_size(row) < LEAST_GPU_SIZE)
        return TOO_SMALL;
    switch (row->outcome) {
    case BE_WENT_CPU:
        return TOO_SMALL;
    case BE_WENT_GPU:
    case BE_WENT_HYBRID:
        return is_cut ? CUT_FP64 : GPU_ARITHMETIC;
    case BE_STAYED_ARITHMETIC:
        return is_cut ? CUT_FP64 : longest_size(row) < LEAST_FULL_RATE_SIZE ? TOO_SMALL : SLOW_GPU;
    case BE_STAYED_COPIES:
        return COPIES;
    case BE_STAYED_NO_GPU:
        return NO_GPU;
    /* Our kernels take thin products, and large ones too where the program's BLAS is slow. */
    case BE_WENT_SMALL:
        return size_class_of(row) < LEAST_GPU_SIZE ? TOO_SMALL
               : lacks_driver(account)             ? NO_GPU
                                                   : OTHER;
    case BE_WENT_SUBSTITUTE:
        return lacks_driver(account) ? NO_GPU : OTHER;
    case BE_STAYED_NOT_STARTED:
    case BE_STAYED_STARTING:
        return GPU_START;
    default:
        return OTHER;
    }
}

static void add(burden *sum, const be_account_row *row, double share)
{
    sum->share += share;
    if (share > sum->top_share) {
        sum->top = row;
        sum->top_share = share;
    }
}

static void share_out(const be_account *account, burden burdens[LIMIT_COUNT])
{
    const be_account_row *end = account->rows + account->count;
    double outermost_seconds = 0;
    for (const be_account_row *row = account->rows; row < end; row++)
        outermost_seconds += row->seconds * be_outermost_share(row);
    const double blas_share = account->wall_seconds > 0 && outermost_seconds > 0
                                  ? be_blas_wall_seconds(account) / account->wall_seconds
                                  : 0;
    burdens[OUTSIDE].share = 1 - blas_share;
    for (const be_account_row *row = account->rows; blas_share > 0 && row < end; row++) {
        const double share_per_second = blas_share * be_outermost_share(row) / outermost_seconds;
        const double start = fmin(row->start_seconds, row->seconds);
        const double copies = fmin(row->copy_seconds, row->seconds - start);
        add(&burdens[GPU_START], row, share_per_second * start);
        add(&burdens[longest_size(row) < LEAST_GPU_SIZE ? TOO_SMALL : COPIES], row,
            share_per_second * copies);
        add(&burdens[limit_of(account, row)], row,
            share_per_second * (row->seconds - start - copies));
    }
}

/* NumPy's stacks of small matrices go to our kernels with nothing to compare them with. */
static bool has_unknown_saving(const be_account *account)
{
    double seconds = 0;
    for (const be_account_row *row = account->rows; row < account->rows + account->count; row++)
        if (row->outcome == BE_WENT_SMALL && be_plain_seconds(row) == row->seconds)
            seconds += row->seconds;
    return seconds > least_unknown_share * account->wall_seconds;
}

static void say_speed(const be_account *account, double share, be_error *text)
{
    const double wall = account->wall_seconds;
    const double plain = fmax(be_plain_wall_seconds(account), wall / 1000);
    const double factor = wall > 0 ? fmax(plain / wall, wall / plain) : 1;
    const bool has_gained = plain > wall && factor >= least_change;
    const bool is_unknown = has_unknown_saving(account);
    const int decimals = factor < 9.95;
    if (account->is_oversubscribed)
        be_describe(text, "With more threads than cores, the program's gain cannot be estimated");
    else if (has_gained)
        be_describe(text, "The program ran an estimated %.*f times as fast as without breakeven%s",
                    decimals, factor, is_unknown ? ", or more" : "");
    else if (is_unknown && factor < least_change)
        be_describe(text, "The program's gain on its small matrices cannot be estimated");
    else if (factor < least_change)
        be_describe(text, "The program ran about as fast as without breakeven");
    else
        be_describe(text, "The program took an estimated %.*f times as long as without breakeven",
                    decimals, factor);
    /* Some time went elsewhere, so the share is never rounded up to 100%. */
    be_append(text, ", and %.0f%% of its time is %s", fmin(100 * share, 99),
              has_gained ? "now " : "");
}

/* Ends a sentence with what another GPU would gain, or with how to find that out. */
static void say_prospect(const be_account *account, be_error *text)
{
    const be_wall_prediction *prediction = &account->prediction;
    if (prediction->gpu[0])
        be_append(text, "with %.80s, the predicted wall time is %s %s.", prediction->gpu,
                  prediction->is_bound ? "at least" : "about",
                  be_say_seconds(prediction->seconds).text);
    else
        be_append(text, "`breakeven run --profile h100` predicts what an H100 would gain.");
}

static void say_outside(const be_account *account, const burden burdens[LIMIT_COUNT],
                        be_error *text)
{
    be_append(text, "outside BLAS and LAPACK, such as in start-up, loops or element-wise work. ");
    if (burdens[NO_GPU].share >= least_notable_share) {
        be_append(text, "A GPU could shorten the %.0f%% in large calls; ",
                  100 * burdens[NO_GPU].share);
        say_prospect(account, text);
    } else if (1 - burdens[OUTSIDE].share < least_notable_share && lacks_driver(account)) {
        be_append(text,
                  "A GPU would gain little on its calls, so profile the rest of the program.");
    } else {
        be_append(text, "To gain more, profile the rest of the program.");
    }
}

/* A served routine that often does the same job. */
static const char *alternative_to(const char *routine)
{
    static const struct {
        const char *stems, *advice;
    } alternatives[] = {
        {" geqp3 ", "QR without pivoting (geqrf) or the SVD (gesdd)"},
        {" geqrt gelqf gerqf ", "plain QR (geqrf)"},
        {" gelsy ", "least squares by gelsd or gels"},
        {" gees ", "eigenvectors (geev) in place of the Schur form"},
        {" ggev gges ", "a standard eigenproblem (geev) or a symmetric one (sygvd)"},
        {" sytrf sytri sysv hetrf hetri hesv ", "LU (gesv) or Cholesky (posv)"},
        {" pstrf ", "Cholesky without pivoting (potrf)"}};
    be_error stem;
    be_describe(&stem, " %s ", routine + (routine[0] != '\0'));
    for (int i = 0; i < BE_COUNT(alternatives); i++)
        if (strstr(alternatives[i].stems, stem.message))
            return alternatives[i].advice;
    return "a routine that breakeven serves";
}

static void say_no_gpu(const be_account *account, const char *calls, be_error *text)
{
    be_append(text, "in large calls such as %s, which ", calls);
    if (lacks_driver(account)) {
        be_append(text, "stayed on the CPU because no NVIDIA driver is loaded. If this machine has "
                        "an NVIDIA GPU, install its driver; ");
        say_prospect(account, text);
    } else {
        be_append(text, "found no usable GPU. `breakeven info` shows what is wrong with it.");
    }
}

static void say_other(const be_account_row *row, const char *calls, be_error *text)
{
    const char *next = "`breakeven explain` shows what the GPU would gain on such a call.";
    if (row->outcome == BE_STAYED_FORCED)
        next = "Leave out --device, so that breakeven chooses the route.";
    else if (row->outcome == BE_STAYED_NO_MEMORY)
        next = "Raise --device-memory, or free the GPU of other programs.";
    else if (row->outcome == BE_STAYED_REPRODUCIBLE)
        next = "Unset MKL_CBWR, if the last bits of the results may vary.";
    be_append(text, "in calls such as %s, which stayed on the CPU (%s). %s", calls,
              row->reason[0] ? row->reason : "where breakeven has a faster way", next);
}

static void say_limit(const be_account *account, limit found, const be_account_row *row,
                      be_error *text)
{
    be_error example;
    be_describe(&example, "%s (%s)", row->routine.text, be_say_sizes(row).text);
    const char *calls = example.message;
    const bool is_on_gpu = be_uses_gpu(be_route_of(row->outcome));
    switch (found) {
    case UNSERVED:
        be_append(
            text,
            "in routines that breakeven does not serve, above all %s. If it does the job, use %s.",
            calls, alternative_to(row->routine.text));
        break;
    case COPIES:
        be_append(text,
                  is_on_gpu ? "in copies to and from the GPU, above all for %s. "
                            : "in calls such as %s, whose copies would cost more than the GPU "
                              "saves. ",
                  calls);
        be_append(text, "To gain more, keep the matrices on the GPU, with CuPy or libbreakeven.");
        break;
    case TOO_SMALL:
        be_append(text,
                  "in calls that are too small for a GPU, such as %s. To gain more, join them "
                  "into fewer and larger calls.",
                  calls);
        break;
    case CUT_FP64:
        be_append(text,
                  "in double precision, such as %s, which this GPU computes %.0f times slower "
                  "than single because its FP64 is cut. Use single precision where that is "
                  "accurate enough.",
                  calls, account->fp64_ratio);
        break;
    case NO_GPU:
        say_no_gpu(account, calls, text);
        break;
    case GPU_START:
        be_append(text,
                  "in calls such as %s that %s. A longer run, or more work in each process, "
                  "would gain more.",
                  calls,
                  is_on_gpu ? "waited for the GPU to start"
                            : "stayed on the CPU because the GPU had not started");
        break;
    case GPU_ARITHMETIC:
        be_append(text, "in the GPU's own arithmetic, above all for %s. Only %s would gain more.",
                  calls,
                  is_in_double(row) ? "less work, single precision or a faster GPU"
                                    : "less work or a faster GPU");
        break;
    case SLOW_GPU:
        be_append(
            text,
            "in calls such as %s, at which this GPU is slower than the CPU. Try a faster GPU; ",
            calls);
        say_prospect(account, text);
        break;
    default:
        say_other(row, calls, text);
    }
}

be_verdict be_judge(const be_account *account)
{
    be_verdict verdict = {"no_calls", {"The program made no BLAS calls that breakeven can serve."}};
    if (account->count == 0) {
        if (account->no_calls_note.message[0])
            be_append(&verdict.text, " %s", account->no_calls_note.message);
        return verdict;
    }
    burden burdens[LIMIT_COUNT] = {0};
    share_out(account, burdens);
    limit found = OUTSIDE;
    for (limit other = 0; other < LIMIT_COUNT; other++)
        if (burdens[other].share > burdens[found].share)
            found = other;
    verdict.limit = limit_names[found];
    say_speed(account, burdens[found].share, &verdict.text);
    if (found == OUTSIDE)
        say_outside(account, burdens, &verdict.text);
    else
        say_limit(account, found, burdens[found].top, &verdict.text);
    return verdict;
}
