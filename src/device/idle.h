/* Gives the memory of the GPU route back while the program has no use for it. */
#ifndef BE_DEVICE_IDLE_H
#define BE_DEVICE_IDLE_H

#include "device/gpu.h"

/* Call after a use of the shared GPU, before giving it back. Once it has been idle for two seconds,
 * a thread releases its buffers, and ends. */
void be_release_when_idle(be_gpu *taken);

#endif
