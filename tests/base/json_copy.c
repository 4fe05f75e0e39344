/* Reads each file and writes it again with ".out" added to its name, unless it is refused. */
#include "base/files.h"
#include "base/json.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        json_t *root = NULL;
        be_path copy;
        if (be_json_read(argv[i], 1, INT32_MAX, &root, NULL) != BE_OK)
            continue;
        if (!be_path_format(&copy, "%s.out", argv[i]) ||
            be_json_write(copy.text, root, NULL) != BE_OK)
            return 1;
    }
    return 0;
}
