/* QUEST's input files, for both of its drivers. docs/dqmc-input.md describes them. */
#ifndef BE_DQMC_MODEL_INPUT_H
#define BE_DQMC_MODEL_INPUT_H

#include "base/files.h"
#include "dqmc/model/lattice.h"
#include "dqmc/model/notes.h"

enum { BE_MOST_SETTINGS = 48 };

/* A key that has an effect, and the value in force, as an input file would give it. */
typedef struct {
    const char *key;
    char *value;
} be_input_setting;

/* Of the Hubbard-Stratonovich fields. Checkpoints store these numbers. */
typedef enum { BE_CHANNEL_AUTO, BE_CHANNEL_REAL, BE_CHANNEL_COMPLEX } be_channel;

/* The keys whose defaults depend on the rest of the input, or on the release. */
typedef struct {
    int64_t tausk, ntry, slices, every_wrap;
} be_sampling;

/* Members that are named after a key hold its value or its default, checked for range. */
typedef struct {
    be_hubbard model; /* L, dtau and symmetric are in here */
    be_lattice lattice;

    be_path ofile;
    be_path gfile;      /* as it was opened; empty for a rectangle */
    be_path fields_in;  /* HSFin if HSF asks for it; empty for a random start */
    be_path fields_out; /* HSFout; may be empty */

    double mu[BE_SPINS]; /* without the sites' energies */
    double density;      /* to tune mu for, between 0 and 2; 0 if mu is fixed */

    be_channel channel;
    int64_t nwarm, npass, tausk;
    int nbin;        /* at least 2 */
    int ntry;        /* at most the number of sites */
    bool every_wrap; /* never with tdm */
    bool tdm;        /* measure at unequal times */
    uint64_t seed;   /* 0 asks for one from the clock */

    int north, nwrap; /* at least 1; they may exceed L, and need not divide it */
    bool fixwrap;
    double difflim, errrate;

    struct {
        bool tausk, ntry, every_wrap;
        double beta; /* 0 unless it is given alone */
    } left_open;

    int setting_count;
    be_input_setting settings[BE_MOST_SETTINGS];
    be_notes notes; /* for the user to see: keys without effect, warnings about the geometry */
} be_input;

/* Reads the file at `path`, then `overrides` (each KEY=VALUE, from --set), then the geometry file
 * if there is one. Prints nothing. A fault in any of them, or a file that cannot be read, gives
 * BE_ERROR_INPUT. After a failure there is nothing to free. */
be_status be_input_read(const char *path, const char *const *overrides, int override_count,
                        be_input *input, be_error *error);

/* Takes those values in place of the defaults, as a run must that is resumed. */
be_status be_input_take_sampling(be_input *input, be_sampling sampling, be_error *error);

const char *be_channel_name(be_channel channel);

void be_input_free(be_input *input);

#endif
