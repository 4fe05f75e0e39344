/* Builds one trace at a time, by hand or from a file, and adds it up. */
#ifndef BE_TESTS_TRACE_TRACES_H
#define BE_TESTS_TRACE_TRACES_H

#include "trace/diagnosis.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)

enum { H100 = 1 };

extern be_trace trace;
extern be_experiments gpus[BE_TRACE_GPUS];
extern be_summary summary;

/* An empty trace of one process, on a GPU shaped like an H100. A cmocka set-up. */
int start_trace(void **state);
int end_trace(void **state);

be_record *add_record(be_record_kind kind, int64_t start_nanoseconds, int64_t nanoseconds);
be_record *add_kernel(const char *name, int64_t start_nanoseconds, int64_t nanoseconds,
                      int64_t blocks, int block_threads);
be_record *add_copy(int64_t start_nanoseconds, int64_t nanoseconds, int64_t bytes,
                    be_copy_direction direction, be_memory_kind memory);

/* Adds what trace_keep wrote. */
void add_file(const char *path);

/* Fills `summary`. The run ends with its last record, unless the trace's end is later. */
be_diagnosis diagnose(void);

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_trace, end_trace)
#define assert_seconds(seconds, nanoseconds)                                                       \
    assert_true(fabs((seconds)*1e9 - (double)(nanoseconds)) < 0.5)

#endif
