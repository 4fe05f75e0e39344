/* QUEST's file of auxiliary fields. */
#include "fuzz.h"

#include "dqmc/run/fields.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int8_t values[3 * 2 * 4] = {0};
    be_path path;
    const int file = make_file(bytes, size, &path);
    be_error error = {""};
    int64_t found = 0;
    if (be_fields_read(path.text, &(be_fields){3, 2, 4, values, false}, &found, &error) == BE_OK) {
        require(found >= 1 && found <= 3);
        for (int64_t i = 0; i < found * 2 * 4; i++)
            require(values[i] == 1 || values[i] == -1);
    } else {
        require(error.message[0]);
    }
    close(file);
    return 0;
}
