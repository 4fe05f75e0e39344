#include "interpose/python/api.h"

#include <dlfcn.h>
#include <stdio.h>

be_python_api be_python;

bool be_find_python(void)
{
    bool is_whole = true;
#define FIND(result, name, ...)                                                                    \
    is_whole = is_whole && (*(void **)&be_python.name = dlsym(RTLD_DEFAULT, #name));
    BE_PYTHON_FUNCTIONS(FIND)
    FIND(, PyBaseObject_Type, )
    FIND(, PyModuleDef_Type, )
    return is_whole;
}

be_python_object *be_imported_module(const char *name)
{
    return be_python.PyDict_GetItemString(be_python.PyImport_GetModuleDict(), name);
}

static be_python_object *new_reference(be_python_object *owner, const char *name)
{
    be_python_object *value = owner ? be_python.PyObject_GetAttrString(owner, name) : NULL;
    be_python.PyErr_Clear();
    return value;
}

be_python_object *be_attribute(be_python_object *owner, const char *name)
{
    be_python_object *value = new_reference(owner, name);
    be_python.Py_DecRef(value);
    return value;
}

void be_read_text(be_python_object *owner, const char *name, char *text, size_t size)
{
    be_python_object *value = new_reference(owner, name);
    const char *letters = value ? be_python.PyUnicode_AsUTF8AndSize(value, NULL) : NULL;
    snprintf(text, size, "%s", letters ? letters : "");
    be_python.PyErr_Clear();
    be_python.Py_DecRef(value);
}

long be_object_header_bytes(void)
{
    be_python_object *size = new_reference(be_python.PyBaseObject_Type, "__basicsize__");
    const long bytes = size ? be_python.PyLong_AsLong(size) : -1;
    be_python.Py_DecRef(size);
    be_python.PyErr_Clear();
    return bytes;
}
