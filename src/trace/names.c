#include "trace/names.h"

#include "trace/journal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const be_term be_part_terms[BE_PARTS] = {
    [BE_PART_BEFORE_CUDA] = {"before_cuda", "before the first operation"},
    [BE_PART_START_UP] = {"start_up", "starting CUDA"},
    [BE_PART_KERNELS] = {"kernels", "kernels"},
    [BE_PART_COPIES] = {"copies", "copies"},
    [BE_PART_ALLOCATION] = {"allocation", "idle: allocating"},
    [BE_PART_LAUNCH_GAPS] = {"launch_gaps", "idle: short gaps"},
    [BE_PART_HOST] = {"host", "idle: host work"},
    [BE_PART_AFTER_CUDA] = {"after_cuda", "after the last operation"},
    [BE_PART_UNTRACED] = {"untraced", "not traced"}};

const be_term be_direction_terms[BE_COPY_DIRECTIONS] = {
    [BE_COPY_HOST_TO_DEVICE] = {"host_to_device", "host to GPU"},
    [BE_COPY_DEVICE_TO_HOST] = {"device_to_host", "GPU to host"},
    [BE_COPY_DEVICE_TO_DEVICE] = {"device_to_device", "within the GPU"},
    [BE_COPY_PEER_TO_PEER] = {"peer_to_peer", "GPU to GPU"},
    [BE_COPY_HOST_TO_HOST] = {"host_to_host", "within the host"},
    [BE_COPY_MEMSET] = {"memset", "memset"}};

const char *const be_memory_keys[BE_MEMORY_KINDS] = {[BE_MEMORY_PAGEABLE] = "pageable",
                                                     [BE_MEMORY_MANAGED] = "managed",
                                                     [BE_MEMORY_PINNED] = "pinned",
                                                     [BE_MEMORY_DEVICE] = "device"};

char *be_demangled_name(void *journal, uint16_t name)
{
    const char *symbol = be_journal_name(journal, name);
    /* Without this test, a C kernel named "f" would come back as "float". */
    if (strncmp(symbol, "_Z", 2) != 0)
        return strdup(*symbol ? symbol : "(unnamed)");
    /* Linking it would slow the start of every command. */
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
    *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
    char *plain = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    return plain ? plain : strdup(symbol);
}

/* The length of `name` without the parenthesised list that ends it. */
static size_t before_parameters(const char *name)
{
    const size_t length = strlen(name);
    int depth = 0;
    for (size_t at = length; at-- > 1 && name[length - 1] == ')';) {
        depth += (name[at] == ')') - (name[at] == '(');
        if (depth == 0)
            return at;
    }
    return length;
}

/* Keeps the end of `name`, with what is inside `depth_kept` angle brackets turned into "...". */
static be_short_name keep_end(const char *name, size_t length, int depth_kept, bool *fits)
{
    be_short_name shortened;
    char *first = shortened.text + sizeof shortened.text - 1;
    *first = '\0';
    *fits = true;
    for (int depth = 0; *fits && length--;) {
        const char byte = name[length];
        depth -= byte == '<' && depth > 0;
        const char printable[] = {(char)(byte >= ' ' && byte <= '~' ? byte : '?'), '\0'};
        const char *piece = depth > depth_kept                   ? ""
                            : byte == '>' && depth == depth_kept ? "...>"
                                                                 : printable;
        depth += byte == '>';
        const size_t bytes = strlen(piece);
        *fits = (size_t)(first - shortened.text) >= bytes + strlen("...");
        for (size_t i = *fits ? bytes : strlen("..."); i--;)
            *--first = (*fits ? piece : "...")[i];
    }
    memmove(shortened.text, first, strlen(first) + 1);
    return shortened;
}

be_short_name be_shorten_name(const char *name)
{
    if (strncmp(name, "void ", strlen("void ")) == 0)
        name += strlen("void ");
    const size_t length = before_parameters(name);
    bool fits = false;
    const be_short_name whole = keep_end(name, length, (int)length, &fits);
    return fits ? whole : keep_end(name, length, 0, &fits);
}
