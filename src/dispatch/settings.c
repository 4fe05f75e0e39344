#include "dispatch/settings.h"

#include "base/numbers.h"
#include "base/words.h"
#include "device/copy_pool.h"

#include <stdlib.h>
#include <string.h>

const char *const be_setting_variables[BE_SETTING_COUNT] = {
    "BREAKEVEN_DEVICE",        "BREAKEVEN_DETERMINISTIC", "BREAKEVEN_QUIET",
    "BREAKEVEN_DEVICE_MEMORY", "BREAKEVEN_THREADS",       "BREAKEVEN_TF32",
    "BREAKEVEN_EMULATE_FP64",  "BREAKEVEN_PLAIN_NUMPY",   "BREAKEVEN_NO_REUSE",
    "BREAKEVEN_IDLE_SECONDS"};

static be_status parse_device(const char *name, const char *text, be_settings *settings,
                              be_error *error)
{
    const char *choices[1 + BE_ROUTE_COUNT] = {"auto"};
    memcpy(choices + 1, be_route_names, sizeof be_route_names);
    int choice = 0;
    const be_status status =
        be_parse_choice(name, text, choices, BE_COUNT(choices), &choice, error);
    if (status == BE_OK) {
        settings->forced = choice > 0;
        settings->route = choice > 0 ? (be_route)(choice - 1) : BE_ROUTE_CPU;
    }
    return status;
}

static be_status parse_memory(const char *name, const char *text, int64_t *bytes, be_error *error)
{
    const int64_t least = 64 * BE_KIB;
    int64_t value = 0;
    const be_status status = be_parse_bytes(name, text, &value, error);
    if (status == BE_OK && value < least)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "%s: '%.100s' is under 64KiB; give a number and a unit, like 256MiB", name,
                       text);
    if (status == BE_OK)
        *bytes = value;
    return status;
}

static be_status parse_emulation(const char *name, const char *text, be_emulation *emulation,
                                 be_error *error)
{
    static const char *const choices[] = {"never", "auto", "always"};
    int choice = 0;
    const be_status status =
        be_parse_choice(name, text, choices, BE_COUNT(choices), &choice, error);
    if (status == BE_OK)
        *emulation = (be_emulation)choice;
    return status;
}

be_status be_parse_setting(be_setting setting, const char *name, const char *text,
                           be_settings *settings, be_error *error)
{
    switch (setting) {
    case BE_SETTING_DEVICE:
        return parse_device(name, text, settings, error);
    case BE_SETTING_DETERMINISTIC:
        return be_parse_switch(name, text, &settings->deterministic, error);
    case BE_SETTING_QUIET:
        return be_parse_switch(name, text, &settings->quiet, error);
    case BE_SETTING_DEVICE_MEMORY:
        return parse_memory(name, text, &settings->device_bytes, error);
    case BE_SETTING_NO_REUSE:
        return be_parse_switch(name, text, &settings->no_reuse, error);
    case BE_SETTING_PLAIN_NUMPY:
        return be_parse_switch(name, text, &settings->plain_numpy, error);
    case BE_SETTING_IDLE_SECONDS:
        return be_parse_count(name, text, 1, INT32_MAX, &settings->idle_seconds, error);
    case BE_SETTING_TF32:
        return be_parse_switch(name, text, &settings->allowance.tf32, error);
    case BE_SETTING_EMULATE_FP64:
        return parse_emulation(name, text, &settings->allowance.emulation, error);
    default:
        return be_parse_count(name, text, 1, BE_MOST_STAGING_THREADS, &settings->threads, error);
    }
}

static const char *variable(const char *name)
{
    const char *text = secure_getenv(name);
    return text && *text ? text : NULL;
}

be_status be_read_settings(be_settings *settings, be_error *error)
{
    *settings = (be_settings){0};
    be_status first = BE_OK;
    for (be_setting setting = 0; setting < BE_SETTING_COUNT; setting++) {
        const char *name = be_setting_variables[setting];
        const char *text = variable(name);
        if (text &&
            be_parse_setting(setting, name, text, settings, first == BE_OK ? error : NULL) != BE_OK)
            first = BE_ERROR_INPUT;
    }
    return first;
}

const char *be_report_variable(void)
{
    return variable("BREAKEVEN_REPORT");
}
