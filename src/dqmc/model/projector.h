/* Settles the keys of a run for the ground state. */
#ifndef BE_DQMC_MODEL_PROJECTOR_H
#define BE_DQMC_MODEL_PROJECTOR_H

#include "dqmc/model/hubbard.h"
#include "dqmc/model/keys.h"

/* Before the slices are settled. Sets the defaults that differ, and drops what has no effect. */
be_status be_settle_projector(be_keys *keys, be_notes *notes, be_error *error);

/* For a model whose slices are those of the keys. Adds those of theta, and the particles. */
be_status be_add_projection(be_keys *keys, be_hubbard *model, be_notes *notes, be_error *error);

#endif
