"""Usage: tiny_edges.py EDGE

Calls each LAPACK routine that has a small kernel until its route has settled, and then once more at
that edge. Prints what the last calls leave behind, and the floating-point flags that they raise.
"""

import ctypes
import sys

import numpy as np

edge = sys.argv[1]
library = ctypes.CDLL("libopenblas.so.0")
libm = ctypes.CDLL("libm.so.6")
INVALID, DIVIDES_BY_ZERO, OVERFLOW, UPWARD = 0x1, 0x4, 0x8, 0x800
N = 6
SIGNATURES = {
    "dgetrf": "n n a lda ipiv",
    "dgetrs": "trans n nrhs a lda ipiv b ldb",
    "dgesv": "n nrhs a lda ipiv b ldb",
    "dpotrf": "uplo n a lda",
    "dpotrs": "uplo n nrhs a lda b ldb",
    "dposv": "uplo n nrhs a lda b ldb",
    "dtrtrs": "uplo trans diag n nrhs a lda b ldb",
}


def problem():
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, N, N))
    sizes = {name: np.array(N, np.int32) for name in ("n", "nrhs", "lda", "ldb")}
    letters = {"uplo": np.array(b"L"), "trans": np.array(b"N"), "diag": np.array(b"N")}
    arrays = {"a": a @ a.T + np.eye(N), "b": b, "ipiv": np.arange(1, N + 1, dtype=np.int32)}
    return {**sizes, **letters, **arrays, "info": np.array(-99, np.int32)}


def call(routine, values):
    names = [*SIGNATURES[routine].split(), "info"]
    words = [ctypes.c_void_p(values[name].ctypes.data) for name in names]
    libm.feclearexcept(INVALID | DIVIDES_BY_ZERO | OVERFLOW)
    getattr(library, routine + "_")(*words, *[ctypes.c_size_t(1)] * 3)
    return libm.fetestexcept(INVALID | DIVIDES_BY_ZERO | OVERFLOW)


def at_the_edge(values):
    if edge in ("lda", "ldb"):
        values[edge] -= 1
    elif edge in ("uplo", "trans", "diag"):
        values[edge][...] = b"X"
    elif edge == "overlap":
        values["b"] = values["a"]
    elif edge == "singular":
        values["a"][3] = values["a"][:, 3] = 0
    elif edge == "nan":
        values["a"][3, 3] = np.nan
    return values


problems = {routine: at_the_edge(problem()) for routine in SIGNATURES}
for routine in SIGNATURES:
    for _ in range(20):
        call(routine, problem())
if edge == "upward":
    libm.fesetround(UPWARD)
if edge == "traps":
    libm.feenableexcept(DIVIDES_BY_ZERO)
for routine, values in problems.items():
    if edge in SIGNATURES[routine].split() or edge not in values:
        flags = call(routine, values)
        print(routine, flags, *(value.tobytes().hex() for value in values.values()))
