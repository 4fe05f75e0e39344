/* Our HDF5 files. Each ends in a line that names its kind and holds a checksum of all before it.
 * HDF5's readers pass over that line, and we give HDF5 no file that fails the check.
 *
 * The first failure sticks: later calls do nothing, and be_archive_close reports it. */
#ifndef BE_DQMC_RUN_ARCHIVE_H
#define BE_DQMC_RUN_ARCHIVE_H

#include "base/error.h"
#include "dqmc/run/hdf5/module.h"

#include <jansson.h>

typedef struct {
    const char *path, *kind;
    bool writing;
    int64_t file, format;
    be_status status;
    be_error error;
} be_archive;

/* If not, says why. */
bool be_have_hdf5(be_error *error);

/* Whether the file starts as an HDF5 file does. */
bool be_looks_like_hdf5(const char *path);

/* `kind` is one word. Nothing reaches the disk before be_archive_close. */
be_archive be_archive_create(const char *path, const char *kind, int64_t format);

/* The status is BE_ERROR_UNAVAILABLE without the file, BE_ERROR_INPUT for one that is damaged or of
 * another kind, and BE_ERROR_VERSION for one of a later format. */
be_archive be_archive_open(const char *path, const char *kind, int64_t newest_format);

/* Writes the dataset, or reads one that must have this shape. */
void be_archive_transfer(be_archive *archive, const be_dataset *dataset);

/* Fills in the dataset's shape, which must have as many axes as it says. */
void be_archive_measure(be_archive *archive, be_dataset *dataset);

/* Objects become groups, and nested lists of numbers or of strings become arrays, with NaN for
 * null. The members of any other list are named 0, 1 and so on. */
void be_archive_put_json(be_archive *archive, const char *path, const json_t *value);

/* Replaces the file atomically, if the archive was created and nothing has failed. */
be_status be_archive_close(be_archive *archive, be_error *error);

/* Closes it, and writes nothing. */
void be_archive_discard(be_archive *archive);

#endif
