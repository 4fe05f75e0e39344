/* How long threads that were ready to run have waited for a core. */
#ifndef BE_CALIBRATE_WAITING_H
#define BE_CALIBRATE_WAITING_H

/* So far, by the kernel's scheduler statistics; 0 where it keeps none. */
double be_thread_waited_seconds(void);

/* Likewise, summed over the threads that the process has now. */
double be_process_waited_seconds(void);

#endif
