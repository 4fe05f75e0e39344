/* A traced program can write anything to its records and its GPUs. */
#include "fuzz.h"

#include "trace/report.h"

#include <math.h>

static char *name_of(void *names, uint16_t name)
{
    (void)names;
    return strdup(name % 2 ? "odd" : "even");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static be_experiments gpus[BE_TRACE_GPUS];
    const size_t gpu_bytes = sizeof *gpus - sizeof gpus->name;
    if (size < gpu_bytes)
        return 0;
    memcpy((char *)gpus + sizeof gpus->name, bytes, gpu_bytes);
    be_trace trace = {.end_nanoseconds = INT32_MAX,
                      .records = malloc(size),
                      .record_count = (int64_t)((size - gpu_bytes) / sizeof(be_record)),
                      .gpus = gpus,
                      .processes = 1,
                      .problem = ""};
    memcpy(trace.records, bytes + gpu_bytes, size - gpu_bytes);
    be_summary summary;
    require(be_summarise(&trace, name_of, NULL, &summary, NULL) == BE_OK);
    double seconds = 0;
    for (int part = 0; part < BE_PARTS; part++)
        seconds += summary.part_seconds[part];
    require(fabs(seconds - summary.wall_seconds) < 1e-6);
    const be_diagnosis diagnosis = be_diagnose(&trace, &summary, NULL);
    json_t *report = be_trace_report((char *[]){"program", NULL}, 0, &trace, &summary, &diagnosis);
    require(report);
    json_decref(report);
    be_summary_free(&summary);
    free(trace.records);
    return 0;
}
