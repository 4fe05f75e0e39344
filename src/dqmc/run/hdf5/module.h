/* libbreakeven_hdf5.so exports one symbol, `be_hdf5_table`. Its files live in memory: HDF5 does not
 * survive a full disk, so the caller does the writing. One thread at a time uses it. */
#ifndef BE_DQMC_RUN_HDF5_MODULE_H
#define BE_DQMC_RUN_HDF5_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BE_HDF5_VERSION = 1, BE_MOST_AXES = 6 };

typedef enum { BE_AS_INT8, BE_AS_INT64, BE_AS_UINT64, BE_AS_DOUBLE, BE_AS_STRING } be_stored_type;

/* Without axes, it is one value. The last axis is the fastest. A string is a `char *` in UTF-8. */
typedef struct {
    const char *path;
    be_stored_type type;
    void *values;
    int axes;
    int64_t extents[BE_MOST_AXES];
} be_dataset;

typedef struct {
    int version;
    /* Opens a copy of `image`, or an empty file if that is NULL. Negative after a failure. */
    int64_t (*open)(void *image, size_t bytes);
    /* Makes the groups on the way. */
    bool (*put)(int64_t file, const be_dataset *dataset);
    /* Fills in the axes and extents of the dataset at `path`. */
    bool (*measure)(int64_t file, be_dataset *dataset);
    /* Reads all of it. Not for strings. */
    bool (*get)(int64_t file, const be_dataset *dataset);
    /* The file's bytes, with room for `spare` more. The caller frees them. NULL after a failure. */
    char *(*image)(int64_t file, size_t spare, size_t *bytes);
    void (*close)(int64_t file);
} be_hdf5;

#endif
