/* What a trace is made of. No CUDA type appears here, so a trace can be read without CUDA. */
#ifndef BE_TRACE_RECORDS_H
#define BE_TRACE_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

/* Where records overlap, the time goes to the first of their kinds in this list. */
typedef enum {
    BE_RECORD_NONE,       /* a slot whose writer died before filling it */
    BE_RECORD_KERNEL,     /* on the GPU */
    BE_RECORD_COPY,       /* on the GPU */
    BE_RECORD_START_UP,   /* the host starts CUDA, or loads or compiles device code */
    BE_RECORD_COPY_CALL,  /* the host is inside a copy call, where pageable memory is staged */
    BE_RECORD_ALLOCATION, /* the host allocates, pins or frees memory */
    BE_RECORD_KINDS
} be_record_kind;

typedef enum {
    BE_COPY_HOST_TO_DEVICE,
    BE_COPY_DEVICE_TO_HOST,
    BE_COPY_DEVICE_TO_DEVICE,
    BE_COPY_PEER_TO_PEER,
    BE_COPY_HOST_TO_HOST,
    BE_COPY_MEMSET,
    BE_COPY_DIRECTIONS
} be_copy_direction;

/* A copy is filed under the first of these that either of its ends is in. */
typedef enum {
    BE_MEMORY_PAGEABLE,
    BE_MEMORY_MANAGED,
    BE_MEMORY_PINNED,
    BE_MEMORY_DEVICE,
    BE_MEMORY_KINDS
} be_memory_kind;

/* Every value of a record's `name` and `GPU` is a valid index. 0 stands for "unknown". */
enum { BE_TRACE_NAMES = UINT16_MAX + 1, BE_TRACE_GPUS = UINT8_MAX + 1 };

typedef struct {
    int64_t start_nanoseconds, end_nanoseconds; /* on be_now_nanoseconds' clock */
    union {
        int64_t blocks; /* of a kernel */
        int64_t bytes;  /* of a copy */
    };
    union {
        struct {
            uint16_t name;
            uint16_t block_threads;
            uint8_t thread_registers;
            uint8_t block_shared_kib;
        } kernel;
        struct {
            uint8_t direction, memory;
        } copy;
    };
    uint8_t gpu;
    uint8_t kind;
} be_record;

typedef struct {
    char name[128];
    int32_t multiprocessors; /* 0 if there is no such GPU */
    /* What one multiprocessor holds at a time. */
    int32_t threads, blocks, registers, shared_bytes;
} be_experiments;

typedef struct {
    int64_t start_nanoseconds, end_nanoseconds; /* of the program */
    be_record *records;                         /* in no order */
    int64_t record_count;
    const be_experiments *gpus; /* BE_TRACE_GPUS of them */
    int64_t dropped_records;
    bool full; /* the program outlasted the room for records */
    int processes, unfinished_processes;
    const char *problem; /* why some process could not be traced, or "" */
} be_trace;

#endif
