#include "report/report.h"

#include "base/files.h"
#include "base/json.h"
#include "base/numbers.h"
#include "report/fields.h"

#include <stdlib.h>

be_status be_report_read(const char *path, json_t **document, be_error *error)
{
    const be_status status = be_json_read(path, 1, 16 * BE_MIB, document, error);
    return status == BE_OK || status == BE_ERROR_VERSION ? status : BE_ERROR_INPUT;
}

be_status be_report_write(json_t *const *documents, const char *const *names, int count,
                          const char *path, be_error *error)
{
    char *page = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&page, &length);
    if (!out)
        return BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    be_emit(out, "<!DOCTYPE html>\n<meta charset='utf-8'><title>breakeven report</title>\n");
    for (int i = 0; i < count; i++) {
        be_html_facts(out, json_object_get(documents[i], "machine"), NULL);
        be_html_table(out, names[i], json_object_get(documents[i], "results"), NULL);
    }
    const be_status status =
        fclose(out) == 0 ? be_replace_file(path, page, error)
                         : BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    free(page);
    return status;
}
