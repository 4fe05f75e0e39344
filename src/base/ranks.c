#include "base/ranks.h"

#include "base/numbers.h"

#include <stdlib.h>

int be_local_rank(void)
{
    /* Slurm's comes last: inside its job, mpirun gives all its ranks the same one. */
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                            "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "SLURM_LOCALID"};
    for (int i = 0; i < BE_COUNT(variables); i++) {
        const char *text = getenv(variables[i]);
        if (text)
            return (int)be_clamp(strtol(text, NULL, 10), 0, INT32_MAX);
    }
    return 0;
}
