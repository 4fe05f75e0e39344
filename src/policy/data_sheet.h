/* A GPU that nobody has measured, described by the figures that its maker publishes. */
#ifndef BE_POLICY_DATA_SHEET_H
#define BE_POLICY_DATA_SHEET_H

#include "base/error.h"
#include "policy/profile.h"

/* `text` is like "fp64=9.7,fp32=19.5,link=32,memory=40GiB", with the rates in TFLOP/s and the link
 * in GB/s each way. The memory may be left out. Every call and every copy then runs at these peaks,
 * so a time on this GPU is a lower bound. */
be_status be_read_data_sheet(const char *text, be_gpu_profile *gpu, be_error *error);

#endif
