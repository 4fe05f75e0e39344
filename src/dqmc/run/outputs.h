/* The files that are named after `ofile`. Those that are there at one time are of one run: before a
 * run writes its first, it renames those of an earlier one to NAME.previous. */
#ifndef BE_DQMC_RUN_OUTPUTS_H
#define BE_DQMC_RUN_OUTPUTS_H

#include "dqmc/run/run.h"

enum {
    BE_TEXT_FILE,
    BE_TAU_FILE,
    BE_GEOMETRY_FILE,
    BE_HDF5_FILE,
    BE_CHECKPOINT_FILE,
    BE_OUTPUT_FILES
};

typedef struct {
    be_path paths[BE_OUTPUT_FILES];
    be_path lock_path;
    int lock;
    bool is_locked, owns_checkpoint, owns_results;
} be_outputs;

/* Names them, and refuses with BE_ERROR_INPUT if any output cannot be written, or would take the
 * place of an input or of another output. */
be_status be_outputs_check(be_outputs *outputs, const be_input *input,
                           const be_run_options *options, be_error *error);

/* Keeps other runs from these names until be_outputs_unlock or our death, and removes the drafts
 * that a killed one has left. BE_ERROR_INPUT if another run has them, and BE_ERROR_UNAVAILABLE if
 * there can be no lock. */
be_status be_outputs_lock(be_outputs *outputs, be_error *error);
void be_outputs_unlock(be_outputs *outputs);

/* Comes before each write of the checkpoint, or of the results. Tells `note` what it has renamed.
 */
be_status be_outputs_claim(be_outputs *outputs, bool for_results, void (*note)(const char *line),
                           be_error *error);

#endif
