#include "bench/row.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

const char *const be_row_keys[] = {"suite",
                                   "variant",
                                   "table",
                                   "type",
                                   "direction",
                                   "n",
                                   "repeats",
                                   "operations",
                                   "threads",
                                   "block",
                                   "status",
                                   "seconds",
                                   "spread",
                                   "samples",
                                   "copy_seconds",
                                   "compute_seconds",
                                   "flops",
                                   "bytes",
                                   "error",
                                   "note",
                                   "m",
                                   "k",
                                   "batch",
                                   "memory",
                                   "route",
                                   "gpu_share",
                                   "lattice",
                                   "phase",
                                   "bound_seconds",
                                   "sweeps_per_second",
                                   "acceptance",
                                   "dgemms",
                                   NULL};

void be_row_skip(be_row *row, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row->note.message, sizeof row->note.message, format, arguments);
    va_end(arguments);
    row->status = BE_ROW_SKIPPED;
}

void be_row_extrapolate(be_row *row, int64_t part, int64_t whole, const char *units)
{
    if (!be_row_has_time(row) || part == whole)
        return;
    row->status = BE_ROW_EXTRAPOLATED;
    row->seconds *= (double)whole / (double)part;
    be_describe(&row->note, "%s%sfrom %lld of %lld %s", row->note.message,
                row->note.message[0] ? "; " : "", (long long)part, (long long)whole, units);
}

static json_t *count_if_any(double count)
{
    return count > 0 ? json_integer((json_int_t)count) : NULL;
}

static json_t *real_if(bool applies, double value)
{
    return applies ? json_real(value) : NULL;
}

static json_t *positive_if(bool applies, double value)
{
    return real_if(applies && value > 0, value);
}

json_t *be_row_json(const be_row *row)
{
    static const char *const statuses[] = {"measured", "extrapolated", "skipped"};
    const bool timed = be_row_has_time(row);
    const bool split = timed && row->compute_seconds > 0;
    /* "*" leaves a missing value out, and "?" makes it null. */
    return json_pack(
        "{ss ss ss* ss* ss* so* so* so* so* so* ss so? so? so* so* so* so* so* so* so so* so* so* "
        "ss* ss* so* ss* ss* so* so* so* so*}",
        "suite", row->suite, "variant", row->variant, "table", row->table, "type", row->type,
        "direction", row->direction, "n", count_if_any((double)row->n), "repeats",
        count_if_any((double)row->repeats), "operations", count_if_any((double)row->operations),
        "threads", count_if_any((double)row->threads), "block", count_if_any((double)row->block),
        "status", statuses[row->status], "seconds", real_if(timed, row->seconds), "spread",
        real_if(timed && row->samples > 1, row->spread), "samples",
        count_if_any(timed ? row->samples : 0), "copy_seconds",
        real_if(split, fmax(0, row->seconds - row->compute_seconds)), "compute_seconds",
        real_if(split, fmin(row->seconds, row->compute_seconds)), "flops", count_if_any(row->flops),
        "bytes", count_if_any(row->bytes), "error", real_if(timed, row->error), "note",
        be_json_text(row->note.message), "m", count_if_any((double)row->m), "k",
        count_if_any((double)row->k), "batch", count_if_any((double)row->batch), "memory",
        row->memory, "route", row->route, "gpu_share", positive_if(true, row->gpu_share), "lattice",
        row->lattice, "phase", row->phase, "bound_seconds", positive_if(timed, row->bound_seconds),
        "sweeps_per_second", positive_if(timed, row->sweeps_per_second), "acceptance",
        positive_if(timed, row->acceptance), "dgemms", positive_if(timed, row->dgemms));
}
