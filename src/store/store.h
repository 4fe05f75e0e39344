/* This machine's profiles and histories, in $XDG_CACHE_HOME/breakeven. Each file names the hardware
 * that it was measured on, so machines may share a home folder. */
#ifndef BE_STORE_STORE_H
#define BE_STORE_STORE_H

#include "base/files.h"
#include "policy/history.h"
#include "policy/profile.h"

/* A NULL `blas_identity` means the machine's own file. */
be_status be_store_path(const char *blas_identity, be_path *path, be_error *error);

/* Creates the folder if need be, and checks that it takes files. */
be_status be_store_prepare(be_path *folder, be_error *error);

/* Also checks that profiles would fit there, by writing as many bytes. */
be_status be_store_check_room(be_error *error);

/* On any failure the profile holds a guess. BE_ERROR_UNAVAILABLE means that there is no file, and
 * BE_ERROR_INPUT that it is damaged or was measured elsewhere. A BLAS whose profile has
 * outliers gets guesses for those curves, and counts as not measured. */
be_status be_load_machine(be_machine_profile *machine, be_error *error);
be_status be_load_blas(const char *identity, const be_machine_profile *machine,
                       be_blas_profile *blas, be_error *error);

/* Atomic. A file from a later release is left as it is, with BE_ERROR_VERSION. */
be_status be_save_machine(const be_machine_profile *machine, be_error *error);
be_status be_save_blas(const be_blas_profile *blas, be_error *error);

/* Without the calls that have expired. On any failure it is empty. */
be_status be_load_history(const char *identity, be_history *history, be_error *error);

/* Adds to what is stored by now, and writes, as above, only if something is new. It takes no lock,
 * so of two that write at the same moment one may lose its news. */
be_status be_extend_history(const char *identity, const be_history *seen, be_error *error);

#endif
