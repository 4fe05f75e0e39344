#include <breakeven/status.h>
#include <breakeven/version.h>

const char *be_version(void)
{
    return BE_VERSION;
}

const char *be_status_text(be_status status)
{
    switch (status) {
    case BE_OK:
        return "success";
    case BE_ERROR_INPUT:
        return "bad input";
    case BE_ERROR_SYSTEM:
        return "refused by the operating system";
    case BE_ERROR_MEMORY:
        return "out of memory";
    case BE_ERROR_UNAVAILABLE:
        return "not available";
    case BE_ERROR_DEVICE:
        return "device fault";
    case BE_ERROR_VERSION:
        return "written by a later release";
    case BE_ERROR_SINGULAR:
        return "singular matrix";
    }
    return "unknown status";
}
