#include "dqmc/run/hdf5/module.h"

#include <breakeven/export.h>

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t open_file(void *image, size_t bytes)
{
    static unsigned opened;
    const size_t growth_bytes = (size_t)1 << 20;
    /* HDF5 tells files apart by name, and looks for one of that name on the disk. */
    char name[48];
    snprintf(name, sizeof name, "/dev/null/%u", opened++);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    if (H5Pset_fapl_core(access, growth_bytes, false) >= 0 &&
        H5Pset_file_image(access, image, bytes) >= 0)
        file = image ? H5Fopen(name, H5F_ACC_RDONLY, access)
                     : H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    return file;
}

/* The caller closes it. */
static hid_t type_of(be_stored_type type)
{
    const hid_t types[] = {H5T_NATIVE_INT8, H5T_NATIVE_INT64, H5T_NATIVE_UINT64, H5T_NATIVE_DOUBLE,
                           H5T_C_S1};
    const hid_t copy = H5Tcopy(types[type]);
    if (type == BE_AS_STRING) {
        H5Tset_size(copy, H5T_VARIABLE);
        H5Tset_cset(copy, H5T_CSET_UTF8);
    }
    return copy;
}

static bool put(int64_t file, const be_dataset *dataset)
{
    hsize_t extents[BE_MOST_AXES];
    for (int i = 0; i < dataset->axes; i++)
        extents[i] = (hsize_t)dataset->extents[i];
    const hid_t space =
        dataset->axes ? H5Screate_simple(dataset->axes, extents, NULL) : H5Screate(H5S_SCALAR);
    const hid_t type = type_of(dataset->type);
    const hid_t link = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(link, 1);
    H5Pset_char_encoding(link, H5T_CSET_UTF8);
    const hid_t set = H5Dcreate2(file, dataset->path, type, space, link, H5P_DEFAULT, H5P_DEFAULT);
    const bool written =
        set >= 0 && H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, dataset->values) >= 0;
    const bool closed = H5Dclose(set) >= 0;
    H5Pclose(link);
    H5Tclose(type);
    H5Sclose(space);
    return written && closed;
}

static bool measure(int64_t file, be_dataset *dataset)
{
    hsize_t extents[H5S_MAX_RANK];
    const hid_t set = H5Dopen2(file, dataset->path, H5P_DEFAULT);
    const hid_t space = H5Dget_space(set);
    dataset->axes = H5Sget_simple_extent_dims(space, extents, NULL);
    H5Sclose(space);
    H5Dclose(set);
    if (dataset->axes < 0 || dataset->axes > BE_MOST_AXES)
        return false;
    for (int i = 0; i < dataset->axes; i++)
        dataset->extents[i] = (int64_t)extents[i];
    return true;
}

static bool get(int64_t file, const be_dataset *dataset)
{
    const hid_t set = H5Dopen2(file, dataset->path, H5P_DEFAULT);
    const hid_t type = type_of(dataset->type);
    const bool read = H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, dataset->values) >= 0;
    H5Tclose(type);
    H5Dclose(set);
    return read;
}

static char *image_of(int64_t file, size_t spare, size_t *bytes)
{
    const ssize_t size =
        H5Fflush(file, H5F_SCOPE_GLOBAL) < 0 ? -1 : H5Fget_file_image(file, NULL, 0);
    char *image = size > 0 ? malloc((size_t)size + spare) : NULL;
    *bytes = (size_t)size;
    if (image && H5Fget_file_image(file, image, *bytes) == size)
        return image;
    free(image);
    return NULL;
}

static void close_file(int64_t file)
{
    H5Fclose(file);
}

BE_EXPORT const be_hdf5 be_hdf5_table = {BE_HDF5_VERSION, open_file, put, measure, get,
                                         image_of,        close_file};
