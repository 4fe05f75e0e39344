#include "dqmc/run/archive.h"

#include "base/files.h"
#include "base/numbers.h"
#include "dqmc/engine/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEAL_BYTES = 64, CHECKSUM_BYTES = 17 };

static const char signature[8] = "\x89HDF\r\n\x1a\n";
static const be_hdf5 *hdf5;

bool be_have_hdf5(be_error *error)
{
    if (!hdf5)
        hdf5 = be_load_module("hdf5", BE_HDF5_VERSION, "libhdf5-dev", error);
    return hdf5;
}

bool be_looks_like_hdf5(const char *path)
{
    char start[sizeof signature] = "";
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool whole = file >= 0 && pread(file, start, sizeof start, 0) == sizeof start;
    if (file >= 0)
        close(file);
    return whole && memcmp(start, signature, sizeof start) == 0;
}

static void seal(const char *kind, const char *image, size_t bytes, char line[SEAL_BYTES + 1])
{
    snprintf(line, SEAL_BYTES + 1, "\nbreakeven dqmc %-24.24s fnv1a %016" PRIx64 "\n", kind,
             be_hash(image, bytes));
}

static void fail(be_archive *archive, const char *dataset)
{
    if (archive->writing)
        archive->status = BE_FAIL(&archive->error, BE_ERROR_MEMORY,
                                  "cannot write %s: HDF5 failed at %s, perhaps for lack of memory",
                                  archive->path, dataset);
    else
        archive->status = BE_FAIL(&archive->error, BE_ERROR_INPUT,
                                  "%s is damaged: its %s is missing or has the wrong size",
                                  archive->path, dataset);
}

be_archive be_archive_create(const char *path, const char *kind, int64_t format)
{
    be_archive archive = {
        .path = path, .kind = kind, .writing = true, .file = -1, .format = format};
    if (!be_have_hdf5(&archive.error))
        archive.status = BE_ERROR_SYSTEM;
    else
        archive.file = hdf5->open(NULL, 0);
    be_archive_transfer(&archive, &(be_dataset){"format", BE_AS_INT64, .values = &format});
    return archive;
}

static be_status open_image(be_archive *archive, char *image, size_t size)
{
    const char *path = archive->path;
    const size_t bytes = size - SEAL_BYTES;
    char line[SEAL_BYTES + 1];
    seal(archive->kind, image, bytes, line);
    if (memcmp(line, image + bytes, SEAL_BYTES - CHECKSUM_BYTES) != 0)
        return BE_FAIL(&archive->error, BE_ERROR_INPUT,
                       "%s is not a %s of breakeven dqmc, or has been cut short", path,
                       archive->kind);
    if (memcmp(line, image + bytes, SEAL_BYTES) != 0)
        return BE_FAIL(&archive->error, BE_ERROR_INPUT, "%s is damaged: its checksum is wrong",
                       path);
    if (!be_have_hdf5(&archive->error))
        return BE_FAIL(&archive->error, BE_ERROR_SYSTEM, "cannot read %s: %s", path,
                       archive->error.message);
    archive->file = hdf5->open(image, bytes);
    return archive->file >= 0
               ? BE_OK
               : BE_FAIL(&archive->error, BE_ERROR_INPUT, "HDF5 cannot open %s", path);
}

static be_status open_file(be_archive *archive, int file)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size <= SEAL_BYTES)
        return BE_FAIL(&archive->error, BE_ERROR_INPUT, "%s is not a %s of breakeven dqmc",
                       archive->path, archive->kind);
    const size_t size = (size_t)facts.st_size;
    char *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (image == MAP_FAILED)
        return BE_FAIL(&archive->error, BE_ERROR_SYSTEM, "cannot read %s: %m", archive->path);
    const be_status status = open_image(archive, image, size);
    munmap(image, size);
    return status;
}

be_archive be_archive_open(const char *path, const char *kind, int64_t newest_format)
{
    be_archive archive = {.path = path, .kind = kind, .file = -1};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        archive.status = errno == ENOENT ? BE_ERROR_UNAVAILABLE : BE_ERROR_SYSTEM;
        be_describe(&archive.error, "cannot read %s: %m", path);
        return archive;
    }
    archive.status = open_file(&archive, file);
    close(file);
    int64_t format = 0;
    be_archive_transfer(&archive, &(be_dataset){"format", BE_AS_INT64, .values = &format});
    archive.format = format;
    if (format > newest_format)
        archive.status = BE_FAIL(&archive.error, BE_ERROR_VERSION,
                                 "%s has format %" PRId64 ", and this release reads up to %" PRId64
                                 "; upgrade breakeven",
                                 path, format, newest_format);
    return archive;
}

void be_archive_measure(be_archive *archive, be_dataset *dataset)
{
    const int axes = dataset->axes;
    if (archive->status == BE_OK &&
        (!hdf5->measure(archive->file, dataset) || dataset->axes != axes))
        fail(archive, dataset->path);
}

static bool get(const be_archive *archive, const be_dataset *dataset)
{
    be_dataset found = {.path = dataset->path};
    return hdf5->measure(archive->file, &found) && found.axes == dataset->axes &&
           memcmp(found.extents, dataset->extents, (size_t)found.axes * sizeof(int64_t)) == 0 &&
           hdf5->get(archive->file, dataset);
}

void be_archive_transfer(be_archive *archive, const be_dataset *dataset)
{
    if (archive->status == BE_OK &&
        !(archive->writing ? hdf5->put(archive->file, dataset) : get(archive, dataset)))
        fail(archive, dataset->path);
}

/* Every stored type takes 8 bytes. */
typedef union {
    int64_t whole;
    double real;
    const char *text;
} element;

/* Takes the shape and the type from the first leaf. Returns the number of leaves. */
static size_t guess_shape(const json_t *value, be_dataset *dataset)
{
    size_t count = 1;
    for (; json_is_array(value) && dataset->axes < BE_MOST_AXES; value = json_array_get(value, 0)) {
        count *= json_array_size(value);
        dataset->extents[dataset->axes++] = (int64_t)json_array_size(value);
    }
    dataset->type = json_is_string(value)                              ? BE_AS_STRING
                    : json_is_integer(value) || json_is_boolean(value) ? BE_AS_INT64
                                                                       : BE_AS_DOUBLE;
    return count;
}

/* False if the lists do not have the dataset's shape, or the leaf is not of its type. */
static bool read_leaf(const json_t *value, const be_dataset *dataset, size_t index, size_t count,
                      element *leaf)
{
    for (int axis = 0; axis < dataset->axes; axis++) {
        if (json_array_size(value) != (size_t)dataset->extents[axis])
            return false;
        count /= json_array_size(value);
        value = json_array_get(value, index / count);
        index %= count;
    }
    if (dataset->type == BE_AS_STRING)
        return (leaf->text = json_string_value(value));
    if (dataset->type == BE_AS_INT64) {
        leaf->whole = json_is_true(value) + json_integer_value(value);
        return json_is_integer(value) || json_is_boolean(value);
    }
    leaf->real = json_is_null(value) ? (double)NAN : json_number_value(value);
    return json_is_null(value) || json_is_number(value);
}

static bool put_as_array(be_archive *archive, const char *path, const json_t *value)
{
    be_dataset dataset = {.path = path};
    const size_t count = guess_shape(value, &dataset);
    element *leaves = calloc(count + 1, sizeof *leaves);
    bool regular = true;
    for (size_t i = 0; leaves && regular && i < count; i++)
        regular = read_leaf(value, &dataset, i, count, &leaves[i]);
    dataset.values = leaves;
    if (!leaves)
        fail(archive, path);
    else if (regular)
        be_archive_transfer(archive, &dataset);
    free(leaves);
    return regular;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our own results */
void be_archive_put_json(be_archive *archive, const char *path, const json_t *value)
{
    if (archive->status != BE_OK || put_as_array(archive, path, value))
        return;
    be_path inner;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)value, key, member)
    {
        be_path_format(&inner, "%s/%s", path, key);
        for (char *slash = inner.text + strlen(path) + 1; (slash = strchr(slash, '/'));)
            *slash = '_';
        be_archive_put_json(archive, inner.text, member);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        be_path_format(&inner, "%s/%zu", path, i);
        be_archive_put_json(archive, inner.text, json_array_get(value, i));
    }
}

void be_archive_discard(be_archive *archive)
{
    if (archive->file >= 0)
        hdf5->close(archive->file);
    archive->file = -1;
}

be_status be_archive_close(be_archive *archive, be_error *error)
{
    size_t bytes = 0;
    char *image = NULL;
    if (archive->writing && archive->status == BE_OK &&
        !(image = hdf5->image(archive->file, SEAL_BYTES + 1, &bytes)))
        fail(archive, "the end");
    be_archive_discard(archive);
    if (image) {
        seal(archive->kind, image, bytes, image + bytes);
        archive->status =
            be_replace_bytes(archive->path, image, bytes + SEAL_BYTES, &archive->error);
        free(image);
    }
    if (archive->status != BE_OK)
        be_describe(error, "%s", archive->error.message);
    return archive->status;
}
