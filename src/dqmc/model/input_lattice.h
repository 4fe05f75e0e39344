/* Builds the lattice that an input's keys describe, with its twists and its flux. */
#ifndef BE_DQMC_MODEL_INPUT_LATTICE_H
#define BE_DQMC_MODEL_INPUT_LATTICE_H

#include "dqmc/model/input.h"
#include "dqmc/model/keys.h"

/* The keys that a geometry file replaces. */
bool be_shapes_rectangle(be_key key);

/* For the input at `path`. Leaves input->gfile empty for a rectangle. */
be_status be_find_geometry(const char *path, be_keys *keys, be_input *input, be_error *error);

/* After that. */
be_status be_build_lattice(be_keys *keys, be_input *input, be_error *error);

#endif
