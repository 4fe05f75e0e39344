#include "dqmc/run/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };
static const char kind[] = "checkpoint";

static uint64_t mix(uint64_t hash, double value)
{
    const double number = value + 0.0; /* both zeros are one */
    char both[sizeof hash + sizeof number];
    memcpy(both, &hash, sizeof hash);
    memcpy(both + sizeof hash, &number, sizeof number);
    return be_hash(both, sizeof both);
}

/* Zeros leave a sparse matrix's hash quick. */
static uint64_t mix_all(uint64_t hash, const double *values, int64_t count)
{
    for (int64_t i = 0; values && i < count; i++)
        if (values[i] != 0)
            hash = mix(mix(hash, (double)i), values[i]);
    return hash;
}

static uint64_t hash_of_spins(double *const values[BE_SPINS], int64_t count)
{
    return mix_all(mix_all(0, values[BE_SPIN_UP], count), values[BE_SPIN_DOWN], count);
}

/* Of what decides the meaning of a row, and comes out the same on every machine. */
static uint64_t hash_of_geometry(const be_job *job)
{
    const be_lattice *lattice = &job->input->lattice;
    uint64_t hash =
        mix_all(mix(0, (double)be_row_length(job->plan)), lattice->phases, lattice->sites);
    for (int64_t i = 0; i < (int64_t)lattice->orbitals * lattice->sites; i++)
        hash = mix(mix(hash, lattice->first_pairs[i].index), lattice->first_pairs[i].sign);
    for (int64_t i = 0; i < (int64_t)lattice->bond_count * lattice->cells; i++)
        hash = mix(mix(hash, lattice->bonds[i].from), lattice->bonds[i].to);
    for (int i = 0; i < lattice->bond_count * lattice->wave_count; i++)
        hash = mix(hash, (float)lattice->wave_weights[i]);
    return hash;
}

void be_describe_run(const be_job *job, be_trait traits[BE_TRAIT_COUNT])
{
    const be_input *input = job->input;
    const be_hubbard *model = &input->model;
    const int64_t sites = model->sites;
    const be_trait all[] = {{"sites", (uint64_t)sites, false},
                            {"L", (uint64_t)model->slices, false},
                            {"dtau", mix(0, model->dtau), true},
                            {"U", mix_all(0, model->u, sites), true},
                            {"mu", hash_of_spins(model->mu, sites), true},
                            {"hopping", hash_of_spins(model->hopping, sites * sites), true},
                            {"density", mix(0, input->density), true},
                            {"symmetric", model->symmetric, false},
                            {"nwarm", (uint64_t)input->nwarm, false},
                            {"tausk", (uint64_t)input->tausk, false},
                            {"nbin", (uint64_t)input->nbin, false},
                            {"ntry", (uint64_t)input->ntry, false},
                            {"tdm", input->tdm, false},
                            {"geometry", hash_of_geometry(job), true}};
    _Static_assert(BE_COUNT(all) == BE_TRAIT_COUNT, "every trait is listed");
    memcpy(traits, all, sizeof all);
}

/* Each `transfer` serves for writing and for reading. */
static void transfer(be_archive *archive, const char *path, be_stored_type type, void *value)
{
    be_archive_transfer(archive, &(be_dataset){path, type, .values = value});
}

static void transfer_int(be_archive *archive, const char *path, int *value)
{
    int64_t wide = *value;
    transfer(archive, path, BE_AS_INT64, &wide);
    *value = (int)wide;
}

static void transfer_traits(be_archive *archive, be_trait *traits)
{
    for (int i = 0; i < BE_TRAIT_COUNT; i++) {
        be_error path;
        be_describe(&path, "run/%s%s", traits[i].name, traits[i].is_hash ? "_hash" : "");
        transfer(archive, path.message, BE_AS_UINT64, &traits[i].value);
    }
}

static void transfer_facts(be_archive *archive, be_checkpoint_facts *facts, int64_t *row_version)
{
    transfer(archive, "run/walkers", BE_AS_INT64, &facts->walkers);
    transfer(archive, "run/seed", BE_AS_UINT64, &facts->seed);
    transfer(archive, "run/row_version", BE_AS_INT64, row_version);
    transfer(archive, "sweeps", BE_AS_INT64, &facts->sweeps);
    transfer(archive, "finished", BE_AS_INT64, &facts->is_finished);
}

/* What was learnt about the interval holds only for the settings under which it was learnt. */
static void transfer_chain(be_archive *archive, const be_job *job, be_chain_state *chain)
{
    const be_input *input = job->input;
    const double limits[] = {input->north, input->nwrap, input->fixwrap, input->difflim,
                             input->errrate};
    const uint64_t settings = mix_all(0, limits, BE_COUNT(limits));
    uint64_t stored = settings;
    transfer(archive, "wrap/settings_hash", BE_AS_UINT64, &stored);
    transfer(archive, "mu_shift", BE_AS_DOUBLE, &chain->mu_shift);
    if (stored != settings)
        return;
    transfer_int(archive, "wrap/interval", &chain->interval);
    transfer_int(archive, "wrap/ceiling", &chain->ceiling);
    transfer_int(archive, "wrap/calm_sweeps", &chain->calm_sweeps);
    transfer(archive, "wrap/checks", BE_AS_INT64, &chain->checks);
    transfer(archive, "wrap/failures", BE_AS_INT64, &chain->failures);
}

static void transfer_counters(be_archive *archive, be_chain_counters *counters)
{
    transfer(archive, "counts/proposed", BE_AS_INT64, &counters->proposed);
    transfer(archive, "counts/accepted", BE_AS_INT64, &counters->accepted);
    transfer(archive, "counts/global_proposed", BE_AS_INT64, &counters->global_proposed);
    transfer(archive, "counts/global_accepted", BE_AS_INT64, &counters->global_accepted);
    transfer(archive, "counts/wrap_checks", BE_AS_INT64, &counters->checks);
    transfer(archive, "counts/wrap_failures", BE_AS_INT64, &counters->failures);
    transfer(archive, "counts/wrap_error_sum", BE_AS_DOUBLE, &counters->error_sum);
    transfer(archive, "counts/largest_wrap_error", BE_AS_DOUBLE, &counters->largest_error);
}

static void transfer_record(be_archive *archive, const char *path, be_record *record,
                            int64_t measurements)
{
    be_record_make_room(record, measurements);
    const int64_t used = be_stretches_used(record, measurements);
    be_archive_transfer(
        archive,
        &(be_dataset){
            path, BE_AS_DOUBLE, record->sums, 3, {used, record->groups, record->row_length}});
}

static be_dataset fields_dataset(const be_fields *fields)
{
    return (be_dataset){
        "fields", BE_AS_INT8, fields->values, 3, {fields->walkers, fields->slices, fields->sites}};
}

static void transfer_state(be_archive *archive, const be_job *job, be_run_state *state)
{
    const be_dataset fields = fields_dataset(&state->fields);
    const int64_t measurements = be_measurements_begun(&job->schedule, state->chain.sweeps);
    be_archive_transfer(archive, &fields);
    transfer(archive, "sweep_seconds", BE_AS_DOUBLE, &state->sweep_seconds);
    transfer_chain(archive, job, &state->chain);
    transfer_counters(archive, &state->counters);
    transfer_record(archive, "sums", &state->bins, measurements);
    transfer_record(archive, "series", &state->series, measurements);
    if (!job->settings.mu_moves)
        return;
    be_archive_transfer(
        archive,
        &(be_dataset){
            "tuning/mu_shifts", BE_AS_DOUBLE, state->tuning.shifts, 1, {BE_MOST_TUNING_STEPS}});
    be_archive_transfer(archive, &(be_dataset){"tuning/sums",
                                               BE_AS_DOUBLE,
                                               state->tuning.sums,
                                               2,
                                               {BE_MOST_TUNING_STEPS, BE_ROW_HEAD}});
}

be_archive be_checkpoint_draft(const char *path, const be_job *job, be_run_state *state,
                               bool is_finished)
{
    be_checkpoint_facts facts = {state->fields.walkers, state->chain.sweeps, job->settings.seed,
                                 .is_finished = is_finished};
    be_trait traits[BE_TRAIT_COUNT];
    be_describe_run(job, traits);
    be_archive archive = be_archive_create(path, kind, FORMAT);
    transfer_facts(&archive, &facts, &(int64_t){BE_ROW_VERSION});
    transfer_traits(&archive, traits);
    transfer_state(&archive, job, state);
    return archive;
}

static void compare(be_error *difference, be_trait stored, uint64_t wanted)
{
    if (difference->message[0] || stored.value == wanted)
        return;
    if (stored.is_hash)
        be_describe(difference, "its %s differs", stored.name);
    else
        be_describe(difference, "it has %s = %" PRIu64 ", not %" PRIu64, stored.name, stored.value,
                    wanted);
}

be_status be_checkpoint_inspect(const char *path, const be_job *job, int64_t walkers,
                                be_checkpoint_facts *facts, be_error *error)
{
    be_trait wanted[BE_TRAIT_COUNT];
    be_trait stored[BE_TRAIT_COUNT];
    int64_t row_version = 0;
    *facts = (be_checkpoint_facts){0};
    be_archive archive = be_archive_open(path, kind, FORMAT);
    if (archive.status != BE_OK)
        return be_archive_close(&archive, error);
    be_describe_run(job, wanted);
    memcpy(stored, wanted, sizeof stored);
    transfer_facts(&archive, facts, &row_version);
    transfer_traits(&archive, stored);
    for (int i = 0; i < BE_TRAIT_COUNT; i++)
        compare(&facts->difference, stored[i], wanted[i].value);
    compare(&facts->difference, (be_trait){"row_version", (uint64_t)row_version, false},
            BE_ROW_VERSION);
    if (job->input->seed)
        compare(&facts->difference, (be_trait){"seed", facts->seed, false}, job->input->seed);
    if (walkers)
        compare(&facts->difference, (be_trait){"walkers", (uint64_t)facts->walkers, false},
                (uint64_t)walkers);
    return be_archive_close(&archive, error);
}

be_status be_checkpoint_read(const char *path, const be_job *job, be_run_state *state,
                             be_error *error)
{
    be_archive archive = be_archive_open(path, kind, FORMAT);
    transfer(&archive, "sweeps", BE_AS_INT64, &state->chain.sweeps);
    transfer_state(&archive, job, state);
    state->has_fields = true;
    return be_archive_close(&archive, error);
}

be_status be_checkpoint_read_fields(const char *path, const be_fields *fields, int64_t *found,
                                    be_error *error)
{
    be_archive archive = be_archive_open(path, kind, FORMAT);
    be_dataset stored = fields_dataset(fields);
    be_archive_measure(&archive, &stored);
    if (archive.status == BE_OK &&
        (stored.extents[1] != fields->slices || stored.extents[2] != fields->sites))
        archive.status =
            BE_FAIL(&archive.error, BE_ERROR_INPUT,
                    "%s has fields for L = %" PRId64 " slices of %" PRId64
                    " sites, and this run has %" PRId64 " of %" PRId64,
                    path, stored.extents[1], stored.extents[2], fields->slices, fields->sites);
    const size_t walker_bytes = (size_t)(fields->slices * fields->sites);
    stored.values = calloc((size_t)stored.extents[0], walker_bytes);
    if (!stored.values)
        archive.status =
            BE_FAIL(&archive.error, BE_ERROR_MEMORY, "cannot read %s: out of memory", path);
    be_archive_transfer(&archive, &stored);
    *found = be_min(stored.extents[0], fields->walkers);
    if (stored.values)
        memcpy(fields->values, stored.values, (size_t)*found * walker_bytes);
    free(stored.values);
    const be_status status = be_archive_close(&archive, error);
    return status == BE_ERROR_UNAVAILABLE ? BE_ERROR_INPUT : status;
}
