"""Usage: numpy_program.py N OPERATION...

An ordinary NumPy program. It prints, as JSON, the seconds of each call of each operation.
"""

from __future__ import annotations

import importlib
import json
import sys
import time
from typing import Any

import numpy as np

# What is evaluated, and the routines that it calls. `s` is positive definite in either triangle,
# as is its factor when read as symmetric. The capitals are in Fortran's order.
OPERATIONS = {
    "a @ b": ["dgemm"],
    "a @ a.T": ["dsyrk"],
    "np.linalg.solve(a, b[:, :8])": ["dgesv"],
    "np.linalg.inv(a)": ["dgesv"],
    "np.linalg.cholesky(s)": ["dpotrf"],
    "np.linalg.qr(a)": ["dgeqrf", "dorgqr"],
    "np.linalg.eigh(a)": ["dsyevd"],
    "np.linalg.svd(a)": ["dgesdd"],
    "scipy.lu_factor(a)": ["dgetrf"],
    "scipy.cho_factor(s)": ["dpotrf"],
    "scipy.qr(a)": ["dgeqrf", "dorgqr"],
    "scipy.lu_factor(A, **in_place)": ["dgetrf"],
    "scipy.cho_factor(S, **in_place)": ["dpotrf"],
}


def operands(n: int) -> dict[str, Any]:
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, n, n))
    s = a.copy()
    s.flat[:: n + 1] = n
    in_place = {"overwrite_a": True, "check_finite": False}
    return {"a": a, "b": b, "s": s, "A": a.T, "S": s.T, "np": np, "in_place": in_place}


def main(n: int, operations: list[str]) -> None:
    names = operands(n)
    if any("scipy" in operation for operation in operations):
        names["scipy"] = importlib.import_module("scipy.linalg")
    times: dict[str, list[float]] = {operation: [] for operation in operations}
    for operation, seconds in times.items():
        # A call that takes longer than this is not repeated.
        while len(seconds) < 3 and sum(seconds) < 2.5:
            # So that no call finds its operands on the GPU.
            for name in "abs":
                names[name] *= 1.001
            start = time.perf_counter()
            eval(operation, names)
            seconds.append(time.perf_counter() - start)
    print(json.dumps(times))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
