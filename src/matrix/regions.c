#include "timing/regions.h"
#include "device/stream_clock.h"
#include "matrix/errors.h"

#include <stddef.h>

be_status be_regions_create(be_regions **regions)
{
    BE_REQUIRE_POINTER(regions);
    *regions = be_account_create();
    BE_RETURN(*regions ? BE_OK : BE_FAIL(be_thread_error(), BE_ERROR_MEMORY, "out of host memory"));
}

be_status be_regions_begin_host(be_regions *regions, const char *name, double flops, double bytes)
{
    BE_REQUIRE_POINTER(regions);
    BE_REQUIRE_POINTER(name);
    BE_RETURN(be_account_begin(regions, name, flops, bytes, (be_clock){0}, be_thread_error()));
}

be_status be_regions_begin_stream(be_regions *regions, const char *name, double flops, double bytes,
                                  be_stream stream)
{
    BE_REQUIRE_POINTER(regions);
    BE_REQUIRE_POINTER(name);
    BE_RETURN(be_account_begin(regions, name, flops, bytes, be_clock_of_stream(stream),
                               be_thread_error()));
}

be_status be_regions_end(be_regions *regions, const char *name)
{
    BE_REQUIRE_POINTER(regions);
    BE_REQUIRE_POINTER(name);
    BE_RETURN(be_account_end(regions, name, be_thread_error()));
}

be_status be_regions_read(be_regions *regions, const be_region **first)
{
    BE_REQUIRE_POINTER(first);
    *first = NULL;
    BE_REQUIRE_POINTER(regions);
    BE_RETURN(be_account_read(regions, first, be_thread_error()));
}

be_status be_regions_table(be_regions *regions, const char **text)
{
    BE_REQUIRE_POINTER(text);
    *text = "";
    BE_REQUIRE_POINTER(regions);
    BE_RETURN(be_account_table(regions, text, be_thread_error()));
}

be_status be_regions_reset(be_regions *regions)
{
    BE_REQUIRE_POINTER(regions);
    BE_RETURN(be_account_reset(regions, be_thread_error()));
}

void be_regions_destroy(be_regions *regions)
{
    be_account_destroy(regions);
}
