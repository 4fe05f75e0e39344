/* A result file is refused with a reason, or gives a page in which its text has stayed text. */
#include "fuzz.h"

#include "report/report.h"

#include <stdio.h>

static void check_page(const char *path)
{
    char *page = NULL;
    size_t bytes = 0;
    FILE *file = fopen(path, "r");
    require(file && getdelim(&page, &bytes, 0, file) > 0 && !strstr(page, "<blink"));
    fclose(file);
    free(page);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    be_path path, page;
    const int file = make_file(bytes, size, &path);
    be_path_format(&page, "page-%d", getpid());
    const char *const names[] = {"a", "b"};
    json_t *document = NULL;
    be_error error = {""};
    if (be_report_read(path.text, &document, &error) == BE_OK) {
        json_t *const documents[] = {document, document};
        require(be_report_write(documents, names, 1 + (int)(size % 2), page.text, &error) == BE_OK);
        check_page(page.text);
        if (be_report_write_image(documents, names, 1, page.text, &error) == BE_OK)
            check_page(page.text);
        json_decref(document);
    } else {
        require(error.message[0]);
    }
    close(file);
    return 0;
}
