#include "interpose/python/numpy.h"

#include "base/numbers.h"
#include "dispatch/process.h"
#include "interpose/patch.h"
#include "interpose/python/allocator.h"
#include "interpose/python/copies.h"
#include "interpose/python/loops.h"

#include <stdlib.h>
#include <string.h>

static const char initialiser[] = "PyInit__umath_linalg";

/* Its loops are private, so a later release has to be tried before it is added. */
enum { OLDEST_RELEASE = 1026, NEWEST_RELEASE = 2006 };

/* SciPy has the second from release 1.17 on. It takes LAPACK's buffers from malloc. */
static be_object linalg_library, scipy_library;
static bool reuses_blocks;
static be_python_object *(*initialise_linalg)(void);

static bool is_known(const char *version)
{
    char *rest = NULL;
    const long major = strtol(version, &rest, 10);
    const long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : -1;
    const int64_t release = 1000 * be_clamp(major, 0, 999) + be_clamp(minor, 0, 999);
    return minor >= 0 && release >= OLDEST_RELEASE && release <= NEWEST_RELEASE;
}

/* One of the tables of NumPy's C API, or NULL. */
static be_procedure **api_of(be_python_object *core, const char *name)
{
    be_python_object *capsule = be_attribute(core, name);
    be_procedure **api = capsule ? be_python.PyCapsule_GetPointer(capsule, NULL) : NULL;
    be_python.PyErr_Clear();
    return api;
}

static void adopt(be_python_object *linalg)
{
    static bool is_done;
    be_settings settings;
    be_read_settings(&settings, NULL);
    if (is_done || settings.plain_numpy)
        return;
    is_done = true;
    char version[32];
    be_read_text(be_imported_module("numpy"), "__version__", version, sizeof version);
    be_python_object *core = be_imported_module(
        version[0] == '1' ? "numpy.core._multiarray_umath" : "numpy._core._multiarray_umath");
    be_procedure **api = is_known(version) ? api_of(core, "_UFUNC_API") : NULL;
    be_scope scope = {0};
    if (api)
        be_scope_at(api, &scope);
    be_error note;
    if (scope.count == 0) {
        /* Old releases set their version only after they have imported linalg. */
        be_describe(&note, "%s%s is unknown to breakeven, so its loops were left alone",
                    version[0] ? "version " : "this release", version);
        be_book_numpy_note(note.message);
        return;
    }
    be_reuse_blocks_of(&scope.objects[0]);
    be_reuse_blocks_of(&linalg_library);
    reuses_blocks = true;
    if (scipy_library.base)
        be_reuse_blocks_of(&scipy_library);
    if (be_replace_loops(api, (be_numpy_module){core, &scope.objects[0]},
                         (be_numpy_module){linalg, &linalg_library}, &note) != BE_OK)
        be_book_numpy_note(note.message);
    be_procedure **array_api = api_of(core, "_ARRAY_API");
    if (array_api)
        be_replace_copies(array_api, &scope.objects[0], version[0] == '1');
}

static int adopt_after_execution(be_python_object *module)
{
    adopt(module);
    return 0;
}

/* A PyModuleDef_Slot, and what follows an object's header in a PyModuleDef. */
typedef struct {
    int kind;
    int (*function)(be_python_object *module);
} slot;

typedef struct {
    void *initialiser, *index, *copy, *name, *text, *size, *methods;
    slot *slots;
} definition;

/* Python runs a module's Py_mod_exec slots in their order. */
static void add_last_slot(be_python_object *object)
{
    enum { EXECUTION = 2 };
    static slot slots[16];
    const long header_bytes = be_object_header_bytes();
    definition *module = header_bytes > 0 ? (definition *)((char *)object + header_bytes) : NULL;
    if (!module || !module->slots || module->slots == slots)
        return;
    int count = 0;
    while (module->slots[count].kind)
        count++;
    if (count + 2 > BE_COUNT(slots))
        return;
    memcpy(slots, module->slots, (size_t)count * sizeof *slots);
    slots[count] = (slot){EXECUTION, adopt_after_execution};
    module->slots = slots;
}

/* An initialiser returns either the finished module, or its definition. */
static be_python_object *initialise_and_adopt(void)
{
    be_python_object *result = initialise_linalg();
    if (!result)
        return NULL;
    if (!be_find_python()) {
        be_book_numpy_note("this Python is unknown to breakeven, so the loops were left alone");
        return result;
    }
    be_python_object *type = be_python.PyObject_Type(result);
    be_python.Py_DecRef(type);
    if (type == be_python.PyModuleDef_Type)
        add_last_slot(result);
    else
        adopt(result);
    return result;
}

static void watch_for_scipy(const be_object *library)
{
    static const char name[] = "PyInit__batched_linalg";
    if (scipy_library.base || !be_find_function(library, name, be_gnu_hash(name)))
        return;
    scipy_library = *library;
    if (reuses_blocks)
        be_reuse_blocks_of(library);
}

void be_watch_for_numpy(const be_object *library)
{
    watch_for_scipy(library);
    Elf64_Sym *symbol =
        initialise_linalg ? NULL : be_find_function(library, initialiser, be_gnu_hash(initialiser));
    be_patcher patcher = {.object = library};
    if (!symbol || be_is_redirected(library, symbol) ||
        !be_open_for_writing(&patcher, &symbol->st_value, 16))
        return;
    linalg_library = *library;
    initialise_linalg = (be_python_object * (*)(void)) be_real_function(library, symbol);
    be_patch(&symbol->st_size, symbol->st_value);
    be_patch(&symbol->st_value, (uintptr_t)initialise_and_adopt - library->base);
    be_end_writing(&patcher);
}

void be_adopt_imported_numpy(void)
{
    be_python_object *linalg = initialise_linalg && be_find_python()
                                   ? be_imported_module("numpy.linalg._umath_linalg")
                                   : NULL;
    if (linalg)
        adopt(linalg);
}
