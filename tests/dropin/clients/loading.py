"""Usage: loading.py SCENARIO ARGUMENT...

Loads and unloads libraries, and prints what it sees. That must be the same under the drop-in.
"""

import ctypes
import os
import shutil
import sys
import threading
import time
from pathlib import Path

process = ctypes.CDLL(None)


def multiply(library, name="call_dgemm_"):
    one, size = ctypes.byref(ctypes.c_double(1)), ctypes.byref(ctypes.c_int64(1))
    c = ctypes.c_double(1)
    getattr(library, name)(
        b"N", b"N", size, size, size, one, one, size, one, size, one, ctypes.byref(c), size
    )
    return c.value


def close(library):
    assert process.dlclose(ctypes.c_void_p(library._handle)) == 0


def names(path):
    """Which names the process, and the library, answer to."""
    spellings = ["dgemm_", "dgemm_64_", "scipy_dgemm_", "cblas_dgemm", "dgetrf_", "dgetrf_64_"]
    found = [[hasattr(process, name) for name in spellings]]
    library = ctypes.CDLL(path, os.RTLD_GLOBAL)
    return found + [[hasattr(where, name) for name in spellings] for where in (process, library)]


def global_first(chosen, caller, binding):
    """A library in the global scope comes before the caller's own dependency."""
    first = ctypes.CDLL(chosen, os.RTLD_GLOBAL)
    flags = {"now": os.RTLD_NOW, "lazy": os.RTLD_LAZY, "deep": os.RTLD_NOW | os.RTLD_DEEPBIND}
    process.dlopen.restype = ctypes.c_void_p
    client = ctypes.CDLL(caller, handle=process.dlopen(caller.encode(), flags[binding]))
    return [multiply(client) for _ in range(5)], first.toy_calls(), client.toy_calls()


def reloaded(*paths):
    """One file name holds one library after another, more often than there are entry points."""
    seen = []
    for path in 20 * paths:
        Path("plugin.so").unlink(missing_ok=True)
        shutil.copy(path, "plugin.so")
        library = ctypes.CDLL("./plugin.so")
        seen.append((multiply(library, "dgemm_"), library.toy_calls()))
        close(library)
    return seen, "plugin.so" in Path("/proc/self/maps").read_text()


def many(path, count):
    """More libraries at once than there are entry points."""
    libraries = [ctypes.CDLL(shutil.copy(path, f"./copy-{i}.so")) for i in range(int(count))]
    return [(multiply(library, "dgemm_"), library.toy_calls()) for library in libraries]


def protections(path):
    ctypes.CDLL(path)
    lines = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    return [(Path(line[-1]).name, *line[1:3]) for line in lines if "lp64" in line[-1]]


def constructor(path):
    library = ctypes.CDLL(path)
    time.sleep(0.3)
    library.multiply(None)


def listing(path):
    """The first call comes while a thread lists the loaded objects, which holds a lock."""
    library, inside, done = ctypes.CDLL(path), threading.Event(), threading.Event()

    @ctypes.CFUNCTYPE(ctypes.c_int)
    def visit():
        inside.set()
        return done.wait()

    threading.Thread(target=process.dl_iterate_phdr, args=(visit, None)).start()
    inside.wait()
    value = multiply(library)
    done.set()
    return value


def returned(path):
    """What LAPACK's routines return, tiny and large. They are declared as void, or as int."""
    library, values = ctypes.CDLL(path), set()
    for n in 12 * [4] + [130]:
        a = (ctypes.c_double * (n * n))()
        a[:: n + 1] = n * [4]
        b, pivots = (ctypes.c_double * n)(), (ctypes.c_int * n)()
        size, one, info = (ctypes.byref(ctypes.c_int(value)) for value in (n, 1, 0))
        values.add(library.dpotrf_(b"L", size, a, size, info))
        values.add(library.dgetrf_(size, size, a, size, pivots, info))
        values.add(library.dgetrs_(b"N", size, one, a, size, pivots, b, size, info))
        values.add(library.dgesv_(size, one, a, size, pivots, b, size, info))
    return values


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
