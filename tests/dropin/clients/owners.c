/* Usage: client_owners LIBRARY NAME...
 * Looks each name up in the library, and prints the file in which the result lies. */
#include "exact.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    require(library != NULL, "cannot load the library");
    for (int i = 2; i < argc; i++) {
        Dl_info owner;
        require(dladdr(dlsym(library, argv[i]), &owner), argv[i]);
        puts(owner.dli_fname);
    }
    return EXIT_SUCCESS;
}
