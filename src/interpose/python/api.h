/* The little that we use of Python's stable ABI. The drop-in links no Python, and includes neither
 * its headers nor NumPy's, so that one build serves every version. All need the GIL. */
#ifndef BE_INTERPOSE_PYTHON_API_H
#define BE_INTERPOSE_PYTHON_API_H

#include <stdbool.h>
#include <stddef.h>

typedef struct be_python_object be_python_object;

/* X(result, name, parameters...) */
#define BE_PYTHON_FUNCTIONS(X)                                                                     \
    X(void, Py_DecRef, be_python_object *)                                                         \
    X(void, PyErr_Clear, void)                                                                     \
    X(be_python_object *, PyObject_GetAttrString, be_python_object *, const char *)                \
    X(be_python_object *, PyObject_Type, be_python_object *)                                       \
    X(be_python_object *, PyImport_GetModuleDict, void)                                            \
    X(be_python_object *, PyDict_GetItemString, be_python_object *, const char *)                  \
    X(void *, PyCapsule_GetPointer, be_python_object *, const char *)                              \
    X(const char *, PyUnicode_AsUTF8AndSize, be_python_object *, ptrdiff_t *)                      \
    X(void *, PyEval_SaveThread, void)                                                             \
    X(void, PyEval_RestoreThread, void *)                                                          \
    X(long, PyLong_AsLong, be_python_object *)

#define BE_PYTHON_FIELD(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
    BE_PYTHON_FUNCTIONS(BE_PYTHON_FIELD)
    be_python_object *PyBaseObject_Type, *PyModuleDef_Type;
} be_python_api;

extern be_python_api be_python;

/* Fills be_python. False if this process has no such Python. */
bool be_find_python(void);

/* What lies before an object's own fields, which is more in a Python without a GIL. Or -1. */
long be_object_header_bytes(void);

/* These three accept NULL, and leave no exception behind. What they return lasts as long as its
 * owner keeps it. */
be_python_object *be_imported_module(const char *name);
be_python_object *be_attribute(be_python_object *owner, const char *name);

/* Copies an attribute that is a string. Anything else gives an empty one. */
void be_read_text(be_python_object *owner, const char *name, char *text, size_t size);

#endif
