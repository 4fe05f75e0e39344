/* A history is refused with a reason, or gives times that can be compared. */
#include "fuzz.h"

#include "store/profile_json.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static be_history history;
    be_path path;
    const int file = make_file(bytes, size, &path);
    be_error error = {""};
    json_t *root = NULL;
    if (be_json_read(path.text, BE_PROFILE_FORMAT, BE_PROFILE_MOST_BYTES, &root, &error) == BE_OK &&
        be_history_from_json(path.text, json_object_get(root, "history"), &history, &error) ==
            BE_OK) {
        for (int i = 0; i < history.count; i++)
            require(isnormal(be_recall_seconds(&history, &history.calls[i])));
        be_history_expire(&history, 0);
    } else {
        require(error.message[0]);
    }
    json_decref(root);
    close(file);
    return 0;
}
