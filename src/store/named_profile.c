#include "store/named_profile.h"

#include "base/files.h"
#include "policy/data_sheet.h"
#include "store/profile_json.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static be_status find(const char *name, be_path *path, be_error *error)
{
    be_path folder;
    struct dirent **entries = NULL;
    const int count = be_own_library(&folder, "../share/breakeven/profiles")
                          ? scandir(folder.text, &entries, NULL, alphasort)
                          : 0;
    be_error shipped = {""};
    bool is_found = false;
    for (int i = 0; i < count; i++) {
        char *stem = entries[i]->d_name;
        char *suffix = strstr(stem, ".json");
        if (suffix) {
            *suffix = '\0';
            be_describe(&shipped, "%s %s", shipped.message, stem);
            if (strcasecmp(stem, name) == 0)
                is_found = be_path_format(path, "%s/%s.json", folder.text, stem);
        }
        free(entries[i]);
    }
    free(entries);
    if (is_found || (access(name, F_OK) == 0 && be_path_format(path, "%s", name)))
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_INPUT,
                   "'%.200s' is neither a file nor a shipped profile; those are:%s", name,
                   shipped.message[0] ? shipped.message : " none");
}

be_status be_load_named_profile(const char *name, be_profile *profile, be_error *error)
{
    be_path path;
    json_t *root = NULL;
    be_status status = find(name, &path, error);
    if (status == BE_OK)
        status = be_json_read(path.text, BE_PROFILE_FORMAT, BE_PROFILE_MOST_BYTES, &root, error);
    if (status != BE_OK)
        return status;
    json_t *machine = json_object_get(root, "machine");
    json_t *blas = json_object_get(root, "blas");
    status =
        json_object_get(machine, "small")
            ? be_machine_from_json(path.text, machine, &profile->machine, error)
            : BE_FAIL(error, BE_ERROR_INPUT,
                      "%s is not a machine's profile; 'breakeven calibrate --export' writes one",
                      path.text);
    if (status == BE_OK && blas)
        status = be_blas_from_json(path.text, blas, &profile->blas, error);
    else if (status == BE_OK)
        be_guess_blas(&profile->blas, &profile->machine);
    json_decref(root);
    return status;
}

bool be_is_data_sheet(const char *name)
{
    return strchr(name, '=') && !strchr(name, '/') && access(name, F_OK) != 0;
}

be_status be_load_named_gpu(const char *name, be_gpu_profile *gpu, be_error *error)
{
    if (be_is_data_sheet(name))
        return be_read_data_sheet(name, gpu, error);
    be_profile *profile = malloc(sizeof *profile);
    be_status status = profile
                           ? be_load_named_profile(name, profile, error)
                           : BE_FAIL(error, BE_ERROR_MEMORY, "cannot read %s: out of memory", name);
    if (status == BE_OK && !profile->machine.gpu.measured)
        status = BE_FAIL(error, BE_ERROR_INPUT,
                         "%s has no GPU; export the profile of a machine that has one", name);
    if (status == BE_OK)
        *gpu = profile->machine.gpu;
    free(profile);
    return status;
}

be_status be_export_profile(const char *path, const be_profile *profile, be_error *error)
{
    return be_json_write(path,
                         json_pack("{si ss so so*}", "format", BE_PROFILE_FORMAT, "kind", "profile",
                                   "machine", be_machine_to_json(&profile->machine), "blas",
                                   profile->blas.measured ? be_blas_to_json(&profile->blas) : NULL),
                         error);
}
