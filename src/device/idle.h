/* Gives the memory of the GPU route back while the program has no use for it. */
#ifndef BE_DEVICE_IDLE_H
#define BE_DEVICE_IDLE_H

/* Call after a use of the shared GPU. Once that has been idle for two seconds, a thread releases
 * its buffers, and ends. From then on, only a thread that has taken the GPU may touch them. */
void be_release_when_idle(void);

#endif
