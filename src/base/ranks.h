/* What mpirun, srun and their like tell a process through its environment. */
#ifndef BE_BASE_RANKS_H
#define BE_BASE_RANKS_H

#include "base/files.h"

typedef struct {
    int rank;
    int count; /* 0 if the launcher does not say */
} be_rank;

/* This process's place among all ranks, and among those on this machine. Without a launcher, it is
 * rank 0 of 1. */
be_rank be_world_rank(void);
be_rank be_local_rank(void);

/* Whether there are other ranks. */
bool be_is_one_of_many(be_rank place);

/* Where this process writes what every rank was told to write to `path`: rank 3 turns run.json into
 * run.rank3.json. A stream, and the path of a process on its own, stay. False if too long. */
bool be_path_for_rank(be_path *own, const char *path);

/* The reverse, for a file of that rank. A path without its mark stays. */
bool be_path_without_rank(be_path *common, const char *path, int rank);

#endif
