/* The values of flags and variables. */
#include "fuzz.h"

#include "base/words.h"
#include "bench/sweep_cases.h"
#include "dispatch/settings.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    be_error error;
    be_settings settings = {0};
    for (be_setting setting = 0; setting < BE_SETTING_COUNT; setting++)
        be_parse_setting(setting, "flag", text, &settings, &error);
    require(settings.device_bytes >= 0 && settings.threads >= 0 && settings.route < BE_ROUTE_COUNT);

    double seconds = 1;
    be_parse_duration("flag", text, &seconds, &error);
    require(seconds > 0 && isfinite(seconds));

    be_sweep_options wishes = {0};
    be_choose_sweep_variants(&wishes, text, &error);
    if (be_choose_lattices(&wishes, text, &error) == BE_OK)
        for (int i = 0; i < wishes.count; i++)
            require(wishes.cases[i].side > 0 && wishes.cases[i].walkers >= 0);
    free(text);
    return 0;
}
