#include "dqmc/run/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Format 1 knows only the real channel, and has no bridge link and no counts of sectors. Format 2
 * knows no projector. */
enum { FORMAT = 3 };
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

static uint64_t hash_of_spins(uint64_t hash, double *const values[BE_SPINS], int64_t count)
{
    return mix_all(mix_all(hash, values[BE_SPIN_UP], count), values[BE_SPIN_DOWN], count);
}

/* Of what decides the meaning of a row, and comes out the same on every machine. The
 * length is that of a row of version 1. */
static uint64_t hash_of_geometry(const be_job *job)
{
    const be_lattice *lattice = &job->input->lattice;
    uint64_t hash =
        mix_all(mix(0, (double)(be_row_length(job->plan) - 1)), lattice->phases, lattice->sites);
    for (int64_t i = 0; i < (int64_t)lattice->orbitals * lattice->sites; i++)
        hash = mix(mix(hash, lattice->first_pairs[i].index), lattice->first_pairs[i].sign);
    for (int64_t i = 0; i < (int64_t)lattice->bond_count * lattice->cells; i++)
        hash = mix(mix(hash, lattice->bonds[i].from), lattice->bonds[i].to);
    for (int i = 0; i < lattice->bond_count * lattice->wave_count; i++)
        hash = mix(hash, (float)lattice->wave_weights[i]);
    return hash;
}

enum {
    SITES,
    SLICES,
    DTAU,
    U,
    MU,
    HOPPING,
    DENSITY,
    SYMMETRIC,
    NWARM,
    TAUSK,
    NBIN,
    NTRY,
    TDM,
    GEOMETRY,
    PROJECTION, /* from here on, since format 3 */
    N_UP,
    N_DN
};

static const be_trait blank_traits[BE_TRAIT_COUNT] = {[SITES] = {"sites", 0, false},
                                                      [SLICES] = {"L", 0, false},
                                                      [DTAU] = {"dtau", 0, true},
                                                      [U] = {"U", 0, true},
                                                      [MU] = {"mu", 0, true},
                                                      [HOPPING] = {"hopping", 0, true},
                                                      [DENSITY] = {"density", 0, true},
                                                      [SYMMETRIC] = {"symmetric", 0, false},
                                                      [NWARM] = {"nwarm", 0, false},
                                                      [TAUSK] = {"tausk", 0, false},
                                                      [NBIN] = {"nbin", 0, false},
                                                      [NTRY] = {"ntry", 0, false},
                                                      [TDM] = {"tdm", 0, false},
                                                      [GEOMETRY] = {"geometry", 0, true},
                                                      [PROJECTION] = {"theta_slices", 0, false},
                                                      [N_UP] = {"n_up", 0, false},
                                                      [N_DN] = {"n_dn", 0, false}};

void be_describe_run(const be_job *job, be_trait traits[BE_TRAIT_COUNT])
{
    const be_input *input = job->input;
    const be_hubbard *model = &input->model;
    const int64_t sites = model->sites;
    memcpy(traits, blank_traits, sizeof blank_traits);
    traits[SITES].value = (uint64_t)sites;
    traits[SLICES].value = (uint64_t)model->slices;
    traits[DTAU].value = mix(0, model->dtau);
    traits[U].value = mix_all(0, model->u, sites);
    traits[MU].value = hash_of_spins(0, model->mu, sites);
    traits[HOPPING].value = hash_of_spins(hash_of_spins(0, model->hopping, sites * sites),
                                          model->imaginary, sites * sites);
    traits[DENSITY].value = mix(0, input->density);
    traits[SYMMETRIC].value = model->symmetric;
    traits[NWARM].value = (uint64_t)input->nwarm;
    traits[TAUSK].value = (uint64_t)input->tausk;
    traits[NBIN].value = (uint64_t)input->nbin;
    traits[NTRY].value = (uint64_t)input->ntry;
    traits[TDM].value = input->tdm;
    traits[GEOMETRY].value = hash_of_geometry(job);
    traits[PROJECTION].value = (uint64_t)model->projection;
    traits[N_UP].value = (uint64_t)model->particles[BE_SPIN_UP];
    traits[N_DN].value = (uint64_t)model->particles[BE_SPIN_DOWN];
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
    for (int i = 0; i < (archive->format < 3 ? PROJECTION : BE_TRAIT_COUNT); i++) {
        be_error path;
        be_describe(&path, "run/%s%s", traits[i].name, traits[i].is_hash ? "_hash" : "");
        transfer(archive, path.message, BE_AS_UINT64, &traits[i].value);
    }
}

static void transfer_facts(be_archive *archive, be_checkpoint_facts *facts)
{
    transfer(archive, "run/walkers", BE_AS_INT64, &facts->walkers);
    transfer(archive, "run/seed", BE_AS_UINT64, &facts->seed);
    transfer(archive, "run/row_version", BE_AS_INT64, &(int64_t){BE_ROW_VERSION});
    transfer(archive, "sweeps", BE_AS_INT64, &facts->sweeps);
    transfer(archive, "finished", BE_AS_INT64, &facts->is_finished);
    if (archive->format == 1) {
        facts->channel = BE_CHANNEL_REAL;
        return;
    }
    transfer(archive, "run/channel", BE_AS_INT64, &facts->channel);
    transfer(archive, "run/every_wrap", BE_AS_INT64, &facts->sampling.every_wrap);
    transfer(archive, "run/bridge_link", BE_AS_INT64, &facts->has_bridge_link);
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
    if (!job->settings.mu_moves)
        chain->mu_shift = job->settings.mu_shift;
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
    if (archive->format == 1)
        return;
    transfer(archive, "counts/sweeps", BE_AS_INT64, &counters->sweeps);
    be_archive_transfer(
        archive, &(be_dataset){"counts/sectors",
                               BE_AS_INT64,
                               counters->sectors,
                               2,
                               {BE_CONSERVED_COUNT, sizeof(be_sector_counts) / sizeof(int64_t)}});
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

/* Rows of version 1 lack BE_SUM_COMMUTATOR. They get its value at strong coupling, where every hop
 * changes the double occupancy. */
static void read_first_rows(be_archive *archive, const be_job *job, be_record *bins,
                            int64_t measurements)
{
    const be_hubbard *model = &job->input->model;
    double u_squared = 0;
    for (int site = 0; site < model->sites; site++)
        u_squared += model->u[site] * model->u[site] / model->sites;
    be_record_make_room(bins, measurements);
    be_record stored = *bins;
    stored.row_length--;
    transfer_record(archive, "sums", &stored, measurements);
    for (int64_t i = be_stretches_used(bins, measurements) * bins->groups; i-- > 0;) {
        const double *from = bins->sums + i * stored.row_length;
        double *row = bins->sums + i * bins->row_length;
        memmove(row + BE_SUM_COMMUTATOR + 1, from + BE_SUM_COMMUTATOR,
                (size_t)(stored.row_length - BE_SUM_COMMUTATOR) * sizeof *row);
        memmove(row, from, BE_SUM_COMMUTATOR * sizeof *row);
        row[BE_SUM_COMMUTATOR] = u_squared * row[BE_SUM_HOPPING];
    }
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
    if (archive->format == 1)
        read_first_rows(archive, job, &state->bins, measurements);
    else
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
    be_checkpoint_facts facts = {state->fields.walkers,
                                 state->chain.sweeps,
                                 job->settings.seed,
                                 .is_finished = is_finished,
                                 .channel = job->channel,
                                 .sampling.every_wrap = job->input->every_wrap,
                                 .has_bridge_link = job->settings.has_bridge_link};
    be_describe_run(job, facts.traits);
    be_archive archive = be_archive_create(path, kind, FORMAT);
    transfer_facts(&archive, &facts);
    transfer_traits(&archive, facts.traits);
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

be_status be_checkpoint_inspect(const char *path, be_checkpoint_facts *facts, be_error *error)
{
    *facts = (be_checkpoint_facts){0};
    memcpy(facts->traits, blank_traits, sizeof blank_traits);
    be_archive archive = be_archive_open(path, kind, FORMAT);
    if (archive.status != BE_OK)
        return be_archive_close(&archive, error);
    transfer_facts(&archive, facts);
    transfer_traits(&archive, facts->traits);
    facts->sampling =
        (be_sampling){(int64_t)facts->traits[TAUSK].value, (int64_t)facts->traits[NTRY].value,
                      (int64_t)facts->traits[SLICES].value, facts->sampling.every_wrap};
    return be_archive_close(&archive, error);
}

be_error be_checkpoint_difference(const be_checkpoint_facts *facts, const be_job *job,
                                  int64_t walkers)
{
    const be_input *input = job->input;
    const be_channel channel =
        facts->channel == BE_CHANNEL_COMPLEX ? BE_CHANNEL_COMPLEX : BE_CHANNEL_REAL;
    be_error difference = {{0}};
    be_trait wanted[BE_TRAIT_COUNT];
    be_describe_run(job, wanted);
    for (int i = 0; i < BE_TRAIT_COUNT; i++)
        compare(&difference, facts->traits[i], wanted[i].value);
    if (input->seed)
        compare(&difference, (be_trait){"seed", facts->seed, false}, input->seed);
    if (walkers)
        compare(&difference, (be_trait){"walkers", (uint64_t)facts->walkers, false},
                (uint64_t)walkers);
    if (!difference.message[0] && input->channel != BE_CHANNEL_AUTO && input->channel != channel)
        be_describe(&difference, "it has channel = %s, not %s", be_channel_name(channel),
                    be_channel_name(input->channel));
    return difference;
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

be_status be_checkpoint_read_fields(const char *path, be_fields *fields, int64_t *found,
                                    be_error *error)
{
    be_archive archive = be_archive_open(path, kind, FORMAT);
    be_dataset stored = fields_dataset(fields);
    be_checkpoint_facts facts = {0};
    transfer_facts(&archive, &facts);
    fields->is_complex = facts.channel == BE_CHANNEL_COMPLEX;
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
