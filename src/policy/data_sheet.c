#include "policy/data_sheet.h"

#include "base/numbers.h"
#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FP64, FP32, LINK, MEMORY, KEY_COUNT };

static const char *const keys[KEY_COUNT] = {"fp64", "fp32", "link", "memory"};
static const char *const units[MEMORY] = {"TFLOP/s", "TFLOP/s", "GB/s"};

/* A data sheet gives neither of these, so they are less than any GPU is known to take. */
static const double launch_seconds = 2e-6;
static const double start_seconds = 0.1;

typedef struct {
    double rates[MEMORY];
    int64_t memory_bytes;
} sheet;

static be_status read_item(char *item, sheet *figures, be_error *error)
{
    const char *name = strsep(&item, "=");
    const char *value = item ? item : "";
    int key = 0;
    const be_status status = be_parse_choice("data sheet", name, keys, KEY_COUNT, &key, error);
    if (status != BE_OK)
        return status;
    if (key == MEMORY)
        return be_parse_bytes("memory", value, &figures->memory_bytes, error);
    char *end = NULL;
    const double rate = figures->rates[key] = strtod(value, &end);
    if (!*end && rate >= 1e-3 && rate <= 1e4)
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_INPUT, "%s: '%.100s' is not a number of %s from 0.001 to 10000",
                   keys[key], value, units[key]);
}

static void fill_profile(const sheet *figures, be_gpu_profile *gpu)
{
    const double *rates = figures->rates;
    *gpu = (be_gpu_profile){.measured = true,
                            .is_data_sheet = true,
                            .threads = 1,
                            .memory_bytes = figures->memory_bytes,
                            .start_seconds = start_seconds,
                            .launch_seconds = launch_seconds};
    snprintf(gpu->name, sizeof gpu->name,
             "a GPU of %g TFLOP/s in FP64 and %g in FP32, on a link of %g GB/s", rates[FP64],
             rates[FP32], rates[LINK]);
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++)
            gpu->resident.of[type][shape] =
                be_curve_line(launch_seconds, 1e12 * rates[be_is_double(type) ? FP64 : FP32]);
    for (be_link link = 0; link < BE_LINK_COUNT; link++)
        for (be_direction direction = 0; direction < BE_DIRECTION_COUNT; direction++)
            gpu->link[link][direction] = be_curve_line(
                launch_seconds, 1e9 * rates[LINK] * (direction == BE_BOTH_WAYS ? 2 : 1));
}

be_status be_read_data_sheet(const char *text, be_gpu_profile *gpu, be_error *error)
{
    char items[256];
    if (snprintf(items, sizeof items, "%s", text) >= (int)sizeof items)
        return BE_FAIL(error, BE_ERROR_INPUT, "the data sheet '%.40s...' is too long", text);
    sheet figures = {.memory_bytes = 1024 * BE_GIB};
    for (char *rest = items; rest;) {
        const be_status status = read_item(strsep(&rest, ","), &figures, error);
        if (status != BE_OK)
            return status;
    }
    for (int key = 0; key < MEMORY; key++)
        if (figures.rates[key] == 0)
            return BE_FAIL(
                error, BE_ERROR_INPUT,
                "the data sheet lacks %s, in %s; give one like fp64=9.7,fp32=19.5,link=32",
                keys[key], units[key]);
    fill_profile(&figures, gpu);
    return BE_OK;
}
