"""Usage: slow_drivers.py LIBRARY MATRIX ORDER

Calls dgesvd and dsyev for all the vectors. Prints a hash of each one's results.
"""

import ctypes
import hashlib
import sys

import numpy as np

library, kind, n = ctypes.CDLL(sys.argv[1]), sys.argv[2], int(sys.argv[3])


def matrix(rows):
    a = np.random.default_rng(1).uniform(1, 2, (rows, n))
    if kind == "graded rows":
        a *= np.logspace(0, -4, rows)[:, None]
    if kind == "graded columns":
        a *= np.logspace(0, -4, n)
    if kind == "bidiagonal":
        a = np.triu(np.tril(a, 1))
    if kind == "huge":
        a *= 1e200
    if rows == n:
        a = np.triu(a) if kind == "bidiagonal" else np.triu(a * a.T / a.max())
    return np.asfortranarray(a)


def call(name, *arguments):
    def word(value):
        if isinstance(value, np.ndarray):
            return ctypes.c_void_p(value.ctypes.data)
        return value.encode() if isinstance(value, str) else ctypes.byref(ctypes.c_int(value))

    work, info = np.zeros(100 * n), np.full(1, -99, np.int32)
    words = map(word, [*arguments, work, len(work), info])
    getattr(library, name)(*words, *[ctypes.c_size_t(1)] * 2)
    return work[0], info[0]


def show(verdict, *results):
    print(*verdict, hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())


m = n + (kind != "bidiagonal")
a, s, u, vt = matrix(m), np.zeros(n), np.zeros((m, m)), np.zeros((n, n))
show(call("dgesvd_", "A", "A", m, n, a, m, s, u, m, vt, n), s, u, vt)
a = matrix(n)
show(call("dsyev_", "V", "U", n, a, n, s), s, a)
