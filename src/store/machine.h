/* What this machine is, found without starting CUDA. */
#ifndef BE_STORE_MACHINE_H
#define BE_STORE_MACHINE_H

typedef struct {
    char cpu[64];
    int cores;       /* online, whether or not this process may use them */
    char gpu[160];   /* the models of the GPUs; empty if there is no driver or no plug-in */
    char driver[32]; /* its version, or empty */
} be_machine;

void be_describe_machine(be_machine *machine);

#endif
