#include "base/ranks.h"

#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARK ".rank%d"

typedef struct {
    const char *rank, *count;
} variables;

static int number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text ? (int)be_clamp(strtol(text, NULL, 10), 0, INT32_MAX) : 0;
}

/* Lists have Slurm's last: inside its job, mpirun gives all its ranks the same ones. */
static be_rank first_set(const variables *launcher)
{
    for (; launcher->rank; launcher++)
        if (getenv(launcher->rank))
            return (be_rank){number_in(launcher->rank), number_in(launcher->count)};
    return (be_rank){0, 1};
}

be_rank be_world_rank(void)
{
    /* SLURM_NTASKS is also set for a batch script, which runs once. */
    static const variables launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                          {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                          {"PMI_RANK", "PMI_SIZE"},
                                          {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
                                          {"PALS_RANKID", NULL},
                                          {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                          {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                          {0}};
    return first_set(launchers);
}

be_rank be_local_rank(void)
{
    static const variables launchers[] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"FLUX_TASK_LOCAL_ID", NULL},
        {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
        {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
        {0}};
    be_rank place = first_set(launchers);
    place.count = (int)be_clamp(place.rank + INT64_C(1), place.count, INT32_MAX);
    return place;
}

bool be_is_one_of_many(be_rank place)
{
    return place.rank > 0 || place.count > 1;
}

/* Where the mark goes: before the file's last extension, or at its end. */
static int stem_length(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return (int)(dot && dot != name ? (size_t)(dot - path) : strlen(path));
}

bool be_path_for_rank(be_path *own, const char *path)
{
    const be_rank place = be_world_rank();
    if (!be_is_one_of_many(place) || !basename(path)[0] || be_is_stream(path))
        return be_path_format(own, "%s", path);
    const int stem = stem_length(path);
    return be_path_format(own, "%.*s" MARK "%s", stem, path, place.rank, path + stem);
}

bool be_path_without_rank(be_path *common, const char *path, int rank)
{
    char mark[32];
    const int length = snprintf(mark, sizeof mark, MARK, rank);
    const char *found = NULL;
    for (const char *at = basename(path); (at = strstr(at, mark)); at++)
        if (at[length] == '.' || !at[length])
            found = at;
    return found ? be_path_format(common, "%.*s%s", (int)(found - path), path, found + length)
                 : be_path_format(common, "%s", path);
}
