/* Invented machines with round numbers, so that a test can work out the right answer. */
#ifndef BE_TESTS_MACHINES_H
#define BE_TESTS_MACHINES_H

#include "policy/advice.h"

typedef struct {
    double cpu_flops;                 /* in double, on all 16 threads; twice that in float */
    double float_flops, double_flops; /* of the GPU */
    double link_bytes;
    int64_t memory_bytes;
} machine_sheet;

extern const machine_sheet server_sheet;  /* 80 GB, with full FP64 */
extern const machine_sheet desktop_sheet; /* 8 GB, with FP64 at 1:64 */

/* The caller frees it. */
be_profile *make_profile(machine_sheet sheet);

/* Makes every prediction for `route` take `factor` times as long. */
void distort(be_profile *profile, be_route route, double factor);

be_prediction predict(machine_sheet sheet, be_type type, int64_t m, int64_t n, int64_t k,
                      be_resources resources);

#endif
