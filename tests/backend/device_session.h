/* The one open device of a test program. A helper whose step fails, fails the test. */
#ifndef BE_TESTS_DEVICE_SESSION_H
#define BE_TESTS_DEVICE_SESSION_H

#include "backend/backend.h"

extern const be_backend *backend;
extern be_device *device;
extern be_device_info device_info;

/* Calls an operation of the table on the device. */
#define MUST(operation, ...) must_succeed(backend->operation(device, __VA_ARGS__), #operation)
void must_succeed(be_status status, const char *step);

/* Loads the plug-in that the product would, opens the device, and enters it. */
be_status start_session(be_error *error);

void *device_memory(int64_t bytes);
void *pinned_memory(int64_t bytes);
void queue_upload(void *target, const void *source, int64_t bytes);
void queue_download(void *target, const void *source, int64_t bytes);
/* What `queue` gets from now on waits for all that `earlier` holds. */
void order_after(be_queue queue, be_queue earlier, int marker);
void poll_until(int marker);
void finish_all(void);

/* For matrices in host memory. Their padding travels too, so that a stray write comes back. */
void multiply_on_device(const be_gemm_args *call);

/* The rules of backend.h. Returns the number of tests that failed. */
int sit_device_exam(const char *name);

#endif
