#include "command.h"
#include "describe.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/small.h"
#include "backend/plugin.h"
#include "base/threads.h"
#include "base/words.h"
#include "store/machine.h"
#include "store/store.h"

static void print_gpu(const be_machine *machine)
{
    const be_backend *backend = NULL;
    be_device *device = NULL;
    be_device_info gpu;
    be_error error;
    if (be_toolkit_is_missing(&error) || be_backend_load(&backend, &error) != BE_OK ||
        backend->open(&device, &gpu, &error) != BE_OK)
        printf("GPU      none usable: %s\n", error.message);
    else
        printf("GPU      %s, %s%s%s\n", gpu.name, be_say_bytes((double)gpu.memory_bytes).text,
               machine->driver[0] ? ", driver " : "", machine->driver);
}

static void print_stored(const char *blas_identity)
{
    static be_profile profile;
    be_error error;
    be_path path;
    const be_status status = be_load_machine(&profile.machine, &error);
    if (status == BE_ERROR_UNAVAILABLE) {
        puts("Profile  none yet; 'breakeven calibrate', or the first 'breakeven run', makes one");
        return;
    }
    if (status != BE_OK || be_store_path(NULL, &path, &error) != BE_OK) {
        printf("Profile  not usable: %s\n", error.message);
        return;
    }
    printf("Profile  %s\n", path.text);
    if (be_load_blas(blas_identity, &profile.machine, &profile.blas, NULL) != BE_OK)
        puts("         This BLAS has not been measured, so runs learn it from their calls.");
    putchar('\n');
    be_print_profile(&profile);
    be_print_profile_flaws(&profile);
}

static int info(int argc, char **argv)
{
    static const struct argp parser = {.doc = "Shows this machine, and what has been measured."};
    be_parse_arguments(&parser, argc, argv, NULL);

    be_machine machine;
    be_describe_machine(&machine);
    puts("breakeven " BE_VERSION);
    printf("CPU      %s, %d of %d cores usable, %s kernels\n", machine.cpu, be_usable_cores(),
           machine.cores, be_simd_names[be_best_simd()]);
    be_blas blas = {0};
    be_error error;
    printf("BLAS     %s\n",
           be_open_idle_blas(&blas, &error) == BE_OK ? blas.info.identity : error.message);
    print_gpu(&machine);
    print_stored(blas.info.identity);
    return BE_EXIT_DONE;
}

const be_command be_info_command = {"info", "show the machine and its profile", info};
