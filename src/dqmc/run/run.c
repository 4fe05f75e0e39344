#include "dqmc/run/run.h"

#include "base/threads.h"
#include "base/words.h"
#include "dqmc/run/archive.h"
#include "dqmc/run/channel.h"
#include "dqmc/run/checkpoint.h"
#include "dqmc/run/simulation.h"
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
    be_channel channel;
    bool has_bridge_link;
    be_sampling sampling;
} beginning;

static const char *checkpoint_path(const be_simulation *run)
{
    return run->outputs.paths[BE_CHECKPOINT_FILE].text;
}

static be_status check_ranks(const be_job *job, const be_run_options *options, be_error *error)
{
    if (job->ranks->place.size == 1)
        return BE_OK;
    be_trait traits[BE_TRAIT_COUNT];
    be_describe_run(job, traits);
    uint64_t own[BE_TRAIT_COUNT + 6] = {
        job->input->seed,
        (uint64_t)job->input->npass,
        (uint64_t)options->walkers,
        options->device,
        be_hash(job->input->ofile.text, strlen(job->input->ofile.text)),
        job->input->channel};
    for (int i = 0; i < BE_TRAIT_COUNT; i++)
        own[6 + i] = traits[i].value;
    uint64_t first[BE_COUNT(own)];
    memcpy(first, own, sizeof first);
    be_ranks_broadcast(job->ranks, first, sizeof first, 0);
    if (memcmp(first, own, sizeof first) == 0)
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_INPUT,
                   "its input or options differ from rank 0's; for separate runs, add --no-mpi");
}

static be_status find_checkpoint(const be_simulation *run, beginning *start, be_error *error)
{
    const be_run_options *options = run->options;
    const char *path = checkpoint_path(run);
    const bool must_resume = options->start == BE_RESUME;
    be_checkpoint_facts facts;
    be_status status = be_checkpoint_inspect(path, &facts, error);
    if (status == BE_ERROR_UNAVAILABLE)
        return must_resume ? BE_FAIL(error, BE_ERROR_INPUT, "--resume: %s", error->message) : BE_OK;
    if (status != BE_OK)
        return BE_FAIL(error, status, "%s; --restart sets it aside", error->message);
    if (facts.is_finished && !must_resume &&
        (options->start != BE_RESUME_ANY ||
         be_checkpoint_difference(&facts, &run->job, options->walkers).message[0]))
        return BE_OK;
    if ((status = be_input_take_sampling(run->input, facts.sampling, error)) != BE_OK)
        return status;
    const be_error difference = be_checkpoint_difference(&facts, &run->job, options->walkers);
    if (difference.message[0])
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s is the checkpoint of another run%s: %s; choose another ofile, or set it "
                       "aside with --restart",
                       path, facts.is_finished ? "" : ", which is unfinished", difference.message);
    *start = (beginning){true,
                         true,
                         facts.walkers,
                         facts.sweeps,
                         facts.seed,
                         run->input->channel == BE_CHANNEL_AUTO ? (be_channel)facts.channel
                                                                : run->input->channel,
                         facts.has_bridge_link != 0,
                         facts.sampling};
    return BE_OK;
}

static be_status take_outputs(be_simulation *run, be_error *error)
{
    be_status status = be_outputs_check(&run->outputs, run->job.input, run->options, error);
    if (status != BE_OK || (status = be_outputs_lock(&run->outputs, error)) != BE_ERROR_UNAVAILABLE)
        return status;
    be_tell(run, run->options->reporter.warn, "%s; start no other run with this ofile",
            error->message);
    return BE_OK;
}

static be_status look_around(be_simulation *run, beginning *start, be_error *error)
{
    const be_run_options *options = run->options;
    const be_input *input = run->job.input;
    if (input->density > 0 && input->nwarm < BE_LEAST_TUNING_WARM_UP)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: density tunes mu during warm-up, so nwarm = %" PRId64
                       " must be at least %d",
                       options->input_path, input->nwarm, BE_LEAST_TUNING_WARM_UP);
    const be_status status = take_outputs(run, error);
    if (status != BE_OK)
        return status;
    const struct timespec now = be_deadline(0);
    *start = (beginning){.has_hdf5 = be_have_hdf5(error),
                         .walkers = options->walkers,
                         .channel = be_first_channel(&run->job),
                         .has_bridge_link = true,
                         .seed = input->seed ? input->seed
                                             : (be_hash((const char *)&now, sizeof now) >> 24) + 1};
    if (!start->has_hdf5 && (options->start == BE_RESUME || isfinite(options->limit_seconds)))
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "--resume and --time-limit need checkpoints: %s", error->message);
    if (!start->has_hdf5)
        be_tell(run, options->reporter.warn, "there will be no checkpoints and no %s: %s",
                run->outputs.paths[BE_HDF5_FILE].text, error->message);
    return options->start == BE_RESTART ? BE_OK : find_checkpoint(run, start, error);
}

static const char *fields_path(const be_simulation *run)
{
    const char *named = run->job.input->fields_in.text;
    return run->options->fields_path ? run->options->fields_path : named[0] ? named : NULL;
}

static be_status read_fields(const char *path, be_fields *fields, int64_t *found, be_error *error)
{
    return be_looks_like_hdf5(path) ? be_checkpoint_read_fields(path, fields, found, error)
                                    : be_fields_read(path, fields, found, error);
}

/* Fields that are read stay in their channel, unless the input forces the other. */
static be_status take_channel_of_fields(const be_simulation *run, beginning *start, be_error *error)
{
    const be_input *input = run->input;
    be_fields one = {1, input->model.slices, input->model.sites, NULL, false};
    int64_t found = 0;
    one.values = malloc((size_t)(one.slices * one.sites));
    const be_status status = one.values ? read_fields(fields_path(run), &one, &found, error)
                                        : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    free(one.values);
    const be_channel theirs = one.is_complex ? BE_CHANNEL_COMPLEX : BE_CHANNEL_REAL;
    if (input->channel == BE_CHANNEL_AUTO)
        start->channel = theirs;
    else if (status == BE_OK && input->channel != theirs)
        be_tell(run, run->options->reporter.warn,
                "%s has %s fields, so with channel = %s they need a whole warm-up",
                fields_path(run), be_channel_name(theirs), be_channel_name(input->channel));
    return status;
}

static be_status start_from_fields(be_simulation *run, be_error *error)
{
    be_fields own = run->state.fields;
    be_fields *fields = &own;
    const char *path = fields_path(run);
    int64_t found = 0;
    const be_status status = read_fields(path, fields, &found, error);
    if (status != BE_OK)
        return status;
    for (int64_t walker = found; walker < fields->walkers; walker++)
        memcpy(be_fields_of(fields, walker), be_fields_of(fields, walker - found),
               (size_t)(fields->slices * fields->sites));
    if (found < fields->walkers)
        be_tell(run, run->options->reporter.warn,
                "%s has fields for %" PRId64 " of the %" PRId64
                " walkers, so some start alike; nwarm must be long enough to part them",
                path, found, fields->walkers);
    run->state.has_fields = true;
    return BE_OK;
}

/* A resumed run is chosen for as if it were a warm-up of what is left. */
static be_status decide(be_simulation *run, const beginning *start, be_error *error)
{
    be_schedule left = run->job.schedule;
    if (start->resumes)
        left = (be_schedule){be_max(be_sweeps_due(&left, start->walkers) - start->sweeps - 1, 0), 1,
                             1, 1};
    be_decision *latest = run->options->sharing.latest;
    const be_status status = be_decide(&run->job, &left, run->options->device, start->walkers,
                                       latest, &run->decision, error);
    if (status == BE_OK && latest)
        *latest = run->decision;
    if (status == BE_OK && run->decision.gpu_fault.message[0])
        be_tell(run, run->options->reporter.warn, "%s; running on the CPU",
                run->decision.gpu_fault.message);
    return status;
}

static be_status fill_state(be_simulation *run, const beginning *start, be_error *error)
{
    const be_status status =
        be_state_create(&run->state, &run->job, run->decision.setting.walkers, error);
    if (status != BE_OK || !be_is_first_rank(run))
        return status;
    if (start->resumes)
        return be_checkpoint_read(checkpoint_path(run), &run->job, &run->state, error);
    return fields_path(run) ? start_from_fields(run, error) : BE_OK;
}

static be_status prepare(be_simulation *run, be_error *error)
{
    be_job *job = &run->job;
    beginning start = {0};
    be_status status = check_ranks(job, run->options, error);
    if (be_is_first_rank(run))
        status = look_around(run, &start, error);
    if (be_is_first_rank(run) && status == BE_OK && !start.resumes && fields_path(run))
        status = take_channel_of_fields(run, &start, error);
    if ((status = be_ranks_agree(job->ranks, status, error)) != BE_OK)
        return status;
    be_ranks_broadcast(job->ranks, &start, sizeof start, 0);
    if (start.resumes)
        status = be_input_take_sampling(run->input, start.sampling, error);
    if ((status = be_ranks_agree(job->ranks, status, error)) != BE_OK)
        return status;
    be_job_follow_input(job);
    be_job_set_channel(job, start.channel);
    job->settings.has_bridge_link = start.has_bridge_link;
    job->settings.seed = start.seed;
    run->has_hdf5 = start.has_hdf5;
    run->outputs.owns_checkpoint = start.resumes;
    if ((status = decide(run, &start, error)) != BE_OK ||
        (status = be_ranks_agree(job->ranks, fill_state(run, &start, error), error)) != BE_OK)
        return status;
    be_state_spread(&run->state, job);
    /* With a smaller npass than it has already done, a run ends at its next measurement. */
    const be_schedule *schedule = &job->schedule;
    run->first_sweep = run->state.chain.sweeps;
    run->last_sweep = be_max(
        be_sweeps_due(schedule, run->state.fields.walkers),
        schedule->nwarm + schedule->tausk * be_measurements_begun(schedule, run->first_sweep));
    return BE_OK;
}

static void announce(const be_simulation *run)
{
    void (*note)(const char *) = run->options->reporter.note;
    const int64_t nwarm = run->job.schedule.nwarm;
    if (run->first_sweep)
        be_tell(run, note, "resuming %s at sweep %" PRId64 " of %" PRId64, checkpoint_path(run),
                run->first_sweep, run->last_sweep);
    be_tell(run, note, "%s; each does %" PRId64 " + %" PRId64 " sweeps",
            be_simulation_setting(run).message, nwarm, run->last_sweep - nwarm);
    if (be_settings_on(&run->job, run->pool.gpu).keeps_few_products)
        be_tell(
            run, note,
            "to fit into memory, few products of slices are kept, and the others are made twice");
}

static be_status simulate(be_simulation *run, be_error *error)
{
    be_status status = be_simulation_create_pool(run, error);
    if (status != BE_OK)
        return status;
    announce(run);
    if (run->first_sweep < run->last_sweep)
        status = be_simulation_sweep(run, error);
    if (status == BE_ERROR_DEVICE)
        be_describe(error, "%s; %s", error->message,
                    run->outputs.owns_checkpoint
                        ? "the last checkpoint is intact, and resumes with --device cpu too"
                        : "there is no checkpoint yet; --device cpu does without the GPU");
    return status;
}

/* If the results cannot be written, the checkpoint counts as unfinished: the same command then
 * tries again, without a sweep. */
static be_status conclude(be_simulation *run, bool is_finished, be_error *error)
{
    const be_status published = is_finished ? be_simulation_publish(run, error) : BE_OK;
    if (is_finished && !run->has_hdf5)
        return published;
    be_error fault;
    const be_status saved = be_simulation_save(run, is_finished && published == BE_OK, &fault);
    if (published != BE_OK)
        return saved != BE_OK
                   ? published
                   : BE_FAIL(error, published, "%s; the same command will try again, from %s",
                             error->message, checkpoint_path(run));
    if (saved != BE_OK)
        return BE_FAIL(error, saved, "%s%s; any earlier checkpoint is intact",
                       is_finished ? "the results are written, but not the last checkpoint: "
                                   : "stopped without a new checkpoint: ",
                       fault.message);
    if (!is_finished)
        be_tell(run, run->options->reporter.warn,
                "stopped at sweep %" PRId64 " of %" PRId64 "; the same command resumes from %s",
                run->state.chain.sweeps, run->last_sweep, checkpoint_path(run));
    return BE_OK;
}

static be_status carry_out(be_simulation *run, bool *is_finished, be_error *error)
{
    be_status status = simulate(run, error);
    if (status == BE_OK) {
        *is_finished = run->state.chain.sweeps == run->last_sweep;
        if (be_is_first_rank(run))
            status = conclude(run, *is_finished, error);
        status = be_ranks_agree(run->job.ranks, status, error);
    }
    /* Work has begun, so a NaN is a failure, and no longer a refusal. */
    return status == BE_ERROR_INPUT ? BE_ERROR_SYSTEM : status;
}

be_status be_dqmc_run(be_input *input, const be_run_options *options, const be_ranks *ranks,
                      bool *is_finished, be_error *error)
{
    be_simulation run = {.options = options, .input = input};
    *is_finished = false;
    be_status status = be_job_create(&run.job, input, ranks, options->threads, error);
    const be_sharing *sharing = &options->sharing;
    run.job.sharers = (int)be_max(sharing->sharers, 1);
    run.job.host_bytes /= run.job.sharers;
    run.job.gpu = sharing->gpu ? *sharing->gpu : NULL;
    status = be_ranks_agree(ranks, status, error);
    if (status == BE_OK)
        status = prepare(&run, error);
    if (status == BE_OK)
        status = carry_out(&run, is_finished, error);
    be_outputs_unlock(&run.outputs);
    be_pool_free(&run.pool);
    be_state_free(&run.state);
    if (sharing->gpu) {
        *sharing->gpu = run.job.gpu;
        run.job.gpu = NULL;
    }
    be_job_free(&run.job);
    return status;
}
