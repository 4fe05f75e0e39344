#include "dqmc/run/run.h"

#include "base/threads.h"
#include "base/words.h"
#include "dqmc/run/archive.h"
#include "dqmc/run/checkpoint.h"
#include "dqmc/run/sitting.h"
#include "timing/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What rank 0 finds out for all. */
typedef struct {
    bool has_hdf5, resumes;
    int64_t walkers, sweeps;
    uint64_t seed;
} beginning;

static const char *checkpoint_path(const be_sitting *sitting)
{
    return sitting->outputs.paths[BE_CHECKPOINT_FILE].text;
}

static be_status check_ranks(const be_job *job, const be_run_wishes *wishes, be_error *error)
{
    if (job->ranks->place.size == 1)
        return BE_OK;
    be_trait traits[BE_TRAIT_COUNT];
    be_describe_run(job, traits);
    uint64_t own[BE_TRAIT_COUNT + 5] = {
        job->input->seed, (uint64_t)job->input->npass, (uint64_t)wishes->walkers, wishes->device,
        be_hash(job->input->ofile.text, strlen(job->input->ofile.text))};
    for (int i = 0; i < BE_TRAIT_COUNT; i++)
        own[5 + i] = traits[i].value;
    uint64_t first[BE_COUNT(own)];
    memcpy(first, own, sizeof first);
    be_ranks_broadcast(job->ranks, first, sizeof first, 0);
    if (memcmp(first, own, sizeof first) == 0)
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_INPUT,
                   "its input or options differ from rank 0's; for separate runs, add --no-mpi");
}

static be_status find_checkpoint(const be_sitting *sitting, beginning *start, be_error *error)
{
    const be_run_wishes *wishes = sitting->wishes;
    const char *path = checkpoint_path(sitting);
    const bool must_resume = wishes->start == BE_RESUME;
    be_checkpoint_facts facts;
    const be_status status =
        be_checkpoint_inspect(path, &sitting->job, wishes->walkers, &facts, error);
    if (status == BE_ERROR_UNAVAILABLE)
        return must_resume ? BE_FAIL(error, BE_ERROR_INPUT, "--resume: %s", error->message) : BE_OK;
    if (status != BE_OK)
        return BE_FAIL(error, status, "%s; --restart sets it aside", error->message);
    if (facts.is_finished && !must_resume)
        return BE_OK;
    if (facts.difference.message[0])
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s is the checkpoint of another run%s: %s; choose another ofile, or set it "
                       "aside with --restart",
                       path, facts.is_finished ? "" : ", which is unfinished",
                       facts.difference.message);
    *start = (beginning){true, true, facts.walkers, facts.sweeps, facts.seed};
    return BE_OK;
}

static be_status take_outputs(be_sitting *sitting, be_error *error)
{
    be_status status =
        be_outputs_check(&sitting->outputs, sitting->job.input, sitting->wishes, error);
    if (status != BE_OK ||
        (status = be_outputs_lock(&sitting->outputs, error)) != BE_ERROR_UNAVAILABLE)
        return status;
    be_tell(sitting, sitting->wishes->audience.warn, "%s; start no other run with this ofile",
            error->message);
    return BE_OK;
}

static be_status look_around(be_sitting *sitting, beginning *start, be_error *error)
{
    const be_run_wishes *wishes = sitting->wishes;
    const be_input *input = sitting->job.input;
    if (input->density > 0 && input->nwarm < BE_LEAST_TUNING_WARM_UP)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: density tunes mu during warm-up, so nwarm = %" PRId64
                       " must be at least %d",
                       wishes->input_path, input->nwarm, BE_LEAST_TUNING_WARM_UP);
    const be_status status = take_outputs(sitting, error);
    if (status != BE_OK)
        return status;
    const struct timespec now = be_deadline(0);
    *start = (beginning){.has_hdf5 = be_have_hdf5(error),
                         .walkers = wishes->walkers,
                         .seed = input->seed ? input->seed
                                             : (be_hash((const char *)&now, sizeof now) >> 24) + 1};
    if (!start->has_hdf5 && (wishes->start == BE_RESUME || isfinite(wishes->limit_seconds)))
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "--resume and --time-limit need checkpoints: %s", error->message);
    if (!start->has_hdf5)
        be_tell(sitting, wishes->audience.warn, "there will be no checkpoints and no %s: %s",
                sitting->outputs.paths[BE_HDF5_FILE].text, error->message);
    return wishes->start == BE_RESTART ? BE_OK : find_checkpoint(sitting, start, error);
}

static const char *fields_path(const be_sitting *sitting)
{
    const char *named = sitting->job.input->fields_in.text;
    return sitting->wishes->fields_path ? sitting->wishes->fields_path : named[0] ? named : NULL;
}

static be_status read_fields(const char *path, const be_fields *fields, int64_t *found,
                             be_error *error)
{
    return be_looks_like_hdf5(path) ? be_checkpoint_read_fields(path, fields, found, error)
                                    : be_fields_read(path, fields, found, error);
}

static be_status start_from_fields(be_sitting *sitting, be_error *error)
{
    const be_fields *fields = &sitting->state.fields;
    const char *path = fields_path(sitting);
    int64_t found = 0;
    const be_status status = read_fields(path, fields, &found, error);
    if (status != BE_OK)
        return status;
    for (int64_t walker = found; walker < fields->walkers; walker++)
        memcpy(be_fields_of(fields, walker), be_fields_of(fields, walker - found),
               (size_t)(fields->slices * fields->sites));
    if (found < fields->walkers)
        be_tell(sitting, sitting->wishes->audience.warn,
                "%s has fields for %" PRId64 " of the %" PRId64
                " walkers, so some start alike; nwarm must be long enough to part them",
                path, found, fields->walkers);
    sitting->state.has_fields = true;
    return BE_OK;
}

/* A resumed run is chosen for as if it were a warm-up of what is left. */
static be_status decide(be_sitting *sitting, const beginning *start, be_error *error)
{
    be_schedule left = sitting->job.schedule;
    if (start->resumes)
        left = (be_schedule){be_max(be_sweeps_due(&left, start->walkers) - start->sweeps - 1, 0), 1,
                             1, 1};
    const be_status status = be_decide(&sitting->job, &left, sitting->wishes->device,
                                       start->walkers, &sitting->decision, error);
    if (status == BE_OK && sitting->decision.card_fault.message[0])
        be_tell(sitting, sitting->wishes->audience.warn, "%s; running on the CPU",
                sitting->decision.card_fault.message);
    return status;
}

static be_status fill_state(be_sitting *sitting, const beginning *start, be_error *error)
{
    const be_status status =
        be_state_create(&sitting->state, &sitting->job, sitting->decision.setting.walkers, error);
    if (status != BE_OK || !be_is_first_rank(sitting))
        return status;
    if (start->resumes)
        return be_checkpoint_read(checkpoint_path(sitting), &sitting->job, &sitting->state, error);
    return fields_path(sitting) ? start_from_fields(sitting, error) : BE_OK;
}

static be_status prepare(be_sitting *sitting, be_error *error)
{
    be_job *job = &sitting->job;
    beginning start = {0};
    be_status status = check_ranks(job, sitting->wishes, error);
    if (be_is_first_rank(sitting))
        status = look_around(sitting, &start, error);
    if ((status = be_ranks_agree(job->ranks, status, error)) != BE_OK)
        return status;
    be_ranks_broadcast(job->ranks, &start, sizeof start, 0);
    job->settings.seed = start.seed;
    sitting->has_hdf5 = start.has_hdf5;
    sitting->outputs.owns_checkpoint = start.resumes;
    if ((status = decide(sitting, &start, error)) != BE_OK ||
        (status = be_ranks_agree(job->ranks, fill_state(sitting, &start, error), error)) != BE_OK)
        return status;
    be_state_spread(&sitting->state, job);
    /* With a smaller npass than it has already done, a run ends at its next measurement. */
    const be_schedule *schedule = &job->schedule;
    sitting->first_sweep = sitting->state.chain.sweeps;
    sitting->last_sweep = be_max(
        be_sweeps_due(schedule, sitting->state.fields.walkers),
        schedule->nwarm + schedule->tausk * be_measurements_begun(schedule, sitting->first_sweep));
    return BE_OK;
}

static void announce(const be_sitting *sitting)
{
    void (*note)(const char *) = sitting->wishes->audience.note;
    const int64_t nwarm = sitting->job.schedule.nwarm;
    if (sitting->first_sweep)
        be_tell(sitting, note, "resuming %s at sweep %" PRId64 " of %" PRId64,
                checkpoint_path(sitting), sitting->first_sweep, sitting->last_sweep);
    be_tell(sitting, note, "%s; each does %" PRId64 " + %" PRId64 " sweeps",
            be_sitting_setting(sitting).message, nwarm, sitting->last_sweep - nwarm);
}

static be_status simulate(be_sitting *sitting, be_error *error)
{
    be_squad *squad = &sitting->squad;
    be_status status = be_squad_create(squad, &sitting->job, &sitting->state,
                                       sitting->decision.setting.kind, error);
    if ((status = be_ranks_agree(sitting->job.ranks, status, error)) != BE_OK)
        return status;
    announce(sitting);
    if (sitting->wishes->profiles && squad->count) {
        be_processor_reset_regions(squad->workers[0].processor);
        be_processor_profile(squad->workers[0].processor, true);
    }
    if (sitting->first_sweep < sitting->last_sweep)
        status = be_sitting_sweep(sitting, error);
    if (status == BE_ERROR_DEVICE)
        be_describe(error, "%s; %s", error->message,
                    sitting->outputs.owns_checkpoint
                        ? "the last checkpoint is intact, and resumes with --device cpu too"
                        : "there is no checkpoint yet; --device cpu does without the card");
    return status;
}

/* If the results cannot be written, the checkpoint counts as unfinished: the same command then
 * tries again, without a sweep. */
static be_status conclude(be_sitting *sitting, bool is_finished, be_error *error)
{
    const be_status published = is_finished ? be_sitting_publish(sitting, error) : BE_OK;
    if (is_finished && !sitting->has_hdf5)
        return published;
    be_error fault;
    const be_status saved = be_sitting_save(sitting, is_finished && published == BE_OK, &fault);
    if (published != BE_OK)
        return saved != BE_OK
                   ? published
                   : BE_FAIL(error, published, "%s; the same command will try again, from %s",
                             error->message, checkpoint_path(sitting));
    if (saved != BE_OK)
        return BE_FAIL(error, saved, "%s%s; any earlier checkpoint is intact",
                       is_finished ? "the results are written, but not the last checkpoint: "
                                   : "stopped without a new checkpoint: ",
                       fault.message);
    if (!is_finished)
        be_tell(sitting, sitting->wishes->audience.warn,
                "stopped at sweep %" PRId64 " of %" PRId64 "; the same command resumes from %s",
                sitting->state.chain.sweeps, sitting->last_sweep, checkpoint_path(sitting));
    return BE_OK;
}

static be_status carry_out(be_sitting *sitting, bool *is_finished, be_error *error)
{
    be_status status = simulate(sitting, error);
    if (status == BE_OK) {
        *is_finished = sitting->state.chain.sweeps == sitting->last_sweep;
        if (be_is_first_rank(sitting))
            status = conclude(sitting, *is_finished, error);
        status = be_ranks_agree(sitting->job.ranks, status, error);
    }
    /* Work has begun, so a NaN is a failure, and no longer a refusal. */
    return status == BE_ERROR_INPUT ? BE_ERROR_SYSTEM : status;
}

be_status be_dqmc_run(const be_input *input, const be_run_wishes *wishes, const be_ranks *ranks,
                      bool *is_finished, be_error *error)
{
    be_sitting sitting = {.wishes = wishes};
    *is_finished = false;
    be_status status = be_job_create(&sitting.job, input, ranks, wishes->threads, error);
    status = be_ranks_agree(ranks, status, error);
    if (status == BE_OK)
        status = prepare(&sitting, error);
    if (status == BE_OK)
        status = carry_out(&sitting, is_finished, error);
    be_outputs_unlock(&sitting.outputs);
    be_squad_free(&sitting.squad);
    be_state_free(&sitting.state);
    be_job_free(&sitting.job);
    return status;
}
