/* The BREAKEVEN_* variables. `run` turns its flags into these. */
#ifndef BE_DISPATCH_SETTINGS_H
#define BE_DISPATCH_SETTINGS_H

#include "base/error.h"
#include "policy/precision.h"

typedef struct {
    bool forced;
    be_route route; /* if forced */
    bool deterministic, quiet, plain_numpy, no_reuse;
    be_allowance allowance;
    int64_t device_bytes; /* 0 for the default */
    int64_t threads;      /* for staging; 0 to follow the program's BLAS */
    int64_t idle_seconds; /* after which the worker gives the GPU back; 0 for the default */
} be_settings;

typedef enum {
    BE_SETTING_DEVICE,
    BE_SETTING_DETERMINISTIC,
    BE_SETTING_QUIET,
    BE_SETTING_DEVICE_MEMORY,
    BE_SETTING_THREADS,
    BE_SETTING_TF32,
    BE_SETTING_EMULATE_FP64,
    BE_SETTING_PLAIN_NUMPY,
    BE_SETTING_NO_REUSE,
    BE_SETTING_IDLE_SECONDS,
    BE_SETTING_COUNT
} be_setting;

extern const char *const be_setting_variables[BE_SETTING_COUNT];

/* `name` is the flag or variable that an error blames. */
be_status be_parse_setting(be_setting setting, const char *name, const char *text,
                           be_settings *settings, be_error *error);

/* An empty variable counts as unset. A bad one keeps its default, and the first is reported. */
be_status be_read_settings(be_settings *settings, be_error *error);

/* BREAKEVEN_REPORT, or NULL. */
const char *be_report_variable(void);

#endif
