#include "store/machine.h"

#include "backend/plugin.h"
#include "base/files.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* /proc/cpuinfo would say the same, but reading it wakes every core. */
static void name_cpu(char *name, size_t size)
{
#ifdef __x86_64__
    unsigned words[13] = {0};
    for (unsigned i = 0; i < 12; i += 4)
        __cpuid(0x80000002 + i / 4, words[i], words[i + 1], words[i + 2], words[i + 3]);
    const char *brand = (const char *)words;
    brand += strspn(brand, " ");
    size_t length = strlen(brand);
    while (length > 0 && brand[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", (int)length, brand);
#else
    struct utsname system;
    snprintf(name, size, "%.60s", uname(&system) == 0 ? system.machine : "unknown");
#endif
}

/* The driver's own file of information would name the GPU, but reading it wakes the GPU. */
static void name_gpus(char *names, size_t size)
{
    glob_t gpus;
    snprintf(names, size, "NVIDIA");
    if (glob("/sys/bus/pci/drivers/nvidia/*:*/device", 0, NULL, &gpus) != 0)
        return;
    for (size_t i = 0; i < gpus.gl_pathc; i++) {
        char model[16];
        be_read_line(gpus.gl_pathv[i], model, sizeof model);
        if (!strstr(names, model))
            snprintf(names + strlen(names), size - strlen(names), " %s", model);
    }
    globfree(&gpus);
}

void be_describe_machine(be_machine *machine)
{
    *machine = (be_machine){.cores = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    name_cpu(machine->cpu, sizeof machine->cpu);
    if (be_backend_override()) {
        snprintf(machine->gpu, sizeof machine->gpu, "%s", basename(be_backend_override()));
    } else if (be_backend_may_work(NULL)) {
        name_gpus(machine->gpu, sizeof machine->gpu);
        be_read_line("/sys/module/nvidia/version", machine->driver, sizeof machine->driver);
    }
}
