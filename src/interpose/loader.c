#include "interpose/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int initial_objects;

/* The names are copied, since dlopen must not be called from inside dl_iterate_phdr. */
typedef struct {
    char **names;
    int count;
} object_list;

static int count_object(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)object;
    (void)size;
    ++*(int *)count;
    return 0;
}

void be_loader_begin(void)
{
    int count = 0;
    dl_iterate_phdr(count_object, &count);
    int unset = 0;
    atomic_compare_exchange_strong(&initial_objects, &unset, count);
}

static int list_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    object_list *list = argument;
    char **names = realloc(list->names, (size_t)(list->count + 1) * sizeof *names);
    if (!names)
        return 1;
    list->names = names;
    list->names[list->count++] = strdup(object->dlpi_name);
    return 0;
}

static struct link_map *object_at(const void *address)
{
    Dl_info info;
    struct link_map *object = NULL;
    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

static bool is_drop_in(const char *path)
{
    const struct link_map *self = object_at(&initial_objects);
    return strcmp(path, self->l_name) == 0 || strncmp(basename(path), "libbreakeven_blas", 17) == 0;
}

/* Looks in one library and its dependencies. With `must_define`, only the library itself counts. */
static bool search(const char *path, const char *name, bool must_define, be_provider *provider)
{
    void *handle = path && path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    be_routine *routine = handle ? be_find_routine(handle, name) : NULL;
    const struct link_map *home = routine ? object_at((const void *)routine) : NULL;
    const bool is_found = home && home->l_name[0] && !is_drop_in(home->l_name) &&
                          (!must_define || strcmp(home->l_name, path) == 0);
    if (is_found)
        *provider = (be_provider){routine, dlopen(home->l_name, RTLD_LAZY | RTLD_NOLOAD)};
    if (handle)
        dlclose(handle);
    dlerror();
    return is_found && provider->handle;
}

/* Goes through the first `limit` objects in the order of loading. One that comes before us may be a
 * wrapper whose call we are serving, so those count only if there is no other. */
static int scan(const char *name, int limit, bool or_earlier, be_provider *providers, int most)
{
    object_list list = {0};
    dl_iterate_phdr(list_object, &list);
    const struct link_map *self = object_at(&initial_objects);
    int position = 0;
    while (position < list.count &&
           !(list.names[position] && strcmp(list.names[position], self->l_name) == 0))
        position++;
    int found = 0;
    for (int i = position + 1; i < list.count && i < limit && found < most; i++)
        found += search(list.names[i], name, true, &providers[found]);
    for (int i = 0; or_earlier && found == 0 && i < position; i++)
        found += search(list.names[i], name, true, &providers[found]);
    for (int i = 0; i < list.count; i++)
        free(list.names[i]);
    free(list.names);
    return found;
}

bool be_find_initial_provider(const char *name, be_provider *provider)
{
    be_loader_begin();
    return scan(name, initial_objects, false, provider, 1) > 0;
}

bool be_find_provider_for(const void *caller, const char *name, be_provider *provider)
{
    const struct link_map *object = object_at(caller);
    return object && search(object->l_name, name, false, provider);
}

int be_find_all_providers(const char *name, be_provider *providers, int most)
{
    return scan(name, INT32_MAX, true, providers, most);
}
