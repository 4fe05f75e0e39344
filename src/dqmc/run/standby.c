#include "dqmc/run/standby.h"

#include "base/threads.h"
#include "dqmc/run/checkpoint.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static const double look_seconds = 0.02;

struct be_standby {
    be_simulation *run;
    pthread_mutex_t turn; /* the creator holds it, except while armed */
    sem_t dismissed, gone;
    be_archive checkpoint;
    int64_t sweeps; /* of that checkpoint; 0 for none */
};

/* A failure goes untold: the end of the round brings another try. */
static void write_checkpoint(be_standby *standby)
{
    be_simulation *run = standby->run;
    const be_reporter *reporter = &run->options->reporter;
    if (standby->sweeps && be_outputs_claim(&run->outputs, false, reporter->note, NULL) == BE_OK) {
        if (be_archive_close(&standby->checkpoint, NULL) == BE_OK)
            be_tell(run, reporter->warn,
                    "%s holds sweep %lld; finishing the sweeps that have begun",
                    standby->checkpoint.path, (long long)standby->sweeps);
        standby->sweeps = 0;
    }
    be_standby_forget(standby);
}

static void *watch(void *argument)
{
    be_standby *standby = argument;
    for (struct timespec next = be_deadline(look_seconds);
         sem_timedwait(&standby->dismissed, &next) != 0; next = be_deadline(look_seconds))
        if ((*standby->run->options->asked & BE_ASK_STOP) &&
            pthread_mutex_trylock(&standby->turn) == 0) {
            write_checkpoint(standby);
            pthread_mutex_unlock(&standby->turn);
        }
    sem_post(&standby->gone);
    return NULL;
}

be_standby *be_standby_create(be_simulation *run)
{
    be_standby *standby = malloc(sizeof *standby);
    if (!standby)
        return NULL;
    *standby = (be_standby){run, .turn = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&standby->dismissed, 0, 0);
    sem_init(&standby->gone, 0, 0);
    be_standby_disarm(standby);
    if (be_spawn(watch, standby, "breakeven-save"))
        return standby;
    be_standby_arm(standby);
    free(standby);
    return NULL;
}

void be_standby_destroy(be_standby *standby)
{
    if (!standby)
        return;
    sem_post(&standby->dismissed);
    while (sem_wait(&standby->gone) != 0) /* a signal came */
        ;
    be_standby_forget(standby);
    be_standby_arm(standby);
    free(standby);
}

void be_standby_keep(be_standby *standby)
{
    if (!standby)
        return;
    be_simulation *run = standby->run;
    be_standby_forget(standby);
    standby->checkpoint = be_checkpoint_draft(run->outputs.paths[BE_CHECKPOINT_FILE].text,
                                              &run->job, &run->state, false);
    standby->sweeps = run->state.chain.sweeps;
}

void be_standby_forget(be_standby *standby)
{
    if (standby && standby->sweeps) {
        be_archive_discard(&standby->checkpoint);
        standby->sweeps = 0;
    }
}

void be_standby_arm(be_standby *standby)
{
    if (standby)
        pthread_mutex_unlock(&standby->turn);
}

void be_standby_disarm(be_standby *standby)
{
    if (standby)
        pthread_mutex_lock(&standby->turn);
}
