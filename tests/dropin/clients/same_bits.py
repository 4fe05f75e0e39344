"""Usage: same_bits.py LIBRARY MODE ROUNDS

Calls routines of every kind, tiny and large, in a mode in which only the library's own bits will
do. Prints a hash of all the results. MODE is a floating-point mode, `in-place` or `default`.
"""

import ctypes
import hashlib
import sys

import numpy as np

library, mode, rounds = ctypes.CDLL(sys.argv[1]), sys.argv[2], int(sys.argv[3])
libm = ctypes.CDLL("libm.so.6")
ROUNDING = {"downward": 0x400, "upward": 0x800, "toward-zero": 0xC00}
MXCSR = {"flush-to-zero": 0x8000, "denormals-are-zero": 0x40}


def call(name, *arguments):
    def word(value):
        if isinstance(value, np.ndarray):
            return ctypes.c_void_p(value.ctypes.data)
        if isinstance(value, str):
            return value.encode()
        return ctypes.byref((ctypes.c_int if isinstance(value, int) else ctypes.c_double)(value))

    getattr(library, name)(*map(word, arguments), *[ctypes.c_size_t(1)] * 4)


def set_mode():
    libm.fesetround(ROUNDING.get(mode, 0))
    environment = (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[7] |= MXCSR.get(mode, 0)
    libm.fesetenv(environment)


def results(n, a, b, positive):
    c = b.copy()
    call("dgemm_", "T", "N", n, n, n, 1.0, a, n, c if mode == "in-place" else b, n, 1.0, c, n)
    yield c
    call("dsyrk_", "L", "N", n, n, 1.0, c if mode == "in-place" else a, n, 1.0, c, n)
    yield c
    c = positive.copy()
    call("dtrsm_", "L", "L", "N", "N", n, n, 1.0, c if mode == "in-place" else positive, n, c, n)
    yield c
    if mode != "in-place":
        c, pivots = a.copy(), np.zeros(n, np.int32)
        call("dgetrf_", n, n, c, n, pivots, 0)
        yield c
        c = positive.copy()
        call("dpotrf_", "L", n, c, n, 0)
        yield c


problems = []
for n, count in [(6, 20 * rounds), (40, rounds), (130, 1)]:
    a, b = np.random.default_rng(n).uniform(-1, 1, (2, n, n))
    problems += count * [(n, a, b, (a + a.T) / n + 4 * np.eye(n))]
set_mode()
digest = hashlib.sha256()
for problem in problems:
    for result in results(*problem):
        digest.update(result.tobytes())
print(digest.hexdigest())
